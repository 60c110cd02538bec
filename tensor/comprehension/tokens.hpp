#pragma once

#include <wick/tensor/comprehension/syntax.hpp>

namespace wick::core::tc {

struct Token {
  enum class Kind : uint8_t { word, number, sign, end };

  Kind kind;
  std::string_view text;
  size_t at;
};

/// All the tokens of a source. The last is the end.
std::vector<Token> tokensOf(const Source& source);

}  // namespace wick::core::tc
