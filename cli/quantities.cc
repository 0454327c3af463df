#include "cli/quantities.h"

#include <charconv>

namespace drumlin::cli {
namespace {

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace

std::optional<uint64_t> ParseCount(std::string_view text) { return ParseWhole<uint64_t>(text); }

std::optional<double> ParseRate(std::string_view text) {
  const std::optional<double> rate = ParseWhole<double>(text);
  return rate && report::IsFigure(*rate) ? rate : std::nullopt;
}

}  // namespace drumlin::cli
