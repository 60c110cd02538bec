#pragma once

#include <wick/tools/rewriter/source.hpp>
#include <wick/tools/rewriter/syntax.hpp>

namespace wick::core::rewriter {

/// Gives staged types to the plain things whose value a staged condition decides: the counter of a `for`, the constants
/// that a `?:` chooses between, and the `true` of a loop that only a staged `break` ends. Other conditions may depend
/// on those, so the result is parsed again until this changes nothing.
void retype(Source& source, const Functions& functions);

}  // namespace wick::core::rewriter
