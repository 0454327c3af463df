// Every function that binds can be sent, and comes back as the same function.
#include "engine/cluster/expression_codec.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "functions/builder.h"
#include "functions/evaluator.h"
#include "functions/scalar/registry.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

const Schema kColumns = {{"b", Type::Boolean()},       {"i", Type::Integer()},
                         {"n", Type::BigInt()},        {"p", Type::Decimal(9, 2)},
                         {"w", Type::Decimal(38, 10)}, {"f", Type::Double()},
                         {"d", Type::Date()},          {"c", Type::Time()},
                         {"t", Type::Timestamp()},     {"z", Type::TimestampTz(kNanoseconds)},
                         {"s", Type::Varchar()},       {"x", Type::Binary()}};

std::vector<ExpressionPtr> Operands() {
  std::vector<ExpressionPtr> operands = AllColumnsOf(kColumns);
  for (const Value& value :
       {Value::Null(), Value::BigInt(1), Value::Exact(Type::Decimal(4, 3), 1500),
        Value::Varchar("month"), Value::Varchar("millisecond"), Value::Varchar("hex")}) {
    operands.push_back(MakeConstant(value));
  }
  return operands;
}

ExpressionPtr SentCopy(const ExpressionPtr& expression) {
  Buffer bytes;
  PutExpression(expression, bytes);
  WireReader in(bytes.bytes());
  ExpressionPtr copy = ReadExpression(in, kColumns);
  EXPECT_TRUE(in.rest().empty());
  return copy;
}

testing::AssertionResult ComesBack(const ExpressionPtr& expression) {
  if (!CanSend(expression, kColumns)) {
    return testing::AssertionFailure() << ToString(*expression) << " cannot be sent";
  }
  const ExpressionPtr copy = SentCopy(expression);
  return testing::AssertionResult(Equivalent(*copy, *expression) &&
                                  copy->position == expression->position &&
                                  CanFail(*copy) == CanFail(*expression))
         << ToString(*expression) << " came back as " << ToString(*copy);
}

TEST(ExpressionCodecTest, SendsEveryFunctionThatIsNotVolatile) {
  const std::vector<ExpressionPtr> operands = Operands();
  std::mt19937 random(1);
  size_t calls = 0;
  std::vector<std::string> names = ScalarFunctionNames();
  names.insert(names.end(), {"+", "-", "*", "/", "%", "||"});
  for (const std::string& name : names) {
    const size_t most = 1 + std::ranges::count(FindScalarFunction(name)->parameters, ',');
    for (int trial = 0; trial < 300; ++trial) {
      std::vector<ExpressionPtr> arguments(most - random() % std::min<size_t>(most, 3));
      for (ExpressionPtr& argument : arguments) argument = operands[random() % operands.size()];
      ExpressionPtr call;
      try {
        call = MakeCall(name, arguments, {}, 7);
      } catch (const Error&) {
        continue;
      }
      calls += call->kind == ExpressionKind::kCall ? 1 : 0;
      if (IsVolatile(*call)) {
        ASSERT_FALSE(CanSend(call, kColumns));
      } else if (const testing::AssertionResult result = ComesBack(call); !result) {
        ADD_FAILURE() << name << ": " << result.message();
        break;
      }
    }
  }
  EXPECT_GT(calls, 10'000);
}

TEST(ExpressionCodecTest, SendsTheBuildersOwnCalls) {
  const std::vector<ExpressionPtr> operands = Operands();
  size_t made = 0;
  for (const ExpressionPtr& a : operands) {
    // Too large to repeat, so IN and IS DISTINCT FROM become calls.
    ExpressionPtr large = a;
    for (int i = 0; i < 12; ++i) large = MakeCase({MakeIsNull(operands[i]), a, large});
    for (const ExpressionPtr& b : operands) {
      const std::function<ExpressionPtr()> makers[] = {
          [&] { return MakeCompare(CompareOp::kLess, a, b); },
          [&] { return MakeCast(a, b->type, CastMode::kExplicit); },
          [&] { return MakeCast(a, b->type, CastMode::kTry); },
          [&] { return MakeIsDistinct(large, b); }, [&] { return MakeIn(large, {a, b}); }};
      for (const auto& make : makers) {
        ExpressionPtr expression;
        try {
          expression = make();
        } catch (const Error&) {
          continue;
        }
        ++made;
        EXPECT_TRUE(ComesBack(expression));
      }
    }
  }
  EXPECT_GT(made, 500);
}

TEST(ExpressionCodecTest, SendsACallInWhichAConstantHasReplacedAColumn) {
  const std::vector<ExpressionPtr> columns = AllColumnsOf(kColumns);
  const auto with_n = [](const ExpressionPtr& expression, const Value& value) {
    return ReplaceColumns(expression, [&](const Expression& column) {
      return column.name == "n" ? MakeConstant(value) : ColumnOf(kColumns, column.column);
    });
  };
  for (const char* name : {"round", "*", "%"}) {
    for (const Value& value : {Value::BigInt(5), Value::Null(Type::BigInt())}) {
      EXPECT_TRUE(ComesBack(with_n(MakeCall(name, {columns[3], columns[2]}, {}), value)));
    }
  }
}

// With "e" and no group's number, a pattern that has no group gives its whole match.
TEST(ExpressionCodecTest, KeepsADefaultArgumentApartFromAWrittenOne) {
  constexpr size_t kText = 10;
  Column text(Type::Varchar());
  text.AppendValue(Value::Varchar("abc"));
  std::vector<const Column*> inputs(kColumns.size());
  inputs[kText] = &text;
  const auto find_on_a_worker = [&](const std::vector<ExpressionPtr>& arguments) {
    return EvaluateColumn(SentCopy(MakeCall("regexp_substr", arguments, {})), inputs, 1);
  };
  const ExpressionPtr one = MakeConstant(Value::BigInt(1));
  std::vector<ExpressionPtr> arguments = {ColumnOf(kColumns, kText),
                                          MakeConstant(Value::Varchar("b")), one, one,
                                          MakeConstant(Value::Varchar("e"))};
  EXPECT_EQ(find_on_a_worker(arguments).GetValue(0).string(), "b");
  arguments.push_back(one);
  EXPECT_THROW(find_on_a_worker(arguments), Error);
}

TEST(ExpressionCodecTest, WritesASharedSubexpressionOnce) {
  ExpressionPtr expression = ColumnOf(kColumns, 5);
  for (int i = 0; i < 60; ++i) expression = MakeCall("+", {expression, expression}, {});
  Buffer bytes;
  PutExpression(expression, bytes);
  EXPECT_LT(bytes.size(), 1000);
  EXPECT_TRUE(CanSend(expression, kColumns));
  EXPECT_FALSE(CanSend(expression, {{"f", Type::Double()}}));
}

}  // namespace
}  // namespace drumlin
