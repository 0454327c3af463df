// Drumlin's columns through the Arrow C data interface, which needs none of Arrow's code.
#include <algorithm>
#include <cerrno>
#include <new>

#include "core/error.h"
#include "drumlin/arrow_c.h"
#include "io/arrow_stream.h"
#include "kernels/packed_batch.h"

namespace drumlin {
namespace {

// The private data of one ArrowSchema or ArrowArray. Each child has its own, since a consumer may
// move a child out and release the parent.
template <typename Struct>
struct Node {
  explicit Node(size_t child_count) : children(child_count) {
    for (Struct& child : children) child_pointers.push_back(&child);
  }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() {
    for (Struct& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  // Hands `node` to `out`, whose other members are set.
  static void Attach(std::unique_ptr<Node> node, Struct* out) {
    out->n_children = std::ssize(node->children);
    out->children = node->child_pointers.data();
    out->private_data = node.release();
    out->release = [](Struct* released) {
      delete static_cast<Node*>(released->private_data);
      released->release = nullptr;
    };
  }

  std::vector<Struct> children;
  std::vector<Struct*> child_pointers;
};

struct SchemaNode : Node<ArrowSchema> {
  using Node::Node;
  std::string format;
  std::string name;
};

struct ArrayNode : Node<ArrowArray> {
  using Node::Node;
  // One of these owns the buffers.
  std::shared_ptr<const Batch> batch;
  std::optional<PackedColumn> column;
  std::vector<const void*> buffers;
};

std::string FormatOf(Type type) {
  const std::string unit = type.scale == kNanoseconds ? "n" : "u";
  switch (type.id) {
    case TypeId::kNull:
      return "n";
    case TypeId::kBoolean:
      return "b";
    case TypeId::kTinyInt:
      return "c";
    case TypeId::kSmallInt:
      return "s";
    case TypeId::kInteger:
      return "i";
    case TypeId::kBigInt:
      return "l";
    case TypeId::kDecimal:
      return "d:" + std::to_string(type.precision) + "," + std::to_string(type.scale);
    case TypeId::kFloat:
      return "f";
    case TypeId::kDouble:
      return "g";
    case TypeId::kDate:
      return "tdD";
    case TypeId::kTime:
      return "tt" + unit;
    case TypeId::kTimestamp:
      return "ts" + unit + ":";
    case TypeId::kTimestampTz:
      return "ts" + unit + ":UTC";
    case TypeId::kVarchar:
      return "u";
    case TypeId::kBinary:
      break;
  }
  return "z";
}

// Whether a Column's values lie as Arrow has them.
bool IsPackedAlready(Type type) {
  if (type.id == TypeId::kDecimal) return type.lane() == Lane::kInt128;
  return type.id == TypeId::kBigInt || type.id == TypeId::kDouble || type.id == TypeId::kTime ||
         type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
}

// Some consumers take no null pointer even for an empty buffer.
const void* OrEmpty(const void* buffer) {
  alignas(Buffer::kAlignment) static constexpr char kEmpty[Buffer::kAlignment] = {};
  return buffer != nullptr ? buffer : kEmpty;
}

void Publish(std::unique_ptr<ArrayNode> node, size_t rows, size_t nulls, ArrowArray* out) {
  *out = {.length = static_cast<int64_t>(rows),
          .null_count = static_cast<int64_t>(nulls),
          .n_buffers = std::ssize(node->buffers),
          .buffers = node->buffers.data()};
  ArrayNode::Attach(std::move(node), out);
}

void ExportColumn(PackedColumn packed, ArrowArray* out) {
  auto node = std::make_unique<ArrayNode>(0);
  const PackedColumn& column = node->column.emplace(std::move(packed));
  const size_t nulls = column.CountNulls();
  if (column.type().id != TypeId::kNull) {
    node->buffers = {nulls > 0 ? column.validity().data() : nullptr,
                     OrEmpty(column.values().data())};
  }
  if (column.type().IsString()) node->buffers.push_back(OrEmpty(column.text().data()));
  Publish(std::move(node), column.size(), nulls, out);
}

void ExportColumn(const std::shared_ptr<const Batch>& batch, const Column& column,
                  ArrowArray* out) {
  if (!IsPackedAlready(column.type())) return ExportColumn(PackedColumn(column), out);
  auto node = std::make_unique<ArrayNode>(0);
  const size_t nulls = column.CountNulls();
  node->batch = batch;
  node->buffers = {nulls > 0 ? column.validity().data() : nullptr, OrEmpty(column.values<void>())};
  Publish(std::move(node), column.size(), nulls, out);
}

// `export_column` fills the child of that number.
template <typename Export>
void ExportStruct(size_t columns, size_t rows, Export export_column, ArrowArray* out) {
  auto root = std::make_unique<ArrayNode>(columns);
  for (size_t i = 0; i < columns; ++i) export_column(i, &root->children[i]);
  root->buffers = {nullptr};
  Publish(std::move(root), rows, 0, out);
}

void ExportPacked(PackedBatch batch, ArrowArray* out) {
  ExportStruct(
      batch.columns.size(), batch.rows,
      [&](size_t i, ArrowArray* child) { ExportColumn(std::move(batch.columns[i]), child); }, out);
}

struct StreamState {
  // Runs `step` on the stream's state, and lets no exception into the consumer.
  template <typename Step>
  static int Run(ArrowArrayStream* stream, Step step) noexcept {
    auto& state = *static_cast<StreamState*>(stream->private_data);
    try {
      if (state.error_code == 0) step(state);
    } catch (const Error& error) {
      state.error_code = CodeOf(error.kind());
      state.error = error.what();
    } catch (const std::bad_alloc&) {
      state.error_code = ENOMEM;
      state.error = "out of memory";
    } catch (const std::exception& error) {
      state.error_code = EIO;
      state.error = error.what();
    } catch (...) {
      state.error_code = EIO;
      state.error = "a callback threw an exception";
    }
    return state.error_code;
  }

  static int CodeOf(ErrorKind kind) {
    if (kind == ErrorKind::kOutOfMemory) return ENOMEM;
    if (kind == ErrorKind::kCancelled) return ECANCELED;
    return kind == ErrorKind::kIo || kind == ErrorKind::kCorruption ? EIO : EINVAL;
  }

  Schema schema;
  std::function<std::optional<PackedBatch>()> next;  // Empty after the end.
  int error_code = 0;
  std::string error;
};

}  // namespace

void ExportSchema(const Schema& schema, ArrowSchema* out) {
  auto root = std::make_unique<SchemaNode>(schema.size());
  for (size_t i = 0; i < schema.size(); ++i) {
    auto node = std::make_unique<SchemaNode>(0);
    node->format = FormatOf(schema[i].type);
    node->name = schema[i].name;
    root->children[i] = {
        .format = node->format.c_str(), .name = node->name.c_str(), .flags = ARROW_FLAG_NULLABLE};
    SchemaNode::Attach(std::move(node), &root->children[i]);
  }
  *out = {.format = "+s", .name = ""};
  SchemaNode::Attach(std::move(root), out);
}

void ExportBatch(std::shared_ptr<const Batch> batch, ArrowArray* out) {
  ExportStruct(
      batch->columns.size(), batch->rows,
      [&](size_t i, ArrowArray* child) { ExportColumn(batch, batch->columns[i], child); }, out);
}

void ExportStream(Schema schema, std::function<std::optional<PackedBatch>()> next,
                  ArrowArrayStream* out) {
  out->private_data = new StreamState{std::move(schema), std::move(next)};
  out->get_schema = [](ArrowArrayStream* stream, ArrowSchema* result) {
    return StreamState::Run(stream,
                            [&](StreamState& state) { ExportSchema(state.schema, result); });
  };
  out->get_next = [](ArrowArrayStream* stream, ArrowArray* result) {
    *result = {};
    return StreamState::Run(stream, [&](StreamState& state) {
      if (std::optional<PackedBatch> batch = state.next ? state.next() : std::nullopt) {
        ExportPacked(std::move(*batch), result);
      } else {
        state.next = nullptr;
      }
    });
  };
  out->get_last_error = [](ArrowArrayStream* stream) {
    const auto& state = *static_cast<StreamState*>(stream->private_data);
    return state.error_code == 0 ? nullptr : state.error.c_str();
  };
  out->release = [](ArrowArrayStream* stream) {
    delete static_cast<StreamState*>(stream->private_data);
    stream->release = nullptr;
  };
}

}  // namespace drumlin
