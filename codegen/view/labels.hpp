#pragma once

#include <wick/codegen/view/diagram.hpp>

#include <span>

// The words in a diagram.

namespace wick::core::view {

/// "1 node" or "1,204 nodes".
std::string counted(size_t count, std::string_view noun);

/// "mnist.cpp:31", and " backward" for a derivative.
std::string placeLabel(const Origin& origin);

/// "loop (range) · mnist.cpp:31", for a node that holds regions.
std::string regionLabel(const Node& node);

/// The text of a value that is a scalar constant; else nothing.
std::string literalLabel(const Graph& graph, Value value);

/// "float32[≤100, 10]" for each of a few values, or their number.
std::string valuesLabel(const Graph& graph, std::span<const Value> values);

/// Titles the box of one node after its primitive.
void labelNode(Diagram::Box& box, const Graph& graph, const Node& node);

/// Titles the box of several after their ops, unless it has a title, and notes their lines and whether they use the
/// device.
void labelGroup(Diagram::Box& box, const Graph& graph, std::span<const NodeId> nodes);

}  // namespace wick::core::view
