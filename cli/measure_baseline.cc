#include "cli/measure_baseline.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/quantities.h"
#include "cli/script_input.h"
#include "drumlin/error.h"
#include "drumlin/script.h"
#include "report/measurement/wording.h"

namespace drumlin::cli {
namespace {

using Json = nlohmann::json;

// Fewer runs show too little of their noise.
constexpr uint64_t kLeastRuns = 3;
// Two processes differ by this much in ways that neither's spread shows, such as the clock speed.
constexpr double kLeastSlowdownMs = 0.5;

uint64_t ReadCount(const Json& json, const char* name) {
  if (!json.at(name).is_number_unsigned()) {
    throw std::invalid_argument(fmt::format("'{}' is no count", name));
  }
  return json[name];
}

Performance ReadCounts(const Json& json) {
  return {.partitions_scanned = ReadCount(json, "partitions_scanned"),
          .bytes_scanned = ReadCount(json, "bytes_scanned")};
}

Timing ReadTiming(const Json& json) {
  return {.median_ms = json.at("median_ms"), .spread = json.at("spread")};
}

Measurement ReadMeasurement(const Json& json) {
  Measurement read;
  const Json& tables = json.at("tables");
  read.is_cold = json.at("is_cold");
  read.runs = ReadCount(json, "runs");
  for (const Json& each : tables) {
    MeasuredTable& table = read.tables.emplace_back();
    table.name = each.at("name");
    table.rows = ReadCount(each, "rows");
    table.overall = ReadCounts(each);
    if (read.is_cold) table.overall.cold = ReadTiming(each.at("cold"));
    table.overall.warm = ReadTiming(each.at("warm"));
    for (size_t shape = 0; shape < json.at("shapes").size(); ++shape) {
      table.shapes.push_back(ReadCounts(each.at("shapes").at(shape)));
    }
  }
  for (const Json& shape : json.at("shapes")) read.shapes.push_back({.name = shape.at("name")});
  for (const Json& query : json.at("queries")) {
    read.queries.push_back(
        {.sql = query.at("sql"), .shape = ReadCount(query, "shape"), .weight = query.at("weight")});
  }
  const Json& machine = json.at("machine");
  read.machine = {.cpu = machine.at("cpu").is_null() ? "" : machine["cpu"].get<std::string>(),
                  .cores = ReadCount(machine, "cores"),
                  .threads = ReadCount(machine, "threads"),
                  .simd_target = machine.at("simd_target"),
                  .device = machine.at("device")};
  return read;
}

bool SameName(const std::string& a, const std::string& b) {
  return strcasecmp(a.c_str(), b.c_str()) == 0;
}

// So that a checkout with other line ends has the same workload.
std::string WithoutReturns(std::string sql) {
  std::erase(sql, '\r');
  return sql;
}

std::string Rise(double before, double now) {
  return before > 0 ? fmt::format(" (+{:.1f}%)", (now / before - 1) * 100) : "";
}

void CompareCounts(const std::string& subject, const Performance& before, const Performance& now,
                   double allowed, std::vector<std::string>& regressions) {
  const auto compare = [&](std::string_view noun, uint64_t Performance::* count,
                           std::string (*format)(uint64_t)) {
    const auto was = static_cast<double>(before.*count);
    const auto is = static_cast<double>(now.*count);
    // A quotient, unlike a product, equals `allowed` where the rise is exactly that.
    if (is <= was || (was > 0 && (is - was) / was <= allowed)) return;
    regressions.push_back(fmt::format("{}: {} scanned rose from {} to {}{}", subject, noun,
                                      format(before.*count), format(now.*count), Rise(was, is)));
  };
  compare("partitions", &Performance::partitions_scanned, FormatCount);
  compare("bytes", &Performance::bytes_scanned, FormatBytes);
}

void CompareTimes(const MeasuredTable& before, const MeasuredTable& now, const report::Phase& phase,
                  double allowed, std::vector<std::string>& regressions) {
  const Timing& was = before.overall.*phase.timing;
  const Timing& is = now.overall.*phase.timing;
  const double was_at_most = was.median_ms * (1 + was.spread);
  const double is_at_least = is.median_ms / (1 + is.spread);
  if (is_at_least <= std::max(was_at_most * (1 + allowed), was_at_most + kLeastSlowdownMs)) return;
  regressions.push_back(
      fmt::format("{}: the {} median rose from {} to {}{}, with spreads of {} and {}", now.name,
                  phase.name, report::FormatTime(was.median_ms), report::FormatTime(is.median_ms),
                  Rise(was.median_ms, is.median_ms), report::FormatSpread(was.spread),
                  report::FormatSpread(is.spread)));
}

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  const auto refusal = [this](std::string_view cause) {
    return Error(ErrorKind::kData,
                 fmt::format("the baseline \"{}\" is not the output of `drumlin measure --format "
                             "json`: {}",
                             path_, cause));
  };
  ScriptDecoder decoder;
  std::string text = decoder.Decode(ReadWholeInput(path_));
  text += decoder.Decode({});
  if (text.empty()) throw refusal("it is empty");
  try {
    before_ = ReadMeasurement(Json::parse(text));
  } catch (const Json::parse_error& error) {
    throw refusal(fmt::format("it stops being JSON at byte {}", error.byte));
  } catch (const Json::exception& error) {
    // The message follows a tag such as "[json.exception.out_of_range.403] ".
    const std::string_view message = error.what();
    throw refusal(message.substr(message.find(' ') + 1));
  } catch (const std::invalid_argument& error) {
    throw refusal(error.what());
  }
}

const MeasuredTable& Baseline::Find(const std::string& name) const {
  std::string names;
  for (const MeasuredTable& table : before_.tables) {
    if (SameName(table.name, name)) return table;
    names += (names.empty() ? "" : ", ") + table.name;
  }
  throw Error(ErrorKind::kData, fmt::format("the baseline \"{}\" has no table {}; it has {}", path_,
                                            name, names.empty() ? "none" : names));
}

void Baseline::CheckHas(const std::vector<std::string>& tables) const {
  for (const std::string& name : tables) Find(name);
}

void Baseline::CheckSameWorkload(const Measurement& now) const {
  const auto refuse = [this](const std::string& cause) {
    throw Error(ErrorKind::kData,
                fmt::format("the baseline \"{}\" is of another workload: {}", path_, cause));
  };
  if (before_.queries.size() != now.queries.size()) {
    refuse(fmt::format("it has {}, and this one {}", report::Scope(before_).Size(),
                       FormatCount(now.queries.size())));
  }
  for (size_t q = 0; q < now.queries.size(); ++q) {
    const MeasuredQuery& was = before_.queries[q];
    const MeasuredQuery& is = now.queries[q];
    const std::string query = fmt::format("the query on line {} ", is.line);
    if (WithoutReturns(was.sql) != WithoutReturns(is.sql)) refuse(query + "was " + was.sql);
    if (was.weight != is.weight) refuse(fmt::format("{}had the weight {}", query, was.weight));
    if (was.shape != is.shape || before_.shapes.size() != now.shapes.size()) {
      refuse("its queries form other shapes");
    }
  }
}

bool Baseline::TimesCompare(const Measurement& now, std::vector<std::string>& notices) const {
  const std::string was = report::Processor(before_.machine);
  const std::string is = report::Processor(now.machine);
  if (was != is) {
    notices.push_back(
        fmt::format("times are not compared, as the baseline is from another machine "
                    "or thread count: {}, against {} here",
                    was, is));
    return false;
  }
  if (std::min(before_.runs, now.runs) < kLeastRuns) {
    notices.push_back(fmt::format(
        "times are not compared, as each side needs {} runs to show its noise", kLeastRuns));
    return false;
  }
  if (before_.is_cold != now.is_cold) {
    notices.push_back(fmt::format("cold times are not compared, as {} has none",
                                  now.is_cold ? "the baseline" : "this measurement"));
  }
  return true;
}

Baseline::Comparison Baseline::Compare(const Measurement& now, double allowed) const {
  CheckSameWorkload(now);
  Comparison result;
  const bool times_compare = TimesCompare(now, result.notices);
  for (const MeasuredTable& table : now.tables) {
    const MeasuredTable& before = Find(table.name);
    if (before.rows != table.rows) {
      result.notices.push_back(fmt::format("{} has {}, and had {} in the baseline", table.name,
                                           FormatCount(table.rows, "row"),
                                           FormatCount(before.rows)));
    }
    CompareCounts(table.name, before.overall, table.overall, allowed, result.regressions);
    for (const report::Phase& phase : report::TimedPhases(before_.is_cold ? now : before_)) {
      if (times_compare) CompareTimes(before, table, phase, allowed, result.regressions);
    }
    for (size_t s = 0; now.shapes.size() > 1 && s < now.shapes.size(); ++s) {
      CompareCounts(table.name + ", shape " + now.shapes[s].name, before.shapes[s], table.shapes[s],
                    allowed, result.regressions);
    }
  }
  for (const MeasuredTable& before : before_.tables) {
    const auto is_it = [&](const MeasuredTable& table) {
      return SameName(table.name, before.name);
    };
    if (std::ranges::none_of(now.tables, is_it)) {
      result.notices.push_back("the baseline's table " + before.name + " was not measured");
    }
  }
  return result;
}

}  // namespace drumlin::cli
