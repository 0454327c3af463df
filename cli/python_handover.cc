#include "cli/python_handover.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <system_error>
#include <thread>

#include "cli/interrupts.h"
#include "drumlin/error.h"
#include "drumlin/plain_text.h"

namespace drumlin::cli {
namespace {

namespace fs = std::filesystem;

// What a shell gives for a program that it cannot start.
constexpr int kCannotStart = 127;
// Ctrl-C may wake any thread of this process, so a blocking wait could miss it.
constexpr std::chrono::milliseconds kPollInterval{10};

// It must parse in any Python, to say that one is too old. Before 3.11, PYTHONSAFEPATH does
// nothing, and the current directory is on the path as ''.
constexpr std::string_view kBootstrap = R"(import sys
folder, module, command, install = sys.argv[1:5]
sys.path[:] = [path for path in [folder] + sys.path if path]
if sys.version_info < (3, 10):
    sys.exit("error: %s needs Python 3.10 or later; set DRUMLIN_PYTHON to one" % command)
try:
    sys.exit(__import__(module, fromlist=["main"]).main(sys.argv[5:]))
except ImportError as error:
    import shlex
    python = shlex.quote(sys.executable)
    sys.exit("error: %s needs Drumlin's Python package and its dependencies: %s\n"
             "Install them with\n  %s %s\nor set DRUMLIN_PYTHON to a Python that has them."
             % (command, error.__cause__ or error, python, install))
)";

struct Interpreter {
  fs::path program;
  // It came with this program's libraries, so the user's Python settings are for another one.
  bool is_own = false;
};

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsProgram(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Of a list like PATH. An empty or relative entry leads to the current directory.
std::vector<std::string> AbsoluteEntries(const std::string& list) {
  std::vector<std::string> entries;
  std::istringstream stream(list);
  for (std::string entry; std::getline(stream, entry, ':');) {
    if (entry.starts_with('/')) entries.push_back(entry);
  }
  return entries;
}

std::optional<fs::path> FindOnPath(const std::string& name) {
  for (const fs::path folder : AbsoluteEntries(Variable("PATH"))) {
    if (IsProgram(folder / name)) return folder / name;
  }
  return std::nullopt;
}

fs::path OwnFolder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

// The program is then CHECKOUT/build/PRESET/bin/drumlin.
std::optional<fs::path> FindCheckout() {
  const fs::path build = OwnFolder().parent_path().parent_path();
  fs::path root = build.parent_path();
  if (build.filename() != "build" || !Exists(root / "python/drumlin/__init__.py")) return {};
  return root;
}

// The program is then PREFIX/bin/drumlin, and this gives PREFIX/lib/python3.N/site-packages.
std::optional<fs::path> FindInstalledPackages() {
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(OwnFolder() / "../lib", ignored)) {
    fs::path packages = (folder / "site-packages").lexically_normal();
    if (Exists(packages / "drumlin/__init__.py")) return packages;
  }
  return std::nullopt;
}

// The program is then drumlin/bin/drumlin, among a Python's packages.
bool IsInWheel() { return Exists(OwnFolder() / "../__init__.py"); }

std::optional<fs::path> PythonOfLibraries() {
  std::optional<fs::path> found;
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    const fs::path prefix = fs::path(library->dlpi_name).lexically_normal().parent_path() / "..";
    const fs::path python = (prefix / "bin/python3").lexically_normal();
    if (!prefix.is_absolute() || !Exists(prefix / "conda-meta") || !IsProgram(python)) return 0;
    *static_cast<std::optional<fs::path>*>(result) = python;
    return 1;
  };
  dl_iterate_phdr(visit, &found);
  return found;
}

std::optional<Interpreter> FindInterpreter() {
  if (const std::string named = Variable("DRUMLIN_PYTHON"); !named.empty()) {
    const bool is_path = named.find('/') != std::string::npos;
    const fs::path program = is_path ? fs::path(named) : FindOnPath(named).value_or("");
    if (IsProgram(program)) return Interpreter{program};
    throw Error(ErrorKind::kIo, fmt::format("DRUMLIN_PYTHON is '{}', which is no program", named));
  }
  if (const auto python = PythonOfLibraries()) return Interpreter{*python, /*is_own=*/true};
  if (const fs::path beside = OwnFolder() / "python3"; beside.is_absolute() && IsProgram(beside)) {
    return Interpreter{beside};
  }
  if (const auto python = FindOnPath("python3")) return Interpreter{*python};
  return std::nullopt;
}

// The arguments of a Python that install the package.
std::string InstallArguments(const std::optional<fs::path>& checkout, std::string_view extra) {
  if (IsInWheel()) return fmt::format("-m pip install 'drumlin[{}]'", extra);
  if (!checkout) {
    return fmt::format("-m pip install '.[{}]'    # in Drumlin's source folder", extra);
  }
  return "-m pip install " + ShellWord(fmt::format("{}[{}]", checkout->string(), extra));
}

std::vector<std::string> ChildEnvironment() {
  std::string path;
  for (const std::string& entry : AbsoluteEntries(Variable("PYTHONPATH"))) {
    path += (path.empty() ? "" : ":") + entry;
  }
  std::vector<std::string> entries = {"PYTHONSAFEPATH=1", "PYTHONPATH=" + path};
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("PYTHONPATH=") && !text.starts_with("PYTHONSAFEPATH=")) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void FailWithErrno(std::string_view action) {
  throw Error(ErrorKind::kIo,
              fmt::format("cannot {} Python: {}", action, std::generic_category().message(errno)));
}

// In the child, which may make only the calls that a signal handler may.
bool StandAside(int socket) {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  return setsid() >= 0 && dup2(socket, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0;
}

// Not posix_spawn, which cannot make the child end when this process is killed.
pid_t Start(std::vector<std::string> words, std::optional<int> socket) {
  ThrowIfInterrupted();
  std::vector<std::string> environment = ChildEnvironment();
  const std::vector<char*> argv = Pointers(words);
  const std::vector<char*> envp = Pointers(environment);
  const pid_t parent = getpid();
  // If it were inherited as ignored, the child's status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) FailWithErrno("start");
  if (child > 0) return child;
  if (prctl(PR_SET_PDEATHSIG, socket ? SIGTERM : SIGKILL) == 0 && getppid() == parent &&
      (!socket || StandAside(*socket))) {
    execve(argv[0], argv.data(), envp.data());
  }
  _exit(kCannotStart);
}

// The status as waitpid gives it.
int Wait(pid_t child) {
  bool is_told = false;
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended == child) return status;
    if (ended < 0 && errno != EINTR) FailWithErrno("wait for");
    if (Interrupted() && !is_told) is_told = kill(child, SIGINT) == 0;
    std::this_thread::sleep_for(kPollInterval);
  }
}

std::vector<std::string> WordsOf(const PythonCall& call) {
  const std::optional<fs::path> checkout = FindCheckout();
  const std::string install = InstallArguments(checkout, call.extra);
  const std::optional<Interpreter> python = FindInterpreter();
  if (!python) {
    throw Error(ErrorKind::kUnsupported,
                fmt::format("{} needs Python 3.10 or later, and there is no python3 on PATH.\n"
                            "Install one or name it in DRUMLIN_PYTHON, then run\n  python3 {}",
                            call.command, install));
  }
  std::vector<std::string> words = {python->program.string()};
  if (python->is_own) words.emplace_back("-I");
  const fs::path packages = checkout ? *checkout / "python" : FindInstalledPackages().value_or("");
  words.insert(words.end(), {"-c", std::string(kBootstrap), packages.string(),
                             std::string(call.module), std::string(call.command), install});
  words.insert(words.end(), call.arguments.begin(), call.arguments.end());
  return words;
}

}  // namespace

ExitStatus HandOver(const PythonCall& call) {
  return AwaitPython(Start(WordsOf(call), std::nullopt));
}

pid_t StartBeside(const PythonCall& call, int socket) { return Start(WordsOf(call), socket); }

ExitStatus AwaitPython(pid_t child) {
  const int status = Wait(child);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT && !Interrupted()) std::raise(SIGINT);
  if (Interrupted()) return ExitStatus::kFailure;
  if (WIFSIGNALED(status)) {
    throw Error(ErrorKind::kIo, fmt::format("Python was ended by signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == kCannotStart) {
    const fs::path program = FindInterpreter().value_or(Interpreter{"Python"}).program;
    throw Error(ErrorKind::kIo, "cannot start " + program.string());
  }
  return static_cast<ExitStatus>(WEXITSTATUS(status));
}

}  // namespace drumlin::cli
