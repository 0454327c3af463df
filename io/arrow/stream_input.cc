// A stream of the Arrow C interface as an input. Each column is imported by itself, so that every
// error names one, and so that a batch may have an offset and NULL rows, as any struct array may.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <system_error>

#include "io/arrow/files.h"
#include "io/arrow/imported_types.h"
#include "io/arrow/record_batches.h"
#include "io/arrow_stream.h"
#include "io/fitted_source.h"
#include "io/place.h"

namespace drumlin {
namespace {

constexpr ErrorKind kData = ErrorKind::kData;
constexpr std::string_view kName = "the Arrow stream";

// Polars' own formats for 128-bit integers, which lie in memory as decimal128 does.
constexpr std::string_view kPolarsInt128 = "_pli128";
constexpr std::string_view kPolarsUInt128 = "_plu128";
constexpr const char* kWholeDecimal = "d:38,0";

template <typename Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

template <typename Struct>
bool HasChildren(const Struct& parent) {
  return parent.n_children == 0 ||
         (parent.n_children > 0 && parent.children != nullptr &&
          std::none_of(parent.children, parent.children + parent.n_children, [](const auto* child) {
            return child == nullptr || child->release == nullptr;
          }));
}

// Shallow copies of schemas, which own nothing, in formats that Arrow knows.
class SchemaCopies {
 public:
  ArrowSchema* Copy(const ArrowSchema& schema, const std::string& where) {
    if (schema.format == nullptr || !HasChildren(schema)) {
      Fail(kData, "{}: its schema is malformed", where);
    }
    auto& [copy, children] = nodes_.emplace_back(schema, std::vector<ArrowSchema*>());
    copy.release = [](ArrowSchema* released) { released->release = nullptr; };
    if (schema.format == kPolarsInt128) copy.format = kWholeDecimal;
    for (int64_t i = 0; i < schema.n_children; ++i) {
      children.push_back(Copy(*schema.children[i], where));
    }
    copy.children = children.data();
    if (schema.dictionary != nullptr) copy.dictionary = Copy(*schema.dictionary, where);
    return &copy;
  }

 private:
  std::list<std::pair<ArrowSchema, std::vector<ArrowSchema*>>> nodes_;
};

// Arrow aborts the process for a map whose entries or keys may be NULL, which it takes an
// uncounted `null_count` to mean. So those are counted here. False if some are NULL.
bool SettleNoNulls(ArrowArray& array) {
  if (array.n_buffers < 1 || array.buffers == nullptr || array.buffers[0] == nullptr) return true;
  for (int64_t row = 0; array.null_count < 0 && row < array.length; ++row) {
    const auto* valid = static_cast<const uint8_t*>(array.buffers[0]);
    if (!arrow::bit_util::GetBit(valid, array.offset + row)) return false;
  }
  array.null_count = std::max<int64_t>(array.null_count, 0);
  return array.null_count == 0;
}

// What Arrow's import relies on without a look.
void CheckShape(ArrowArray& array, const arrow::DataType& type, const std::string& where) {
  if (type.id() == arrow::Type::EXTENSION) {
    return CheckShape(array, *static_cast<const arrow::ExtensionType&>(type).storage_type(), where);
  }
  if (array.length < 0 || array.offset < 0 || !HasChildren(array) ||
      (array.n_buffers > 0 && array.buffers == nullptr)) {
    Fail(kData, "{}: the array is malformed", where);
  }
  const bool is_coded = type.id() == arrow::Type::DICTIONARY;
  if (array.n_children != type.num_fields() || is_coded != (array.dictionary != nullptr)) {
    Fail(kData, "{}: the array is not of the schema's type, {}", where, type.ToString());
  }
  if (is_coded) {
    CheckShape(*array.dictionary, *static_cast<const arrow::DictionaryType&>(type).value_type(),
               where);
  }
  for (int i = 0; i < type.num_fields(); ++i) {
    CheckShape(*array.children[i], *type.field(i)->type(), where);
  }
  if (type.id() == arrow::Type::MAP &&
      !(SettleNoNulls(*array.children[0]) && SettleNoNulls(*array.children[0]->children[0]))) {
    Fail(kData, "{}: a map has a NULL key", where);
  }
}

using SharedArray = std::shared_ptr<Owned<ArrowArray>>;

// `part` lies within `batch`, which the result keeps from being released.
std::shared_ptr<arrow::Array> ImportPart(ArrowArray part, const SharedArray& batch,
                                         const std::shared_ptr<arrow::DataType>& type,
                                         const std::string& where) {
  CheckShape(part, *type, where);
  part.private_data = new SharedArray(batch);
  part.release = [](ArrowArray* released) {
    delete static_cast<SharedArray*>(released->private_data);
    released->release = nullptr;
  };
  std::shared_ptr<arrow::Array> array = Unwrap(arrow::ImportArray(&part, type), where, kData);
  Check(array->Validate(), where, kData);
  return array;
}

class StreamBatches {
 public:
  explicit StreamBatches(ArrowArrayStream& stream) {
    static_cast<ArrowArrayStream&>(stream_) = stream;
    stream.release = nullptr;
    Owned<ArrowSchema> schema;
    Get(stream_.get_schema, schema, std::string(kName));
    if (schema.release == nullptr || schema.format == nullptr || !HasChildren(schema)) {
      Fail(kData, "{}: its schema is malformed", kName);
    }
    if (schema.format != std::string_view("+s")) RefuseBareValues(schema);
    for (int64_t i = 0; i < schema.n_children; ++i) AddField(*schema.children[i]);
    type_ = arrow::struct_(fields_);
  }

  const arrow::FieldVector& fields() const { return fields_; }

  std::shared_ptr<arrow::StructArray> Next(const std::string& where) {
    const auto batch = std::make_shared<Owned<ArrowArray>>();
    Get(stream_.get_next, *batch, where);
    if (batch->release == nullptr) return nullptr;
    if (batch->n_children != type_->num_fields()) {
      Fail(kData, "{}: the batch has {} columns, but the schema has {}", where, batch->n_children,
           type_->num_fields());
    }
    if (!HasChildren(*batch)) Fail(kData, "{}: the batch is malformed", where);
    ArrowArray rows = *batch;
    rows.n_children = 0;
    const std::shared_ptr<arrow::ArrayData> data =
        ImportPart(rows, batch, arrow::struct_(arrow::FieldVector()), where)->data()->Copy();
    // Producers leave out the buffers of an empty batch, offsets too.
    if (data->length > 0) {
      data->type = type_;
      for (int i = 0; i < type_->num_fields(); ++i) {
        data->child_data.push_back(ImportColumn(batch, i, where)->data());
      }
    }
    auto imported = std::make_shared<arrow::StructArray>(data);
    if (data->length > 0) CheckUnsigned(*imported);
    rows_read_ += data->length;
    return imported;
  }

 private:
  template <typename Struct>
  void Get(int (*get)(ArrowArrayStream*, Struct*), Owned<Struct>& out, const std::string& where) {
    const int code = get(&stream_, &out);
    if (code == 0) return;
    out.release = nullptr;
    const char* given = stream_.get_last_error ? stream_.get_last_error(&stream_) : nullptr;
    std::string message = given != nullptr ? given : "";
    message.erase(message.find_last_not_of(" \n") + 1);
    if (message.empty()) {
      message = fmt::format("its producer failed with error code {} ({})", code,
                            std::generic_category().message(code));
    }
    const ErrorKind kind = code == ENOMEM      ? ErrorKind::kOutOfMemory
                           : code == ECANCELED ? ErrorKind::kCancelled
                           : code == ENOSYS    ? ErrorKind::kUnsupported
                           : code == EIO       ? ErrorKind::kIo
                                               : kData;
    Fail(kind, "{}: {}", where, message);
  }

  [[noreturn]] static void RefuseBareValues(const ArrowSchema& schema) {
    const auto type = arrow::ImportType(SchemaCopies().Copy(schema, std::string(kName)));
    Fail(kData,
         "{} holds bare {} values, not a struct of named columns; put them in a table or a data "
         "frame first",
         kName, type.ok() ? (*type)->ToString() : QuoteValue(schema.format));
  }

  void AddField(const ArrowSchema& schema) {
    const std::string where =
        fmt::format("{}, column \"{}\"", kName, schema.name != nullptr ? schema.name : "");
    SchemaCopies copies;
    ArrowSchema* copy = copies.Copy(schema, where);
    if (schema.format == kPolarsUInt128) {
      copy->format = kWholeDecimal;
      unsigned_fields_.push_back(static_cast<int>(fields_.size()));
    }
    fields_.push_back(Unwrap(arrow::ImportField(copy), where, ErrorKind::kUnsupported));
  }

  std::shared_ptr<arrow::Array> ImportColumn(const SharedArray& batch, int field,
                                             const std::string& batch_where) const {
    const std::string where = fmt::format("{}, column \"{}\"", batch_where, fields_[field]->name());
    const ArrowArray& column = *batch->children[field];
    if (column.length - batch->offset < batch->length) {
      Fail(kData, "{}: it has {} rows, but its batch needs {}", where, column.length,
           batch->offset + batch->length);
    }
    return ImportPart(column, batch, fields_[field]->type(), where);
  }

  // Read as a decimal, a value with its top bit set would pass for a negative one.
  void CheckUnsigned(const arrow::StructArray& batch) const {
    for (const int field : unsigned_fields_) {
      const auto& values = static_cast<const arrow::Decimal128Array&>(*batch.field(field));
      for (int64_t row = 0; row < batch.length(); ++row) {
        if (batch.IsNull(row) || values.IsNull(row)) continue;
        if (values.GetValue(row)[sizeof(Int128) - 1] <= INT8_MAX) continue;
        Place{kName, fields_[field]->name(), rows_read_}.Refuse(
            row, "a value of 2^127 or more does not fit DECIMAL(38,0)");
      }
    }
  }

  Owned<ArrowArrayStream> stream_;
  arrow::FieldVector fields_;
  std::shared_ptr<arrow::DataType> type_;
  std::vector<int> unsigned_fields_;
  uint64_t rows_read_ = 0;
};

}  // namespace

std::unique_ptr<TableSource> OpenArrowStream(ArrowArrayStream* stream, const LoadOptions& options) {
  if (stream == nullptr || stream->release == nullptr) {
    Fail(ErrorKind::kUsage, "the Arrow stream is null or was already consumed");
  }
  const auto batches = std::make_shared<StreamBatches>(*stream);
  const auto next = [batches, on_progress = options.on_progress](const std::string& where) {
    // Here a load can be cancelled even amid empty batches, which never reach the writer.
    if (on_progress) on_progress(0, 0);
    return batches->Next(where);
  };
  std::vector<Input> inputs(1);
  inputs.front().name = kName;
  DescribeFields(arrow::Schema(batches->fields()), inputs.front());
  inputs.front().read = [next, memory_bytes = options.memory_bytes](const Schema&) {
    return ReadRecordBatches(std::string(kName), next, memory_bytes);
  };
  return FitInputs(std::move(inputs), options);
}

}  // namespace drumlin
