#pragma once

#include <wick/codegen/lower/program.hpp>

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace wick::core {

/// A set of moments, as closed intervals keyed by their start. Step k of the program reads at moment 2k and writes at
/// 2k + 1, so a value whose last read is at 2k can hand its storage to one that the same step writes.
using Intervals = std::map<int64_t, int64_t>;

/// A value handed to another by control flow, or as the start of an update. It is a copy unless they share storage.
struct Move {
  Value to, from;
};

/// Moves that happen at once: on entering a node, on coming back from a call, or at the end of a region.
struct MoveSet {
  bool returning;
  NodeId node;
  RegionId region;
  int64_t moment;
  std::vector<Move> moves;
};

/// When each tensor must be kept.
struct Lifetimes {
  std::map<Value, Intervals> live;
  std::vector<MoveSet> moveSets;      ///< In the order of the program.
  std::vector<Move> aliases;          ///< Values that are one variable: what a loop carries, inside it and after.
  std::map<int64_t, int64_t> groups;  ///< The last step of each group, by its first.
  std::vector<Move> reuses;           ///< A result and what its epilogue may write over it. Apart, they cost no copy.
  std::unordered_map<NodeId, int64_t> moments;  ///< When each node starts.
  /// For each recursive call, the tensors of the calling frame that are needed after it.
  std::unordered_map<NodeId, std::vector<Value>> keptAcross;
  /// In a library: the root's tensors that entries read, and a value for each tensor that is kept from call to call.
  std::unordered_set<Value> shared;
  std::map<int64_t, Value> state;
};

/// Numbers the program's steps in the order written, and finds each tensor's lifetime. A value from outside a loop
/// lives through all of it. In a branch, a value lives only in the arms that need it, so each arm may update it in
/// place.
///
/// What a library's entries share lives to the end, and an input to the end of its entry, so neither is ever
/// overwritten. State keeps its old value for as long as the call can fail.
Lifetimes findLifetimes(const Program& program);

}  // namespace wick::core
