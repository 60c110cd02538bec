// Random scalar functions as C++ text, in two spellings that share only their arithmetic.
#pragma once

#include <cstdint>
#include <string>

namespace wick::test {

/// Two bodies for a function of `a`, `b` and `n`, over the types `Real`, `Int` and `Flag`.
struct RandomText {
  std::string native;  ///< With C++'s control flow. It is valid for plain numbers and for `Rep`s.
  std::string twin;    ///< With combinators, and a flag for each jump. The types are `Var`s.
};

RandomText randomText(uint64_t seed);

}  // namespace wick::test
