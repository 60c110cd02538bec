#pragma once

#include <wick/staging/graph/graph.hpp>

#include <string>
#include <string_view>

namespace wick::core {

/// The metadata of such a file, by which it is told from a user's own weights.
inline constexpr std::string_view storedFileMark = R"("__metadata__":{"wick.stored":"1"})";

/// A safetensors file of the stored tensors that a graph still reads and has the bytes of. Empty if there are none.
std::string storedFile(const Graph& graph);

}  // namespace wick::core
