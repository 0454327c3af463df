// The input of a load as bytes: its files, how to read them, and what they were found to hold.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/cluster/task.h"
#include "io/file_section.h"
#include "io/load_options.h"
#include "storage/load_history.h"

namespace drumlin {

class RemoteBucket;

// `found` has the file's absolute path, size and time, and for an object its fingerprint.
void PutInputFile(const InputFile& file, const LoadedFile& found, Buffer& out);

// The files that one task reads. One thread at a time.
class TaskInputs {
 public:
  explicit TaskInputs(const TaskContext& task) : task_(task) {}

  // Adds a file that PutInputFile has put. Throws kIo if this worker cannot see it, and kData if it
  // sees another than the client did.
  const InputFile& Read(WireReader& in);
  const std::vector<InputFile>& files() const { return files_; }

  // After the reading. The client looks at objects in a store itself, before it commits.
  void RequireUnchanged() const;

 private:
  void RequireLocal(const InputFile& file, const LoadedFile& found) const;
  std::shared_ptr<const RemoteObject> OpenObject(const LoadedFile& found);
  [[noreturn]] void FailAsAnother(const std::string& path) const;

  const TaskContext& task_;
  std::vector<InputFile> files_;
  std::vector<LoadedFile> found_;
  std::map<std::string, std::shared_ptr<const RemoteBucket>> buckets_;
};

// Only the target and the CSV options travel.
void PutLoadOptions(const LoadOptions& options, Buffer& out);
LoadOptions ReadLoadOptions(WireReader& in);

// Its columns and details, which are all that reading a portion needs.
void PutFileColumns(const SectionedFile& file, Buffer& out);
SectionedFile ReadFileColumns(WireReader& in);
// With its notices and sections too.
void PutSectionedFile(const SectionedFile& file, Buffer& out);
SectionedFile ReadSectionedFile(WireReader& in);

}  // namespace drumlin
