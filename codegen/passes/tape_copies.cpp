#include <wick/codegen/passes/loop_editor.hpp>
#include <wick/codegen/passes/tape_copies.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>

namespace wick::core {
namespace {

/// Whether a node writes to a tape from outside a loop, which nothing else writes to and the loop does not read.
bool isSoleWriter(const Graph& graph, const LoopEditor& editor, NodeId loop, NodeId id) {
  const Node& node = graph[id];
  if (node.primitive != &prim::push && node.primitive != &prim::writeTape) return false;
  return editor.isOutside(node.inputs[0], loop) &&
         std::ranges::all_of(editor.uses(node.inputs[0]), [&](const LoopEditor::Use& use) {
           return use.node == id ||
                  (use.node && !graph[use.node].primitive->writes && !editor.holderIn(graph[loop].regions[0], use));
         });
}

/// If each trip fills one row of a carried tensor, and puts the same row at the same place on a tape, gives that tape.
Value tapeWithRows(const Graph& graph, const LoopEditor& editor, NodeId loop, const Carried& stack,
                   const std::vector<NodeId>& writers) {
  const std::optional<Dim> trips = editor.tripsOf(loop);
  const Node* fill =
      literalOf(graph, stack.initial) == Literal(0.0) ? graph.definedBy(stack.next, prim::sliceAdd) : nullptr;
  if (fill == nullptr) fill = graph.definedBy(stack.next, prim::sliceSet);
  if (!trips || fill == nullptr || fill->inputs[0] != stack.current || editor.uses(stack.current).size() != 1 ||
      editor.uses(stack.next).size() != 1 || graph.type(stack.current) != graph.type(stack.initial))
    return {};
  const Attributes& at = fill->attributes;
  const Dim row = editor.expanded(at.get<Dim>("start"));
  const Dim trip = graph.symbol(graph[graph[loop].regions[0]].params[0]);
  if (at.get<int64_t>("axis") != 0 || at.get<Dim>("length") != 1 || (row != trip && row != *trips - 1 - trip) ||
      Dim::max(editor.expanded(graph.type(stack.current).shape[0]), 0) != *trips)
    return {};
  const Value part = editor.withoutReshapes(fill->inputs[1]);
  const Dim size = editor.expanded(numel(graph.type(part).shape));
  for (const NodeId id : writers) {
    const Node& write = graph[id];
    const Dim offset =
        write.primitive == &prim::push ? trip * size : editor.expanded(write.attributes.get<Dim>("offset"));
    if (offset == row * size && editor.withoutReshapes(write.inputs[1]) == part &&
        graph[write.inputs[0]].region == editor.regionOf(loop))
      return write.inputs[0];
  }
  return {};
}

}  // namespace

void spareTapeCopies(Graph& graph) {
  LoopEditor editor(graph);
  bool changed = false;
  for (const NodeId id : editor.repeaters()) {
    if (graph[id].primitive != &prim::loop) continue;
    const LoopView loop(graph, graph[id]);
    std::vector<NodeId> writers;
    std::ranges::copy_if(graph[loop.body].nodes, std::back_inserter(writers),
                         [&](NodeId node) { return isSoleWriter(graph, editor, id, node); });
    // Across a recursive call, the order of pushes is the order of the frames.
    if (writers.empty() || editor.isReentered(id)) continue;

    for (const Carried& carried : loop.carried) {
      const Value tape = tapeWithRows(graph, editor, id, carried, writers);
      if (!tape) continue;
      const Value start = editor.insert({id, true}, {&prim::size, {}, {{"value", Dim(0)}}}, {{int64}});
      editor.replace(carried.final,
                     editor.insert({id, true}, {&prim::readTape, {tape, start}}, graph.type(carried.final)));
      changed = true;
    }
    std::ranges::stable_partition(graph[loop.body].nodes, [&](NodeId each) {
      const Node& node = graph[each];
      return node.primitive == &prim::push && !graph[node.inputs[1]].node && graph.type(node.inputs[1]).rank() > 0 &&
             std::ranges::count(writers, each) > 0;
    });
  }
  if (!changed) return;
  editor.finish();
  removeDeadCode(graph, Graph::root());
}

}  // namespace wick::core
