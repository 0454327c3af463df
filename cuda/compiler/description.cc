#include "cuda/compiler/description.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

#include "cuda/compiler/views.h"
#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

constexpr size_t kAlignment = 16;
constexpr uint64_t kMaxBlocks = UINT32_MAX / kRowsInBlock;

[[noreturn]] void TooLong() {
  throw Failure(Failure::Kind::kOutOfMemory, "the batch is too long for one kernel");
}

struct DeviceChunk {
  const ChunkLayout& layout;
  const uint8_t* address;

  template <typename T>
  const T* At(size_t offset) const {
    return reinterpret_cast<const T*>(address + offset);
  }

  bool IsCoded() const {
    return layout.encoding != Encoding::kPlain && layout.encoding != Encoding::kSymbolTable;
  }

  // Every code is 0.
  CodesView Nulls() const {
    return {.nulls = layout.nulls, .validity = At<uint32_t>(layout.validity_at)};
  }

  CodesView Codes() const {
    CodesView view = Nulls();
    if (layout.encoding == Encoding::kConstant) return view;
    if (!IsCoded()) {
      view.kind = CodeKind::kRowNumber;
      return view;
    }
    const CodeStreamLayout& codes = layout.codes;
    view.bounds = At<uint32_t>(codes.bounds_at);
    view.starts = At<uint32_t>(codes.starts_at);
    if (codes.layout == CodeLayout::kPacked) {
      view.kind = codes.wide ? CodeKind::kWidePacked : CodeKind::kPacked;
      view.words = At<uint32_t>(codes.packed_at);
    } else {
      view.kind = codes.wide ? CodeKind::kWideRuns : CodeKind::kRuns;
      view.words = At<uint32_t>(codes.run_codes_at);
      view.run_ends = At<uint16_t>(codes.run_ends_at);
    }
    return view;
  }

  InputView StoredValues() const {
    if (layout.nulls == NullRows::kAll || layout.stored_as == StoredAs::kString) {
      return {.codes = Nulls()};
    }
    InputView view{.base_low = static_cast<uint64_t>(layout.base),
                   .step = layout.step,
                   .codes = Codes(),
                   .base_high = static_cast<uint64_t>(layout.base >> 64)};
    const bool is_float = layout.stored_as == StoredAs::kFloat;
    if (layout.encoding == Encoding::kScaledDouble) {
      view.kind = is_float ? ValueKind::kScaledFloat : ValueKind::kScaledDouble;
      view.divisor = layout.divisor;
      if (layout.exceptions == 0) return view;
      view.exception_starts = At<uint32_t>(layout.exception_starts_at);
      view.exception_rows = At<uint16_t>(layout.exception_rows_at);
      view.exception_values = At<uint64_t>(layout.exception_values_at);
    } else if (layout.encoding != Encoding::kFrameOfReference &&
               layout.encoding != Encoding::kRunLength) {
      view.kind = is_float                                ? ValueKind::kListFloat
                  : layout.stored_as == StoredAs::kInt128 ? ValueKind::kList128
                                                          : ValueKind::kList64;
      view.list = address + layout.values_at;
    }
    return view;
  }
};

// The step between all neighbours, if there is one and it is not negative.
std::optional<uint64_t> CommonStep(const std::vector<int64_t>& values) {
  if (values.size() == 1) return 0;
  const Int128 step = Int128{values[1]} - values[0];
  const auto differs = [&](Int128 a, Int128 b) { return b - a != step; };
  if (step < 0 || std::ranges::adjacent_find(values, differs) != values.end()) return std::nullopt;
  return step;
}

class Writer {
 public:
  Writer(const CompiledProgram& program, std::vector<uint8_t>& bytes)
      : program_(program), bytes_(bytes) {}

  PartitionView Write(const Partition& partition, const std::vector<const uint8_t*>& addresses) {
    const auto chunk = [&](uint32_t place) {
      return DeviceChunk{partition.chunks.at(place).layout, addresses.at(place)};
    };
    packed_.clear();
    terms_.clear();
    for (size_t i = 0; i < partition.terms.size(); ++i) {
      if (const auto* test = std::get_if<CodeTest>(&partition.terms[i])) {
        terms_.push_back(View(*test, chunk(test->chunk)));
        NotePacked(terms_.back().codes);
      } else if (std::holds_alternative<Evaluate>(partition.terms[i])) {
        terms_.push_back(
            {.codes = {}, .first_instruction = program_.terms.at(i).value(), .is_evaluated = true});
      }
    }
    inputs_.clear();
    for (const std::optional<Input>& input : partition.inputs) {
      inputs_.push_back(!input          ? InputView{}
                        : input->lookup ? View(*input->lookup, chunk(input->chunk))
                                        : chunk(input->chunk).StoredValues());
      NotePacked(inputs_.back().codes);
    }
    return {.number = partition.number,
            .rows = partition.rows,
            .inputs_at = Append(inputs_),
            .terms_at = Append(terms_),
            .terms = static_cast<uint32_t>(terms_.size()),
            .packed_at = Append(packed_),
            .packed = static_cast<uint32_t>(packed_.size())};
  }

 private:
  template <typename T>
  uint32_t Append(const std::vector<T>& items) {
    const size_t at = (bytes_.size() + kAlignment - 1) / kAlignment * kAlignment;
    if (at + items.size() * sizeof(T) > UINT32_MAX) TooLong();
    bytes_.resize(at + items.size() * sizeof(T));
    if (!items.empty()) std::memcpy(bytes_.data() + at, items.data(), items.size() * sizeof(T));
    return at;
  }

  void NotePacked(const CodesView& codes) {
    if (codes.kind != CodeKind::kPacked && codes.kind != CodeKind::kWidePacked) return;
    if (std::ranges::count(packed_, codes.starts, &PackedView::starts) != 0) return;
    packed_.push_back({codes.starts, codes.words});
  }

  TermView View(const CodeTest& test, const DeviceChunk& chunk) {
    TermView view{.codes = chunk.Nulls(), .high = UINT64_MAX, .keeps_nulls = test.keeps_nulls};
    if (chunk.layout.nulls == NullRows::kAll) {
      view.inside = test.keeps_nulls;
      return view;
    }
    if (test.set.empty()) {
      const bool is_empty = test.low > test.high;
      view.inside = test.inside != is_empty;
      if (is_empty || (test.low == 0 && test.high == UINT64_MAX)) return view;
      view.low = test.low;
      view.high = test.high;
    } else {
      view.set_at = Append(test.set);
    }
    RequireCodes(chunk, test.set.empty() ? UINT64_MAX : test.set.size() * 32 - 1);
    view.codes = chunk.Codes();
    return view;
  }

  InputView View(const Lookup& lookup, const DeviceChunk& chunk) {
    const bool is_all_null = chunk.layout.nulls == NullRows::kAll;
    if (lookup.values.empty()) throw Failure(Failure::Kind::kUnsupported, "a lookup is empty");
    if (!is_all_null) RequireCodes(chunk, lookup.values.size() - 1);
    InputView view{.codes = is_all_null ? chunk.Nulls() : chunk.Codes()};
    // Such as the ranks of a dictionary that has every string of its column.
    if (chunk.layout.nulls == NullRows::kNone && lookup.is_null.empty()) {
      if (const std::optional<uint64_t> step = CommonStep(lookup.values)) {
        view.base_low = lookup.values[0];
        view.base_high = lookup.values[0] < 0 ? UINT64_MAX : 0;
        view.step = *step;
        return view;
      }
    }
    const auto [found, is_new] = lookups_.try_emplace(&lookup);
    if (is_new) {
      found->second = {Append(lookup.values), lookup.is_null.empty() ? 0 : Append(lookup.is_null)};
    }
    view.kind = ValueKind::kLookup;
    view.null_entry = lookup.values.size() - 1;
    std::tie(view.lookup_at, view.lookup_nulls_at) = found->second;
    return view;
  }

  static void RequireCodes(const DeviceChunk& chunk, uint64_t greatest) {
    if (chunk.IsCoded() && chunk.layout.codes.max_code <= greatest) return;
    throw Failure(Failure::Kind::kUnsupported, "a lookup or test does not fit its chunk's codes");
  }

  const CompiledProgram& program_;
  std::vector<uint8_t>& bytes_;
  // Of the partition being written.
  std::vector<TermView> terms_;
  std::vector<InputView> inputs_;
  std::vector<PackedView> packed_;
  std::map<const Lookup*, std::pair<uint32_t, uint32_t>> lookups_;
};

}  // namespace

Description Describe(const CompiledProgram& program, const Batch& batch,
                     const std::vector<std::vector<const uint8_t*>>& addresses) {
  Description description;
  size_t views_bytes = 0;
  for (const Partition& partition : batch) {
    views_bytes += sizeof(PartitionView) + partition.terms.size() * sizeof(TermView) +
                   partition.inputs.size() * sizeof(InputView) +
                   partition.chunks.size() * sizeof(PackedView);
  }
  description.bytes.reserve(views_bytes);
  description.bytes.resize(batch.size() * sizeof(PartitionView));
  Writer writer(program, description.bytes);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].rows == 0) continue;
    PartitionView view = writer.Write(batch[i], addresses[i]);
    view.first_block = description.blocks;
    std::memcpy(&description.bytes[description.partitions++ * sizeof view], &view, sizeof view);
    description.blocks += (view.rows - 1) / kRowsInBlock + 1;
    description.rows += view.rows;
    if (description.blocks > kMaxBlocks) TooLong();
  }
  return description;
}

}  // namespace drumlin::gpu
