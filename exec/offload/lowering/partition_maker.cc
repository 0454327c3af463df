#include "exec/offload/lowering/partition_maker.h"

#include <algorithm>
#include <map>

#include "exec/offload/lowering/chunk_domain.h"
#include "exec/offload/lowering/refused.h"
#include "exec/scan/code_filter.h"

namespace drumlin::lowering {
namespace {

// Lookups that are kept for other partitions take at most this, and this part of the free memory.
constexpr size_t kMaxSharedLookupBytes = size_t{16} << 20;
constexpr size_t kFreeBytesPerLookupByte = 16;

// A set of codes is copied for each query, so it should be no larger than a column.
constexpr size_t kSetBitsPerRow = 32;
// Finding one value's code costs about as much as testing this many codes, or rows.
constexpr size_t kCodesPerSearch = 32;

constexpr const char* kFailsOnACode = "fails for a value that a chunk's codes can stand for";

int64_t EntryOf(const InputSource& source, const Column& values, size_t place) {
  if (source.numbering != nullptr) {
    const std::optional<int64_t> number = source.numbering->NumberOf(values, place);
    if (!number) throw Refused(*source.function, "has a value that was not numbered");
    return *number;
  }
  const Lane lane = values.type().lane();
  if (lane == Lane::kDouble) return std::bit_cast<int64_t>(values.values<double>()[place]);
  if (lane == Lane::kInt64) return values.values<int64_t>()[place];
  const Int128 wide = values.values<Int128>()[place];
  if (!FitsInt64(wide)) throw Refused(*source.function, "has values too large for a device");
  return static_cast<int64_t>(wide);
}

gpu::Lookup ComputeLookup(const InputSource& source, const Chunk& chunk) {
  const std::optional<Column> values = EvaluateByCode(source.function, source.column, chunk);
  if (!values) throw Refused(*source.function, kFailsOnACode);
  gpu::Lookup lookup{.values = std::vector<int64_t>(values->size())};
  for (size_t place = 0; place < values->size(); ++place) {
    if (values->IsNull(place)) {
      lookup.is_null.resize(values->size());
      lookup.is_null[place] = 1;
    } else {
      lookup.values[place] = EntryOf(source, *values, place);
    }
  }
  return lookup;
}

// For [NOT] IN on a column whose codes are too many to try each: it finds those of the items.
std::optional<std::vector<uint32_t>> SetOfListedCodes(const Expression& predicate,
                                                      const Chunk& chunk) {
  const bool is_negated = predicate.kind == ExpressionKind::kNot;
  const Expression& in = is_negated ? *predicate.arguments[0] : predicate;
  if (in.kind != ExpressionKind::kIn || in.arguments[0]->kind != ExpressionKind::kColumn ||
      chunk.DomainSize() > chunk.rows() * kSetBitsPerRow ||
      in.list->size() * kCodesPerSearch > std::min(chunk.DomainSize(), chunk.rows())) {
    return std::nullopt;
  }
  std::vector<uint32_t> set(chunk.codes()->max_code() / 32 + 1, is_negated ? UINT32_MAX : 0);
  for (const Value& item : *in.list) {
    const UInt128 end = chunk.CountCodesBelow(item, true);
    for (auto code = static_cast<size_t>(chunk.CountCodesBelow(item, false)); code < end; ++code) {
      set[code / 32] ^= uint32_t{1} << (code % 32);
    }
  }
  return set;
}

}  // namespace

// The chunks of one partition. Only those that are placed go to the device. One thread.
class PartitionMaker::Chunks {
 public:
  Chunks(const PrunedScan& scan, gpu::Partition& partition) : scan_(scan), partition_(partition) {}

  const std::shared_ptr<const Chunk>& Stored(size_t column) {
    std::shared_ptr<const Chunk>& chunk = stored_[column];
    if (chunk == nullptr) chunk = scan_.read(partition_.number, column);
    return chunk;
  }

  const std::shared_ptr<const Chunk>& Coded(size_t column) {
    std::shared_ptr<const Chunk>& chunk = coded_[column];
    if (chunk == nullptr) chunk = WithCodes(Stored(column));
    if (chunk != nullptr) return chunk;
    const std::string& name = scan_.table.schema()[column].name;
    const Chunk& stored = *Stored(column);
    if (stored.codes() != nullptr) throw Refused(name + " has too many codes to look up");
    throw Refused(name + " is stored as " +
                  std::string(kEncodingNames[static_cast<size_t>(stored.encoding())]) +
                  ", without codes");
  }

  // The place that Place would give.
  uint32_t NextPlace(const std::shared_ptr<const Chunk>& chunk) const {
    const auto is_it = [&](const gpu::HostChunk& placed) { return placed.owner == chunk; };
    return std::ranges::find_if(partition_.chunks, is_it) - partition_.chunks.begin();
  }

  uint32_t Place(size_t column, const std::shared_ptr<const Chunk>& chunk) {
    const uint32_t place = NextPlace(chunk);
    if (place < partition_.chunks.size()) return place;
    const auto id =
        chunk == Stored(column) ? scan_.table.IdentityOf(partition_.number, column) : std::nullopt;
    partition_.chunks.push_back({id, chunk->bytes(), chunk->Layout(), chunk});
    return place;
  }

 private:
  const PrunedScan& scan_;
  gpu::Partition& partition_;
  std::map<size_t, std::shared_ptr<const Chunk>> stored_;
  std::map<size_t, std::shared_ptr<const Chunk>> coded_;
};

PartitionMaker::PartitionMaker(const PrunedScan& scan, const std::vector<Term>& terms,
                               const gpu::Program& program, ExpressionLowering& expressions)
    : scan_(scan),
      terms_(terms),
      inputs_(expressions.inputs()),
      lookups_(inputs_.size()),
      lookup_memory_(*scan.options.memory, "lookups for a device"),
      max_lookup_bytes_(std::min(kMaxSharedLookupBytes,
                                 scan.options.memory->free_bytes() / kFreeBytesPerLookupByte)) {
  for (const std::optional<gpu::NodeId>& node : program.terms) {
    term_inputs_.emplace_back();
    if (node) term_inputs_.back() = expressions.nodes().InputsOf({*node});
  }
  output_inputs_ = expressions.nodes().InputsOf(OutputsOf(program));
}

gpu::Partition PartitionMaker::Make(size_t partition) const {
  gpu::Partition result{.number = partition,
                        .rows = static_cast<uint32_t>(scan_.table.zones().row_counts[partition])};
  result.inputs.resize(inputs_.size());
  Chunks chunks(scan_, result);
  const auto add_inputs = [&](const std::vector<uint32_t>& inputs) {
    for (const uint32_t input : inputs) {
      if (!result.inputs[input]) result.inputs[input] = InputOf(input, chunks);
    }
  };
  for (size_t term = 0; term < terms_.size(); ++term) {
    result.terms.push_back(terms_[term].IsSettledIn(partition) ? gpu::EveryRow{}
                                                               : TestOf(term, chunks));
    if (std::holds_alternative<gpu::Evaluate>(result.terms.back())) add_inputs(*term_inputs_[term]);
  }
  add_inputs(output_inputs_);
  return result;
}

gpu::TermTest PartitionMaker::TestOf(size_t term, Chunks& chunks) const {
  const ExpressionPtr& predicate = terms_[term].predicate;
  if (terms_[term].columns.size() != 1) return gpu::Evaluate{};
  const size_t column = terms_[term].columns[0];
  if (auto set = SetOfListedCodes(*predicate, *chunks.Stored(column))) {
    return gpu::CodeTest{.chunk = chunks.Place(column, chunks.Stored(column)),
                         .set = *std::move(set)};
  }
  const bool has_node = term_inputs_[term].has_value();
  const std::shared_ptr<const Chunk>& chunk =
      has_node ? chunks.Stored(column) : chunks.Coded(column);
  if (chunk->codes() == nullptr) return gpu::Evaluate{};
  const std::optional<CodeFilter> filter =
      CodeFilter::MakeWithin(predicate, column, has_node ? 0 : AffordableDomain(*chunk), *chunk);
  if (!filter && has_node) return gpu::Evaluate{};
  if (!filter) throw Refused(*predicate, kFailsOnACode);
  gpu::TermTest test = filter->ForDevice(chunks.NextPlace(chunk));
  if (std::holds_alternative<gpu::CodeTest>(test)) chunks.Place(column, chunk);
  return test;
}

gpu::Input PartitionMaker::InputOf(uint32_t input, Chunks& chunks) const {
  const size_t column = inputs_[input].column;
  if (inputs_[input].function == nullptr) return {chunks.Place(column, chunks.Stored(column))};
  const std::shared_ptr<const Chunk>& chunk = chunks.Coded(column);
  return {chunks.Place(column, chunk), LookupOf(input, *chunk)};
}

std::shared_ptr<const gpu::Lookup> PartitionMaker::LookupOf(uint32_t input,
                                                            const Chunk& chunk) const {
  std::string signature = DomainSignature(chunk);
  auto& known = lookups_[input];
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known.find(signature); found != known.end()) return found->second;
  }
  auto lookup = std::make_shared<const gpu::Lookup>(ComputeLookup(inputs_[input], chunk));
  const std::scoped_lock lock(mutex_);
  const size_t bytes = lookup_memory_.bytes() + signature.size() + lookup->is_null.size() +
                       lookup->values.size() * sizeof(int64_t);
  if (bytes > max_lookup_bytes_ || !lookup_memory_.TryResize(bytes)) return lookup;
  return known.try_emplace(std::move(signature), std::move(lookup)).first->second;
}

}  // namespace drumlin::lowering
