#pragma once

#include <wick/staging/graph/graph.hpp>

#include <string>
#include <string_view>

namespace wick::core {

/// The safetensors file that a library is to hold: the one at `path`, or with no path the graph's stored tensors. It is
/// an `Error` if that lacks a weight that the library needs.
std::string weightsToEmbed(const Graph& graph, const std::string& path);

/// The definition of the array that holds those bytes.
std::string embeddedWeights(std::string_view bytes);

}  // namespace wick::core
