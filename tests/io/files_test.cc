#include <gmock/gmock.h>

#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "drumlin/arrow_c.h"
#include "io/arrow_stream.h"
#include "io/conversion.h"
#include "io/file_writer.h"
#include "kernels/packed_batch.h"
#include "tests/io/load_fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using FilesTest = LoadFixture;

// Each type's least and greatest values, an awkward one, and NULL.
struct EveryType {
  EveryType() {
    const std::string nines(38, '9');
    Add(Type::Boolean(), {"false", "true", "true"});
    Add(Type::TinyInt(), {"-128", "127", "0"});
    Add(Type::SmallInt(), {"-32768", "32767", "0"});
    Add(Type::Integer(), {"-2147483648", "2147483647", "0"});
    Add(Type::BigInt(), {"-9223372036854775808", "9223372036854775807", "0"});
    Add(Type::Decimal(4, 4), {"-0.9999", "0.9999", "0.0010"});
    Add(Type::Decimal(18, 3), {"-999999999999999.999", "999999999999999.999", "1.234"});
    Add(Type::Decimal(38, 0), {"-" + nines, nines, "0"});
    Add(Type::Float(), {"-inf", "3.4028235e+38", "0.1"});
    Add(Type::Double(), {"5e-324", "NaN", "-0"});
    Add(Type::Date(), {"-0001-01-01", "99999-12-31", "2024-02-29"});
    Add(Type::Time(), {"00:00:00", "23:59:59.999999", "12:00:00.5"});
    Add(Type::Time(kNanoseconds), {"00:00:00", "23:59:59.999999999", "12:00:00"});
    Add(Type::Timestamp(),
        {"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.5"});
    Add(Type::Timestamp(kNanoseconds),
        {"1700-01-01 00:00:00", "2262-01-01 00:00:00.000000001", "~"});
    Add(Type::TimestampTz(), {"0001-01-01 00:00:00+00:00", "2024-01-01 00:00:00.25+00:00", "~"});
    Add(Type::TimestampTz(kNanoseconds), {"2024-01-01 00:00:00.000000001+00:00", "~", "~"});
    Add(Type::Varchar(), {"", " \"é\",\r\n\t", "\\N"});
    Add(Type::Binary(), {"", std::string("\0\xFF", 2), "x"});
  }

  void Add(Type type, Lines values) {
    schema.push_back({" c, " + std::to_string(schema.size()), type});
    values.emplace_back("~");
    rows.resize(values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      const bool is_hex = type.id == TypeId::kBinary && values[row] != "~";
      rows[row] += (columns.empty() ? "" : "|") +
                   (is_hex ? ToString(Value::String(type, values[row])) : values[row]);
    }
    columns.push_back(std::move(values));
  }

  std::shared_ptr<const Batch> ToBatch() const {
    auto batch = std::make_shared<Batch>(Batch{.rows = rows.size()});
    for (size_t i = 0; i < schema.size(); ++i) {
      batch->columns.push_back(MakeColumn(schema[i].type, columns[i]));
    }
    return batch;
  }

  Schema schema;
  std::vector<Lines> columns;
  Lines rows;
};

TEST_F(FilesTest, ParquetAndArrowKeepEveryType) {
  const EveryType table;
  for (const std::string name : {"t.parquet", "t.arrow", "t.arrows"}) {
    Export(name, table.schema, table.columns);
    EXPECT_EQ(OpenFiles({{PathOf(name)}})->schema(), table.schema) << name;
    EXPECT_EQ(Load({name}).rows, table.rows) << name;
    EXPECT_EQ(notices, "");
  }
}

TEST_F(FilesTest, CsvKeepsEveryValue) {
  const EveryType table;
  options.target = table.schema;
  for (const std::string name : {"t.csv", "t.tsv", "t.csv.gz", "t.tsv.zst"}) {
    Export(name, table.schema, table.columns);
    EXPECT_EQ(Load({name}).rows, table.rows) << name;
  }
}

TEST_F(FilesTest, CsvKeepsALoneColumnsNullsAndDelimiters) {
  const Lines values = {"~", "a;b", "1;2", "", "NA", " ", "x|y", "~", "~"};
  Export("t.csv", {{"s", Type::Varchar()}}, {values});
  EXPECT_EQ(Load({"t.csv"}).rows, values);
}

TEST_F(FilesTest, ATableWithoutRowsKeepsItsColumns) {
  for (const std::string name : {"t.parquet", "t.arrow", "t.arrows", "t.csv"}) {
    Export(name, {{"s", Type::Varchar()}}, {{}});
    const Loaded loaded = Load({name});
    EXPECT_EQ(loaded.schema, "s VARCHAR");
    EXPECT_EQ(loaded.rows, Lines());
  }
}

TEST_F(FilesTest, AnUnfinishedExportLeavesTheOldFile) {
  const EveryType table;
  for (const std::string name : {"t.parquet", "t.arrow", "t.csv.gz"}) {
    WriteBytes("out/" + name, "old");
    CreateFileWriter(PathOf("out/" + name), table.schema)->Write(*table.ToBatch());
    EXPECT_EQ(ReadBytes("out/" + name), "old");
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(PathOf("out")), {}), 3);
  EXPECT_THROW(CreateFileWriter(PathOf("t.xlsx"), table.schema), Error);
  EXPECT_THROW(CreateFileWriter(PathOf("missing/t.csv"), table.schema), Error);
}

TEST_F(FilesTest, EveryCutOfABinaryFileIsAnError) {
  for (const std::string name : {"t.parquet", "t.arrow", "t.arrows"}) {
    Export(name, {{"n", Type::BigInt()}, {"s", Type::Varchar()}}, {{"1", "~"}, {"a", "b"}});
    const std::string bytes = ReadBytes(name);
    for (size_t size = 0; size < bytes.size(); ++size) {
      WriteBytes(name, bytes.substr(0, size));
      ASSERT_THAT(ErrorOf({name}), StartsWith(name)) << size;
    }
  }
}

TEST_F(FilesTest, FindsFilesInNaturalOrder) {
  for (const char* name : {"d/part-10.csv", "d/part-2.csv", "d/sub/a.csv", "d/_SUCCESS",
                           "d/.hidden.csv", "d/_temporary/x.csv", "d/notes.md", "odd[1].txt"}) {
    WriteBytes(name, std::string("from\n") + name);
  }
  std::filesystem::create_directory_symlink(PathOf("d"), PathOf("d/sub/loop"));
  const Lines all = {"d/part-2.csv", "d/part-10.csv", "d/sub/a.csv"};
  EXPECT_EQ(Load({"d"}).rows, all);
  EXPECT_EQ(Load({"d/**/*.csv"}).rows, all);
  EXPECT_EQ(Load({"d/s*/?.csv", "d", "odd[1].txt"}).rows,
            (Lines{all[2], all[0], all[1], "odd[1].txt"}));
  Lines ignored;
  FindInputFiles(Lines{PathOf("d")}, {.ignored = &ignored});
  EXPECT_EQ(ignored, Lines{PathOf("d/notes.md")});
  EXPECT_EQ(ErrorOf({"d/*.parquet"}), "d/*.parquet: no file matches");
  EXPECT_EQ(ErrorOf({"nothing.csv"}), "nothing.csv: no such file or folder");
  EXPECT_THAT(ErrorOf({"d/notes.md"}), HasSubstr("unknown format"));
}

TEST_F(FilesTest, FilesOfDifferingColumnsMakeOneTable) {
  Export("1.parquet",
         {{"id", Type::SmallInt()}, {"x", Type::Decimal(4, 2)}, {"s", Type::Varchar()}},
         {{"1"}, {"1.25"}, {"a"}});
  Export("2.arrow", {{"X", Type::Integer()}, {"ID", Type::Integer()}, {"d", Type::Date()}},
         {{"100000"}, {"70000"}, {"2024-01-01"}});
  WriteBytes("3.csv", "id,s\n3,1.50\n");
  const Loaded loaded = Load({"*"});
  EXPECT_EQ(loaded.schema, "id BIGINT, x DECIMAL(12,2), s VARCHAR, d DATE");
  EXPECT_EQ(loaded.rows, (Lines{"1|1.25|a|~", "70000|100000.00|~|2024-01-01", "3|~|1.50|~"}));
  EXPECT_THAT(notices,
              HasSubstr("1.parquet and 1 more: column \"d\" is missing, and loads as NULL"));
  Export("4.parquet", {{"d", Type::Double()}}, {{"1"}});
  EXPECT_THAT(ErrorOf({"*"}),
              StartsWith("column \"d\" is DATE in 2.arrow but DOUBLE in 4.parquet"));
}

TEST_F(FilesTest, AppendingRefusesWhatTheTableCannotHold) {
  Export("t.parquet", {{"amount", Type::BigInt()}}, {{"1", "~", "300"}});
  options.target = {{"amounts", Type::BigInt()}};
  EXPECT_EQ(ErrorOf({"t.parquet"}),
            "t.parquet: the table has no column \"amount\"; did you mean \"amounts\"?");
  options.target = {{"amount", Type::Date()}};
  EXPECT_EQ(ErrorOf({"t.parquet"}),
            "t.parquet: column \"amount\" is BIGINT, but the table's is DATE");
  options.target = {{"amount", Type::TinyInt()}};
  EXPECT_EQ(ErrorOf({"t.parquet"}),
            "t.parquet, row 3, column \"amount\": the BIGINT value '300' would not stay the same "
            "as TINYINT");
}

TEST_F(FilesTest, ProgressRisesToTheFilesSize) {
  Export("1.parquet", {{"n", Type::BigInt()}}, {{"1"}});
  Export("2.csv.gz", {{"n", Type::BigInt()}}, {{"2"}});
  Export("3.arrows", {{"n", Type::BigInt()}}, {{"3"}});
  Export("4.arrow", {{"n", Type::BigInt()}}, {{"4"}});
  uint64_t size = 0;
  for (const InputFile& file : FindInputFiles(Lines{PathOf("*")})) size += file.size_bytes;
  std::vector<uint64_t> steps;
  options.on_progress = [&](uint64_t done, uint64_t total) {
    EXPECT_EQ(total, size);
    steps.push_back(done);
  };
  Load({"*"});
  EXPECT_TRUE(std::ranges::is_sorted(steps));
  EXPECT_EQ(steps.back(), size);
  options.on_progress = [](uint64_t, uint64_t) { Fail(ErrorKind::kCancelled, "stop"); };
  EXPECT_EQ(ErrorOf({"*"}), "stop");
}

TEST(ConversionTest, AValueConvertsOnlyIfItStaysTheSame) {
  struct Case {
    Type from;
    std::string value;
    Type to;
    std::string expected;  // Empty if refused.
  };
  const Case cases[] = {
      {Type::Decimal(5, 2), "1.00", Type::Integer(), "1"},
      {Type::Decimal(5, 2), "1.50", Type::Integer(), ""},
      {Type::BigInt(), "9223372036854775807", Type::Decimal(38, 30), ""},
      {Type::BigInt(), "9007199254740992", Type::Double(), "9007199254740992"},
      {Type::BigInt(), "9007199254740993", Type::Double(), ""},
      {Type::Integer(), "16777217", Type::Float(), ""},
      {Type::Decimal(5, 2), "0.10", Type::Double(), "0.1"},
      {Type::Decimal(38, 20), "0.12345678901234567891", Type::Double(), ""},
      {Type::Double(), "0.1", Type::Decimal(5, 2), "0.10"},
      {Type::Double(), "0.125", Type::Decimal(5, 2), ""},
      {Type::Double(), "1152921504606846976", Type::BigInt(), "1152921504606846976"},
      {Type::Double(), "NaN", Type::BigInt(), ""},
      {Type::Double(), "0.5", Type::Float(), "0.5"},
      {Type::Double(), "0.1", Type::Float(), ""},
      {Type::Date(), "1969-12-31", Type::Timestamp(), "1969-12-31 00:00:00"},
      {Type::Date(), "9999-12-31", Type::Timestamp(kNanoseconds), ""},
      {Type::Timestamp(), "1969-12-31 00:00:00", Type::Date(), "1969-12-31"},
      {Type::Timestamp(), "2024-01-01 00:00:01", Type::Date(), ""},
      {Type::Time(kNanoseconds), "00:00:00.000000001", Type::Time(), ""},
      {Type::Varchar(), "12", Type::Integer(), "12"},
      {Type::Varchar(), "012", Type::Integer(), ""},
      {Type::Decimal(5, 2), "1.50", Type::Varchar(), "1.50"},
      {Type::Binary(), "é", Type::Varchar(), "é"},
      {Type::Binary(), "\xFF", Type::Varchar(), ""},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.value + " as " + ToString(c.to));
    const auto convert = [&] {
      return ConvertColumn(MakeColumn(c.from, {"~", c.value}), c.to, {});
    };
    if (c.expected.empty()) {
      EXPECT_THROW(convert(), Error);
    } else {
      EXPECT_TRUE(convert().IsNull(0));
      EXPECT_EQ(ToString(convert().GetValue(1)), c.expected);
    }
  }
}

TEST(ArrowStreamTest, CarriesEveryTypeAndFreesWhatItHeld) {
  const EveryType table;
  const std::shared_ptr<const Batch> batch = table.ToBatch();
  ArrowArrayStream stream;
  const auto next = [batch, left = 1]() mutable {
    return left-- > 0 ? std::optional(PackedBatch::Of(*batch)) : std::nullopt;
  };
  ExportStream(table.schema, next, &stream);
  std::unique_ptr<TableSource> source = OpenArrowStream(&stream);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_THROW(OpenArrowStream(&stream), Error);
  EXPECT_EQ(source->schema(), table.schema);
  EXPECT_EQ(Drain(*source).rows, table.rows);
  source.reset();
  EXPECT_EQ(batch.use_count(), 2);  // With the copy in `next`.
}

TEST(ArrowStreamTest, AChildOutlivesItsParentAndSharesItsValues) {
  auto batch = std::make_shared<Batch>(Batch{.rows = 1});
  batch->columns.push_back(MakeColumn(Type::BigInt(), {"7"}));
  ArrowArray parent;
  ExportBatch(batch, &parent);
  ArrowArray child = std::exchange(*parent.children[0], {});
  parent.release(&parent);
  EXPECT_EQ(child.buffers[1], batch->columns[0].values<int64_t>());
  EXPECT_EQ(batch.use_count(), 2);
  child.release(&child);
  EXPECT_EQ(batch.use_count(), 1);
}

TEST(ArrowStreamTest, AFailureCrossesTheStreamWithItsMessage) {
  const EveryType table;
  const auto next = [&, calls = 0]() mutable {
    if (++calls == 2) Fail(ErrorKind::kData, "the producer broke");
    return PackedBatch::Of(*table.ToBatch());
  };
  ArrowArrayStream stream;
  ExportStream(table.schema, next, &stream);
  EXPECT_THAT([&] { Drain(*OpenArrowStream(&stream)); },
              testing::ThrowsMessage<Error>(HasSubstr("from row 5 on: the producer broke")));
}

}  // namespace
}  // namespace drumlin
