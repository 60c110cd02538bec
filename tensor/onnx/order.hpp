#pragma once

#include <wick/tensor/onnx/proto/messages.hpp>

namespace wick::core::onnx {

/// Sorts the nodes of a graph and of its subgraphs so that each follows those that it needs, and otherwise keeps their
/// order. A cycle, and a name that is defined twice or never, are Errors that cite `file`.
void putInOrder(proto::Graph& graph, Line file);

/// Makes these values, or the first results of these nodes, a graph's outputs, and drops all that they do not need. The
/// graph must be in order.
void keepOnly(proto::Graph& graph, const std::vector<std::string>& outputs, Line file);

}  // namespace wick::core::onnx
