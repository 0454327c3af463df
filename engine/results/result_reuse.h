// One query's dealings with the result cache: it replays an earlier result, or records its own and
// stores it once the last row has been read. One thread at a time.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "core/column.h"
#include "drumlin/parameter.h"
#include "engine/results/result_store.h"
#include "storage/wire.h"

namespace drumlin {

class StatementRun;
struct PackedBatch;

// Whether a result of that size, which took that long to compute, repays the cost of storing it.
bool IsWorthStoring(uint64_t bytes, std::chrono::nanoseconds work);

class ResultReuse {
 public:
  explicit ResultReuse(StatementRun& run) : run_(run) {}

  // Call within StatementRun::Execute, before binding. Gives the columns of a result that can be
  // replayed. Otherwise the run notes its inputs from here on, if reuse is allowed.
  std::optional<Schema> Find(std::string_view sql, const Parameters& parameters);
  // Nothing at the end.
  std::optional<Batch> Replay();

  // Call once the query is bound. The two after it do nothing unless it could be repeated.
  void BeginRecording(const Schema& schema);
  // `work` is the time spent on the query so far, without that of its reader.
  void Record(const Batch& batch, std::chrono::nanoseconds work) noexcept;
  void Record(const PackedBatch& batch, std::chrono::nanoseconds work) noexcept;
  void Store() noexcept;

 private:
  uint64_t MaxEntryBytes() const;
  // Ends the recording if it may not grow by so much.
  bool HasRoomFor(uint64_t more_bytes, std::chrono::nanoseconds work) noexcept;

  StatementRun& run_;
  Buffer key_;

  std::shared_ptr<const ResultStore::Entry> found_;
  Schema schema_;
  WireReader unread_{{}};

  std::optional<Buffer> recording_;
};

}  // namespace drumlin
