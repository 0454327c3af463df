#include "engine/system/recluster_log.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "core/error.h"
#include "drumlin/whole_file.h"
#include "engine/json_writer.h"
#include "engine/system/history_files.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/side_file_seal.h"
#include "storage/file_contents.h"
#include "storage/partition/frame.h"
#include "storage/posix_file.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

using namespace std::string_view_literals;

constexpr const char* kFolder = "/history";
constexpr const char* kLog = "/history/reclustering.jsonl";
constexpr const char* kOlderLog = "/history/reclustering.old.jsonl";
constexpr int kLineFormatVersion = 1;
constexpr std::string_view kChecksumField = R"(,"checksum":")";
// The next writer ends a torn line with a zero, which tells it from a changed one.
constexpr std::string_view kEndOfTornLine = "\0\n"sv;

// The stored names of the fields, for both directions.
template <typename Record, typename Visit>
void VisitFields(Record& record, Visit visit) {
  visit("start_micros", record.start_micros);
  visit("end_micros", record.end_micros);
  visit("table_id", record.table_id);
  visit("database", record.name.database);
  visit("schema", record.name.schema);
  visit("table", record.name.table);
  visit("automatic", record.is_automatic);
  visit("key", record.report.key);
  visit("rows", record.report.rows_rewritten);
  visit("bytes", record.report.bytes_rewritten);
  visit("partitions_removed", record.report.partitions_removed);
  visit("partitions_added", record.report.partitions_added);
  visit("depth_before", record.report.depth_before);
  visit("depth_after", record.report.depth_after);
  visit("cpu_seconds", record.report.cpu_seconds);
  visit("credits", record.report.credits_used);
  visit("error", record.error);
}

// `fields` is an object without its closing brace.
std::string WithChecksum(std::string_view fields) {
  return fmt::format("{}{}{:016x}\"}}", fields, kChecksumField, Checksum(AsBytes(fields)));
}

std::string Encode(const ReclusterRecord& record) {
  JsonWriter json;
  json.Add("format", kLineFormatVersion);
  VisitFields(record, [&](const char* name, const auto& field) { json.Add(name, field); });
  std::string fields = json.AsObject();
  fields.pop_back();
  return WithChecksum(fields);
}

// Empty unless the line is whole.
std::optional<ReclusterRecord> Decode(std::string_view stored, const SideFileSeal& seal) try {
  const std::optional<std::string> line = seal.UnsealText(stored);
  if (!line || *line != WithChecksum(line->substr(0, line->rfind(kChecksumField)))) {
    return std::nullopt;
  }
  const Json json = Json::parse(*line);
  if (const int format = json.at("format"); format > kLineFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "it has log format version {}, and this Drumlin reads up to version {}", format,
         kLineFormatVersion);
  }
  ReclusterRecord record;
  VisitFields(record, [&](const char* name, auto& field) { json.at(name).get_to(field); });
  return record;
} catch (const Json::exception&) {
  return std::nullopt;
}

// Whether it is text that lacks its end, or has the zeros that a loss of power leaves.
bool IsTorn(std::string_view line, bool is_ended) {
  if (std::ranges::any_of(line, [](char c) { return c > '\0' && c < ' '; })) return false;
  return !is_ended || line.starts_with('\0') || line.ends_with('\0') ||
         line.find("\0\0"sv) != std::string::npos;
}

void DecodeLines(std::string_view text, const SideFileSeal& seal, ReclusterLog& log) {
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    const bool is_ended = line.size() < text.size();
    text.remove_prefix(line.size() + (is_ended ? 1 : 0));
    std::optional<ReclusterRecord> record = Decode(line, seal);
    if (!record && !IsTorn(line, is_ended)) {
      Fail(ErrorKind::kCorruption, "its line {} has been changed", number);
    }
    // It may lack no more than the line's end, or have another byte in its place.
    line = line.substr(0, line.find('\0'));
    if (!record) record = Decode(line, seal);
    if (!record) record = Decode(line.substr(0, line.size() - 1), seal);
    log.is_torn |= !record;
    if (record) log.records.push_back(*std::move(record));
  }
}

void Append(const std::string& db_folder, const std::string& line) {
  MakeFolder(db_folder + kFolder);
  // Writers take turns, so that only one of them sets a full log aside.
  PosixFile folder = PosixFile::Open(db_folder + kFolder, O_RDONLY | O_DIRECTORY);
  folder.Lock();
  const std::string path = db_folder + kLog;
  const std::optional<struct stat> status = StatusOf(path);
  const bool is_full = status && std::cmp_greater_equal(status->st_size, kReclusterLogBytes);
  if (is_full && std::rename(path.c_str(), (db_folder + kOlderLog).c_str()) != 0) {
    FailWithErrno("rename", path);
  }
  PosixFile log = PosixFile::Open(path, O_RDWR | O_CREAT | O_APPEND);
  std::array<uint8_t, 1> last = {'\n'};
  if (const auto size = log.Status().st_size; size > 0) log.ReadAt(size - 1, last);
  const std::string text = std::string(last[0] == '\n' ? "" : kEndOfTornLine) + line + "\n";
  const std::span<const uint8_t> bytes = AsBytes(text);
  log.Append({&bytes, 1});
  log.Sync();
  if (!status || is_full) folder.Sync();
}

std::optional<SideFileSeal> SealOf(CatalogFile& catalog) {
  return SideFileSeal::For(&catalog, "reclustering log");
}

}  // namespace

void AppendToReclusterLog(CatalogFile& catalog, const ReclusterRecord& record) noexcept {
  try {
    const std::optional<SideFileSeal> seal = SealOf(catalog);
    if (!seal) return;
    Append(catalog.folder().path(), seal->SealText(Encode(record)));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): as the header says.
  }
}

std::vector<std::string> ReclusterLogPaths(const DbFolder& folder) {
  return {folder.path() + kOlderLog, folder.path() + kLog};
}

ReclusterLog ReadReclusterLog(CatalogFile& catalog, const std::string& path) {
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(path, O_RDONLY);
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  if (!file || !seal) return {};
  const Buffer text = ContentsOf(*file);
  // Learns any key that another process has made, and used, just now.
  if (seal->is_on()) catalog.BeginRead();
  ReclusterLog log;
  BlamingLog(path, [&] { DecodeLines(AsText(text.bytes()), *seal, log); });
  return log;
}

void ResealReclusterLog(CatalogFile& catalog) {
  const std::string& db_folder = catalog.folder().path();
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  std::optional<PosixFile> folder = PosixFile::OpenIfPresent(db_folder + kFolder, O_RDONLY);
  if (!seal || !folder) return;
  folder->Lock();
  for (const std::string& path : ReclusterLogPaths(catalog.folder())) {
    if (!StatusOf(path)) continue;
    std::string text;
    for (const ReclusterRecord& record : ReadReclusterLog(catalog, path).records) {
      text += seal->SealText(Encode(record)) + '\n';
    }
    WriteWholeFile(path, text);
  }
}

}  // namespace drumlin
