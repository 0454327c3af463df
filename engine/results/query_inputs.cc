#include "engine/results/query_inputs.h"

#include "engine/lookup.h"
#include "engine/results/result_cache.h"
#include "engine/statement_run.h"
#include "engine/time_travel.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

struct Input {
  QualifiedName name;
  std::optional<HistoryPoint> at;
};

void PutInput(const Input& input, Buffer& out) {
  PutText(input.name.table, out);
  PutText(input.name.schema, out);
  PutText(input.name.database, out);
  PutFixed<uint8_t>(input.at ? 1 : 0, out);
  if (!input.at) return;
  PutFixed<uint8_t>(input.at->before ? 1 : 0, out);
  PutFixed(input.at->kind, out);
  PutFixed(input.at->number, out);
  PutText(input.at->text, out);
}

Input ReadInput(WireReader& in) {
  Input input{.name = {ReadText(in), ReadText(in), ReadText(in)}};
  if (in.Fixed<uint8_t>() != 0) {
    input.at = HistoryPoint{.before = in.Fixed<uint8_t>() != 0,
                            .kind = in.Fixed<syntax::PointKind>(),
                            .number = in.Fixed<int64_t>(),
                            .text = ReadText(in)};
  }
  return input;
}

// Whether the point is the same whenever the same text is bound.
bool StandsStill(const HistoryPoint& point) {
  using enum syntax::PointKind;
  return point.kind == kTimestamp || point.kind == kVersion || point.kind == kStatement;
}

Digest DigestOf(const ViewSummary& view) {
  Buffer out;
  PutFixed(view.id, out);
  PutText(view.definition.query_text, out);
  PutText(view.definition.context_database, out);
  PutText(view.definition.context_schema, out);
  for (const std::string& name : view.definition.column_names) PutText(name, out);
  return drumlin::DigestOf(out.bytes());
}

// Looks the name up as StatementRun::Resolve does. Empty unless it is a stored table or a view.
// Where the look-up fails, as for Time Travel that has expired, binding will say why.
std::optional<Digest> Identify(const Input& input, StatementRun& run) {
  const NamespaceName schema = SchemaOf(input.name);
  if (IsInformationSchema(schema) || IsAccountUsage(schema)) return std::nullopt;
  try {
    if (!input.at) {
      if (const auto table = run.FindTable(input.name)) {
        return run.engine().results().digests.OfCurrent(*table);
      }
    } else if (const std::optional<TableSummary> table = run.view().FindSummary(input.name)) {
      return drumlin::DigestOf(*TableAt(run, table->id, *input.at));
    }
    const std::optional<ViewSummary> view = run.view().FindView(input.name);
    return view ? std::optional(DigestOf(*view)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void QueryInputs::Begin() {
  is_repeatable_ = true;
  encoded_.clear();
}

void QueryInputs::NoteTable(StatementRun& run, const TableRequest& request) {
  if (request.changes || (request.at && !StandsStill(*request.at))) NoteUnrepeatable();
  if (!is_repeatable_) return;
  const Input input{run.Qualify(request.name), request.at};
  const std::optional<Digest> digest = Identify(input, run);
  if (!digest) {
    NoteUnrepeatable();
    return;
  }
  Buffer out;
  PutInput(input, out);
  PutFixed(*digest, out);
  encoded_.emplace(AsText(out.bytes()));
}

void QueryInputs::Put(Buffer& out) const {
  PutVarint(encoded_.size(), out);
  for (const std::string& input : encoded_) out.Append(input.data(), input.size());
}

bool QueryInputs::StillHold(WireReader& in, StatementRun& run) {
  for (uint64_t left = in.Varint(); left > 0; --left) {
    const Input input = ReadInput(in);
    if (Identify(input, run) != in.Fixed<Digest>()) return false;
  }
  return true;
}

}  // namespace drumlin
