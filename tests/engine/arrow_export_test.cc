#include <utility>

#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using ArrowExportTest = DatabaseFixture;

TEST_F(ArrowExportTest, AMovedChildOutlivesItsParentItsStreamAndItsResult) {
  MakeNumbers("t", 3000, 1000);
  ArrowArrayStream stream;
  connection.Execute("SELECT i, 'n' || i FROM t").ExportStream(&stream);
  ArrowArray parent;
  ASSERT_EQ(stream.get_next(&stream, &parent), 0);
  stream.release(&stream);
  EXPECT_EQ(stream.release, nullptr);

  ArrowArray child = std::exchange(*parent.children[1], {});
  parent.release(&parent);
  EXPECT_EQ(parent.release, nullptr);
  const auto* offsets = static_cast<const int32_t*>(child.buffers[1]);
  EXPECT_EQ(std::string_view(static_cast<const char*>(child.buffers[2]), offsets[3]), "n0n1n2");
  child.release(&child);
  EXPECT_EQ(child.release, nullptr);
}

TEST_F(ArrowExportTest, BatchesAndAStreamTakeTurnsOnOneResult) {
  constexpr int kRows = 400'000;
  constexpr const char* kFlags[] = {"NULL", "true", "false"};
  MakeNumbers("t", kRows, 20'000);
  const std::string query = "SELECT i::BIGINT, 'n' || i, NULLIF(i % 3, 0) = 1, i * 0.5 FROM t";
  Result result = connection.Execute(query);
  ArrowArrayStream stream;
  result.ExportStream(&stream);
  int64_t next = 0;
  for (int turn = 0; next < kRows; ++turn) {
    ArrowArray array;
    if (turn % 3 == 0) {
      ASSERT_EQ(stream.get_next(&stream, &array), 0);
    } else {
      const ResultBatch batch = result.Next().value();
      const int64_t last = next + static_cast<int64_t>(batch.rows()) - 1;
      EXPECT_EQ(batch.Text(batch.rows() - 1, 1), "n" + std::to_string(last));
      EXPECT_EQ(batch.Text(batch.rows() - 1, 2).value_or("NULL"), kFlags[last % 3]);
      EXPECT_EQ(batch.Text(batch.rows() - 1, 3), std::to_string(last / 2) + ".5");
      batch.ExportArray(&array);
    }
    ASSERT_NE(array.release, nullptr);
    EXPECT_EQ(*static_cast<const int64_t*>(array.children[0]->buffers[1]), next);
    next += array.length;
    array.release(&array);
  }
  EXPECT_EQ(next, kRows);
  EXPECT_FALSE(result.Next());
  stream.release(&stream);
}

TEST_F(ArrowExportTest, WhateverACallbackThrowsBecomesTheStreamsError) {
  MakeNumbers("t", 3000, 1000);
  const auto refuse = [](const Progress&) { throw 7; };
  Result result = connection.OpenTable("t").Scan({.on_progress = refuse}).Read();
  ArrowArrayStream stream;
  result.ExportStream(&stream);
  ArrowArray array;
  EXPECT_EQ(stream.get_next(&stream, &array), EIO);
  EXPECT_STREQ(stream.get_last_error(&stream), "a callback threw an exception");
  EXPECT_THROW(result.Next(), int);
  stream.release(&stream);
}

}  // namespace
}  // namespace drumlin
