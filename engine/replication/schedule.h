// A group's REPLICATION_SCHEDULE: an interval, or a cron expression in UTC. A plain value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace drumlin {

class Schedule {
 public:
  // Of '10 MINUTE' or 'USING CRON 0 9 * * MON-FRI UTC'. Throws kBinding, which points at `at`.
  explicit Schedule(std::string_view text, std::optional<size_t> at = {});

  // When a refresh is due, if the last one began at `last_micros`: no earlier than now.
  int64_t NextMicros(std::optional<int64_t> last_micros, int64_t now_micros) const;

 private:
  enum Field : uint8_t { kMinute, kHour, kDay, kMonth, kWeekday, kFieldCount };

  bool Has(Field field, int value) const { return (allowed_[field] >> value & 1) != 0; }
  bool MatchesDay(int64_t days) const;
  // In minutes since 1970. Empty if the expression names no day that exists.
  std::optional<int64_t> NextCronMinute(int64_t after_minute) const;

  int64_t interval_minutes_ = 0;                    // 0 for a cron expression.
  std::array<uint64_t, kFieldCount> allowed_ = {};  // A bit for each value.
  // Where both the day and the weekday are restricted, either is enough, as in cron.
  bool either_day_ = false;
};

}  // namespace drumlin
