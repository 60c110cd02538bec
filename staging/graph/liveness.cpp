#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/primitive.hpp>

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace wick::core {
namespace {

/// Whether a node's outputs can be dropped one by one. Those of a function would have to go from every call too.
bool isPrunable(const Node& node) { return !node.regions.empty() && node.primitive != &prim::recursive; }

/// A set of values or of nodes, with a bit for each. Every pass ends with this analysis, and hashing would be most of
/// it.
template <class Key>
class Marks {
 public:
  bool contains(Key key) const { return key.index < bits_.size() && bits_[key.index]; }

  /// Says whether the key is new.
  bool insert(Key key) {
    if (contains(key)) return false;
    if (key.index >= bits_.size()) bits_.resize(key.index + size_t{1});
    return bits_[key.index] = true;
  }

 private:
  std::vector<bool> bits_;
};

/// Marks what is live by following uses back to definitions, with a work list, and then sweeps away the rest.
class Liveness {
 public:
  Liveness(Graph& graph, RegionId top) : graph_(graph) {
    survey(top, {});
    for (const Value result : graph[top].results) use(result);
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      follow(value);
    }
    sweep(top);
  }

 private:
  /// Notes which node holds each region, and each value's place in the lists that line up; marks the effects.
  void survey(RegionId region, NodeId owner) {
    owners_[region] = owner;
    const auto number = [&](const std::vector<Value>& values) {
      for (size_t i = 0; i < values.size(); ++i) positions_[values[i]] = i;
    };
    number(graph_[region].params);
    for (const NodeId id : graph_[region].nodes) {
      const Node& node = graph_[id];
      if (!node.regions.empty()) {
        number(node.outputs);
        parents_[id] = region;
      }
      if (node.primitive->effect) keep(id, region);
      if (node.primitive->writes) keepWith(node.inputs[0], id, region);
      if (node.primitive == &prim::pop) keepWith(node.inputs[1], id, region);  // it moves the cursor for the next
      if (node.primitive == &prim::call) keepWith(node.inputs.back(), id, region);
      for (const RegionId inner : node.regions) survey(inner, id);
    }
  }

  /// Keeps a node if a handle turns out to be live. One from outside may be, for all that can be seen here.
  void keepWith(Value handle, NodeId id, RegionId region) {
    const bool inside =
        owners_.contains(graph_[handle].region) && (graph_[handle].node || owners_.at(graph_[handle].region));
    if (inside) {
      dependents_[handle].emplace_back(id, region);
    } else {
      keep(id, region);
    }
  }

  void use(Value value) {
    if (value && values_.insert(value)) pending_.push_back(value);
  }

  void keep(NodeId id, RegionId region) {
    if (!nodes_.insert(id)) return;
    const Node& node = graph_[id];
    const ValueVisitor mark = [&](Value value) { use(value); };
    if (!isPrunable(node)) {
      for (const Value input : node.inputs) use(input);
      forEachSymbol(graph_, node, mark);
      for (const RegionId inner : node.regions) {
        std::ranges::for_each(graph_[inner].params, mark);
        std::ranges::for_each(graph_[inner].results, mark);
      }
    } else if (!node.inputs.empty()) {
      use(node.inputs[0]);
      if (node.primitive == &prim::loop) use(graph_[node.regions[0]].results[0]);
    }
    if (const NodeId owner = owners_.at(region)) keep(owner, regionOf(owner));
  }

  RegionId regionOf(NodeId holder) const { return parents_.at(holder); }

  void follow(Value value) {
    const ValueInfo& info = graph_[value];
    const auto owner = owners_.find(info.region);
    if (owner == owners_.end()) return;  // from outside
    forEachSymbol(info.type.shape, [&](Value symbol) { use(symbol); });
    if (const auto found = dependents_.find(value); found != dependents_.end())
      for (const auto& [node, region] : found->second) keep(node, region);
    const NodeId id = info.node ? info.node : owner->second;
    if (!id) return;
    keep(id, info.node ? info.region : regionOf(id));
    const Node& node = graph_[id];
    if (!isPrunable(node)) return;
    const size_t position = positions_.at(value);
    for (const RegionId inner : node.regions) use(graph_[inner].results[position]);
    if (node.primitive != &prim::loop) return;
    for (const Value same : {node.inputs[position], graph_[node.regions[0]].params[position], node.outputs[position]})
      use(same);
  }

  void sweep(RegionId region) {
    std::erase_if(graph_[region].nodes, [&](NodeId id) { return !nodes_.contains(id); });
    for (const NodeId id : graph_[region].nodes) {
      Node& node = graph_[id];
      for (const RegionId inner : node.regions) sweep(inner);
      if (!isPrunable(node)) continue;
      const bool isLoop = node.primitive == &prim::loop;
      const std::vector<Value> outputs = node.outputs;
      const auto prune = [&](std::vector<Value>& list) {
        std::vector<Value> kept;
        for (size_t i = 0; i < list.size(); ++i)
          if (values_.contains(outputs[i]) || (isLoop && i == 0)) kept.push_back(list[i]);
        list = std::move(kept);
      };
      prune(node.outputs);
      if (isLoop) prune(node.inputs);
      for (const RegionId inner : node.regions) {
        prune(graph_[inner].params);
        prune(graph_[inner].results);
      }
    }
  }

  Graph& graph_;
  std::unordered_map<RegionId, NodeId> owners_;
  std::unordered_map<NodeId, RegionId> parents_;
  std::unordered_map<Value, size_t> positions_;
  std::unordered_map<Value, std::vector<std::pair<NodeId, RegionId>>> dependents_;
  Marks<Value> values_;
  Marks<NodeId> nodes_;
  std::vector<Value> pending_;
};

}  // namespace

void removeDeadCode(Graph& graph, RegionId region) { const Liveness liveness(graph, region); }

}  // namespace wick::core
