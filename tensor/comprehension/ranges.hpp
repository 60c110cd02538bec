#pragma once

#include <wick/tensor/comprehension/scope.hpp>

#include <span>

namespace wick::core::tc {

inline constexpr size_t mostVariables = 32;

/// Gives each index variable of the first statement its range: the one in its `where` clause, or else the widest that
/// keeps some subscripts inside their tensors. That goes in rounds, each of which uses the subscripts that have just
/// one variable left. A size of a new tensor that is still open then comes from a later statement that writes to the
/// tensor.
Iteration inferRanges(const Scope& scope, std::span<const Assignment> statements);

}  // namespace wick::core::tc
