#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/staging/error.hpp>

namespace wick::core {
namespace {

namespace fs = std::filesystem;

// The form that exec takes. It points into `strings`.
std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t start(const Process& process) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int descriptor, const fs::path& file) {
    if (!file.empty())
      posix_spawn_file_actions_addopen(&actions, descriptor, file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  };
  redirect(STDOUT_FILENO, process.output);
  redirect(STDERR_FILENO, process.errors);
  if (process.outputToErrors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (!process.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, process.directory.c_str());

  std::vector<std::string> arguments = process.arguments;
  std::vector<std::string> environment = environmentWith(process.environment);
  pid_t child = 0;
  const int code = posix_spawnp(&child, arguments.at(0).c_str(), &actions, nullptr, pointersTo(arguments).data(),
                                pointersTo(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw Error(fmt::format("cannot start {}: {}", arguments[0], std::strerror(code)));
  return child;
}

/// It looks seldom enough not to disturb a child that is being timed, and leaves it to be waited for.
bool endsWithin(pid_t child, double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (siginfo_t info{}; std::chrono::steady_clock::now() < end;
       std::this_thread::sleep_for(std::chrono::milliseconds(15)))
    if (::waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child) return true;
  return false;
}

bool isProgram(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string Exit::describe() const {
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, ::strsignal(signal));
  return fmt::format("exited with status {}", status);
}

Exit runProcess(const Process& process) {
  const pid_t child = start(process);
  const bool timedOut = process.seconds && !endsWithin(child, *process.seconds);
  if (timedOut) ::kill(child, SIGKILL);
  int state = 0;
  while (::waitpid(child, &state, 0) < 0)
    if (errno != EINTR) throw Error(fmt::format("cannot wait for {}: {}", process.arguments[0], std::strerror(errno)));
  return WIFSIGNALED(state) ? Exit{.signal = WTERMSIG(state), .timedOut = timedOut}
                            : Exit{.status = WEXITSTATUS(state)};
}

void becomeProgram(const fs::path& program, std::vector<std::string> arguments) {
  ::execv(program.c_str(), pointersTo(arguments).data());
  throw Error(fmt::format("cannot start {}: {}", program.native(), std::strerror(errno)));
}

std::optional<fs::path> findProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) return isProgram(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string folders = environmentVariable("PATH");
  for (size_t begin = 0, end = 0; begin < folders.size(); begin = end + 1) {
    end = std::min(folders.find(':', begin), folders.size());
    const fs::path candidate = fs::path(folders.substr(begin, end - begin)) / name;
    if (isProgram(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

std::optional<fs::path> findProgramOrNamesake(const fs::path& path) {
  const auto found = findProgram(path);
  return found ? found : findProgram(path.filename());
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace wick::core
