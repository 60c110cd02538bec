#include <wick/codegen/passes/common_subexpressions.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>

#include <algorithm>
#include <map>
#include <tuple>

namespace wick::core {
namespace {

using Key = std::tuple<std::vector<Value>, const Primitive*, std::string>;
using Known = std::map<Key, Value>;

/// Whether a node makes a constant tensor, or starts a variable from a scalar.
bool isFill(const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1 || graph.type(node.outputs[0]).rank() == 0) return false;
  return node.primitive == &prim::constant ||
         (!graph[node.outputs[0]].name.empty() && node.inputs.size() == 1 && graph.type(node.inputs[0]).rank() == 0);
}

Key keyOf(const Graph& graph, const Node& node) {
  if (node.primitive == &prim::require)
    return {{}, node.primitive, toText(node.attributes.with("message", std::string()))};
  std::vector<Value> inputs = node.inputs;
  const bool commutes = node.primitive->name == "add" || node.primitive->name == "multiply";
  if (commutes && graph.type(inputs[0]) == graph.type(inputs[1])) std::ranges::sort(inputs);
  return {std::move(inputs), node.primitive, toText(node.attributes)};
}

/// Merging two sizes can show that a check must fail. Staging would have rejected it, had it known.
void rejectIfFalse(const Node& check) {
  const Attributes& at = check.attributes;
  if (at.get<std::string>("relation") != "==" || !provablyDiffer(at.get<Dim>("a"), at.get<Dim>("b"))) return;
  const auto& message = at.get<std::string>("message");
  throw Error(check.origin.line, message.substr(0, message.rfind(" ($a against $b)")));
}

void mergeIn(Graph& graph, RegionId id, Known& known, Substitution& merged) {
  Region& region = graph[id];
  for (const Value param : region.params) graph[param].type = merged(graph.type(param));
  std::vector<Known::iterator> added;
  std::vector<NodeId> kept;
  for (const NodeId nodeId : region.nodes) {
    Node& node = graph[nodeId];
    merged.applyTo(node);
    if (node.primitive == &prim::require) rejectIfFalse(node);
    for (const RegionId inner : node.regions) mergeIn(graph, inner, known, merged);
    // Filling a tensor again is cheaper than keeping it, and lets each be updated in place.
    const bool computes = node.primitive->shape && !node.primitive->effect && !isFill(graph, node);
    if (computes || node.primitive == &prim::require) {
      const auto [entry, isNew] = known.try_emplace(keyOf(graph, node), computes ? node.outputs[0] : Value());
      if (!isNew) {
        if (computes) merged.replace(node.outputs[0], entry->second);
        continue;
      }
      added.push_back(entry);
    }
    kept.push_back(nodeId);
  }
  region.nodes = std::move(kept);
  region.results = merged(region.results);
  for (const auto entry : added) known.erase(entry);
}

}  // namespace

void mergeCommonSubexpressions(Graph& graph) {
  Known known;
  Substitution merged(graph);
  mergeIn(graph, Graph::root(), known, merged);
}

}  // namespace wick::core
