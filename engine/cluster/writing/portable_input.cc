#include "engine/cluster/writing/portable_input.h"

#include "engine/cluster/writing/task_fields.h"
#include "io/remote/remote_object.h"

namespace drumlin {

void PutInputFile(const InputFile& file, const LoadedFile& found, Buffer& out) {
  PutText(file.path, out);
  PutTexts(file.key_folders, out);
  PutFixed(file.remote != nullptr, out);
  PutText(found.path, out);
  PutVarint(found.size_bytes, out);
  PutFixed(found.modified_nanos, out);
  PutText(found.fingerprint, out);
}

const InputFile& TaskInputs::Read(WireReader& in) {
  InputFile file{.path = ReadText(in), .key_folders = ReadTexts(in)};
  const bool is_remote = ReadFlag(in);
  LoadedFile found{ReadText(in), in.Varint(), in.Fixed<int64_t>(), ReadText(in)};
  file.size_bytes = found.size_bytes;
  if (is_remote) {
    file.remote = OpenObject(found);
  } else {
    file.location = found.path;
    RequireLocal(file, found);
  }
  found_.push_back(std::move(found));
  return files_.emplace_back(std::move(file));
}

void TaskInputs::RequireUnchanged() const {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (files_[i].remote == nullptr) RequireLocal(files_[i], found_[i]);
  }
}

void TaskInputs::RequireLocal(const InputFile& file, const LoadedFile& found) const {
  LoadedFile here;
  try {
    here = LoadedFile::Find(found.path);
  } catch (const Error& error) {
    Fail(ErrorKind::kIo,
         "it cannot see {} ({}); put the input where every worker has it under the same path, or "
         "in S3",
         file.path, error.what());
  }
  if (here.size_bytes != found.size_bytes || here.modified_nanos != found.modified_nanos) {
    FailAsAnother(file.path);
  }
}

std::shared_ptr<const RemoteObject> TaskInputs::OpenObject(const LoadedFile& found) {
  const S3Url url = S3Url::Parse(found.path);
  try {
    std::shared_ptr<const RemoteBucket>& bucket = buckets_[url.bucket];
    if (bucket == nullptr) bucket = std::make_shared<const RemoteBucket>(url);
    auto object =
        std::make_shared<const RemoteObject>(bucket, url, found.size_bytes, found.modified_nanos);
    if (object->FetchFingerprint() != found.fingerprint) FailAsAnother(found.path);
    return object;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kData) throw;
    Fail(ErrorKind::kIo, "it cannot see {} ({}); a worker uses its own AWS_* variables", found.path,
         error.what());
  }
}

void TaskInputs::FailAsAnother(const std::string& path) const {
  Fail(ErrorKind::kData, "{}: it changed during the load, or worker {} has another file there",
       path, task_.worker);
}

void PutLoadOptions(const LoadOptions& options, Buffer& out) {
  PutFixed(options.target.has_value(), out);
  if (options.target) PutSchema(*options.target, out);
  const CsvOptions& csv = options.csv;
  PutOptional(csv.delimiter, out);
  PutFixed(csv.header, out);
  PutOptional(csv.skip_rows, out);
  PutTexts(csv.null_texts, out);
  PutFixed(csv.encoding, out);
  PutFixed(csv.date_order, out);
  PutFixed(csv.decimal_mark, out);
  PutFixed(csv.all_text, out);
  PutFixed(csv.keep_empty_rows, out);
}

LoadOptions ReadLoadOptions(WireReader& in) {
  LoadOptions options;
  if (ReadFlag(in)) options.target = ReadValidSchema(in);
  options.csv = {.delimiter = ReadOptional<char>(in),
                 .header = ReadFlag(in),
                 .skip_rows = ReadOptional<uint64_t>(in),
                 .null_texts = ReadTexts(in),
                 .encoding = in.Fixed<TextEncoding>(),
                 .date_order = in.Fixed<DateOrder>(),
                 .decimal_mark = in.Fixed<DecimalMark>(),
                 .all_text = ReadFlag(in),
                 .keep_empty_rows = ReadFlag(in)};
  return options;
}

void PutFileColumns(const SectionedFile& file, Buffer& out) {
  PutText(file.input.name, out);
  PutFixed(file.input.has_names, out);
  PutFixed(file.format, out);
  PutText(file.details, out);
  PutVarint(file.input.columns.size(), out);
  for (const InputColumn& column : file.input.columns) {
    PutText(column.name, out);
    PutFixed(column.type, out);
    PutOptional(column.text, out);
  }
}

SectionedFile ReadFileColumns(WireReader& in) {
  SectionedFile file{.input = {.name = ReadText(in), .has_names = ReadFlag(in)},
                     .format = in.Fixed<FileFormat>(),
                     .details = ReadText(in)};
  for (size_t left = ReadCount(in); left > 0; --left) {
    file.input.columns.push_back({ReadText(in), in.Fixed<Type>(), ReadOptional<TextShape>(in)});
  }
  return file;
}

void PutSectionedFile(const SectionedFile& file, Buffer& out) {
  PutFileColumns(file, out);
  PutTexts(file.input.notices, out);
  PutList(file.sections, out);
}

SectionedFile ReadSectionedFile(WireReader& in) {
  SectionedFile file = ReadFileColumns(in);
  file.input.notices = ReadTexts(in);
  file.sections = ReadList<FileSection>(in);
  return file;
}

}  // namespace drumlin
