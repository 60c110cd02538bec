#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::core {

/// A runtime piece without its includes.
struct PieceText {
  std::string name, body;
};

/// The pieces one after another, each under its name, less the declarations that `user` does not need.
///
/// A function, class, alias or constant at namespace scope stays if its name occurs in `user` or in another that stays.
/// Anything else stays too, such as operators, macros and variables. So the result may have too much, but never too
/// little. A `hidden` runtime has internal linkage, so that several can be linked into one program.
std::string neededRuntime(const std::vector<PieceText>& pieces, std::string_view user, bool hidden = false);

}  // namespace wick::core
