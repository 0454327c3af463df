// Reads lines from the terminal with editing, and keeps a history between runs.
// One thread at a time, and one editor in a process.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace drumlin::cli {

class LineEditor {
 public:
  // Unless it `keeps_history`, that lasts only as long as the editor.
  explicit LineEditor(bool keeps_history);
  ~LineEditor();

  // With its line end. Nothing at the end of input, or on Ctrl-C.
  std::optional<std::string> Read(const std::string& prompt);

  // Adds an entry to the history and to its file. The shell works on where that cannot be written.
  void Remember(std::string entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin::cli
