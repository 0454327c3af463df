#include "io/parquet/parquet_table.h"

#include <parquet/metadata.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "io/conversion.h"
#include "io/file_format.h"
#include "io/fitted_source.h"
#include "io/folder_columns.h"
#include "io/input_files.h"
#include "io/parquet/footer_statistics.h"
#include "io/parquet/parquet_file.h"
#include "kernels/chunk_encoder.h"

namespace drumlin {
namespace {

// Each holds a descriptor and a parsed footer. Threads work through the files in order, so a few
// for each thread save nearly every opening.
constexpr size_t kMostOpenFiles = 32;

struct GroupFooter {
  int number = 0;
  uint64_t first_row = 0;  // In its file.
  uint64_t rows = 0;
  std::vector<FooterStatistics> fields;
};

struct FileFooter {
  // Of a column that the file does not store: what a folder's name gives, or else NULL.
  Value ConstantOf(size_t column, Type type) const {
    const auto given = std::ranges::find(folder_values, column, &FolderValue::position);
    return given == folder_values.end() ? Value::Null(type) : given->value;
  }

  ParquetLayout layout;
  uint32_t footer_bytes = 0;
  int64_t rows = 0;
  std::vector<GroupFooter> groups;  // Those with rows.
  // For each column of the table, the file's field. Empty if it has none.
  std::vector<std::optional<size_t>> field_of;
  std::vector<FolderValue> folder_values;
};

FileFooter ReadFooter(const InputFile& source, Input& input) {
  if (KindOfNamedFile(source).format != FileFormat::kParquet) {
    Fail(ErrorKind::kUnsupported,
         "{}: only Parquet is read in place; load this file into a table first, or leave it out "
         "with a pattern such as 'FOLDER/*.parquet'",
         input.name);
  }
  const auto where = [&] { return input.name; };
  return Translating(where, [&] {
    const ParquetFile file = ParquetFile::Probe(source);
    FileFooter footer{file.FindLayout(input), file.metadata().size(), file.metadata().num_rows()};
    uint64_t first_row = 0;
    for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
      const size_t rows = file.GroupRows(group);
      if (rows == 0) continue;
      footer.groups.push_back(
          {group, first_row, rows, ReadFooterStatistics(file, group, footer.layout.schema)});
      first_row += rows;
    }
    return footer;
  });
}

// Files widen to a common type only in ways that keep the order. A bound that would change is lost.
Value Widen(const Value& bound, Type type) {
  if (bound.type() == type) return bound;
  try {
    return ConvertColumn(Column::Repeat(bound, 1), type, {}).GetValue(0);
  } catch (const Error&) {
    return Value::Null(type);
  }
}

// The files that were used last. Safe from any thread.
class RecentFiles {
 public:
  std::shared_ptr<const ParquetFile> Get(const FileFooter& footer) {
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find(entries_, &footer, &Entry::footer);
      if (found != entries_.end()) {
        entries_.splice(entries_.begin(), entries_, found);
        return found->file;
      }
    }
    std::shared_ptr<const ParquetFile> file = Open(footer);
    const std::scoped_lock lock(mutex_);
    entries_.push_front({&footer, file});
    if (entries_.size() > kMostOpenFiles) entries_.pop_back();
    return file;
  }

 private:
  struct Entry {
    const FileFooter* footer;
    std::shared_ptr<const ParquetFile> file;
  };

  static std::shared_ptr<const ParquetFile> Open(const FileFooter& footer) {
    const auto where = [&] { return footer.layout.source.path; };
    return Translating(where, [&] {
      auto file = std::make_shared<const ParquetFile>(footer.layout);
      const parquet::FileMetaData& now = file->metadata();
      const auto is_unchanged = [&](const GroupFooter& group) {
        return group.number < now.num_row_groups() && file->GroupRows(group.number) == group.rows;
      };
      if (!file->MatchesLayout() || now.size() != footer.footer_bytes ||
          now.num_rows() != footer.rows || !std::ranges::all_of(footer.groups, is_unchanged)) {
        Fail(ErrorKind::kData, "{}: it changed while it was being read", where());
      }
      return file;
    });
  }

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
};

class FilesInPlace final : public ParquetTable {
 public:
  FilesInPlace(std::string name, Schema schema, std::vector<FileFooter> files)
      : name_(std::move(name)), schema_(std::move(schema)), files_(std::move(files)) {
    for (size_t file = 0; file < files_.size(); ++file) {
      for (const GroupFooter& group : files_[file].groups) {
        partitions_.push_back({file, &group});
        zones_.row_counts.push_back(group.rows);
      }
    }
    for (size_t column = 0; column < schema_.size(); ++column) {
      zones_.columns.push_back(ZonesOf(column));
    }
  }

  const std::string& name() const override { return name_; }
  const Schema& schema() const override { return schema_; }
  const ZoneMap& zones() const override { return zones_; }
  size_t file_count() const override { return files_.size(); }
  size_t FileOf(size_t partition) const override { return partitions_[partition].file; }

  ColumnStatistics Statistics(size_t partition, size_t column) const override {
    FooterStatistics footer = FooterOf(partition, column);
    const uint64_t values = zones_.row_counts[partition] - footer.null_count.value_or(0);
    if (!footer.null_count || (values > 0 && (footer.min.is_null() || footer.max.is_null()))) {
      return ComputeStatistics(ReadColumn(partition, column));
    }
    const bool is_one_value = values > 0 && Compare(footer.min, footer.max) == 0;
    return {.min = std::move(footer.min),
            .max = std::move(footer.max),
            .min_is_cut = footer.min_is_cut,
            .max_is_cut = footer.max_is_cut,
            .null_count = *footer.null_count,
            .distinct_estimate = is_one_value ? 1 : footer.distinct_count.value_or(values)};
  }

  ChunkRead ReadChunk(size_t partition, size_t column) const override {
    if (zones_.row_counts[partition] > kMaxChunkRows) {
      Fail(ErrorKind::kUnsupported,
           "{}: a row group of {} rows is too large to query in place; load the file first",
           files_[FileOf(partition)].layout.source.path, zones_.row_counts[partition]);
    }
    EncodedChunk encoded = EncodeChunk(ReadColumn(partition, column));
    return {.chunk = std::make_shared<const Chunk>(schema_[column].type, std::move(encoded.bytes)),
            .stored_bytes = ChunkBytes(partition, column)};
  }

  Column ReadColumn(size_t partition, size_t column) const override {
    const FileFooter& file = files_[FileOf(partition)];
    const GroupFooter& group = *partitions_[partition].group;
    const Field& field = schema_[column];
    const std::optional<size_t> stored = file.field_of[column];
    if (!stored) return Column::Repeat(file.ConstantOf(column, field.type), group.rows);
    const std::shared_ptr<const ParquetFile> open = open_files_.Get(file);
    const std::shared_ptr<FetchedRange> bytes =
        Translating([&] { return file.layout.source.path; },
                    [&] { return open->PrefetchField(group.number, *stored); });
    GroupCursor cursor(open, group.number, group.first_row);
    return ConvertColumn(cursor.ReadField(*stored, group.rows), field.type,
                         {file.layout.source.path, field.name, group.first_row});
  }

  uint64_t ChunkBytes(size_t partition, size_t column) const override {
    const std::optional<size_t> stored = files_[FileOf(partition)].field_of[column];
    return stored ? partitions_[partition].group->fields[*stored].stored_bytes : 0;
  }

 private:
  struct Partition {
    size_t file;
    const GroupFooter* group;
  };

  // In the table's type.
  FooterStatistics FooterOf(size_t partition, size_t column) const {
    const GroupFooter& group = *partitions_[partition].group;
    const FileFooter& file = files_[FileOf(partition)];
    const std::optional<size_t> stored = file.field_of[column];
    if (!stored) {
      const Value value = file.ConstantOf(column, schema_[column].type);
      return {.min = value, .max = value, .null_count = value.is_null() ? group.rows : 0};
    }
    FooterStatistics footer = group.fields[*stored];
    footer.min = Widen(footer.min, schema_[column].type);
    footer.max = Widen(footer.max, schema_[column].type);
    return footer;
  }

  // Null if some count of NULLs is missing, as zones have no way to leave one out.
  std::shared_ptr<const ColumnZones> ZonesOf(size_t column) const {
    ColumnZones zones{.min = Column(schema_[column].type), .max = Column(schema_[column].type)};
    for (size_t partition = 0; partition < partitions_.size(); ++partition) {
      const FooterStatistics footer = FooterOf(partition, column);
      if (!footer.null_count) return nullptr;
      zones.min.AppendValue(footer.min);
      zones.max.AppendValue(footer.max);
      zones.null_counts.push_back(*footer.null_count);
    }
    return std::make_shared<const ColumnZones>(std::move(zones));
  }

  std::string name_;
  Schema schema_;
  std::vector<FileFooter> files_;
  std::vector<Partition> partitions_;
  ZoneMap zones_;
  mutable RecentFiles open_files_;
};

}  // namespace

std::shared_ptr<const ParquetTable> ParquetTable::Open(const std::string& path, std::string name,
                                                       bool folder_columns) {
  const std::vector<InputFile> found =
      FindInputFiles({&path, 1}, {.folder_columns = folder_columns});
  std::vector<Input> inputs(found.size());
  std::vector<FileFooter> files(found.size());
  ForEachFile(found.size(), [&](size_t i) {
    inputs[i].name = found[i].path;
    inputs[i].folder_columns = FolderColumnsOf(found[i], {});
    files[i] = ReadFooter(found[i], inputs[i]);
  });
  Schema schema = FitSchema(inputs, {});
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].folder_values = MatchFolderColumns(inputs[i], schema);
    files[i].field_of.resize(schema.size());
    const std::vector<size_t> positions = MatchColumns(inputs[i], schema);
    for (size_t field = 0; field < positions.size(); ++field) {
      files[i].field_of[positions[field]] = field;
    }
  }
  return std::make_shared<const FilesInPlace>(std::move(name), std::move(schema), std::move(files));
}

}  // namespace drumlin
