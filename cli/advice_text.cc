#include "cli/advice_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/console.h"
#include "cli/text_page.h"
#include "report/advice/wording.h"
#include "report/figures.h"

namespace drumlin::cli {
namespace {

using report::FormatBytes;
using report::FormatCount;
using report::FormatEstimatedBytes;
using report::FormatNumber;
using report::FormatPercent;
using report::Wrap;

constexpr size_t kBarWidth = 30;
constexpr size_t kMostWorseShapes = 8;
constexpr size_t kMostSkipped = 3;

// A line end within quotes is a part of a name or a value.
std::string_view FirstLineOf(std::string_view sql) {
  char quote = 0;
  for (size_t i = 0; i < sql.size(); ++i) {
    const char c = sql[i];
    if (quote == 0 && c == '\n') return sql.substr(0, i);
    if (quote == 0 && (c == '"' || c == '`' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == '\'' && c == '\\') {
      ++i;
    }
  }
  return sql;
}

class AdviceWriter : TextPage {
 public:
  AdviceWriter(const Advice& advice, const AdviceStyle& style)
      : TextPage(style.width, style.painter),
        advice_(advice),
        shown_(report::NotableCandidates(advice, style.top)) {}

  std::string Write() && {
    WriteVerdict();
    if (!shown_.empty()) {
      WriteGains();
      WriteCosts();
      WriteWorseShapes();
      WriteWarnings();
      WriteVerification();
    }
    WriteBasis();
    // A table that keeps its key has nothing to apply.
    if (!shown_.empty() && (report::Recommended(advice_) || !advice_.candidates.front().is_current))
      WriteDdl(advice_.candidates.front());
    return std::move(text_);
  }

 private:
  // Each row starts with a rank and a key.
  void KeyTable(std::vector<TextTable::Heading> headings, const std::vector<Cells>& rows) {
    headings.insert(headings.begin(), {{"#", true}, {"key"}});
    Table(headings, rows, 1);
  }

  void WriteBar(std::string_view name, double fraction, double bytes, bool is_advised) {
    const size_t length = width_ < 80 ? kBarWidth / 3 : kBarWidth;
    const std::string bar = DrawBar(fraction > 0 ? std::min(fraction, 1.0) : 0, length);
    text_ += fmt::format("{}{:<21}  {} {:>6}  {:>8} a query\n", kIndent, name,
                         is_advised ? painter_.Green(bar) : bar, FormatPercent(fraction),
                         FormatEstimatedBytes(bytes));
  }

  void WriteVerdict() {
    const Candidate* best = report::Recommended(advice_);
    Paragraph("",
              best ? fmt::format("Cluster {} by {}", advice_.table, best->key)
                   : fmt::format("Keep {} as it is", advice_.table),
              &Painter::Bold);
    Paragraph("", advice_.reason);
    Heading("Scanned, over the whole workload");
    const LayoutScore& baseline = advice_.baseline;
    WriteBar(report::kBaselineName, baseline.scanned_fraction, baseline.bytes_scanned, !best);
    if (!advice_.candidates.empty()) {
      const LayoutScore& score = advice_.candidates.front().score;
      WriteBar(best ? "With this key" : "With the best key", score.scanned_fraction,
               score.bytes_scanned, best != nullptr);
    }
    WriteBar(report::kFloorName, advice_.floor_fraction, advice_.floor_bytes, false);
  }

  Cells GainRow(std::string rank, std::string_view name, const LayoutScore& score,
                const std::vector<std::string_view>& tags) const {
    Cells row = {std::move(rank), std::string(name), FormatPercent(score.scanned_fraction),
                 FormatEstimatedBytes(score.bytes_scanned)};
    if (advice_.held_out_queries > 0) {
      const Estimate& later = score.held_out_fraction;
      row.push_back(FormatPercent(later.value));
      row.push_back(report::FormatPercentRange(later.low, later.high));
    }
    std::string& note = row.emplace_back();
    for (const std::string_view tag : tags) note.append(note.empty() ? "" : ", ").append(tag);
    return row;
  }

  void WriteGains() {
    const size_t keys = advice_.candidates.size();
    Heading(shown_.size() < keys ? fmt::format("Gain: {} of {} keys (--top shows more)",
                                               shown_.size(), FormatCount(keys))
                                 : "Gain");
    std::vector<TextTable::Heading> headings = {{"scanned", true}, {"bytes", true}};
    if (advice_.held_out_queries > 0) {
      headings.insert(headings.end(), {{"later", true}, {"interval", true}});
    }
    headings.push_back({"note"});
    std::vector<Cells> rows = {GainRow("", "(as it is now)", advice_.baseline, {})};
    bool has_tie = false;
    for (const size_t i : shown_) {
      const Candidate& candidate = advice_.candidates[i];
      rows.push_back(GainRow(Rank(i), candidate.key, candidate.score, report::Tags(candidate)));
      has_tie |= candidate.ties_with_best;
    }
    KeyTable(headings, rows);
    if (advice_.held_out_queries > 0) {
      Remark(
          fmt::format("later: the last {} of {} queries, which had no part in the ranking, with "
                      "a 95% interval.",
                      FormatCount(advice_.held_out_queries), FormatCount(advice_.queries)));
    }
    if (has_tie) Remark("tie: this workload cannot tell the key from the first.");
  }

  void WriteCosts() {
    Heading("Cost");
    std::vector<Cells> rows;
    for (const size_t i : shown_) {
      const Candidate& candidate = advice_.candidates[i];
      rows.push_back({Rank(i), candidate.key, report::DepthChange(candidate),
                      FormatBytes(candidate.rewrite_bytes),
                      FormatEstimatedBytes(candidate.upkeep_bytes_per_day),
                      FormatEstimatedBytes(candidate.retained_bytes), report::Payback(candidate)});
    }
    KeyTable({{"depth", true},
              {"rewrite", true},
              {"upkeep/day", true},
              {"retained", true},
              {"payback", true}},
             rows);
  }

  void WriteWorseShapes() {
    Cells items;
    for (size_t s = 0; s < advice_.shapes.size(); ++s) {
      std::string keys;
      for (const size_t i : shown_) {
        const Candidate& candidate = advice_.candidates[i];
        if (!report::GetsWorse(candidate, s)) continue;
        keys += fmt::format("{}{} (#{})", keys.empty() ? "" : ", ",
                            FormatPercent(report::ShapeFraction(candidate.score, s)), Rank(i));
      }
      if (keys.empty()) continue;
      items.push_back(fmt::format("{}: {} → {}", advice_.shapes[s].name,
                                  FormatPercent(report::ShapeFraction(advice_.baseline, s)), keys));
    }
    if (!items.empty()) Heading("Queries that get worse");
    for (size_t i = 0; i < std::min(items.size(), kMostWorseShapes); ++i)
      Paragraph("  - ", items[i]);
    if (items.size() > kMostWorseShapes) {
      Remark(fmt::format("And {}, which --format json lists.",
                         FormatCount(items.size() - kMostWorseShapes, "lighter shape")));
    }
  }

  // Says each once, after the ranks of the keys that it is true of.
  void WriteWarnings() {
    struct Item {
      std::string text;
      std::string ranks;
    };
    std::vector<Item> items;
    for (const size_t i : shown_) {
      for (const std::string& text : advice_.candidates[i].warnings) {
        const auto same = std::ranges::find(items, text, &Item::text);
        if (same == items.end()) {
          items.push_back({text, "#" + Rank(i)});
        } else {
          same->ranks += ", #" + Rank(i);
        }
      }
    }
    if (!items.empty()) Heading("Warnings");
    for (const Item& item : items) Paragraph("  - ", item.ranks + ": " + item.text);
  }

  void WriteVerification() {
    std::vector<Cells> rows;
    const auto add = [&rows](const std::string& rank, const std::string& name,
                             const LayoutScore& score) {
      if (!score.verified) return;
      rows.push_back({rank, name, FormatPercent(score.scanned_fraction),
                      FormatPercent(score.verified->scanned_fraction),
                      report::PredictionError(score),
                      FormatEstimatedBytes(score.verified->bytes_scanned),
                      score.verified->confirms ? "confirmed" : "MISSED"});
    };
    add("", "(as it is now)", advice_.baseline);
    for (const size_t i : shown_)
      add(Rank(i), advice_.candidates[i].key, advice_.candidates[i].score);
    if (rows.empty()) return;
    Heading("Verified on temporary copies");
    KeyTable({{"predicted", true},
              {"actual", true},
              {"error", true},
              {"bytes as built", true},
              {"result"}},
             rows);
    Remark(report::kBuiltBytesRemark);
  }

  void WriteBasis() {
    Heading("Basis");
    Paragraph("  - ",
              fmt::format("{} in {}, {}; a sample of {}.", FormatCount(advice_.rows, "row"),
                          FormatCount(advice_.baseline.partitions, "partition"),
                          FormatBytes(advice_.stored_bytes), FormatCount(advice_.sample_rows)));
    Paragraph("  - ",
              fmt::format("Queries a day: {}. New rows a day: {}. Loads a day: {}.",
                          FormatNumber(advice_.queries_per_day), FormatNumber(advice_.rows_per_day),
                          FormatNumber(advice_.loads_per_day)));
    for (const std::string& note : advice_.notes) Paragraph("  - ", note);

    const std::vector<Advice::SkippedQuery>& skipped = advice_.skipped;
    if (!skipped.empty()) Heading("Skipped queries: " + FormatCount(skipped.size()));
    for (size_t i = 0; i < std::min(skipped.size(), kMostSkipped); ++i) {
      std::string sql = skipped[i].sql;
      std::ranges::replace(sql, '\n', ' ');
      Paragraph("  - ", CutToWidth(EscapeControls(sql), std::max(width_, kLeastWrapWidth) - 4));
      Paragraph("    ", skipped[i].reason, &Painter::Dim);
    }
    if (skipped.size() > kMostSkipped) Remark("--format json lists them all.");
  }

  void WriteComment(std::string text, const std::string& note) {
    if (!note.empty()) text += ". " + note;
    for (const std::string& line :
         Wrap(EscapeControls(text), std::max(width_, kLeastWrapWidth) - 5)) {
      text_ += fmt::format("{}{}\n", kIndent, painter_.Dim("-- " + line));
    }
  }

  void WriteSql(std::string_view sql) {
    bool is_exact = true;
    while (!sql.empty()) {
      const std::string_view line = FirstLineOf(sql);
      const std::string shown = EscapeControls(line);
      is_exact &= shown == line;
      text_ += fmt::format("{}{}\n", kIndent, shown);
      sql.remove_prefix(std::min(sql.size(), line.size() + 1));
    }
    if (is_exact) return;
    WriteComment("A name's control characters are spelt out above; --format json has the exact SQL",
                 "");
  }

  void WriteDdl(const Candidate& first) {
    const bool is_advised = report::Recommended(advice_) != nullptr;
    Heading(is_advised ? "To apply the key" : "To apply #1 all the same");
    for (const KeyDdl& ddl : first.ddl) {
      if (&ddl != first.ddl.data()) text_ += "\n";
      WriteComment(ddl.system + (ddl.sql.empty() ? " cannot express this key" : ""), ddl.note);
      WriteSql(ddl.sql);
      if (!is_advised || !ddl.sql.empty()) continue;
      if (const auto other = report::FindSubstitute(advice_, ddl.system)) {
        const double fraction = advice_.candidates[other->position].score.scanned_fraction;
        WriteComment(fmt::format("The best that it can express is #{}, which scans {}",
                                 Rank(other->position), FormatPercent(fraction)),
                     other->ddl.note);
        WriteSql(other->ddl.sql);
      }
    }
  }

  static std::string Rank(size_t position) { return std::to_string(position + 1); }

  const Advice& advice_;
  const std::vector<size_t> shown_;
};

}  // namespace

std::string AdviceText(const Advice& advice, const AdviceStyle& style) {
  return AdviceWriter(advice, style).Write();
}

}  // namespace drumlin::cli
