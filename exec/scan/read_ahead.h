// Fetches a remote table's chunks before a scan gets to them. A filter's columns are sure to be
// read. Any other is read only where rows pass, so it is fetched ahead only while most of the
// finished partitions have needed it, and the further ahead the longer that has held.
// Safe from any thread, but for Begin.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

#include "exec/scan/read_outlook.h"

namespace drumlin {

class ReadAhead {
 public:
  // The columns that are read of a partition whatever its rows hold.
  using SureColumns = std::function<ColumnList(size_t partition)>;

  ReadAhead(const TableSnapshot& table, ReadOutlook outlook, SureColumns sure, size_t threads);
  ~ReadAhead();

  // Each thread will take neighbours among `partitions`, in this order.
  void Begin(std::span<const size_t> partitions);

  // Before each piece of work on a partition, before each chunk of it is read, and after each of
  // its `pieces` pieces.
  void Enter(size_t partition);
  void Use(size_t partition, size_t column);
  void Leave(size_t partition, size_t pieces);

 private:
  // A partition from its first request until it is finished.
  struct Visit {
    std::vector<Prefetched> fetches;
    std::vector<bool> asked;
    std::vector<bool> used;
    bool is_entered = false;
    size_t pieces_done = 0;
  };

  // How much of what is foreseen has been asked for: nothing, the sure columns, or from kFirstGuess
  // on, those and the likely ones of that guess.
  static constexpr uint32_t kNothing = 0;
  static constexpr uint32_t kSure = 1;
  static constexpr uint32_t kFirstGuess = 2;
  static constexpr uint32_t kFinished = UINT32_MAX;

  Visit& VisitAt(size_t place);
  // Both are false if there is no room.
  bool Ask(size_t place, ColumnList columns, Need need);
  bool AskForeseen(size_t place, uint32_t level, Need need);
  void Learn(const Visit& visit);

  const TableSnapshot& table_;
  const ReadOutlook outlook_;
  const SureColumns sure_;
  const size_t depth_;

  std::mutex mutex_;
  // A place is a position in `partitions_`.
  std::vector<size_t> partitions_;
  std::unordered_map<size_t, size_t> places_;
  std::vector<uint32_t> levels_;
  std::map<size_t, Visit> visits_;

  size_t finished_ = 0;
  std::vector<size_t> uses_;  // For each column, the finished partitions that read it.
  ColumnList likely_;
  size_t confidence_ = 0;         // One more for each right guess, and half for a wrong one.
  uint32_t guess_ = kFirstGuess;  // Grows whenever `likely_` changes.
};

}  // namespace drumlin
