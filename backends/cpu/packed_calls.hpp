#pragma once

#include <wick/codegen/lower/claim.hpp>

#include <vector>

namespace wick::core {

/// Claims for inference: the products with stored weights, and the convolutions and poolings of a program that trains
/// none and whose batch may be small. Their weights are packed once, and their images have the channels last.
std::vector<JointClaim> claimPackedCalls(const Graph& graph);

}  // namespace wick::core
