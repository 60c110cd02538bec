#pragma once

#include <optional>
#include <string>
#include <vector>
#include <wick/tools/stager/protocol.hpp>

namespace wick::core::tools {

/// The subcommands.
enum class Action { emit, build, run, opt, graph, explain, rewrite };

/// A command line, checked and with its defaults filled in.
struct Invocation {
  Action action = Action::emit;
  Request request;
  std::vector<std::string> includeFolders;
  std::string output;  ///< "-" is the standard output.
  std::string depfile;
  std::vector<std::string> programArguments;
  // For a function.
  std::vector<std::string> inputs;  ///< Each is "name=file".
  std::optional<std::string> outputFolder;
  std::vector<std::string> gradients;

  bool callsFunction() const { return !inputs.empty() || outputFolder || !gradients.empty(); }
};

/// Reads the words after `wick`. Returns nothing once it has answered --help or --version; throws a wick::Error if
/// they make no sense.
std::optional<Invocation> parseCommandLine(const std::vector<std::string>& words);

}  // namespace wick::core::tools
