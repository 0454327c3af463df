#include "exec/join/keyed_rows.h"

#include "exec/join/join_index.h"

namespace drumlin {

KeyedLayout::KeyedLayout(const Schema& input, std::span<const JoinKey> keys,
                         ExpressionPtr JoinKey::* side)
    : schema(input), input_columns(input.size()) {
  for (const JoinKey& key : keys) {
    const ExpressionPtr& value = key.*side;
    nulls_match.push_back(key.nulls_match);
    if (value->kind == ExpressionKind::kColumn) {
      key_columns.push_back(value->column);
      continue;
    }
    key_columns.push_back(schema.size());
    schema.push_back({"key", value->type});
    computed.push_back(value);
  }
}

size_t KeyedLayout::IndexBytes(size_t rows) const {
  // The index has its own copy of each key, and a LookupTable a narrow one of each column.
  return rows * (JoinIndex::kBytesPerRow + sizeof(Int128) * key_columns.size() +
                 sizeof(int32_t) * input_columns);
}

void KeyedAppender::Append(Block& block, Batch& rows) {
  if (rows.columns.empty()) rows.columns = Batch::Empty(layout_.schema).columns;
  block.Compact();
  for (size_t i = 0; i < layout_.input_columns; ++i) {
    rows.columns[i].AppendVector(block.Read(i), block.rows());
  }
  computed_.Reset(block);
  for (size_t i = 0; i < layout_.computed.size(); ++i) {
    rows.columns[layout_.input_columns + i].AppendVector(computed_.Evaluate(i), block.rows());
  }
  rows.rows += block.rows();
}

Batch RoomForRows(const KeyedLayout& layout, size_t rows) {
  Batch batch = Batch::Empty(layout.schema);
  for (Column& column : batch.columns) {
    column.Resize(rows + 1);
    column.Clear();
  }
  return batch;
}

}  // namespace drumlin
