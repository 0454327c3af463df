// Writes one JSON object or array as text. A Json that holds others allocates as it is destroyed,
// which ends the process where memory has run out. One thread at a time.
#pragma once

#include <string>
#include <string_view>

#include "engine/json_line.h"

namespace drumlin {

class JsonWriter {
 public:
  // A field of an object. `value` is no array or object.
  void Add(std::string_view name, const Json& value) { AddWritten(name, OneLine(value)); }
  void AddWritten(std::string_view name, std::string_view value) {
    AddItem(OneLine(Json(name)).append(":").append(value));
  }
  // An item of an array.
  void AddItem(std::string_view value) { items_.append(items_.empty() ? "" : ",").append(value); }

  std::string AsObject() const { return '{' + items_ + '}'; }
  std::string AsArray() const { return '[' + items_ + ']'; }

 private:
  std::string items_;
};

}  // namespace drumlin
