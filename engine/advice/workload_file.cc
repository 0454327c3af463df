#include "engine/advice/workload_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "engine/advice/written_values.h"
#include "planner/syntax/statement_splitter.h"

namespace drumlin {
namespace {

// Sums of squares of weights must stay finite.
constexpr double kMaxWeight = 1e15;

constexpr std::string_view kFile = "the workload";

enum Label : uint8_t { kName, kWeight, kAt };
constexpr std::array<std::string_view, 3> kLabels = {"name", "weight", "at"};

// Values are read once all are known, since one may show how the others are written.
struct LabelledStatement {
  WorkloadStatement statement;
  std::array<std::optional<WrittenValue>, kLabels.size()> labels;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  std::vector<LabelledStatement> Read() {
    syntax::StatementSplitter splitter;
    splitter.Append(text_);
    splitter.Close();
    while (const std::optional<syntax::StatementText> found = splitter.Next()) {
      ReadCommentsUpTo(found->offset);
      next_.statement.sql = TrimBlanks(found->sql);
      next_.statement.line = found->line;
      statements_.push_back(std::exchange(next_, {}));
      Skip(found->sql.size());
      last_statement_line_ = line_;
    }
    ReadCommentsUpTo(text_.size());
    return std::move(statements_);
  }

 private:
  void Skip(size_t bytes) {
    line_ += std::ranges::count(text_.substr(at_, bytes), '\n');
    at_ += bytes;
  }

  // Only blanks, semicolons and whole comments lie between statements.
  void ReadCommentsUpTo(size_t end) {
    while (at_ < end) {
      const std::string_view rest = text_.substr(at_, end - at_);
      size_t length = 1;
      if (rest.starts_with("/*")) {
        length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
      } else if (rest.starts_with("--") || rest.starts_with("//")) {
        length = std::min(rest.find_first_of("\r\n"), rest.size());
        ReadComment(rest.substr(2, length - 2));
      }
      Skip(length);
    }
  }

  void ReadComment(std::string_view comment) {
    const size_t colon = comment.find(':');
    if (colon == std::string_view::npos) return;
    const auto* label = std::ranges::find_if(kLabels, [&](std::string_view known) {
      return EqualsIgnoringAsciiCase(known, TrimBlanks(comment.substr(0, colon)));
    });
    if (label == kLabels.end()) return;
    const size_t index = label - kLabels.begin();
    const WrittenValue value{WithoutQuotes(TrimBlanks(comment.substr(colon + 1))), line_};
    if (line_ == last_statement_line_) {
      statements_.back().labels[index] = value;
      return;
    }
    // The earlier ones then belong to a statement that has been commented out.
    if (next_.labels[index]) next_ = {};
    next_.labels[index] = value;
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t line_ = 1;
  size_t last_statement_line_ = 0;  // On which it ends.
  LabelledStatement next_;
  std::vector<LabelledStatement> statements_;
};

// The values of one label, and the statement of each.
struct LabelValues {
  LabelValues(std::vector<LabelledStatement>& all, Label label) {
    for (LabelledStatement& each : all) {
      if (!each.labels[label]) continue;
      values.push_back(*each.labels[label]);
      statements.push_back(&each.statement);
    }
  }

  std::vector<WrittenValue> values;
  std::vector<WorkloadStatement*> statements;
};

void SetWeights(const LabelValues& given, DecimalMark mark) {
  const std::vector<std::optional<double>> weights = ReadNumbers(given.values, mark, kFile);
  for (size_t i = 0; i < weights.size(); ++i) {
    const double weight = given.statements[i]->weight = weights[i].value_or(-1);
    if (weight >= 0 && weight <= kMaxWeight) continue;
    Fail(ErrorKind::kData,
         "line {} of {}: a weight is a number from 0 to 1e15, such as 3 or 0{}5, not \"{}\"",
         given.values[i].line, kFile, mark == DecimalMark::kComma ? ',' : '.',
         given.values[i].text);
  }
}

void SetTimes(const LabelValues& given, DateOrder order) {
  const std::vector<std::optional<int64_t>> times = ReadInstants(given.values, order, kFile);
  for (size_t i = 0; i < times.size(); ++i) {
    given.statements[i]->at_micros = times[i];
    if (times[i]) continue;
    Fail(ErrorKind::kData,
         "line {} of {}: a time is written as in 2024-03-01 09:30:00, with or without an offset, "
         "not \"{}\"",
         given.values[i].line, kFile, given.values[i].text);
  }
}

}  // namespace

std::vector<WorkloadStatement> ReadWorkload(std::string_view bytes, const TextOptions& options,
                                            const OnReadingNotice& on_notice) {
  const std::string text = DecodeText(bytes, options.encoding, kFile, on_notice);
  std::vector<LabelledStatement> labelled = Reader(text).Read();
  SetWeights({labelled, kWeight}, options.decimal_mark);
  SetTimes({labelled, kAt}, options.date_order);
  std::vector<WorkloadStatement> statements;
  statements.reserve(labelled.size());
  for (auto& [statement, labels] : labelled) {
    if (labels[kName]) statement.name = labels[kName]->text;
    statements.push_back(std::move(statement));
  }
  return statements;
}

}  // namespace drumlin
