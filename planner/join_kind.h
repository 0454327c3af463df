// What each kind of join does with the rows that have no match. Stateless.
#pragma once

#include "planner/plan.h"

namespace drumlin {

// These rows come out with NULL in the other side's columns.
constexpr bool KeepsUnmatchedLeft(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kFull;
}
constexpr bool KeepsUnmatchedRight(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kFull;
}

// An anti or a mark join neither drops nor pads them.
constexpr bool DropsUnmatchedLeft(JoinKind kind) {
  return kind == JoinKind::kInner || kind == JoinKind::kRight || kind == JoinKind::kSemi;
}

}  // namespace drumlin
