#pragma once

#include <wick/codegen/passes/editor.hpp>

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace wick::core {

/// Finds, as an editor walks, how far out of the loops around it each value could be computed.
///
/// A node may leave a loop if it cannot fail and is safe to run even when the loop makes no trips. It never leaves a
/// branch or a checkpoint, and stays where it is in a recursive function, whose frames would have to keep it. A
/// library's entry counts as a loop, with a trip for each call.
class Invariants {
 public:
  /// Nothing leaves the loops whose bodies are `closed`.
  explicit Invariants(Editor& editor, std::unordered_set<RegionId> closed = {})
      : editor_(editor), graph_(editor.graph), closed_(std::move(closed)) {}

  /// To be called for each node that the editor visits.
  void note(const Node& node);
  /// The outermost level at which a value in scope could be had.
  size_t reach(Value value) const;
  /// The outermost level that only loops lie between.
  size_t outermost() const;
  /// The value at a level within its reach. Whatever it needs from further in is copied there.
  Value at(size_t level, Value value);

 private:
  Editor& editor_;
  Graph& graph_;
  std::unordered_set<RegionId> closed_;
  std::unordered_map<Value, size_t> reaches_;
  std::map<std::pair<RegionId, Value>, Value> copies_;
};

}  // namespace wick::core
