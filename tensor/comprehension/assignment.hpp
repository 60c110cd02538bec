#pragma once

#include <wick/tensor/comprehension/scope.hpp>

#include <span>

namespace wick::core::tc {

/// Records the first of a definition's remaining statements, and gives its target the new value.
void stageAssignment(Scope& scope, std::span<const Assignment> statements);

}  // namespace wick::core::tc
