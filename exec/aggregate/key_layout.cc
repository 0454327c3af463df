#include "exec/aggregate/key_layout.h"

#include <algorithm>

#include "kernels/simd/arithmetic.h"

namespace drumlin {

KeyLayout::KeyLayout(std::vector<KeyFieldPtr> fields) : fields_(std::move(fields)) {
  UInt128 filled = 1;
  for (const KeyFieldPtr& field : fields_) {
    text_count_ += field->has_text() ? 1 : 0;
    for (const UInt128 radix : field->radices()) {
      if (filled == kWholeWord || radix > kWholeWord / filled) {
        places_.back().radix = 0;
        ++digit_words_;
        filled = 1;
      }
      places_.push_back(
          {digit_words_ - 1, static_cast<uint64_t>(filled), static_cast<uint64_t>(radix)});
      filled *= radix;
    }
  }
  if (!places_.empty()) places_.back().radix = 0;
  domain_size_ = words() == 1 ? filled : kWholeWord;
}

void KeyLayout::Pack(const EncodedKeys& keys, size_t rows, size_t stride, uint64_t* out) const {
  alignas(Buffer::kAlignment) uint64_t room[kBlockRows];
  uint64_t* words = stride == 1 ? out : room;
  size_t digit = 0;
  for (size_t word = 0; word < digit_words_; ++word) {
    const uint64_t* sum = nullptr;
    for (; digit < places_.size() && places_[digit].word == word; ++digit, sum = words) {
      AddScaled(sum, keys.digits[digit].values, keys.digits[digit].origin, places_[digit].unit,
                rows, words);
    }
    if (sum == nullptr) std::fill_n(words, rows, 0);
    if (stride == 1) return;
    for (size_t row = 0; row < rows; ++row) out[row * stride + word] = words[row];
  }
  for (size_t text = 0; text < text_count_; ++text) {
    uint64_t* first = out + digit_words_ + text * kWordsPerText;
    for (size_t row = 0; row < rows; ++row) StoreText(keys.texts[text][row], first + row * stride);
  }
}

void KeyLayout::PackNarrow(const EncodedKeys& keys, size_t rows, uint32_t* out) const {
  if (places_.empty()) std::fill_n(out, rows, 0);
  for (size_t digit = 0; digit < places_.size(); ++digit) {
    AddScaled(digit == 0 ? nullptr : out, keys.digits[digit].values, keys.digits[digit].origin,
              static_cast<uint32_t>(places_[digit].unit), rows, out);
  }
}

void KeyLayout::UnpackDigit(size_t digit, KeyRun keys, uint64_t* out) const {
  const auto [word, unit, radix] = places_[digit];
  for (size_t row = 0; row < keys.rows; ++row) out[row] = keys.first[row * keys.stride + word];
  if (unit == 1 && radix == 0) return;
  if (domain_size_ > INT32_MAX) {
    for (size_t row = 0; unit > 1 && row < keys.rows; ++row) out[row] /= unit;
    for (size_t row = 0; radix > 0 && row < keys.rows; ++row) out[row] %= radix;
    return;
  }
  alignas(Buffer::kAlignment) uint32_t quotients[kBlockRows];
  if (unit > 1) {
    Quotients({.data = out}, 0, static_cast<int64_t>(unit), keys.rows, quotients);
    JoinPlanes(quotients, nullptr, 0, 1, keys.rows, out);
  }
  if (radix > 0) {
    Quotients({.data = out}, 0, static_cast<int64_t>(radix), keys.rows, quotients);
    AddScaled(out, {.data = quotients, .lane = Lane::kInt32}, 0, -radix, keys.rows, out);
  }
}

void KeyLayout::UnpackText(size_t text, KeyRun keys, std::string_view* out) const {
  const uint64_t* first = keys.first + digit_words_ + text * kWordsPerText;
  for (size_t row = 0; row < keys.rows; ++row) out[row] = LoadText(first + row * keys.stride);
}

Vector KeyLayout::DecodeField(size_t field, KeyRun keys, VectorBuffer& out) const {
  size_t first_digit = 0;
  size_t text = 0;
  for (size_t earlier = 0; earlier < field; ++earlier) {
    first_digit += fields_[earlier]->radices().size();
    text += fields_[earlier]->has_text() ? 1 : 0;
  }
  alignas(Buffer::kAlignment) uint64_t room[kMaxFieldDigits][kBlockRows];
  const uint64_t* digits[kMaxFieldDigits] = {room[0], room[1], room[2]};
  const size_t count = fields_[field]->radices().size();
  for (size_t i = 0; i < count; ++i) UnpackDigit(first_digit + i, keys, room[i]);
  std::string_view* texts = nullptr;
  if (fields_[field]->has_text()) {
    texts = out.inner().values<std::string_view>();
    UnpackText(text, keys, texts);
  }
  return fields_[field]->Decode({{digits, count}, texts, keys.rows}, out);
}

}  // namespace drumlin
