#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/passes/invariants.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/stored.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>

namespace wick::core {
namespace {

/// Whether a loop form stays inside its tensors whatever the sizes are, so that it relies on no `require`.
bool needsNoChecks(const Graph& graph, const Node& node, const LoopForm& form) {
  const auto isGiven = [&](const Dim& size) {
    return size.constant() || std::ranges::any_of(node.inputs, [&](Value in) {
             return std::ranges::count(graph.type(in).shape, size) > 0;
           });
  };
  if (form.nests.size() != 1 || !definesEveryElement(graph, form.nests[0]) ||
      !std::ranges::all_of(graph.type(node.outputs[0]).shape, isGiven))
    return false;
  std::vector<Axis> axes = form.nests[0].axes;
  return !anyExpr(rootsOf(form.nests[0]), [&](const ExprNode& expr) {
    axes.insert(axes.end(), expr.axes.begin(), expr.axes.end());
    for (size_t d = 0; d < expr.load.subscripts.size(); ++d) {
      const Dim& index = expr.load.subscripts[d].index;
      const Dim& size = graph.type(expr.load.value).shape[d];
      const auto spans = [&](const Axis& axis) { return axis.index() == index && axis.extent == size; };
      const bool inside = index.constant() ? provablyAtMost(index + 1, size) : std::ranges::any_of(axes, spans);
      if (!inside || expr.load.subscripts[d].data) return true;
    }
    return false;
  });
}

bool isSafeToRunEarly(const Graph& graph, const Node& node) {
  if (node.primitive == &prim::fromData || node.primitive == &prim::stored) return true;
  if (!node.primitive->loops) return false;
  const LoopForm form = loopFormOf(graph, node);
  if (std::ranges::any_of(form.nests, [](const Nest& nest) { return anyExpr(rootsOf(nest), mayFail); })) return false;
  bool checkedInStaging = true;
  const ValueVisitor unknown = [&](Value) { checkedInStaging = false; };
  forEachSymbol(graph, node, unknown);
  for (const Value input : node.inputs) forEachSymbol(graph.type(input).shape, unknown);
  return checkedInStaging || needsNoChecks(graph, node, form);
}

}  // namespace

size_t Invariants::outermost() const {
  const std::vector<Editor::Level>& levels = editor_.levels();
  const auto isHeldBy = [](const Editor::Level& level, const Primitive& primitive) {
    return level.holder != nullptr && level.holder->primitive == &primitive;
  };
  size_t level = editor_.level();
  if (std::ranges::any_of(levels, [&](const Editor::Level& each) { return isHeldBy(each, prim::recursive); }))
    return level;
  while (isHeldBy(levels[level], prim::loop) && !closed_.contains(levels[level].region)) --level;
  return isHeldBy(levels[level], prim::entry) ? level - 1 : level;
}

size_t Invariants::reach(Value value) const {
  const auto found = reaches_.find(value);
  return found != reaches_.end() ? found->second : editor_.levelOf(value);
}

void Invariants::note(const Node& node) {
  if (editor_.level() == 0 || !node.primitive->shape || node.primitive->effect) return;
  size_t level = outermost();
  for (const Value input : node.inputs) level = std::max(level, reach(input));
  forEachSymbol(graph_, node, [&](Value symbol) { level = std::max(level, editor_.levelOf(symbol)); });
  if (level < editor_.level() && isSafeToRunEarly(graph_, node)) reaches_[node.outputs[0]] = level;
}

Value Invariants::at(size_t level, Value value) {
  const RegionId region = editor_.levels()[level].region;
  const auto known = [&](Value each) {
    if (editor_.levelOf(each) <= level) return each;
    const auto found = copies_.find({region, each});
    return found != copies_.end() ? found->second : Value();
  };
  for (std::vector pending{value}; !pending.empty();) {
    const Value next = pending.back();
    if (known(next)) {
      pending.pop_back();
      continue;
    }
    const Node& node = graph_[graph_[next].node];
    std::ranges::copy_if(node.inputs, std::back_inserter(pending), [&](Value input) { return !known(input); });
    if (pending.back() != next) continue;
    Node copy = node;
    std::ranges::transform(copy.inputs, copy.inputs.begin(), known);
    const Value made = copies_[{region, next}] = editor_.addAt(level, std::move(copy));
    graph_[made].type = graph_.type(next);
    graph_[made].name = graph_[next].name;
  }
  return known(value);
}

}  // namespace wick::core
