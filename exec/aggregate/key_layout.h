// Where each digit of a group's key lies. Immutable: safe to share between threads.
//
// Digits fill 64-bit words in order, in mixed radix: with radices 3 and 600, the key (2, 10) is
// 2 + 3 * 10. A stored key is those words, and then two words for each string_view.
#pragma once

#include "exec/aggregate/key_field.h"

namespace drumlin {

// `rows` stored keys that lie `stride` words apart.
struct KeyRun {
  // Up to a block of them, from number `start` on.
  KeyRun Block(size_t start) const {
    return {first + start * stride, stride, std::min(kBlockRows, rows - start)};
  }

  const uint64_t* first;
  size_t stride;
  size_t rows;
};

// One multiplication, whose halves folded together mix both the high and the low bits.
inline uint64_t HashWord(uint64_t word) {
  const UInt128 product = UInt128{word} * 0x9E3779B97F4A7C15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline constexpr size_t kWordsPerText = sizeof(std::string_view) / sizeof(uint64_t);

inline std::string_view LoadText(const uint64_t* words) {
  std::string_view text;
  std::memcpy(static_cast<void*>(&text), words, sizeof(std::string_view));
  return text;
}
inline void StoreText(std::string_view text, uint64_t* words) {
  std::memcpy(words, &text, sizeof(std::string_view));
}

class KeyLayout {
 public:
  explicit KeyLayout(std::vector<KeyFieldPtr> fields);

  const std::vector<KeyFieldPtr>& fields() const { return fields_; }
  size_t digit_count() const { return places_.size(); }
  size_t digit_words() const { return digit_words_; }
  size_t text_count() const { return text_count_; }
  size_t words() const { return digit_words_ + text_count_ * kWordsPerText; }

  // How many keys there can be; kWholeWord if more, or if digits alone do not tell them apart.
  UInt128 domain_size() const { return domain_size_; }

  // Stores each row's key, `stride` words apart.
  void Pack(const EncodedKeys& keys, size_t rows, size_t stride, uint64_t* out) const;

  // The same in 32 bits each, for a small domain.
  void PackNarrow(const EncodedKeys& keys, size_t rows, uint32_t* out) const;

  void UnpackDigit(size_t digit, KeyRun keys, uint64_t* out) const;
  void UnpackText(size_t text, KeyRun keys, std::string_view* out) const;
  Vector DecodeField(size_t field, KeyRun keys, VectorBuffer& out) const;

  uint64_t Hash(const uint64_t* key) const;
  bool Equal(const uint64_t* a, const uint64_t* b) const;
  // Makes a key's strings point at copies in `arena`.
  void CopyTexts(uint64_t* key, Arena& arena) const;

 private:
  struct Place {
    size_t word;
    uint64_t unit;   // What one step of the digit adds to its word.
    uint64_t radix;  // Zero for the last digit of a word, which takes all that is left.
  };

  std::vector<KeyFieldPtr> fields_;
  std::vector<Place> places_;
  size_t digit_words_ = 1;
  size_t text_count_ = 0;
  UInt128 domain_size_ = 1;
};

inline uint64_t KeyLayout::Hash(const uint64_t* key) const {
  uint64_t hash = 0;
  for (size_t word = 0; word < digit_words_; ++word) hash = HashWord(hash ^ key[word]);
  return hash;
}

inline bool KeyLayout::Equal(const uint64_t* a, const uint64_t* b) const {
  for (size_t word = 0; word < digit_words_; ++word) {
    if (a[word] != b[word]) return false;
  }
  for (size_t word = digit_words_; word < words(); word += kWordsPerText) {
    const std::string_view x = LoadText(a + word);
    const std::string_view y = LoadText(b + word);
    if (x.size() != y.size() || (x.data() != y.data() && x != y)) return false;
  }
  return true;
}

inline void KeyLayout::CopyTexts(uint64_t* key, Arena& arena) const {
  for (size_t word = digit_words_; word < words(); word += kWordsPerText) {
    StoreText(arena.Copy(LoadText(key + word)), key + word);
  }
}

}  // namespace drumlin
