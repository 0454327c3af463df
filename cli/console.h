// Standard error, which carries progress, notices and errors. One thread at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "drumlin/connection.h"

namespace drumlin::cli {

// Each first wipes a progress bar. The two reports escape control characters but for line ends,
// and indent the later lines.
void WriteMessage(std::string_view text);
void ReportError(std::string_view message);
void ReportNotice(std::string_view message);

// A bar of `width` characters, filled to `fraction`, on which anything above 0 shows.
std::string DrawBar(double fraction, size_t width);

// While it lives, shows a connection's progress: as a bar on a terminal, and elsewhere as a rare
// plain line.
class ProgressDisplay {
 public:
  struct Options {
    std::string label;
    std::optional<uint64_t> total_rows;  // For work that does not know its own size.
    std::chrono::milliseconds delay{};   // Before the bar first shows.
  };

  ProgressDisplay(Connection& connection, Options options);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  double elapsed_ms() const;

 private:
  using Timer = std::chrono::steady_clock;

  void Show(Progress progress);

  Connection& connection_;
  Options options_;
  std::optional<size_t> terminal_width_;
  Timer::time_point started_ = Timer::now();
  Timer::time_point next_show_;
};

// Gives what `work` gives, and the milliseconds that it took, under a progress display.
template <typename Work>
auto WithProgress(Connection& connection, ProgressDisplay::Options options, Work work) {
  const ProgressDisplay display(connection, std::move(options));
  auto report = work(connection);
  return std::pair(std::move(report), display.elapsed_ms());
}

}  // namespace drumlin::cli
