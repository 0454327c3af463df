#include "drumlin/sizes.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace drumlin {
namespace {

std::optional<double> BytesInUnit(std::string_view text) {
  std::string unit;
  for (const char letter : text) {
    if (letter != ' ') unit += static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  }
  if (unit.empty() || unit == "B") return 1;
  const size_t index = std::string_view("KMGT").find(unit[0]);
  const std::string rest = unit.substr(1);
  if (index == std::string_view::npos || (!rest.empty() && rest != "B" && rest != "IB")) {
    return std::nullopt;
  }
  return std::pow(rest == "B" ? 1000 : 1024, index + 1);
}

}  // namespace

std::optional<uint64_t> ParseSize(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  const std::optional<double> unit = BytesInUnit({stop, end});
  if (error != std::errc() || !unit) return std::nullopt;
  const double bytes = number * *unit;
  if (std::isnan(bytes) || bytes < 1 || bytes >= 0x1p63) return std::nullopt;
  return static_cast<uint64_t>(bytes);
}

}  // namespace drumlin
