#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "support/program.hpp"

namespace wick::test {

/// A folder in which a test uses the real command. It shares the tests' cache, and so the precompiled prelude. A
/// stager's key has the folder, so its snippets are compiled afresh all the same.
struct Workspace {
  TempDir folder;
  std::map<std::string, std::string> environment{{"LC_ALL", "C"}};

  /// Writes a snippet with the given body. The body is on line 4, and `preamble` on line 1.
  void writeSnippet(const std::string& name, const std::string& body, const std::string& preamble = "") const {
    writeFile(folder / name,
              preamble + "\n#include <wick/wick.hpp>\nusing namespace wick;\nvoid snippet() { " + body + " }\n");
  }

  /// Runs any program in the folder.
  Outcome start(const std::vector<std::string>& arguments) const {
    return capture({.arguments = arguments, .environment = environment, .directory = folder.path()});
  }

  /// Runs `wick` there.
  Outcome wick(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), WICK_COMMAND);
    return start(arguments);
  }

  /// Runs `wick`, which must succeed, and returns its standard output.
  std::string output(const std::vector<std::string>& arguments) const {
    const Outcome outcome = wick(arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  }

  /// Runs `wick`, which must fail, print nothing to the standard output, and mention `expected`. Returns the message.
  std::string checkRefused(const std::vector<std::string>& arguments, const std::string& expected) const {
    const Outcome outcome = wick(arguments);
    INFO("expected: ", expected, "; got: ", outcome.err);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.err, expected));
    return outcome.err;
  }
};

}  // namespace wick::test
