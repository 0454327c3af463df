// One load into one table, which it creates, replaces or appends to in one commit.
// One thread at a time, within StatementRun::Execute.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/transfer.h"
#include "engine/statement_run.h"
#include "io/input_files.h"
#include "io/load_options.h"
#include "layout/key.h"

namespace drumlin {

class TableLoad {
 public:
  // Both must outlive the load. Call one of the From functions, once.
  TableLoad(StatementRun& run, std::string_view table, const LoadSettings& settings);

  // `pipes` are those among the patterns.
  LoadReport FromFiles(const std::vector<std::string>& patterns, const SpooledPipes& pipes);
  LoadReport FromStream(ArrowArrayStream* stream);

 private:
  // For a load that makes its table, which is DDL.
  void ClaimName();
  // Those of `files` that are to be read. Records them, and those passed over.
  std::vector<InputFile> ChooseFiles(const std::vector<InputFile>& files);
  LoadOptions ReaderOptions() const;
  // For an append with a key. Giving the table a new one is DDL.
  void ChooseKey(const std::string& text);
  // Of those of `files` that `history` does not vouch for unread.
  std::vector<std::optional<LoadedFile>> DescribeContents(const std::vector<InputFile>& files,
                                                          const LoadHistory& history) const;
  // Of the table that takes rows with `schema`. It binds the key too.
  TableDefinition DefinitionFor(const Schema& schema);
  void WriteAndCommit(TableSource& source, std::span<const InputFile> files);
  void WriteOnClusterAndCommit(std::span<const InputFile> files);
  void Commit(TableDefinition definition, StagedRows rows, std::span<const InputFile> files);
  void CommitToTarget(std::shared_ptr<const StoredKey> key, std::optional<StagedRows> rows);

  StatementRun& run_;
  const LoadSettings& settings_;
  QualifiedName name_;
  std::shared_ptr<const StoredTable> target_;  // Null unless the load appends.
  TableOptions options_;
  std::optional<ClusteringKey> key_;  // That the rows are sorted by.
  bool sets_key_ = false;             // Of the target.
  std::string replaced_key_;          // Of the table that the load replaces, if it had one.
  std::vector<LoadedFile> chosen_files_;
  LoadReport report_;
};

}  // namespace drumlin
