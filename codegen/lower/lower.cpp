#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/joint_claims.hpp>
#include <wick/codegen/lower/lower.hpp>
#include <wick/codegen/plan/recompute.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/autodiff/activity.hpp>

namespace wick::core {
namespace {

void bypassTransfers(Graph& graph) {
  Substitution bypass(graph);
  forEachNode(graph, Graph::root(), [&](const Node& node) {
    if (node.primitive == &prim::transfer) bypass.replace(node.outputs[0], bypass(node.inputs[0]));
  });
  bypass.applyTo(Graph::root());
}

/// Once nothing more will be differentiated or merged, a checkpoint is just its nodes.
void inlineCheckpoints(Graph& graph, RegionId region, Substitution& results) {
  std::vector<NodeId> nodes;
  for (const NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    for (const RegionId inner : node.regions) inlineCheckpoints(graph, inner, results);
    if (node.primitive != &prim::checkpoint) {
      nodes.push_back(id);
      continue;
    }
    const Region& body = graph[node.regions[0]];
    for (const NodeId inner : body.nodes) {
      nodes.push_back(inner);
      for (const Value output : graph[inner].outputs) graph[output].region = region;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) results.replace(node.outputs[i], results(body.results[i]));
  }
  graph[region].nodes = std::move(nodes);
}

/// A user's op is now just its value. What else it takes was for its rule.
void dropRuleInputs(Graph& graph, RegionId region) {
  for (const NodeId id : graph[region].nodes) {
    if (prim::isCustom(*graph[id].primitive)) graph[id].inputs.resize(1);
    for (const RegionId inner : graph[id].regions) dropRuleInputs(graph, inner);
  }
}

/// An output that starts as a constant is filled, not copied. If the one nest that then adds to zeros reaches every
/// element once, it can assign instead.
void simplifyStart(const Graph& graph, const Node& node, LoopForm& form) {
  const Type& type = graph.type(node.outputs[0]);
  if (const auto literal = form.startsAs ? literalOf(graph, form.startsAs) : std::nullopt) {
    LoopBuilder fill(graph, node);
    fill.define([&](const Index&) { return expr::constant(*literal, type.dtype); });
    form.nests.insert(form.nests.begin(), fill.finish().nests[0]);
    form.startsAs = {};
  }
  if (form.nests.size() != 2) return;
  const ExprNode& start = *form.nests[0].stores[0].value;
  Nest& second = form.nests[1];
  Dim iterations = 1;
  for (const Axis& axis : second.axes) iterations = iterations * axis.extent;
  const bool zeros = start.kind == ExprNode::Kind::constant && start.constant == convert(int64_t{0}, type.dtype);
  if (zeros && second.stores[0].combine == Combine::add && second.guards.empty() && iterations == numel(type.shape) &&
      independentAxes(second).size() == second.axes.size() && !hasDataSubscript(second.stores[0].target)) {
    second.stores[0].combine = Combine::assign;
    form.nests.erase(form.nests.begin());
  }
}

Claimed withViews(const Graph& graph, const Node& node, Claim claim) {
  ensure(claim.inputs.size() == node.inputs.size(), "a claim describes every input of its node");
  Claimed claimed{std::move(claim), {}};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Domain domain(graph.type(node.inputs[i]).shape);
    claimed.inputs.push_back({domain, LoopBuilder(graph, node).load(i, domain.index)});
  }
  return claimed;
}

void lowerRegion(Program& program, RegionId region, const Backend& backend,
                 const std::unordered_map<NodeId, Claim>& joint) {
  const Graph& graph = program.graph;
  program.mentioned.insert(graph[region].results.begin(), graph[region].results.end());
  for (const NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    program.mentioned.insert(node.inputs.begin(), node.inputs.end());
    forEachSymbol(graph, node, [&](Value symbol) { program.mentioned.insert(symbol); });
    for (const RegionId inner : node.regions) lowerRegion(program, inner, backend, joint);
    // A host scalar reaches the device as a kernel's argument. Any other transfer is a copy, which `main` makes.
    if (!node.primitive->loops || (node.primitive == &prim::transfer && !program.isScalar(node.inputs[0]))) continue;
    if (auto claim = joint.contains(id) ? joint.at(id) : backend.claim(graph, node)) {
      program.claimed.emplace(id, withViews(graph, node, std::move(*claim)));
    } else {
      LoopForm form = loopFormOf(graph, node);
      simplifyStart(graph, node, form);
      program.fused[id] = {std::move(form), {node.origin}};
    }
  }
}

}  // namespace

Program lower(Graph graph, const Backend& backend) {
  Program program{std::move(graph), backend.hasDeviceMemory()};
  program.isLibrary = !entriesOf(program.graph).empty();
  Substitution results(program.graph);
  inlineCheckpoints(program.graph, Graph::root(), results);
  results.applyTo(Graph::root());
  dropRuleInputs(program.graph, Graph::root());
  if (!program.separateDevice) bypassTransfers(program.graph);
  recomputeAfterCalls(program.graph);
  removeDeadCode(program.graph, Graph::root());
  lowerRegion(program, Graph::root(), backend, joinClaimedNodes(program.graph, backend.claimJointly(program.graph)));
  return program;
}

}  // namespace wick::core
