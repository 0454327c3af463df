#include "storage/catalog/clustering_keys.h"

#include "storage/catalog/sealed_values.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/stored_value.h"

namespace drumlin {
namespace {

void PutBoundaries(const RankBoundaries& boundaries, Buffer& out) {
  PutVarint(boundaries.size(), out);
  for (const Value& value : boundaries) {
    PutType(value.type(), out);
    PutFixed(static_cast<uint8_t>(value.is_null() ? 0 : 1), out);
    PutValue(value, out);
  }
}

RankBoundaries ParseBoundaries(WireReader& reader) {
  RankBoundaries boundaries;
  for (uint64_t left = reader.Varint(); left > 0; --left) {
    const Type type = ReadType(reader);
    const bool has_value = reader.Fixed<uint8_t>() != 0;
    boundaries.push_back(has_value ? ParseValue(type, reader.Counted()) : Value::Null(type));
  }
  return boundaries;
}

Buffer SerializeDetails(const StoredKey& key) {
  Buffer out;
  PutVarint(key.column_ids.size(), out);
  for (const uint32_t id : key.column_ids) PutVarint(id, out);
  PutVarint(key.boundaries.size(), out);
  for (const RankBoundaries& boundaries : key.boundaries) PutBoundaries(boundaries, out);
  PutFixed(Checksum(out.bytes()), out);
  return out;
}

// SQLite has no checksums, and other boundaries under the same id would falsify recorded ranges.
void ParseDetails(std::span<const uint8_t> bytes, StoredKey& key) {
  const size_t size = bytes.size() - std::min(bytes.size(), sizeof(uint64_t));
  if (size == 0 ||
      WireReader(bytes.subspan(size)).Fixed<uint64_t>() != Checksum(bytes.first(size))) {
    Fail(ErrorKind::kCorruption, "it fails its checksum");
  }
  WireReader reader(bytes.first(size));
  for (uint64_t left = reader.Varint(); left > 0; --left) {
    key.column_ids.push_back(static_cast<uint32_t>(reader.Varint()));
  }
  for (uint64_t left = reader.Varint(); left > 0; --left) {
    key.boundaries.push_back(ParseBoundaries(reader));
  }
}

}  // namespace

std::shared_ptr<const StoredKey> ReadKey(SqliteConnection& sql, int64_t table_id) {
  SqliteRows rows = sql.Query(
      "SELECT key_id, key_text, details FROM clustering_keys WHERE table_id = ?", table_id);
  if (!rows.Next()) return nullptr;
  StoredKey key{.id = rows.Count(0),
                .text = UnsealText(sql, "clustering_keys.key_text", rows.Text(1))};
  const Buffer details = UnsealBlob(sql, "clustering_keys.details", rows.Blob(2));
  Blaming(
      [&] {
        return "the clustering key of table id " + std::to_string(table_id) + " in " + sql.path();
      },
      [&] { ParseDetails(details.bytes(), key); });
  return std::make_shared<const StoredKey>(std::move(key));
}

void WriteClustering(SqliteConnection& sql, int64_t table_id, const TableClustering& clustering) {
  sql.Run("UPDATE tables SET recluster_suspended = ? WHERE table_id = ?", clustering.suspended,
          table_id);
  sql.Run("DELETE FROM clustering_keys WHERE table_id = ?", table_id);
  if (clustering.key == nullptr) return;
  const StoredKey& key = *clustering.key;
  sql.Run("INSERT INTO clustering_keys (table_id, key_id, key_text, details) VALUES (?, ?, ?, ?)",
          table_id, key.id, SealText(sql, "clustering_keys.key_text", key.text),
          SealBlob(sql, "clustering_keys.details", SerializeDetails(key).bytes()).bytes());
}

bool IsSameClustering(const TableClustering& a, const TableClustering& b) {
  if (a.suspended != b.suspended) return false;
  return a.key != nullptr && b.key != nullptr ? *a.key == *b.key : a.key == b.key;
}

}  // namespace drumlin
