#include "engine/engine_functions.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"
#include "engine/changes/change_reads.h"
#include "engine/clustering/analysis.h"
#include "engine/lookup.h"

namespace drumlin {
namespace {

// NULL once it has been dropped.
Value NameInUse(StatementRun& run, const NamespaceName& name) {
  const NamespaceName stored = IsInformationSchema(name) ? NamespaceName{name.database} : name;
  if (!run.view().FindNamespace(stored)) return Value::Null(Type::Varchar());
  return Value::Varchar(name.schema.value_or(name.database));
}

Value CurrentDatabase(const EngineCall& call) {
  return NameInUse(call.run, {call.run.session().database});
}

Value CurrentSchema(const EngineCall& call) {
  return NameInUse(call.run, {call.run.session().database, call.run.session().schema});
}

Value CurrentWarehouse(const EngineCall& call) {
  const std::string& name = call.run.warehouse_name();
  return name.empty() ? Value::Null(Type::Varchar()) : Value::Varchar(name);
}

// Counts from the session's first statement, or if negative back from the running one.
Value LastQueryId(const EngineCall& call) {
  const Session& session = call.run.session();
  const auto running = static_cast<int64_t>(session.statement_count);
  const int64_t given = call.arguments.empty() ? -1 : call.Integer(0);
  const int64_t number = given < 0 ? running + given : given;
  if (number < 1 || number >= running) return Value::Null(Type::Varchar());
  const auto back = static_cast<size_t>(running - number);
  const size_t remembered = session.statement_ids.size() - 1;
  if (back > remembered) {
    FailAt(call.at, ErrorKind::kBinding,
           "LAST_QUERY_ID knows the last {} statements only; see INFORMATION_SCHEMA.QUERY_HISTORY",
           remembered);
  }
  return Value::Varchar(session.statement_ids[remembered - back]);
}

struct EngineFunction {
  std::string_view name;
  std::string_view parameters;  // For messages.
  size_t min_arguments;
  size_t max_arguments;
  Value (*evaluate)(const EngineCall&);
};

constexpr std::array kFunctions = {
    EngineFunction{"CURRENT_DATABASE", "", 0, 0, CurrentDatabase},
    EngineFunction{"CURRENT_SCHEMA", "", 0, 0, CurrentSchema},
    EngineFunction{"CURRENT_WAREHOUSE", "", 0, 0, CurrentWarehouse},
    EngineFunction{"LAST_QUERY_ID", "[integer]", 0, 1, LastQueryId},
    EngineFunction{"SYSTEM$CLUSTERING_DEPTH", "table [, key [, condition]]", 1, 3,
                   ClusteringDepthOf},
    EngineFunction{"SYSTEM$CLUSTERING_INFORMATION", "table [, key]", 1, 2, ClusteringInformation},
    EngineFunction{"SYSTEM$STREAM_HAS_DATA", "text", 1, 1, StreamHasData},
};

[[noreturn]] void RefuseArgument(const EngineCall& call, size_t argument, std::string_view wanted) {
  const Value& value = call.arguments[argument];
  FailAt(call.at, ErrorKind::kBinding, "{} takes {}, not {}", call.name, wanted,
         value.is_null() ? "NULL" : ToString(value.type()));
}

}  // namespace

const std::string& EngineCall::Text(size_t argument) const {
  const Value& value = arguments[argument];
  if (value.is_null() || value.type().id != TypeId::kVarchar) {
    RefuseArgument(*this, argument, "a string");
  }
  return value.string();
}

int64_t EngineCall::Integer(size_t argument) const {
  const Value& value = arguments[argument];
  if (value.is_null() || !value.type().IsInteger()) RefuseArgument(*this, argument, "an integer");
  return value.As<int64_t>();
}

std::optional<Value> EngineFunctions::Evaluate(std::string_view name,
                                               std::span<const ExpressionPtr> arguments,
                                               Position at) {
  const auto* function = std::ranges::find_if(
      kFunctions, [name](const EngineFunction& known) { return SameName(known.name, name); });
  if (function == kFunctions.end()) return std::nullopt;
  if (arguments.size() < function->min_arguments || arguments.size() > function->max_arguments) {
    FailAt(at, ErrorKind::kBinding, "{} takes ({}), but was given {} argument{}", function->name,
           function->parameters, arguments.size(), arguments.size() == 1 ? "" : "s");
  }
  EngineCall call{.run = run_, .name = function->name, .at = at};
  for (const ExpressionPtr& argument : arguments) {
    if (!IsConstant(argument)) {
      FailAt(at, ErrorKind::kBinding, "the argument of {} must be a constant", function->name);
    }
    call.arguments.push_back(argument->value);
  }
  return function->evaluate(call);
}

std::vector<std::string> EngineFunctions::Names() const {
  std::vector<std::string> names;
  names.reserve(kFunctions.size());
  for (const EngineFunction& function : kFunctions) names.emplace_back(function.name);
  return names;
}

void EngineFunctions::NoteUnrepeatable() { run_.inputs().NoteUnrepeatable(); }

}  // namespace drumlin
