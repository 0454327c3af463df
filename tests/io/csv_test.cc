#include <gmock/gmock.h>

#include <random>

#include "io/csv/tokenizer.h"
#include "tests/io/load_fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class CsvTest : public LoadFixture {
 protected:
  // "SCHEMA: ROW / ROW", or the error.
  std::string Read(std::string_view text) {
    WriteBytes("t.csv", text);
    if (std::string error = ErrorOf({"t.csv"}); error != "loaded") return error;
    const Loaded loaded = Load({"t.csv"});
    std::string result = loaded.schema + ":";
    for (const std::string& row : loaded.rows)
      result += (&row == loaded.rows.data() ? " " : " / ") + row;
    return result;
  }

  // "TYPE: VALUE / VALUE" of a lone column.
  std::string ReadColumn(const std::string& lines) {
    options.csv.delimiter = '|';
    const std::string result = Read("v\n" + lines);
    return result.starts_with("v ") ? result.substr(2) : result;
  }
};

std::string Repeat(const std::string& text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST_F(CsvTest, InfersATypeThatChangesNoValue) {
  const std::pair<std::string, std::string> cases[] = {
      {"1\n-2\n 3 \n+4", "BIGINT: 1 / -2 / 3 / 4"},
      {"9223372036854775807\n-9223372036854775808",
       "BIGINT: 9223372036854775807 / -9223372036854775808"},
      {"9223372036854775808\n1", "DECIMAL(38,0): 9223372036854775808 / 1"},
      {"1" + Repeat("0", 38), "VARCHAR: 1" + Repeat("0", 38)},
      {"1\n1.5\n.25\n1e3", "DOUBLE: 1 / 1.5 / 0.25 / 1000"},
      {"0.30000000000000004", "DOUBLE: 0.30000000000000004"},
      {"9007199254740993\n0.5", "DECIMAL(18,1): 9007199254740993.0 / 0.5"},
      {"0.1234567890123456789", "DECIMAL(38,19): 0.1234567890123456789"},
      {"1.0000000000000001e-05", "DOUBLE: 1e-05"},
      {"1.23456789012345678912e5", "VARCHAR: 1.23456789012345678912e5"},
      {"1e999", "VARCHAR: 1e999"},
      {"1e-999", "VARCHAR: 1e-999"},
      {"1\nNaN\n-inf\n-0", "DOUBLE: 1 / NaN / -inf / -0"},
      {"Nan\nInf", "VARCHAR: Nan / Inf"},
      {"08123\n1", "VARCHAR: 08123 / 1"},
      {"0x1F\n1", "VARCHAR: 0x1F / 1"},
      {"+4930123456", "VARCHAR: +4930123456"},
      {"10.200.100.101", "VARCHAR: 10.200.100.101"},
      {"NA\nUS\nnull", "VARCHAR: NA / US / null"},
      {"NA", "VARCHAR: NA"},
      {"1\nNA\n\\N\nnull\n\n2", "BIGINT: 1 / ~ / ~ / ~ / ~ / 2"},
      {"x\n\\N\n\"\\N\"\n\"\"\n\n", "VARCHAR: x / ~ / \\N /  / ~"},
      {"1\n\"NA\"", "VARCHAR: 1 / NA"},
      {"TRUE\nfalse", "BOOLEAN: true / false"},
      {"true\n1", "VARCHAR: true / 1"},
      {"Y\nN", "VARCHAR: Y / N"},
      {"2024-02-29\n2024/3/1\n3 Apr 2024\n03-May-2024\nJune 5, 2024",
       "DATE: 2024-02-29 / 2024-03-01 / 2024-04-03 / 2024-05-03 / 2024-06-05"},
      {"2023-02-29", "VARCHAR: 2023-02-29"},
      {"03/04/26", "VARCHAR: 03/04/26"},
      {"03/04/2026\n13/04/2026", "DATE: 2026-04-03 / 2026-04-13"},
      {"3/4/2026 12:05 AM\n4/13/2026 1:00:01 pm",
       "TIMESTAMP: 2026-03-04 00:05:00 / 2026-04-13 13:00:01"},
      {"03.04.2026", "DATE: 2026-04-03"},
      {"13/04/2026\n04/13/2026", "VARCHAR: 13/04/2026 / 04/13/2026"},
      {"2024-01-01\n2024-01-01T10:00:00.5",
       "TIMESTAMP: 2024-01-01 00:00:00 / 2024-01-01 10:00:00.5"},
      {"2024-01-01 10:00:00.123456789", "TIMESTAMP(9): 2024-01-01 10:00:00.123456789"},
      {"2024-01-01 10:00:00.123456789\n9999-01-01",
       "VARCHAR: 2024-01-01 10:00:00.123456789 / 9999-01-01"},
      {"2024-01-01T10:00:00+02:00", "TIMESTAMP_TZ: 2024-01-01 08:00:00+00:00"},
      {"2024-01-01T10:00Z\n2024-01-01T10:00", "VARCHAR: 2024-01-01T10:00Z / 2024-01-01T10:00"},
      {"10:30:00\n1:02 PM", "TIME: 10:30:00 / 13:02:00"},
      {"3:45", "VARCHAR: 3:45"},
      {"1,5\n1.234,25", "DOUBLE: 1.5 / 1234.25"},
      {"1,234.5\n1,000", "DOUBLE: 1234.5 / 1000"},
      {"\u22121\u00A0234,5\n1\u202F000", "DOUBLE: -1234.5 / 1000"},
      {"123 456 789", "VARCHAR: 123 456 789"},
      {"1,5\n2.5", "VARCHAR: 1,5 / 2.5"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(ReadColumn(text), expected) << text;
}

TEST_F(CsvTest, ALateValueWidensTheColumn) {
  constexpr size_t kRows = CsvBlockReader::kBlockBytes / 20;
  WriteBytes("t.csv",
             "a,b,c\n" + Repeat("1,1.50,some padding to fill blocks\n", kRows) + "1.5,abc,\n");
  const Loaded loaded = Load({"t.csv"});
  EXPECT_EQ(loaded.schema, "a DOUBLE, b VARCHAR, c VARCHAR");
  ASSERT_EQ(loaded.rows.size(), kRows + 1);
  EXPECT_EQ(loaded.rows.front(), "1|1.50|some padding to fill blocks");
  EXPECT_EQ(loaded.rows.back(), "1.5|abc|~");
}

TEST_F(CsvTest, ALaterFileWidensTheColumn) {
  WriteBytes("1.csv", "a,b,c,d\n1,1.50,NA,9007199254740993\n");
  WriteBytes("2.csv", "D,C,B,A\n0.5,7,abc,2.5\n");
  const Loaded loaded = Load({"*.csv"});
  EXPECT_EQ(loaded.schema, "a DOUBLE, b VARCHAR, c BIGINT, d DECIMAL(18,1)");
  EXPECT_EQ(loaded.rows, (Lines{"1|1.50|~|9007199254740993.0", "2.5|abc|7|0.5"}));
}

TEST_F(CsvTest, FilesAsPeopleSaveThemGiveTheCleanTable) {
  const auto utf16 = [](std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
      bytes += static_cast<char>(big_endian ? unit : unit >> 8);
    }
    return bytes;
  };
  const std::string variants[] = {
      "name,price\ncafé,1.5\ntea,\n",
      "name,price\r\ncafé,1.5\r\ntea,",
      "name,price\rcafé,1.5\rtea,\r",
      "\xEF\xBB\xBFname,price\ncafé,1.5\ntea,\n",
      "name,price\ncaf\xE9,1.5\ntea,\n",
      utf16(u"\uFEFFname\tprice\r\ncafé\t1.5\r\ntea\t\r\n", false),
      utf16(u"name,price\ncafé,1.5\ntea,\n", true),
      "name;price\ncafé;1,5\ntea;\n",
      "name|price\ncafé|1.5\ntea|NA\n",
      "sep=;\nname;price\ncafé;1,5\ntea;\\N\n",
      "\n\nname,price\n\ncafé,1.5\n  \ntea,\n\n",
      "Price list\nname,price\ncafé,1.5\ntea,\n",
      "Price list,\n,\nname,price\ncafé,1.5\ntea,\n",
      "Prices, March\nby the shop\n\nname;price\ncafé;1.5\ntea;\n",
      "# made today, at noon, by hand\nname,price\ncafé,1.5\ntea,\n",
      " name , price \ncafé,1.5\ntea,\n",
      "name, price\ncafé, \"1.5\"\ntea, \n",
      "\"name \",\"price\",\"\"\n\"café\",\"1.5\",\"\"\n\"tea\",\"\",\"\"\n",
      "name,price,\ncafé,1.5,\ntea,,\n",
      "\"name\",\"price\"\n\"café\",\"1.5\"\n\"tea\",\"\"\n",
  };
  for (const std::string& text : variants) {
    EXPECT_EQ(Read(text), "name VARCHAR, price DOUBLE: café|1.5 / tea|~") << text;
  }
  EXPECT_EQ(Read(utf16(u"\uFEFFv\n😀\n", false)), "v VARCHAR: 😀");
}

TEST_F(CsvTest, KeepsTextAsItIs) {
  EXPECT_EQ(Read("a,b\n x ,5\" disk\n\"\",\"1\r\n2\"\n"),
            "a VARCHAR, b VARCHAR:  x |5\" disk / |1\r\n2");
  EXPECT_EQ(Read("a,b\n1,\"1,5\"\n"), "a BIGINT, b VARCHAR: 1|1,5");
  EXPECT_THAT(notices, HasSubstr("--decimal-mark"));
  EXPECT_EQ(Read("a,b\n\"\",\n1,2\n"), "a BIGINT, b BIGINT: ~|~ / 1|2");
  EXPECT_EQ(Read("a,b\n"), "a VARCHAR, b VARCHAR:");
}

TEST_F(CsvTest, SaysWhichValueMadeNumbersText) {
  EXPECT_EQ(Read("a,b\n#DIV/0!,x\n1.50,y\n2,3\n"),
            "a VARCHAR, b VARCHAR: #DIV/0!|x / 1.50|y / 2|3");
  EXPECT_EQ(notices, "t.csv: column \"a\" loads as text because of '#DIV/0!' on line 2\n");
}

TEST_F(CsvTest, GivesEveryColumnItsOwnName) {
  EXPECT_EQ(Read(",a,A,a_2\n1,2,3,4\n"),
            "column1 BIGINT, a BIGINT, A_3 BIGINT, a_2 BIGINT: 1|2|3|4");
  EXPECT_THAT(notices, HasSubstr("t.csv: column 3 repeats an earlier one's name"));
}

TEST_F(CsvTest, AnAmbiguousFileNamesTheValueAndTheFlag) {
  EXPECT_THAT(Read("a,d\n1,01/01/2026\n2,03/04/2026\n"),
              AllOf(StartsWith("t.csv, line 3, column 2 (\"d\"): '03/04/2026'"),
                    HasSubstr("--date-order")));
  EXPECT_THAT(Read("a;b\n1;1.234\n"), AllOf(HasSubstr("'1.234'"), HasSubstr("--decimal-mark")));
  EXPECT_THAT(Read("a\tb\n1\t1,234\n"), AllOf(HasSubstr("'1,234'"), HasSubstr("--decimal-mark")));
  EXPECT_THAT(Read("Airlines\ncode;name\nAA;American\n"), HasSubstr("--skip-rows"));
}

TEST_F(CsvTest, OtherColumnsSettleANotation) {
  EXPECT_EQ(Read("a,b\n03/04/2026,04/13/2026\n"), "a DATE, b DATE: 2026-03-04|2026-04-13");
  EXPECT_EQ(Read("a;b\n1.234;0,5\n"), "a BIGINT, b DOUBLE: 1234|0.5");
  EXPECT_EQ(Read("a;b\n1.234;0.5\n"), "a DOUBLE, b DOUBLE: 1.234|0.5");
}

TEST_F(CsvTest, OptionsOverrideDetection) {
  options.csv = {.delimiter = ':',
                 .header = false,
                 .skip_rows = 1,
                 .null_texts = {"-"},
                 .date_order = DateOrder::kMonthFirst,
                 .decimal_mark = DecimalMark::kComma};
  EXPECT_EQ(Read("a \"title\n03/04/2026:1,234:-:NA\n-:-:x:1\n"),
            "column1 DATE, column2 DOUBLE, column3 VARCHAR, column4 VARCHAR: 2026-03-04|1.234|~|NA "
            "/ ~|~|x|1");
  options.csv = {.encoding = TextEncoding::kWindows1252, .all_text = true};
  EXPECT_EQ(Read("a,b,c,d\n1.50,\\N,\x80\xFF,\n"),
            "a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR: 1.50|\\N|€ÿ|~");
  options.csv = {.encoding = TextEncoding::kUtf8};
  EXPECT_THAT(Read("a\ncaf\xE9\n"),
              StartsWith("t.csv, line 2, column 1 (\"a\"): the text is not valid UTF-8"));
}

TEST_F(CsvTest, BadTextNamesItsLineAndColumn) {
  const std::pair<std::string, std::string> cases[] = {
      {"a,b\n\"1\n2\",3\n4\n5,6\n",
       "t.csv, line 4, column 2 (\"b\"): the row has 1 field, but the header has 2"},
      {"a,b\n1,2,3\n4,5,6\n", "t.csv, line 2, column 3: the row has 3 fields"},
      {"a,b\r\n1,2\r\n3,\"4\r\n5,6\r\n",
       "t.csv, line 3, column 2 (\"b\"): the quote that opens here"},
      {"a,b\n1,\"x\"y\n", "t.csv, line 2, column 2 (\"b\"): the quoted field that starts here"},
      {"\"a,b\n1,2\n", "t.csv, line 1, column 1: the quote that opens here"},
      {"a,b\n1,\"x\ny\xFF\"\n", "t.csv, line 3, column 2 (\"b\"): the text is not valid UTF-8"},
      {"a,b\né,1\ncaf\xE9,2\n", "t.csv, line 3, column 1 (\"a\"): the text is not valid UTF-8"},
      {"a,b\n1,caf\xC3", "t.csv, line 2, column 2 (\"b\"): the text is not valid UTF-8"},
      {std::string("\xFF\xFEv\0\n\0x\0y", 9),
       "t.csv, line 2, column 1 (\"v\"): the UTF-16 text ends"},
      {"", "t.csv: the file is empty"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(Read(text), StartsWith(expected));
}

TEST_F(CsvTest, TheFirstBadLineIsReportedFromAnyBlock) {
  const std::string good = Repeat("1,\"two lines\r\nof a field that is fairly long\"\r\n", 30'000);
  EXPECT_THAT(Read("a,b\r\n" + good + "x\r\n" + good + "y\r\n"),
              StartsWith("t.csv, line 60002, column 2"));
}

TEST_F(CsvTest, AppendsOnlyValuesThatStayTheSame) {
  options.target = {{"n", Type::Decimal(5, 2)}, {"s", Type::Varchar()}, {"f", Type::Float()}};
  EXPECT_EQ(Read("S,N\n1.50,1.5\nNA,NA\n"),
            "n DECIMAL(5,2), s VARCHAR, f FLOAT: 1.50|1.50|~ / ~|NA|~");
  EXPECT_THAT(notices, HasSubstr("column \"f\" is missing"));
  for (const std::string value : {"1.234", "1000", "007", "abc", "0x1F"}) {
    EXPECT_EQ(Read("s,n\nx,1\ny," + value + "\n"), "t.csv, line 3, column 2 (\"n\"): '" + value +
                                                       "' does not load unchanged as DECIMAL(5,2)");
  }
  EXPECT_THAT(Read("f\n0.1\n16777217\n"), StartsWith("t.csv, line 3"));
  options.csv.header = false;
  EXPECT_THAT(Read("1,007,0.1\n"), testing::EndsWith(": 1.00|007|0.1"));
  EXPECT_THAT(Read("1,2\n"), HasSubstr("2 columns and no header, but the table has 3"));
}

TEST_F(CsvTest, ACutCompressedFileNamesALine) {
  Lines numbers;
  for (int i = 0; i < 50'000; ++i) numbers.push_back(std::to_string(i * 7919));
  for (const std::string name : {"t.csv.gz", "t.csv.zst"}) {
    Export(name, {{"n", Type::BigInt()}}, {numbers});
    EXPECT_EQ(Load({name}).rows, numbers);
    const std::string bytes = ReadBytes(name);
    for (const size_t size : {size_t{5}, bytes.size() / 2, bytes.size() - 1}) {
      WriteBytes(name, bytes.substr(0, size));
      EXPECT_THAT(ErrorOf({name}), AllOf(StartsWith(name + ", line "), HasSubstr("truncated")));
    }
    WriteBytes(name, bytes + bytes);
    EXPECT_EQ(Load({name}).rows.size(), 2 * numbers.size() + 1);
  }
}

TEST_F(CsvTest, EveryBlockSizeGivesTheSameFieldsAndLines) {
  const Lines pieces = {"a", "é", ",", "\"", "\r\n", "\n", "\r", " "};
  const Lines line_ends = {"\n", "\r\n"};
  std::mt19937 random(7);
  std::string text = "\xEF\xBB\xBFskip \"this\r\n";
  std::vector<Lines> expected;
  for (int row = 0; row < 60; ++row) {
    for (int column = 0; column < 3; ++column) {
      std::string value;
      for (size_t count = random() % 5; count > 0; --count)
        value += pieces[random() % pieces.size()];
      if (column == 0) expected.emplace_back();
      expected.back().push_back(value);
      const bool is_bare =
          value.find_first_of(",\r\n") == std::string::npos && !value.starts_with('"');
      std::string quoted;
      for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
      text += (is_bare ? value : '"' + quoted + '"') + (column < 2 ? "," : line_ends[random() % 2]);
    }
  }
  WriteBytes("t.csv", text);
  std::vector<uint64_t> first_lines;
  for (size_t block_bytes = 64; block_bytes > 0; --block_bytes) {
    CsvBlockReader blocks(OpenByteStream({PathOf("t.csv")}, TextCompression::kNone), {}, 1,
                          block_bytes);
    std::vector<Lines> rows;
    std::vector<uint64_t> lines;
    while (std::optional<CsvBlock> block = blocks.Next()) {
      CsvTokenizer tokenizer(*block, {});
      for (std::vector<CsvField> fields; tokenizer.Next(fields);) {
        lines.push_back(tokenizer.LineOf(fields.front().text.data()));
        Lines& row = rows.emplace_back();
        for (const CsvField& field : fields) row.emplace_back(field.text);
      }
      ASSERT_FALSE(tokenizer.fault());
    }
    ASSERT_EQ(rows, expected) << block_bytes;
    if (first_lines.empty()) first_lines = lines;
    ASSERT_EQ(lines, first_lines) << block_bytes;
  }
  EXPECT_EQ(first_lines.front(), 2U);
}

}  // namespace
}  // namespace drumlin
