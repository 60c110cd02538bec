#pragma once

#include <wick/codegen/lower/claim.hpp>
#include <wick/staging/primitive/loop_builder.hpp>

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace wick::core {

/// The loop forms of one or more nodes, joined into one.
struct Fused {
  LoopForm form;
  std::vector<Origin> origins;  ///< Of the ops that compute something in it, the last first.
};

/// An input of a claimed node: the element at each point of a domain, which is always a plain load.
struct View {
  Domain domain;
  Expr load;
};

/// A node that the backend computes.
struct Claimed {
  Claim claim;
  std::vector<View> inputs;
};

/// Neighbouring nodes that are to run as one: fused ones, or a claimed one and its epilogue (see epilogues.hpp).
/// Whatever they touch stays allocated until the last is done.
struct Group {
  std::vector<NodeId> nodes;
  /// With this, each node works on that many rows, and a row may pass through all the nodes before the next row starts
  /// (see rows.hpp). Without it they are elementwise loops that need nothing of each other.
  std::optional<Dim> rows = {};
};

/// A graph on its way to source code. Each node that computes is now either fused or claimed, and what it reads is told
/// by its entry here and no longer by its inputs. The rest are control flow and effects on the host.
struct Program {
  Graph graph;
  bool separateDevice = false;
  std::unordered_map<NodeId, Fused> fused = {};
  std::unordered_map<NodeId, Claimed> claimed = {};
  std::unordered_map<Value, Layout> layouts = {};  ///< For tensors that are not row-major.
  std::unordered_set<Value> mentioned = {};        ///< What some node or region used before fusion.
  std::unordered_map<NodeId, Group> groups = {};   ///< By their first nodes.

  bool isLibrary = false;  ///< Whether the root holds entries, and runs once for all calls.

  /// Where a value really lives.
  Placement placement(Value value) const { return separateDevice ? graph.type(value).placement : Placement::host; }
  /// Whether a value is a C++ variable and not an array.
  bool isScalar(Value value) const { return graph.type(value).rank() == 0 && placement(value) == Placement::host; }
  Layout layout(Value value) const;
  Shape strides(Value value) const { return denseStrides(graph.type(value).shape, layout(value)); }
  /// The distance of an element from its tensor's first, less any part that comes from data.
  Dim offset(const Access& access) const;
  /// The strides of a view along its domain, if it has any.
  std::optional<Shape> strides(const View& view) const;
  /// Visits the loads of a fused or claimed node.
  void forEachLoad(NodeId node, const std::function<void(ExprNode&)>& visit) const;
  /// Whether a node is scalar arithmetic that `main` does in line, and that touches no array.
  bool isScalarArithmetic(NodeId node) const;
  /// Where a copy of a view, for a node of `region`, is best made: in a library's root if it is the same at every call.
  RegionId regionForCopy(const View& view, RegionId region) const;
  /// The values that a node reads, some perhaps twice, apart from those that sizes mention.
  std::vector<Value> reads(NodeId node) const;
};

}  // namespace wick::core
