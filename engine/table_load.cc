#include "engine/table_load.h"

#include <oneapi/tbb/parallel_for.h>

#include <optional>
#include <utility>

#include "core/error.h"
#include "engine/cluster/writing/cluster_load.h"
#include "engine/cluster/writing/input_survey.h"
#include "engine/ddl/steps.h"
#include "engine/table_keys.h"
#include "engine/table_options.h"
#include "io/arrow_stream.h"
#include "io/file_format.h"
#include "io/file_source.h"
#include "io/remote/remote_object.h"
#include "io/spooled_pipes.h"

namespace drumlin {
namespace {

// One notice however many files it is about, so that a large folder does not bury the others.
void NoticeFiles(StatementRun& run, const std::vector<std::string>& paths, std::string_view what) {
  if (paths.empty()) return;
  std::string message = paths.front();
  if (paths.size() > 1) message += " and " + std::to_string(paths.size() - 1) + " more";
  run.ReportNotice(message.append(": ").append(what));
}

// The files that the table has loaded, as the open transaction has left them.
LoadHistory HistoryOf(StatementRun& run, int64_t table_id) {
  LoadHistory history = run.storage().ReadLoadHistory(table_id);
  for (const TableChange& change : run.session().transaction.changes()) {
    const auto* rewrite = std::get_if<RewriteChange>(&change);
    if (rewrite != nullptr && rewrite->table_id == table_id && rewrite->forget_loaded_files) {
      history = LoadHistory();
    }
    const auto* append = std::get_if<AppendChange>(&change);
    if (append != nullptr && append->table_id == table_id) history.Add(append->rows.loaded_files);
  }
  return history;
}

bool IsFromPipe(const InputFile& file) { return !file.location.empty(); }

// An object is read by many requests, which would mix two versions of one that is replaced.
void RequireUnchanged(std::span<const InputFile> files, std::span<const LoadedFile> as_found) {
  ForEachFile(files.size(), [&](size_t i) {
    if (files[i].remote == nullptr) return;
    if (files[i].remote->FetchFingerprint() == as_found[i].fingerprint) return;
    Fail(ErrorKind::kData, "{}: it changed during the load", files[i].path);
  });
}

}  // namespace

TableLoad::TableLoad(StatementRun& run, std::string_view table, const LoadSettings& settings)
    : run_(run), settings_(settings), name_(run.QualifyArgument(table)) {
  if (settings.replace && settings.skip_loaded) {
    Fail(ErrorKind::kUsage, "a load that replaces its table cannot also skip loaded files");
  }
  if (KindByExtension(table) && !run.view().FindNamespace(SchemaOf(name_))) {
    Fail(ErrorKind::kUsage, "expected a table's name, but got the file \"{}\"", table);
  }
  if (!settings.replace) target_ = run.FindTable(name_);
  if (target_ && !settings.append) {
    Fail(ErrorKind::kBinding, "table \"{}\" already exists; --replace would replace it",
         target_->name());
  }
  if (target_) {
    if (settings.cluster_by) ChooseKey(*settings.cluster_by);
    options_ = target_->definition().options;
  } else {
    ClaimName();
  }
  if (settings.partition_rows) options_.partition_rows = settings.partition_rows;
  if (settings.compression) options_.compression = ParseCompression(*settings.compression);
  report_.statement_id = run.id();
  report_.table = target_ ? target_->name() : name_.table;
  report_.created = target_ == nullptr;
}

// A load has no way to say how long history is kept, so a replacement keeps it as long.
void TableLoad::ClaimName() {
  run_.BeginDdl();
  if (const auto old = settings_.replace ? LockIfPresent(run_, name_) : std::nullopt) {
    options_.kind = old->options.kind;
    options_.retention_days = old->options.retention_days;
    options_.max_extension_days = old->options.max_extension_days;
    if (old->clustering.key != nullptr) replaced_key_ = old->clustering.key->text;
  }
  ClaimTableName(run_, name_, options_.kind, IfTableExists::kKeep);
}

void TableLoad::ChooseKey(const std::string& text) {
  key_ = ClusteringKey::Bind(text, target_->schema());
  const TableDefinition& definition = target_->definition();
  if (HasKey(definition, *key_)) {
    key_ = ClusteringKey::Of(*definition.clustering.key, definition);
    // An open transaction is not ended just to freeze ranks, which reclustering will do.
    if (!key_->needs_ranks() || run_.session().transaction.is_open()) return;
  }
  sets_key_ = true;
  run_.BeginDdl();
  target_ = run_.LockTable(name_);
  key_ = ClusteringKey::Bind(text, target_->schema());
  // Fewer rows than that say less about the table to come than those of the load do.
  if (target_->summary().rows >= kRankBoundaries) {
    key_ = ClusteringKey::Of(*KeyForRows(run_, *target_, *key_), target_->definition());
  }
}

LoadReport TableLoad::FromFiles(const std::vector<std::string>& patterns,
                                const SpooledPipes& pipes) {
  if (patterns.empty()) Fail(ErrorKind::kUsage, "a load needs at least one file");
  std::vector<std::string> ignored;
  const std::vector<InputFile> files = ChooseFiles(FindInputFiles(
      patterns,
      {.folder_columns = settings_.folder_columns, .ignored = &ignored, .pipes = &pipes}));
  NoticeFiles(run_, ignored, "passed over, as the extension is of no format that can be loaded");
  if (!pipes.empty() && run_.cluster() != nullptr) {
    run_.ReportNotice("a load from a pipe is done by the client; workers can load only files");
  }
  if (!files.empty() && pipes.empty() && run_.cluster() != nullptr) {
    WriteOnClusterAndCommit(files);
  } else if (!files.empty()) {
    WriteAndCommit(*OpenFiles(files, ReaderOptions()), files);
  } else if (sets_key_) {
    CommitToTarget(std::make_shared<const StoredKey>(key_->ToStored(target_->definition())), {});
  }
  return std::move(report_);
}

LoadReport TableLoad::FromStream(ArrowArrayStream* stream) {
  if (run_.cluster() != nullptr) {
    run_.ReportNotice("an Arrow stream is loaded by the client; workers can load only files");
  }
  WriteAndCommit(*OpenArrowStream(stream, ReaderOptions()), {});
  return std::move(report_);
}

std::vector<std::optional<LoadedFile>> TableLoad::DescribeContents(
    const std::vector<InputFile>& files, const LoadHistory& history) const {
  ClusterUse* const cluster = run_.cluster();
  std::vector<std::optional<LoadedFile>> contents(files.size());
  tbb::parallel_for(size_t{0}, files.size(), [&](size_t i) {
    run_.ThrowIfCancelled();
    const std::string& path = files[i].path;
    if (const std::shared_ptr<const RemoteObject>& object = files[i].remote) {
      contents[i] = {path, object->size_bytes(), object->modified_nanos(),
                     object->FetchFingerprint()};
      return;
    }
    if (IsFromPipe(files[i])) {
      contents[i] = {path, files[i].size_bytes, 0,
                     LoadedFile::Describe(files[i].location).fingerprint};
      return;
    }
    if (settings_.skip_loaded && history.IsUntouchedSinceLoad(path)) return;
    contents[i] = cluster != nullptr ? LoadedFile::Find(path) : LoadedFile::Describe(path);
  });
  if (cluster != nullptr) FingerprintOnCluster(*cluster, files, contents);
  return contents;
}

std::vector<InputFile> TableLoad::ChooseFiles(const std::vector<InputFile>& files) {
  const LoadHistory history = target_ ? HistoryOf(run_, target_->summary().id) : LoadHistory();
  std::vector<std::optional<LoadedFile>> contents = DescribeContents(files, history);
  std::vector<InputFile> chosen;
  std::vector<std::string> repeated;
  std::vector<std::string> copied;
  std::vector<std::string> changed;
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string& path = files[i].path;
    std::optional<LoadedFile>& content = contents[i];
    const LoadState state =
        content ? history.StateOf(*content, files[i].key_folders) : LoadState::kLoaded;
    const bool known = state == LoadState::kLoaded || state == LoadState::kCopy;
    if (!content || (known && settings_.skip_loaded)) {
      report_.files_skipped.push_back(path);
      if (state == LoadState::kCopy) copied.push_back(path);
      continue;
    }
    if (known) repeated.push_back(path);
    if (state == LoadState::kChanged && settings_.skip_loaded && !IsFromPipe(files[i])) {
      changed.push_back(path);
    }
    report_.files_loaded.push_back(path);
    chosen_files_.push_back(std::move(*content));
    chosen.push_back(files[i]);
  }
  NoticeFiles(run_, repeated, "loaded before, and now again; --skip-loaded would pass over it");
  NoticeFiles(run_, copied, "the same bytes were loaded before under another name");
  NoticeFiles(run_, changed, "changed since it was loaded, so all of its rows are appended");
  return chosen;
}

LoadOptions TableLoad::ReaderOptions() const {
  LoadOptions options;
  if (target_) options.target = target_->schema();
  options.csv = settings_.csv;
  options.memory_bytes = run_.memory().free_bytes();
  options.on_notice = [this](const std::string& message) { run_.ReportNotice(message); };
  // A sorted load has read all before it writes, which is the other half of its work.
  options.on_progress = [this](uint64_t done, uint64_t total) {
    run_.ReportFraction(done, settings_.cluster_by ? 2 * total : total);
  };
  return options;
}

TableDefinition TableLoad::DefinitionFor(const Schema& schema) {
  TableDefinition definition = target_ ? target_->definition() : TableDefinition::Of(schema);
  definition.options = options_;
  if (settings_.cluster_by && !key_) key_ = ClusteringKey::Bind(*settings_.cluster_by, schema);
  return definition;
}

void TableLoad::WriteAndCommit(TableSource& source, std::span<const InputFile> files) {
  TableDefinition definition = DefinitionFor(source.schema());
  StagedRows rows =
      key_ ? run_.WriteSorted(definition, *key_, source) : run_.Write(definition, source);
  Commit(std::move(definition), std::move(rows), files);
}

void TableLoad::WriteOnClusterAndCommit(std::span<const InputFile> files) {
  ClusterLoad load(*run_.cluster(), files, chosen_files_, ReaderOptions());
  TableDefinition definition = DefinitionFor(load.schema());
  StagedRows rows = key_ ? load.WriteSorted(definition, *key_) : load.Write(definition);
  Commit(std::move(definition), std::move(rows), files);
}

void TableLoad::Commit(TableDefinition definition, StagedRows rows,
                       std::span<const InputFile> files) {
  RequireUnchanged(files, chosen_files_);
  rows.loaded_files = std::move(chosen_files_);
  rows.require_unloaded = settings_.skip_loaded;
  report_.rows = rows.rows;
  report_.partitions = rows.partitions;
  report_.stored_bytes = rows.stored_bytes;

  if (target_) {
    CommitToTarget(definition.clustering.key, std::move(rows));
    return;
  }
  CreateChange create{.name = name_, .definition = std::move(definition), .rows = std::move(rows)};
  if (settings_.append) create.if_exists = IfTableExists::kAppend;
  if (settings_.replace) create.if_exists = IfTableExists::kReplace;
  run_.Apply(std::move(create));
  if (!key_ && !replaced_key_.empty()) {
    run_.ReportNotice("the replaced table was clustered by (" + replaced_key_ +
                      "), and the new one has no key; --cluster-by would give it one");
  }
}

void TableLoad::CommitToTarget(StoredKeyPtr key, std::optional<StagedRows> rows) {
  const TableSummary& table = target_->summary();
  const bool is_new_key = sets_key_ && !HasKey(target_->definition(), *key_);
  std::vector<TableChange> changes;
  if (sets_key_) {
    const bool suspended = table.clustering.suspended && !is_new_key;
    changes.emplace_back(AlterChange{table.id, alter::SetClustering{{std::move(key), suspended}}});
  }
  if (rows) changes.emplace_back(AppendChange{.table_id = table.id, .rows = std::move(*rows)});
  run_.Apply(std::move(changes));
  if (is_new_key && table.rows > 0) {
    run_.ReportNotice("table \"" + table.name.table + "\" now has the clustering key (" +
                      key_->text() +
                      "); its earlier rows stay as they are until it is reclustered");
  }
}

}  // namespace drumlin
