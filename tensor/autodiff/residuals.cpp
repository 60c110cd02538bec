#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/origin.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/autodiff/function.hpp>
#include <wick/tensor/autodiff/residuals.hpp>

#include <algorithm>
#include <set>

namespace wick::core {
namespace {

Graph& currentGraph() { return Trace::current().graph(); }

/// Whether a node's output may be smaller than an input, so that saving the output is the cheaper way.
bool mayShrink(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.inputs, [&](Value input) {
    return graph.type(input).rank() > 0 &&
           !provablyAtMost(numel(graph.type(input).shape), numel(graph.type(node.outputs[0]).shape));
  });
}

/// Whether a node is a constant, a size, or another view of all of its input.
bool isFree(const Graph& graph, const Node& node) {
  if (!node.primitive->loops || node.inputs.size() > 1 || mayShrink(graph, node)) return false;
  if (!node.inputs.empty() && !graph.type(node.inputs[0]).isHostScalar() &&
      graph.type(node.inputs[0]).placement != graph.type(node.outputs[0]).placement)
    return false;
  const LoopForm form = loopFormOf(graph, node);
  return form.nests.size() == 1 && form.nests[0].stores[0].value->args.empty();
}

}  // namespace

Residuals::Place Residuals::here() {
  const RegionId region = Trace::current().region();
  return {region, currentGraph()[region].nodes.size()};
}

Value Residuals::insert(Place& place, Node node, const std::string& name) {
  Graph& graph = currentGraph();
  node.origin = Trace::current().origin();
  const Value handle = graph.addOutput(place.region, graph.addNode(place.region, std::move(node)), {detail::handle});
  graph[handle].name = name;
  std::vector<NodeId>& nodes = graph[place.region].nodes;
  std::rotate(nodes.begin() + static_cast<std::ptrdiff_t>(place.position++), nodes.end() - 1, nodes.end());
  return handle;
}

int Residuals::levelOf(Value value) const {
  const ValueInfo& info = currentGraph()[value];
  if (!regionLevels_.contains(info.region)) return 0;
  const auto found = nodeLevels_.find(info.node);
  return found != nodeLevels_.end() ? found->second : regionLevels_.at(info.region);
}

void Residuals::lend(RegionId forward, bool repeats) {
  const Graph& graph = currentGraph();
  Trace::current().lent.insert(forward);
  outerDepths_[forward] = depth_;
  regionLevels_[forward] = depth_ += repeats ? 1 : 0;
  for (const NodeId id : graph[forward].nodes) {
    const Node& node = graph[id];
    if (!node.primitive->shape || node.primitive->effect) continue;  // taken to differ on every trip
    int level = 0;
    const ValueVisitor raise = [&](Value used) { level = std::max(level, levelOf(used)); };
    std::ranges::for_each(node.inputs, raise);
    forEachSymbol(graph, node, raise);
    nodeLevels_[id] = level;
  }
}

bool Residuals::shouldRecompute(Value value) const {
  const Graph& graph = currentGraph();
  const auto found = nodeLevels_.find(graph[value].node);
  if (found == nodeLevels_.end()) return false;
  const Node& node = graph[found->first];
  // Computing a slice again would have an outer loop save the whole that it is a slice of.
  return (found->second < depth_ && (found->second == 0 || !mayShrink(graph, node))) || isFree(graph, node);
}

Value Residuals::save(Value value, const Type& restored) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  const ValueInfo& info = graph[value];
  const bool computed = info.node && graph[info.node].regions.empty();
  const std::string name = !info.name.empty() ? info.name : computed ? bareOp(graph[info.node].origin) : "state";

  const Origin origin{trace.origin().line, trace.origin().op};
  Value tape;
  {
    const OpScope forward(origin);
    tape = insert(tapes_, {&prim::newTape, {}, {{"dtype", info.type.dtype}, {"placement", info.type.placement}}},
                  name + ".tape");
    graph.addOutput(info.region,
                    graph.addNode(info.region, {.primitive = &prim::push, .inputs = {tape, value}, .origin = origin}),
                    {int64});
  }
  // The tapes may have gone into the same region as the cursors, before them.
  if (cursors_.region == tapes_.region) ++cursors_.position;
  const NodeId pop = trace.add({&prim::pop, {tape, insert(cursors_, {&prim::newCursor, {tape}}, name + ".cursor")}});
  trace.addOutput(pop, {int64});
  const Value saved = trace.addOutput(pop, restored, info.bounds);
  graph[saved].name = name + ".saved";
  return saved;
}

void Residuals::settle(RegionId forward, RegionId backward, const std::function<void(Substitution&)>& known) {
  Graph& graph = currentGraph();
  removeDeadCode(graph, backward);
  const size_t recorded = graph[backward].nodes.size();
  OpenRegion reopened(RegionKind::once, backward);
  Substitution restored(graph);
  if (known) known(restored);

  // A value is always younger than those that it uses, so the order of their numbers is an order to restore them in.
  std::set<Value> needed;
  std::vector<Value> pending;
  const ValueVisitor need = [&](Value value) {
    if (graph[value].region == forward && restored(value) == value && needed.insert(value).second)
      pending.push_back(value);
  };
  std::ranges::for_each(capturedValues(graph, backward), need);
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    forEachSymbol(graph.type(value).shape, need);
    if (!shouldRecompute(value)) continue;
    std::ranges::for_each(graph[graph[value].node].inputs, need);
    forEachSymbol(graph, graph[graph[value].node], need);
  }
  for (const Value value : needed) {
    if (shouldRecompute(value)) {
      copyNode(graph[graph[value].node], restored);
    } else {
      restored.replace(value, save(value, restored(graph.type(value))));
    }
  }
  reopened.close();

  std::vector<NodeId>& nodes = graph[backward].nodes;
  std::rotate(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(recorded), nodes.end());
  restored.applyTo(backward);
  depth_ = outerDepths_.at(forward);
  Trace::current().lent.erase(forward);
}

}  // namespace wick::core
