#pragma once

// New ops from a line of maths.

#include <wick/tensor/comprehension/comprehension.hpp>

// NOLINTBEGIN(misc-unused-using-decls)
namespace wick {

using core::Comprehension;

}  // namespace wick
// NOLINTEND(misc-unused-using-decls)
