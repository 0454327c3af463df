#include "engine/results/result_reuse.h"

#include <algorithm>
#include <utility>

#include "engine/results/build_identity.h"
#include "engine/results/encoded_parameters.h"
#include "engine/results/result_cache.h"
#include "engine/statement_run.h"
#include "kernels/packed_batch.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

constexpr uint64_t kAlwaysStoredBytes = uint64_t{1} << 20;
constexpr uint64_t kMaxEntryBytes = uint64_t{16} << 20;
// An entry is held whole, outside the budget, so it may take only a sliver of the memory limit.
constexpr uint64_t kEntriesInMemoryLimit = 16;
// About ten times what storing a byte costs.
constexpr std::chrono::nanoseconds kLeastWorkPerByte{20};

Buffer KeyOf(std::string_view sql, std::string_view parameters, const Session& session) {
  // A new setting does not compile until it is named here: does it change a result, or an error?
  [[maybe_unused]] const auto& [use_cached_result, use_pruning, auto_recluster, force_encoding,
                                default_partition_rows, query_tag, lock_timeout] = session.settings;
  Buffer key;
  PutText(BuildIdentity(), key);
  PutText(session.database, key);
  PutText(session.schema, key);
  PutFixed<uint8_t>(use_pruning ? 1 : 0, key);
  PutText(sql, key);
  PutText(parameters, key);
  return key;
}

}  // namespace

bool IsWorthStoring(uint64_t bytes, std::chrono::nanoseconds work) {
  return bytes <= kAlwaysStoredBytes || std::cmp_less_equal(bytes, work / kLeastWorkPerByte);
}

uint64_t ResultReuse::MaxEntryBytes() const {
  return std::min(kMaxEntryBytes, run_.compute().capacity().memory_bytes / kEntriesInMemoryLimit);
}

std::optional<Schema> ResultReuse::Find(std::string_view sql, const Parameters& parameters) {
  const Session& session = run_.session();
  if (!session.settings.use_cached_result || !session.transaction.changes().empty()) {
    return std::nullopt;
  }
  const std::string values = EncodeParameters(parameters);
  if (sql.size() + values.size() > kAlwaysStoredBytes) return std::nullopt;
  key_ = KeyOf(sql, values, session);
  run_.inputs().Begin();
  const int64_t now = run_.context().start_time_us;
  auto entry = run_.engine().results().store.Find(key_.bytes(), MaxEntryBytes(), now);
  if (!entry) return std::nullopt;
  unread_ = WireReader(entry->value);
  if (!QueryInputs::StillHold(unread_, run_)) return std::nullopt;
  schema_ = ReadSchema(unread_);
  entry->Renew(now);
  found_ = std::make_shared<const ResultStore::Entry>(std::move(*entry));
  run_.MarkResultReused();
  return schema_;
}

std::optional<Batch> ResultReuse::Replay() {
  run_.ThrowIfCancelled();
  if (!unread_.rest().empty()) return ReadBatch(schema_, unread_, found_);
  found_.reset();
  return std::nullopt;
}

void ResultReuse::BeginRecording(const Schema& schema) {
  // Without a table, computing the rows again is quicker than opening a file.
  if (!run_.inputs().is_repeatable() || !run_.inputs().reads_tables()) return;
  Buffer& out = recording_.emplace();
  run_.inputs().Put(out);
  PutSchema(schema, out);
}

bool ResultReuse::HasRoomFor(uint64_t more_bytes, std::chrono::nanoseconds work) noexcept {
  const uint64_t bytes = recording_->size() + more_bytes;
  if (bytes > MaxEntryBytes() || !IsWorthStoring(bytes, work)) recording_.reset();
  return recording_.has_value();
}

void ResultReuse::Record(const PackedBatch& batch, std::chrono::nanoseconds work) noexcept {
  // A packed value takes at most twice its encoded size, so a large result is never copied.
  if (!recording_ || !HasRoomFor(batch.used_bytes() / 2, work)) return;
  try {
    Record(batch.Unpack(), work);
  } catch (const std::exception&) {
    recording_.reset();
  }
}

void ResultReuse::Record(const Batch& batch, std::chrono::nanoseconds work) noexcept {
  if (!recording_ || !HasRoomFor(EncodedBytes(batch), work)) return;
  try {
    PutBatch(batch, *recording_);
  } catch (const std::exception&) {
    recording_.reset();  // For want of memory, which the query itself may not need.
  }
}

void ResultReuse::Store() noexcept {
  if (!recording_) return;
  run_.engine().results().store.Put(key_.bytes(), recording_->bytes(),
                                    run_.context().start_time_us);
  recording_.reset();
}

}  // namespace drumlin
