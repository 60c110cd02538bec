#pragma once

#include <wick/codegen/emit/scope.hpp>

namespace wick::core {

/// Writes a node if only libraries have it, or have it this way: an argument, state or a weight. Says whether it did.
bool writeEntryStep(MainScope& scope, NodeId id, RegionId region);

}  // namespace wick::core
