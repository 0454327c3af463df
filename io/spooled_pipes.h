// All that some pipes give, kept in temporary files, because a load reads its input twice. The
// files have no names, and so end with this object or with the process. Immutable: safe to share.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "io/input_file.h"

namespace drumlin {

class SpooledPipes {
 public:
  // Reads to its end each of `paths` that names a pipe, or is "-" for standard input. It calls
  // `check` many times a second, which may throw to stop. Throws kIo.
  SpooledPipes(std::span<const std::string> paths, const std::function<void()>& check);

  bool empty() const { return copies_.empty(); }
  // Null if `path` was no pipe. Only this process can open the file's location.
  const InputFile* Find(const std::string& path) const;

 private:
  struct Descriptor {
    explicit Descriptor(int its_number) : number(its_number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number;
  };

  struct Copy {
    Copy(const std::string& path, const std::function<void()>& check);

    InputFile file;
    Descriptor descriptor;
  };

  std::map<std::string, Copy> copies_;
};

}  // namespace drumlin
