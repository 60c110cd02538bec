#pragma once

#include <wick/staging/graph/graph.hpp>

#include <string>

namespace wick::core {

/// A safetensors file of the stored tensors that a graph still reads and has the bytes of. Empty if there are none.
std::string storedFile(const Graph& graph);

}  // namespace wick::core
