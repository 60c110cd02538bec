#pragma once

#include <wick/codegen/lower/program.hpp>
#include <wick/codegen/plan/array.hpp>

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace wick::core {

/// A copy between arrays, by their index in the plan, of a tensor that has the type of `value`.
struct ArrayCopy {
  size_t to, from;
  Value value;
};

/// Where every tensor lives.
struct MemoryPlan {
  std::vector<Array> arrays;
  std::vector<Value> tenants;  ///< For each array, the value that best describes it.
  std::unordered_map<Value, size_t> arrayOf;
  std::map<Placement, int64_t> arenaBytes;
  std::map<Home, std::map<Placement, int64_t>> libraryBytes;  ///< Of the arenas that a library has besides.
  /// The growing arrays of a context that take turns in an earlier one's buffer, with that array.
  std::unordered_map<size_t, size_t> lenders;
  /// The copies to make, in order, on entering a node, on coming back from a call, and at the end of a region.
  std::unordered_map<NodeId, std::vector<ArrayCopy>> beforeNode, afterCall;
  std::unordered_map<RegionId, std::vector<ArrayCopy>> afterRegion;
  /// The tensors that each recursive call must save and restore, since the callee uses the same arrays.
  std::unordered_map<NodeId, std::vector<Value>> keptAcross;
  /// The tensors that lie on a tape, with the node that saves or reads each. Their arrays are only pointers.
  std::unordered_map<Value, NodeId> onTape;
  std::unordered_set<Value> unread;  ///< Those of them that are popped only for their offset.
};

/// Lets values share an array wherever that spares a copy and their lifetimes allow it, which brings back the updates
/// in place that staging removed. Then packs the arrays of bounded size into one arena for each placement.
MemoryPlan planMemory(const Program& program);

}  // namespace wick::core
