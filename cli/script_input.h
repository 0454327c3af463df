// A script in a file or a pipe. It gives bytes as soon as any have arrived. One thread at a time.
#pragma once

#include <string>
#include <string_view>

namespace drumlin::cli {

class ScriptInput {
 public:
  // "-" is standard input. Throws kIo, as Read does.
  explicit ScriptInput(const std::string& path = "-");
  ScriptInput(const ScriptInput&) = delete;
  ScriptInput& operator=(const ScriptInput&) = delete;
  ~ScriptInput();

  // Empty at the end. Valid until the next call.
  std::string_view Read();

 private:
  [[noreturn]] void Fail() const;

  std::string name_;
  std::string buffer_;
  int descriptor_;
};

// All that a ScriptInput of `path` gives.
std::string ReadWholeInput(const std::string& path);

}  // namespace drumlin::cli
