#include <wick/staging/graph/control.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/promotion.hpp>
#include <wick/staging/record/regions.hpp>

#include <algorithm>

namespace wick::core {

Promotion::Promotion(Value initial, std::string label)
    : depth_(Trace::active() != nullptr ? Trace::active()->frames().size() : 0), label_(std::move(label)) {
  if (!initial) return;
  variable_ = std::make_shared<Variable>(initial);
  variable_->setLabel(label_);
}

Value Promotion::read(Line line) {
  if (!variable_) return {};
  const Value value = variable_->read(line);
  if (unset_.empty()) return value;
  for (const Trace::Frame& frame : Trace::current().frames())
    for (const Touch& touch : frame.touched)
      if (touch.variable == variable_ && mayBeUnset(touch.before)) unset_.insert(touch.inside);
  return mayBeUnset(value) ? Value() : value;
}

void Promotion::assign(Value value, Line line) {
  const OpScope scope("assignment", line);
  if (!variable_) {
    // A size that is not constant may have been computed inside, so it starts at 0 and varies.
    Type type = typeOf(value);
    std::vector<size_t> varying;
    for (size_t axis = 0; axis < type.rank(); ++axis) {
      if (type.shape[axis].constant()) continue;
      varying.push_back(axis);
      type.shape[axis] = 0;
    }
    const Literal zero = type.dtype == detail::text ? Literal(std::string()) : Literal(int64_t{0});
    variable_ = declareOutside(
        depth_, [&] { return *unset_.insert(constantOf(zero, type)).first; }, varying);
    variable_->setLabel(label_);
  }
  variable_->assign(value, line);
  if (!unset_.empty()) given_.insert(variable_->read(line));
}

/// Follows a value of the variable back through the branches and loops that gave it.
bool Promotion::mayBeUnset(Value value) {
  if (given_.contains(value)) return false;
  if (unset_.contains(value)) return true;
  const Graph& graph = Trace::current().graph();
  if (!graph[value].node) return false;
  const Node& node = graph[graph[value].node];
  const auto position = std::ranges::find(node.outputs, value) - node.outputs.begin();
  bool unset = false;
  if (node.primitive == &prim::loop && mayBeUnset(node.inputs[position])) {
    const Region& body = graph[node.regions[0]];
    unset_.insert(body.params[position]);
    const bool runsOnce =
        graph.type(node.inputs[0]).dtype == boolean && literalOf(graph, node.inputs[0]) == Literal(int64_t{1});
    unset = !runsOnce || mayBeUnset(body.results[position]);
  } else if (node.primitive == &prim::branch) {
    unset = std::ranges::any_of(node.regions, [&](RegionId arm) { return mayBeUnset(graph[arm].results[position]); });
  }
  (unset ? unset_ : given_).insert(value);
  return unset;
}

}  // namespace wick::core
