// Starting other programs, always from an argument vector and never through a shell.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wick::core {

/// A program to start. What is left empty is inherited from this process.
struct Process {
  std::vector<std::string> arguments;                ///< The first names the program.
  std::map<std::string, std::string> environment{};  ///< Variables to add or replace.
  std::filesystem::path directory{};                 ///< Where it runs.
  std::filesystem::path output{};                    ///< A file for its standard output.
  std::filesystem::path errors{};                    ///< A file for its standard error.
  bool outputToErrors = false;                       ///< Its standard output goes where its standard error does.
  std::optional<double> seconds{};                   ///< It is killed after this long.
};

/// How a process ended.
struct Exit {
  int status = 0;
  int signal = 0;  ///< Zero if it exited by itself.
  bool timedOut = false;

  /// Whether it exited by itself, with status zero.
  bool succeeded() const { return status == 0 && signal == 0; }

  /// "exited with status 3" or "was ended by signal 11 (Segmentation fault)".
  std::string describe() const;
};

/// Starts the process and waits for it. Throws a wick::Error if it cannot start.
Exit runProcess(const Process& process);

/// Turns this process into the program, so that its exit status and signals need no forwarding.
[[noreturn]] void becomeProgram(const std::filesystem::path& program, std::vector<std::string> arguments);

/// The absolute path of a program, searched for on PATH unless its name has a slash.
std::optional<std::filesystem::path> findProgram(const std::string& name);

/// A program that lay at `path` where Wick was built. On another machine, one of that name on PATH will do.
std::optional<std::filesystem::path> findProgramOrNamesake(const std::filesystem::path& path);

/// The value of an environment variable, which is empty if it is not set.
std::string environmentVariable(const char* name);

}  // namespace wick::core
