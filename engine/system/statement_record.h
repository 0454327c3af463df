// What the query history keeps of one statement, and its bytes. docs/reference/system_views.md
// gives the layout. A plain value; the functions are stateless.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/buffer.h"
#include "drumlin/error.h"
#include "drumlin/profile.h"

namespace drumlin {

struct StatementRecord {
  std::string id;
  int64_t start_micros = 0;
  int64_t end_micros = 0;
  std::string text;
  // As EncodeParameters gives them, or empty if that is more than kMaxRecordTextBytes.
  std::string parameters;
  // The session's, when the statement began.
  std::string database;
  std::string schema;
  std::string query_tag;

  std::optional<ErrorKind> error_kind;  // Empty for a success.
  std::string error_message;

  uint64_t rows_produced = 0;
  uint64_t rows_inserted = 0;
  uint64_t rows_updated = 0;
  uint64_t rows_deleted = 0;
  StatementProfile profile;
  // The newest version of the DB that it saw, or 0 if it never looked.
  int64_t seen_version = 0;
};

// The most that is kept of any one text, so that a huge INSERT does not push out all other records.
inline constexpr size_t kMaxRecordTextBytes = 100'000;

Buffer EncodeRecord(const StatementRecord& record);

// Gives each whole record in `bytes`, in order, and passes over what lies between them. Texts come
// back as valid UTF-8, whatever went in.
void DecodeRecords(std::span<const uint8_t> bytes,
                   const std::function<void(StatementRecord&)>& visit);

}  // namespace drumlin
