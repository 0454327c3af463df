#include "cli/line_editor.h"

#include <fmt/format.h>
#include <histedit.h>
#include <langinfo.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "drumlin/error.h"

namespace drumlin::cli {
namespace {

constexpr int kHistoryEntries = 2000;

// What users know from other shells, and libedit lacks. A tab must stay, as it parts pasted words.
constexpr std::array<std::pair<const char*, const char*>, 8> kKeys = {{
    {"^I", "ed-insert"},
    {"^R", "em-inc-search-prev"},
    {"^W", "ed-delete-prev-word"},
    {"\\e[1~", "ed-move-to-beg"},
    {"\\e[4~", "ed-move-to-end"},
    {"\\e[3~", "ed-delete-next-char"},
    {"\\e[1;5C", "em-next-word"},
    {"\\e[1;5D", "ed-prev-word"},
}};

using HistoryPtr = std::unique_ptr<History, void (*)(History*)>;

// By the XDG convention. Empty without a home.
std::filesystem::path HistoryFile() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && state[0] == '/') return std::filesystem::path(state) / "drumlin/history";
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] == '\0') return {};
  return std::filesystem::path(home) / ".local/state/drumlin/history";
}

HistoryPtr LoadHistory(const std::filesystem::path& file) {
  HistoryPtr entries(history_init(), history_end);
  if (!entries) throw std::bad_alloc();
  HistEvent event;
  history(entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(entries.get(), &event, H_SETUNIQUE, 1);
  history(entries.get(), &event, H_LOAD, file.c_str());
  return entries;
}

// SQL is UTF-8 whatever the locale says, and libedit drops what the locale cannot decode.
void UseUtf8() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
}

char* PromptOf(EditLine* editor) {
  void* prompt = nullptr;
  el_get(editor, EL_CLIENTDATA, &prompt);
  return static_cast<std::string*>(prompt)->data();
}

// The ncurses of a package names its folders in hexadecimal, and so finds none of the system's
// terminals. It does take a whole description in place of a folder.
void OfferSystemTerminal() {
  const char* name = std::getenv("TERM");
  if (name == nullptr || *name == '\0' || std::getenv("TERMINFO") != nullptr) return;
  for (const char* folder : {"/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"}) {
    std::ifstream file(fmt::format("{}/{}/{}", folder, name[0], name), std::ios::binary);
    std::string digits;
    for (char byte = 0; file.get(byte);) {
      digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    if (digits.empty()) continue;
    setenv("TERMINFO", ("hex:" + digits).c_str(), /*overwrite=*/0);
    return;
  }
}

}  // namespace

struct LineEditor::State {
  std::filesystem::path file = HistoryFile();
  HistoryPtr entries = LoadHistory(file);
  std::string prompt;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{nullptr, el_end};
};

LineEditor::LineEditor(bool keeps_history) {
  UseUtf8();
  OfferSystemTerminal();
  state_ = std::make_unique<State>();
  if (!keeps_history) state_->file.clear();
  // With results sent to a file, the prompt must not follow them there.
  FILE* screen = isatty(STDOUT_FILENO) != 0 ? stdout : stderr;
  state_->editor.reset(el_init("drumlin", stdin, screen, stderr));
  EditLine* editor = state_->editor.get();
  if (editor == nullptr) throw Error(ErrorKind::kIo, "cannot set up the terminal for editing");
  el_set(editor, EL_CLIENTDATA, &state_->prompt);
  el_set(editor, EL_PROMPT, PromptOf);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, state_->entries.get());
  for (const auto& [key, action] : kKeys) el_set(editor, EL_BIND, key, action, nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::Read(const std::string& prompt) {
  state_->prompt = prompt;
  int length = 0;
  const char* line = el_gets(state_->editor.get(), &length);
  if (line == nullptr || length <= 0) return std::nullopt;
  return line;
}

void LineEditor::Remember(std::string entry) {
  entry.resize(entry.find_last_not_of(" \t\r\n") + 1);
  if (entry.empty()) return;
  HistEvent event;
  history(state_->entries.get(), &event, H_ENTER, entry.c_str());
  if (state_->file.empty()) return;

  // Read afresh, to keep what other shells have added meanwhile.
  const HistoryPtr saved = LoadHistory(state_->file);
  history(saved.get(), &event, H_ENTER, entry.c_str());
  std::error_code ignored;
  std::filesystem::create_directories(state_->file.parent_path(), ignored);
  history(saved.get(), &event, H_SAVE, state_->file.c_str());
}

}  // namespace drumlin::cli
