#include "engine/system/recluster_log.h"

#include <fcntl.h>

#include <array>
#include <cstdio>
#include <sstream>
#include <utility>

#include "drumlin/whole_file.h"
#include "engine/json_writer.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/side_file_seal.h"
#include "storage/posix_file.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

constexpr const char* kFolder = "/history";
constexpr const char* kLog = "/history/reclustering.jsonl";
constexpr const char* kOlderLog = "/history/reclustering.old.jsonl";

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

std::optional<ReclusterRecord> Parse(const std::string& line) try {
  const Json json = Json::parse(line);
  ReclusterRecord record;
  VisitFields(record, [&](const char* name, auto& field) { json.at(name).get_to(field); });
  return record;
} catch (const Json::exception&) {
  return std::nullopt;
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
  const std::string text = (last[0] == '\n' ? "" : "\n") + line + "\n";
  const std::span<const uint8_t> bytes = AsBytes(text);
  log.Append({&bytes, 1});
  log.Sync();
  if (!status || is_full) folder.Sync();
}

std::optional<SideFileSeal> SealOf(CatalogFile& catalog) {
  return SideFileSeal::For(&catalog, "reclustering log");
}

// Those that can be unsealed.
std::vector<std::string> ReadLines(const std::string& path, const SideFileSeal& seal) {
  const std::optional<PosixFile> log = PosixFile::OpenIfPresent(path, O_RDONLY);
  if (!log) return {};
  std::string text(log->Status().st_size, '\0');
  text.resize(log->ReadAt(0, {reinterpret_cast<uint8_t*>(text.data()), text.size()}));
  std::istringstream stored(std::move(text));
  std::vector<std::string> lines;
  for (std::string line; std::getline(stored, line);) {
    if (std::optional<std::string> plain = seal.UnsealText(line))
      lines.push_back(*std::move(plain));
  }
  return lines;
}

}  // namespace

void AppendToReclusterLog(CatalogFile& catalog, const ReclusterRecord& record) noexcept {
  try {
    const std::optional<SideFileSeal> seal = SealOf(catalog);
    if (!seal) return;
    JsonWriter json;
    VisitFields(record, [&](const char* name, const auto& field) { json.Add(name, field); });
    Append(catalog.folder().path(), seal->SealText(json.AsObject()));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): as the header says.
  }
}

std::vector<ReclusterRecord> ReadReclusterLog(CatalogFile& catalog) {
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  if (!seal) return {};
  std::vector<ReclusterRecord> records;
  for (const char* name : {kOlderLog, kLog}) {
    for (const std::string& line : ReadLines(catalog.folder().path() + name, *seal)) {
      if (std::optional<ReclusterRecord> record = Parse(line)) records.push_back(*record);
    }
  }
  return records;
}

void ResealReclusterLog(CatalogFile& catalog) {
  const std::string& db_folder = catalog.folder().path();
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  std::optional<PosixFile> folder = PosixFile::OpenIfPresent(db_folder + kFolder, O_RDONLY);
  if (!seal || !folder) return;
  folder->Lock();
  for (const char* name : {kOlderLog, kLog}) {
    const std::string path = db_folder + name;
    if (!StatusOf(path)) continue;
    std::string text;
    for (const std::string& line : ReadLines(path, *seal)) text += seal->SealText(line) + '\n';
    WriteWholeFile(path, text);
  }
}

}  // namespace drumlin
