#include "cli/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "cli/interrupts.h"
#include "cli/quantities.h"
#include "cli/terminal.h"

namespace drumlin::cli {
namespace {

// Often enough to look smooth.
constexpr std::chrono::milliseconds kBarInterval{80};
// Seldom enough to keep a log short, and often enough to show that the job lives.
constexpr std::chrono::milliseconds kLogInterval{30'000};
constexpr size_t kBarWidth = 24;

// The width of the bar that stands on the terminal's last line, or 0.
size_t shown_bar_width = 0;

void Report(std::string text, std::string_view message) {
  while (true) {
    const size_t end = message.find('\n');
    text += EscapeControls(message.substr(0, end)) + "\n";
    if (end == std::string_view::npos) break;
    message.remove_prefix(end + 1);
    // A line end may come from a name, which must not pass for the start of another message.
    if (!message.starts_with(' ')) text += "  ";
  }
  WriteMessage(text);
}

}  // namespace

void WriteMessage(std::string_view text) {
  std::string all;
  if (shown_bar_width > 0) all = "\r" + std::string(std::exchange(shown_bar_width, 0), ' ') + "\r";
  all += text;
  std::fwrite(all.data(), 1, all.size(), stderr);
}

void ReportError(std::string_view message) {
  // The terminal has echoed ^C.
  if (Interrupted() && TerminalWidth(STDERR_FILENO)) WriteMessage("\n");
  Report(Painter(STDERR_FILENO).Red("error:") + " ", message);
}

void ReportNotice(std::string_view message) {
  Report(Painter(STDERR_FILENO).Yellow("notice:") + " ", message);
}

std::string DrawBar(double fraction, size_t width) {
  const auto filled = static_cast<size_t>(std::ceil(fraction * static_cast<double>(width)));
  std::string bar;
  for (size_t i = 0; i < width; ++i) bar += i < filled ? "█" : "░";
  return bar;
}

ProgressDisplay::ProgressDisplay(Connection& connection, Options options)
    : connection_(connection),
      options_(std::move(options)),
      terminal_width_(TerminalWidth(STDERR_FILENO)),
      next_show_(started_ + (terminal_width_ ? options_.delay : kLogInterval)) {
  connection.OnProgress([this](const Progress& progress) { Show(progress); });
}

ProgressDisplay::~ProgressDisplay() {
  connection_.OnProgress({});
  WriteMessage("");
}

double ProgressDisplay::elapsed_ms() const {
  return std::chrono::duration<double, std::milli>(Timer::now() - started_).count();
}

void ProgressDisplay::Show(Progress progress) {
  const Timer::time_point now = Timer::now();
  if (now < next_show_) return;
  next_show_ = now + (terminal_width_ ? kBarInterval : kLogInterval);
  if (!progress.fraction && options_.total_rows.value_or(0) > 0) {
    progress.fraction =
        static_cast<double>(progress.rows) / static_cast<double>(*options_.total_rows);
  }

  std::string line = EscapeControls(options_.label);
  if (progress.fraction) {
    if (terminal_width_) line += "  " + DrawBar(*progress.fraction, kBarWidth);
    line += fmt::format(" {:3.0f}%", std::floor(*progress.fraction * 100));
  }
  if (progress.rows > 0) line += "  " + FormatCount(progress.rows, "row");
  line += fmt::format("  {:.1f} s", elapsed_ms() / 1000);
  if (!terminal_width_) {
    WriteMessage(line + "\n");
    return;
  }
  // A line that wraps could not be wiped.
  line = CutToWidth(line, *terminal_width_ - 1);
  WriteMessage(line);
  shown_bar_width = DisplayWidth(line);
}

}  // namespace drumlin::cli
