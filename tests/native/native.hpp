// What the tests of native control flow share.
#pragma once

#include <doctest/doctest.h>

#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "command/workspace.hpp"
#include "support/expectations.hpp"
#include "support/matches_cpu.hpp"

namespace wick::test {

inline const std::string sampleFolder = WICK_SOURCE_DIR "/tests/native/samples";

/// The program of a snippet with this body, which is on line 4.
inline Source programOf(const std::string& body, const std::string& preamble) {
  const Workspace space;
  space.writeSnippet("model.cpp", body, preamble);
  return quickToCompile(emitted(space.folder / "model.cpp", "cpu", {"-I", sampleFolder}));
}

/// The numbers that a program prints. It must succeed.
inline std::vector<double> numbersFrom(const Outcome& outcome) {
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  std::istringstream words(outcome.out);
  return {std::istream_iterator<double>(words), {}};
}

}  // namespace wick::test
