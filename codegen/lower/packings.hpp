#pragma once

#include <wick/codegen/lower/program.hpp>

namespace wick::core {

/// Adds a call for each `Claim::Packing`, as far out of loops and branches as its source lies. Calls that want the same
/// view packed alike share one.
void addPackings(Program& program);

}  // namespace wick::core
