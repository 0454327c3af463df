#include "python/native/capsules.h"

#include <cerrno>
#include <new>
#include <string>

#include "drumlin/error.h"
#include "python/native/interrupts.h"

namespace drumlin::python {
namespace {

constexpr const char* kStreamName = "arrow_array_stream";
constexpr const char* kSchemaName = "arrow_schema";
constexpr const char* kArrayName = "arrow_array";

// Another producer's failure, which is passed on as it came.
struct ForeignFailure {
  int code;
  std::string message;
};

int CodeOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kCancelled:
      return ECANCELED;
    case ErrorKind::kOutOfMemory:
      return ENOMEM;
    case ErrorKind::kIo:
    case ErrorKind::kCorruption:
      return EIO;
    default:
      return EINVAL;
  }
}

struct Stream {
  static Stream& Of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  // Not noexcept, and with no catch-all: Python may unwind a thread that a source is blocked on.
  template <typename Struct>
  int Give(Owned<Struct> (StreamSource::*step)(), Struct* out) {
    try {
      ((*source).*step)().MoveTo(out);
      return 0;
    } catch (const ForeignFailure& failure) {
      message = failure.message;
      return failure.code;
    } catch (const Error& error) {
      message = error.what();
      return CodeOf(error.kind());
    } catch (const std::bad_alloc&) {
      message = "out of memory";
      return ENOMEM;
    } catch (const std::exception& error) {
      message = error.what();
      return EIO;
    }
  }

  std::unique_ptr<StreamSource> source;
  std::string message;
};

Owned<ArrowArrayStream> MakeStream(std::unique_ptr<StreamSource> source) {
  ArrowArrayStream made{
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* out) {
            return Stream::Of(stream).Give(&StreamSource::Schema, out);
          },
      .get_next = [](ArrowArrayStream* stream,
                     ArrowArray* out) { return Stream::Of(stream).Give(&StreamSource::Next, out); },
      .get_last_error = [](ArrowArrayStream* stream) { return Stream::Of(stream).message.c_str(); },
      .release =
          [](ArrowArrayStream* stream) {
            delete &Stream::Of(stream);
            stream->release = nullptr;
          },
      .private_data = new Stream{std::move(source)}};
  return Owned(&made);
}

template <typename Struct>
nb::capsule ToCapsule(Owned<Struct> value, const char* name) {
  auto* const held = new Struct;
  value.MoveTo(held);
  return {held, name, [](void* pointer) noexcept {
            const std::unique_ptr<Struct> last(static_cast<Struct*>(pointer));
            if (last->release != nullptr) last->release(last.get());
          }};
}

template <typename Struct>
Owned<Struct> FromCapsule(nb::handle capsule, const char* name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) {
    throw Error(ErrorKind::kUsage, std::string("the source gave no capsule named ") + name);
  }
  Owned value(static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name)));
  if (!value) throw Error(ErrorKind::kUsage, "the source's Arrow data has been consumed already");
  return value;
}

// Its producer may run any Python code, and may be tied to its thread, as a sqlite3 cursor is.
class ForeignStream final : public StreamSource {
 public:
  explicit ForeignStream(Owned<ArrowArrayStream> stream) : stream_(std::move(stream)) {}
  ~ForeignStream() override {
    OnCallingThread([this] {
      const InCallback callback;
      stream_ = {};
    });
  }

  Owned<ArrowSchema> Schema() override { return Ask(stream_->get_schema); }
  Owned<ArrowArray> Next() override { return Ask(stream_->get_next); }

 private:
  template <typename Struct>
  Owned<Struct> Ask(int (*step)(ArrowArrayStream*, Struct*)) {
    Struct out{};
    OnCallingThread([&] {
      const InCallback callback;
      if (Exiting() && !OnMainThread())
        throw ForeignFailure{ECANCELED, "the interpreter is exiting"};
      if (const int code = step(stream_.get(), &out); code != 0) {
        const char* message = stream_->get_last_error(stream_.get());
        throw ForeignFailure{code, message != nullptr ? message : "the stream failed"};
      }
    });
    return Owned(&out);
  }

  Owned<ArrowArrayStream> stream_;
};

// A load asks for the schema once.
class OneArray final : public StreamSource {
 public:
  OneArray(Owned<ArrowSchema> schema, Owned<ArrowArray> array)
      : schema_(std::move(schema)), array_(std::move(array)) {}

  Owned<ArrowSchema> Schema() override { return std::move(schema_); }
  Owned<ArrowArray> Next() override { return std::move(array_); }

 private:
  Owned<ArrowSchema> schema_;
  Owned<ArrowArray> array_;
};

}  // namespace

nb::capsule StreamCapsule(std::unique_ptr<StreamSource> source) {
  return ToCapsule(MakeStream(std::move(source)), kStreamName);
}

nb::capsule SchemaCapsule(Owned<ArrowSchema> schema) {
  return ToCapsule(std::move(schema), kSchemaName);
}

Owned<ArrowArrayStream> TakeStream(nb::handle capsule) {
  return MakeStream(
      std::make_unique<ForeignStream>(FromCapsule<ArrowArrayStream>(capsule, kStreamName)));
}

Owned<ArrowArrayStream> TakeArray(nb::handle schema_capsule, nb::handle array_capsule) {
  Owned schema = FromCapsule<ArrowSchema>(schema_capsule, kSchemaName);
  Owned array = FromCapsule<ArrowArray>(array_capsule, kArrayName);
  return MakeStream(std::make_unique<OneArray>(std::move(schema), std::move(array)));
}

}  // namespace drumlin::python
