// An earlier measurement, and what has got worse since. docs/reference/measure.md states the rule.
// Plain values.
#pragma once

#include <string>
#include <vector>

#include "drumlin/measurement.h"

namespace drumlin::cli {

class Baseline {
 public:
  struct Comparison {
    std::vector<std::string> regressions;  // One line for each.
    std::vector<std::string> notices;      // What was not compared, or is not alike.
  };

  // Reads the output of `measure --format json`. Throws kIo, or kData for any other content.
  explicit Baseline(std::string path);

  // Throws kData unless it has a table of each name.
  void CheckHas(const std::vector<std::string>& tables) const;

  // `allowed` is a share of the earlier figure. Throws kData if the workload is another, or a table
  // is new.
  Comparison Compare(const Measurement& now, double allowed) const;

  const std::string& path() const { return path_; }

 private:
  const MeasuredTable& Find(const std::string& name) const;
  void CheckSameWorkload(const Measurement& now) const;
  // Adds a notice for whatever keeps times from being compared.
  bool TimesCompare(const Measurement& now, std::vector<std::string>& notices) const;

  std::string path_;
  Measurement before_;  // Only the members that are compared are set.
};

}  // namespace drumlin::cli
