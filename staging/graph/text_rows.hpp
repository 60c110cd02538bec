#pragma once

#include <wick/staging/graph/graph.hpp>

#include <string>
#include <unordered_map>
#include <vector>

namespace wick::core {

/// A line of a graph's text, without the comment that gives its origin.
struct TextRow {
  std::string text;
  NodeId node;  ///< The node, or the one whose region it opens or closes. None for the head and foot of a function.
};

/// The number that each value is printed under.
using ValueNumbers = std::unordered_map<Value, uint32_t>;

/// The first `most` lines of `toText`, after its version. Values that are in `numbers` keep theirs, and the others are
/// added, so that a graph can be compared with what a pass makes of it.
std::vector<TextRow> toRows(const Graph& graph, ValueNumbers& numbers, size_t most);

}  // namespace wick::core
