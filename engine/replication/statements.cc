#include "engine/replication/statements.h"

#include "core/error.h"

namespace drumlin {

Outcome Handle(const syntax::GroupStatement& /*statement*/, StatementRun& /*run*/) {
  Fail(ErrorKind::kUnsupported, "replication groups are not supported");
}

}  // namespace drumlin
