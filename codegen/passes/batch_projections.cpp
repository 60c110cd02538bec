#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/passes/batch_projections.hpp>
#include <wick/codegen/passes/loop_editor.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/tensor/primitives.hpp>

namespace wick::core {
namespace {

// A product of more rows than this is as fast as it will get, and one by a smaller matrix fuses with its neighbours.
constexpr double mostProjectedRows = 128;
constexpr double leastProjectionSize = 256;
// The projections of all trips are kept at once. They may be this many times their inputs, or else this many elements.
constexpr double mostWidening = 4;
constexpr int64_t mostProjectedElements = int64_t{1} << 22;

class ProjectionBatcher {
 public:
  ProjectionBatcher(Graph& graph, LoopEditor& editor, NodeId loop, Dim trips)
      : graph_(graph), editor_(editor), loop_(loop), trips_(std::move(trips)) {}

  /// `side` says which operand of the product may be the trip's. On the right it must be a single column.
  bool batch(NodeId id, size_t side) {
    const Node& product = graph_[id];
    const Shape own = graph_.type(product.inputs[side]).shape;
    const Shape result = graph_.type(product.outputs[0]).shape;
    if (own.size() != 2 || (side == 1 && own[1] != 1) || !editor_.isOutside(own, loop_)) return false;
    const Dim& rows = own[side];
    const Dim& in = own[1 - side];
    const Dim& out = result[1 - side];
    const Node* slice = graph_.definedBy(editor_.withoutReshapes(product.inputs[side]), prim::slice);
    const Value matrix = product.inputs[1 - side];
    if (slice == nullptr || !isRowOfTheTrip(*slice) || !isInvariant(matrix) || !pays(rows, in, out)) return false;
    // Sizes that only a check inside the loop makes equal may differ before it.
    if (graph_.type(matrix).shape[side] != in || numel(graph_.type(slice->outputs[0]).shape) != rows * in) return false;

    const LoopEditor::Place before{loop_};
    const Value whole = slice->inputs[0];
    const Value inputs = editor_.reshaped(before, whole, {graph_.type(whole).shape[0] * rows, in});
    const Value weights =
        editor_.isOutside(matrix, loop_) ? matrix : editor_.transposed(before, graph_[graph_[matrix].node].inputs[0]);
    const Value all =
        editor_.apply(before, prim::matmul, {inputs, side == 0 ? weights : editor_.transposed(before, weights)});
    graph_[graph_[all].node].origin = product.origin;
    const Attributes at =
        slice->attributes.with("start", slice->attributes.get<Dim>("start") * rows).with("length", rows);
    const Value part = editor_.apply({id}, prim::slice, {all}, at.with("step", int64_t{1}));
    editor_.replace(product.outputs[0], editor_.reshaped({id}, part, result));
    return true;
  }

 private:
  /// Whether a slice is one row of a tensor from outside that has as many rows as there are trips.
  bool isRowOfTheTrip(const Node& slice) const {
    const Attributes& at = slice.attributes;
    return at.get<int64_t>("axis") == 0 && at.get<Dim>("length") == 1 && editor_.isOutside(slice.inputs[0], loop_) &&
           !editor_.isOutside({at.get<Dim>("start")}, loop_) &&
           Dim::max(editor_.expanded(graph_.type(slice.inputs[0]).shape[0]), 0) == trips_;
  }

  bool isInvariant(Value matrix) const {
    const Node* permute = graph_.definedBy(matrix, prim::permute);
    return editor_.isOutside(matrix, loop_) ||
           (permute != nullptr && permute->attributes.get<Integers>("order") == Integers{1, 0} &&
            editor_.isOutside(permute->inputs[0], loop_));
  }

  bool pays(const Dim& rows, const Dim& in, const Dim& out) const {
    const bool few = rows.bounds().high == INT64_MAX || estimate(rows) <= mostProjectedRows;
    return few && trips_.bounds().high > 1 && estimate(in * out) >= leastProjectionSize &&
           (estimate(out) <= mostWidening * estimate(in) ||
            (trips_ * rows * out).bounds().high <= mostProjectedElements);
  }

  Graph& graph_;
  LoopEditor& editor_;
  NodeId loop_;
  Dim trips_;
};

}  // namespace

void batchProjections(Graph& graph) {
  LoopEditor editor(graph);
  bool changed = false;
  for (const NodeId loop : editor.repeaters()) {
    const std::optional<Dim> trips = editor.tripsOf(loop);
    if (!trips) continue;
    ProjectionBatcher batcher(graph, editor, loop, *trips);
    const std::vector<NodeId> nodes = graph[graph[loop].regions[0]].nodes;
    for (const NodeId id : nodes)
      if (graph[id].primitive == &prim::matmul && (batcher.batch(id, 0) || batcher.batch(id, 1))) changed = true;
  }
  if (!changed) return;
  editor.finish();
  removeDeadCode(graph, Graph::root());
}

}  // namespace wick::core
