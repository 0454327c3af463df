// Text as UTF-8, whatever encoding it was saved in. Each object is for one thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "drumlin/csv_options.h"

namespace drumlin {

// For what is read as Windows-1252 although nobody said so.
inline constexpr std::string_view kWindows1252Notice =
    "the text is not UTF-8, and is read as Windows-1252 (see --encoding)";

// How many of the first bytes EncodingOfStart looks at.
inline constexpr size_t kTellingBytes = 4;

// From a byte-order mark, or from UTF-16's zero bytes. kDetect where the start does not tell.
TextEncoding EncodingOfStart(std::string_view start);

// Tells whether all bytes but ASCII read as Western European text in Windows-1252, and none as
// UTF-8, sound or damaged.
class WesternTextTest {
 public:
  // False at the first byte that does not.
  bool Add(std::string_view bytes);
  bool AddEnd() { return Add("\n"); }

 private:
  uint8_t previous_ = 0;
  int run_ = 0;  // Of bytes above ASCII.
};

class TextDecoder {
 public:
  // Under kDetect the first bytes decide, or else the first piece that is not ASCII.
  explicit TextDecoder(TextEncoding encoding) : encoding_(encoding) {}

  // Appends the text of the next piece, up to any damage, and without a byte-order mark. A piece
  // may end anywhere. UTF-8 passes through unchecked.
  void Decode(std::string_view bytes, bool is_last, std::string& text);

  TextEncoding encoding() const { return encoding_; }
  // Why the text has stopped short, or "".
  std::string_view damage() const { return damage_; }

 private:
  // Each gives how many of the pending bytes it is done with.
  size_t Detect(bool is_last);
  size_t Convert(std::string_view bytes, std::string& text);
  size_t ConvertUtf16(std::string_view bytes, std::string& text);

  TextEncoding encoding_;
  std::string pending_;
  bool has_started_ = false;
  std::string_view damage_;
};

}  // namespace drumlin
