#include "engine/replication/diverged_commits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "storage/catalog/timeline.h"

namespace drumlin {
namespace {

constexpr size_t kMaxListedCommits = 20;
constexpr size_t kMaxShownBytes = 60;

// On one line, and cut between characters.
std::string Abridged(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  if (text.size() <= kMaxShownBytes) return text;
  size_t end = kMaxShownBytes;
  while (end > 0 && (static_cast<uint8_t>(text[end]) & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

std::string LineOf(const DivergedCommit& commit) {
  std::string line = fmt::format("\n  version {} of {}", commit.version, commit.committed_on);
  if (!commit.statement_id.empty()) line += ", statement " + commit.statement_id;
  if (!commit.tables.empty()) line += fmt::format(", in {}", fmt::join(commit.tables, ", "));
  if (!commit.statement.empty()) line += ": " + Abridged(commit.statement);
  return line;
}

}  // namespace

std::vector<DivergedCommit> DescribeCommits(const std::vector<UnmatchedCommit>& commits,
                                            const QueryHistory& history) {
  std::unordered_map<std::string, std::string> texts;
  for (const UnmatchedCommit& each : commits) texts.try_emplace(each.commit.statement_id);
  history.ForEach([&](StatementRecord& record) {
    if (const auto found = texts.find(record.id); found != texts.end()) {
      found->second = std::move(record.text);
    }
  });
  std::vector<DivergedCommit> described;
  described.reserve(commits.size());
  for (const auto& [commit, tables] : commits) {
    described.push_back({.version = commit.version,
                         .committed_on = DescribeTime(commit.time_micros),
                         .statement_id = commit.statement_id,
                         .statement = texts.at(commit.statement_id),
                         .tables = tables});
  }
  return described;
}

void FailDiverged(const std::string& source, const std::string& target,
                  const std::vector<DivergedCommit>& commits) {
  std::string list;
  const size_t listed = std::min(commits.size(), kMaxListedCommits);
  for (size_t i = 0; i < listed; ++i) list += LineOf(commits[i]);
  if (listed < commits.size()) {
    list += fmt::format("\n  and {} more, which --dry-run lists", commits.size() - listed);
  }
  Fail(ErrorKind::kConflict,
       "{0} has {2} diverged {3} that {1} lacks, and a refresh would discard for good:{4}\n"
       "Save what you need from {0}, then run `drumlin replicate {5} {6} --discard-diverged`",
       target, source, commits.size(), commits.size() == 1 ? "commit" : "commits", list,
       ShellWord(source), ShellWord(target));
}

}  // namespace drumlin
