#include "engine/system/statement_record.h"

#include <algorithm>

#include "core/text.h"
#include "core/utf8.h"
#include "engine/system/log_framing.h"
#include "storage/partition/frame.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

std::string AsValidText(std::string_view bytes) {
  if (IsValidUtf8(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const std::string_view character = bytes.substr(0, SkipCharacters(bytes, 0, 1));
    text += IsValidUtf8(character) ? character : "\xEF\xBF\xBD";
    bytes.remove_prefix(character.size());
  }
  return text;
}

struct FieldWriter {
  void operator()(uint64_t count) { PutVarint(count, out); }
  void operator()(int64_t micros) { PutFixed(micros, out); }
  void operator()(double number) { PutFixed(number, out); }
  void operator()(bool flag) { PutVarint(flag ? 1 : 0, out); }
  void operator()(std::optional<ErrorKind> kind) {
    PutVarint(kind ? static_cast<uint64_t>(*kind) : 0, out);
  }
  void operator()(const std::string& text) {
    size_t size = std::min(text.size(), kMaxRecordTextBytes);
    while (size > 0 && size < text.size() && IsUtf8Continuation(text[size])) --size;
    PutCounted(text.data(), size, out);
  }
  void Bytes(const std::string& bytes) { PutCounted(bytes.data(), bytes.size(), out); }
  template <typename Item, typename Visit>
  void List(const std::vector<Item>& items, Visit visit) {
    PutVarint(items.size(), out);
    for (const Item& item : items) visit(item);
  }

  Buffer& out;
};

struct FieldReader {
  void operator()(uint64_t& count) { count = in.Varint(); }
  void operator()(int64_t& micros) { micros = in.Fixed<int64_t>(); }
  void operator()(double& number) { number = in.Fixed<double>(); }
  void operator()(bool& flag) { flag = in.Varint() != 0; }
  void operator()(std::optional<ErrorKind>& kind) {
    if (const uint64_t number = in.Varint(); number != 0) kind = static_cast<ErrorKind>(number);
  }
  void operator()(std::string& text) {
    text = AsValidText(FooterEntry::Decode<std::string_view>(in.Counted()));
  }
  // An older record ends before them.
  void Bytes(std::string& bytes) {
    if (!in.rest().empty()) bytes = FooterEntry::Decode<std::string_view>(in.Counted());
  }
  template <typename Item, typename Visit>
  void List(std::vector<Item>& items, Visit visit) {
    for (uint64_t left = in.Varint(); left > 0; --left) visit(items.emplace_back());
  }

  WireReader in;
};

// The stored order of the fields, for both directions. A new field goes last, where an older reader
// ignores it.
template <typename Record, typename Fields>
void VisitFields(Record& record, Fields fields) {
  const auto each = [&fields](auto&... values) { (fields(values), ...); };
  const auto counts = [&each](auto& scan) {
    each(scan.partitions_total, scan.partitions_scanned, scan.partitions_from_statistics,
         scan.bytes_scanned, scan.bytes_from_cache);
  };
  auto& profile = record.profile;
  each(record.id, record.start_micros, record.end_micros, record.text, record.database,
       record.schema, record.query_tag, record.error_kind, record.error_message,
       record.rows_produced, record.rows_inserted, record.rows_updated, record.rows_deleted);
  counts(profile);
  each(profile.percentage_scanned_from_cache, profile.result_reused, profile.elapsed_ms,
       profile.device, profile.simd_target);
  fields.List(profile.scans, [&](auto& scan) {
    each(scan.table);
    counts(scan);
    fields.List(scan.predicates, [&](auto& predicate) {
      each(predicate.text, predicate.partitions_pruned, predicate.blocks_pruned, predicate.rows_in,
           predicate.rows_out);
    });
  });
  each(record.seen_version, profile.bytes_spilled_to_local_storage,
       profile.bytes_spilled_to_remote_storage, profile.warehouse);
  fields.Bytes(record.parameters);
}

}  // namespace

Buffer EncodeRecord(const StatementRecord& record) {
  Buffer body;
  VisitFields(record, FieldWriter{body});
  return AsLogRecord(body.bytes());
}

void DecodeRecords(std::span<const uint8_t> bytes,
                   const std::function<void(StatementRecord&)>& visit) {
  ForEachLogBody(bytes, [&](std::span<const uint8_t> body) {
    StatementRecord record;
    VisitFields(record, FieldReader{WireReader(body)});
    visit(record);
  });
}

}  // namespace drumlin
