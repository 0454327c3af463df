#include "cuda/compiler/compiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

constexpr uint64_t kMemoryBytes = uint64_t{16} << 30;

class CompilerTest : public testing::Test {
 protected:
  CompilerTest() { program_.max_rows = 60'000'000; }

  NodeId Add(Op op, std::vector<NodeId> arguments, Range bounds) {
    Node& node = program_.nodes.emplace_back();
    node.op = op;
    node.arguments = std::move(arguments);
    node.bounds = bounds;
    node.integer = bounds.min;
    node.input = program_.nodes.size() - 1;
    return node.input;
  }
  NodeId Column(Int128 min, Int128 max) { return Add(Op::kInput, {}, {min, max}); }
  NodeId Constant(Int128 value) { return Add(Op::kConstant, {}, {value, value}); }
  void Sum(NodeId value) { program_.aggregates.push_back({Reduction::kSum, value}); }

  CompiledProgram Compiled() const { return Compile(program_, kMemoryBytes); }
  int Count(Opcode op) const {
    return std::ranges::count(Compiled().instructions, op,
                              [](const Instruction& whole) { return whole.operation.op; });
  }
  std::string Refusal() const {
    try {
      Compiled();
    } catch (const Failure& failure) {
      if (failure.kind() == Failure::Kind::kUnsupported) return failure.what();
    }
    return "";
  }

  Program program_;
};

TEST_F(CompilerTest, DecodesEachColumnOnceAndSharesEqualStates) {
  program_.keys = {{Column(0, 2)}, {Column(0, 1)}};
  const NodeId price = Column(0, 10'000'000);
  const NodeId discount = Column(0, 10);
  const NodeId share = Add(Op::kSubtract, {Constant(100), discount}, {90, 100});
  for (const NodeId value :
       {price, Add(Op::kMultiply, {price, share}, {0, 1'000'000'000}), price, discount}) {
    Sum(value);
  }
  EXPECT_EQ(Compiled().Method(), "per-block accumulators for 6 slots, 64-bit");
  EXPECT_EQ(Compiled().copies, 32U);
  EXPECT_EQ(Count(Opcode::kLoad), 4);
  EXPECT_EQ(Count(Opcode::kSum64), 3);
  EXPECT_EQ(Count(Opcode::kMultiply32), 1);
  EXPECT_EQ(Count(Opcode::kCopy), 0);
  EXPECT_EQ(Count(Opcode::kFault), 0);
}

TEST_F(CompilerTest, WidensASumOnlyWhereItsBoundsRequire) {
  program_.max_rows = 1024;
  Sum(Column(0, INT64_MAX / 1024));
  EXPECT_EQ(Count(Opcode::kSum128), 0);
  Sum(Column(0, INT64_MAX / 1024 + 1));
  EXPECT_EQ(Count(Opcode::kSum128), 1);
  EXPECT_FALSE(Compiled().is_general);
  EXPECT_EQ(Count(Opcode::kFault), 0);
  Sum(Column(0, kPowersOfTen[38]));
  EXPECT_TRUE(Compiled().is_general);
  EXPECT_EQ(Count(Opcode::kFault), 1);
}

TEST_F(CompilerTest, DecodesAgainWhatItHasNoRoomToKeep) {
  constexpr int kColumns = 12;
  for (int i = 0; i < kColumns; ++i) Sum(Column(0, 1000));
  for (NodeId i = 0; i < kColumns; ++i) Sum(Add(Op::kAdd, {i, Constant(1)}, {1, 1001}));
  EXPECT_FALSE(Compiled().is_general);
  EXPECT_EQ(Count(Opcode::kLoad), 2 * kColumns);
}

TEST_F(CompilerTest, HashesKeysThatAreTooSparseOrTooManyForMemory) {
  program_.keys = {{Column(1, 1'000'000)}};
  EXPECT_FALSE(Compiled().is_hashed);
  EXPECT_TRUE(Compile(program_, 1 << 20).is_hashed);
  program_.keys.push_back({Column(1, 1'000'000)});
  EXPECT_TRUE(Compiled().is_hashed);
}

TEST_F(CompilerTest, RefusesKeysOfOver64Bits) {
  program_.keys = {{Column(1, Int128{1} << 32)}, {Column(1, Int128{1} << 32)}};
  EXPECT_THAT(Refusal(), testing::HasSubstr("keys take over 64 bits"));
}

TEST_F(CompilerTest, RefusesExpressionsThatAreTooDeepOrHoldTooMuch) {
  NodeId value = Column(0, 0);
  for (int i = 0; i < 30; ++i) {
    value = Add(Op::kAdd, {Add(Op::kAdd, {Column(0, 0), Constant(0)}, {}), value}, {});
  }
  Sum(value);
  EXPECT_THAT(Refusal(), testing::HasSubstr("too many values at once"));
  for (int i = 0; i < 1000; ++i) value = Add(Op::kAdd, {value, Constant(0)}, {});
  Sum(value);
  EXPECT_THAT(Refusal(), testing::HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace drumlin::gpu
