// Arrow's C structs, in and out of the capsules of its PyCapsule interface.
// The functions on capsules need the GIL. A stream has one user at a time.
#pragma once

#include <memory>
#include <utility>

#include "drumlin/arrow_c.h"
#include "python/native/interpreter.h"

namespace drumlin::python {

// Releases an ArrowSchema, ArrowArray or ArrowArrayStream, unless it has been moved out.
template <typename Struct>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Struct* taken) : value_(*taken) { taken->release = nullptr; }
  Owned(Owned&& other) noexcept : Owned(other.get()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Owned() {
    if (*this) value_.release(&value_);
  }

  explicit operator bool() const { return value_.release != nullptr; }
  Struct* get() { return &value_; }
  Struct* operator->() { return &value_; }
  const Struct& operator*() const { return value_; }

  void MoveTo(Struct* out) {
    *out = value_;
    value_.release = nullptr;
  }

 private:
  Struct value_{};
};

// What a stream is made from. Its functions may throw, and are called with or without the GIL.
class StreamSource {
 public:
  virtual ~StreamSource() = default;
  virtual Owned<ArrowSchema> Schema() = 0;
  // An empty one at the end.
  virtual Owned<ArrowArray> Next() = 0;
};

nb::capsule StreamCapsule(std::unique_ptr<StreamSource> source);
nb::capsule SchemaCapsule(Owned<ArrowSchema> schema);

// A stream for a load, of what __arrow_c_stream__ or __arrow_c_array__ has given.
Owned<ArrowArrayStream> TakeStream(nb::handle capsule);
Owned<ArrowArrayStream> TakeArray(nb::handle schema_capsule, nb::handle array_capsule);

}  // namespace drumlin::python
