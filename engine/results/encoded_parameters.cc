#include "engine/results/encoded_parameters.h"

#include <utility>

#include "storage/batch_codec.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

// The stored fields of each alternative, for both directions.
template <typename Value, typename Field>
void VisitFields(Value& value, Field field) {
  using Plain = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Plain, Parameter::Decimal>) {
    field(value.digits);
  } else if constexpr (std::is_same_v<Plain, Parameter::Binary>) {
    field(value.bytes);
  } else if constexpr (std::is_same_v<Plain, Parameter::Timestamp>) {
    field(value.ticks);
    field(value.in_nanoseconds);
    field(value.has_zone);
  } else if constexpr (!std::is_same_v<Plain, std::monostate>) {
    field(value);
  }
}

struct FieldWriter {
  void operator()(const std::string& text) const { PutText(text, out); }
  void operator()(const auto& plain) const { PutFixed(plain, out); }

  Buffer& out;
};

struct FieldReader {
  void operator()(std::string& text) const { text = ReadText(in); }
  void operator()(bool& flag) const { flag = in.Fixed<uint8_t>() != 0; }
  template <typename Plain>
  void operator()(Plain& plain) const {
    plain = in.Fixed<Plain>();
  }

  WireReader& in;
};

void PutParameter(const Parameter& parameter, Buffer& out) {
  PutVarint(parameter.value().index(), out);
  std::visit([&out](const auto& value) { VisitFields(value, FieldWriter{out}); },
             parameter.value());
}

template <size_t kIndex = 1>
Parameter ReadAlternative(uint64_t index, WireReader& in) {
  if constexpr (kIndex == std::variant_size_v<Parameter::Variant>) {
    Fail(ErrorKind::kCorruption, "a parameter is of an unknown kind");
  } else {
    if (index != kIndex) return ReadAlternative<kIndex + 1>(index, in);
    std::variant_alternative_t<kIndex, Parameter::Variant> value{};
    VisitFields(value, FieldReader{in});
    return value;
  }
}

Parameter ReadParameter(WireReader& in) {
  const uint64_t index = in.Varint();
  return index == Parameter().value().index() ? Parameter() : ReadAlternative(index, in);
}

}  // namespace

std::string EncodeParameters(const Parameters& parameters) {
  if (parameters.empty()) return {};
  Buffer out;
  PutVarint(parameters.by_position().size(), out);
  for (const Parameter& parameter : parameters.by_position()) PutParameter(parameter, out);
  for (const auto& [name, parameter] : parameters.by_name()) {
    PutText(name, out);
    PutParameter(parameter, out);
  }
  return std::string(AsText(out.bytes()));
}

Parameters DecodeParameters(std::string_view bytes) {
  if (bytes.empty()) return {};
  WireReader in(AsBytes(bytes));
  try {
    Parameters parameters;
    for (uint64_t left = in.Varint(); left > 0; --left) parameters.Add(ReadParameter(in));
    while (!in.rest().empty()) {
      std::string name = ReadText(in);
      parameters.Set(std::move(name), ReadParameter(in));
    }
    return parameters;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace drumlin
