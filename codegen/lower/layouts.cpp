#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/layouts.hpp>
#include <wick/staging/primitive/primitive.hpp>

#include <algorithm>

namespace wick::core {
namespace {

const Primitive relayout{.name = "relayout"};

bool sameStrides(const Shape& shape, const Shape& a, const Shape& b) {
  for (size_t d = 0; d < shape.size(); ++d)
    if (shape[d] != 1 && a[d] != b[d]) return false;
  return true;
}

class LayoutAssigner {
 public:
  explicit LayoutAssigner(Program& program) : program_(program), graph_(program.graph) {}

  /// Notes, for each value, how its first particular reader wants it.
  void survey(RegionId region) {
    for (const NodeId id : graph_[region].nodes) {
      for (const RegionId inner : graph_[id].regions) survey(inner);
      if (const auto call = program_.claimed.find(id); call != program_.claimed.end()) {
        for (size_t i = 0; i < call->second.inputs.size(); ++i) {
          const Claim::Input& need = call->second.claim.inputs[i];
          if (!need.acceptsStrides) wanted_.emplace(call->second.inputs[i].load->load.value, need.layout);
        }
      } else if (!program_.fused.contains(id)) {
        for (const Value input : graph_[id].inputs) wanted_.emplace(input, Layout());
      }
    }
    for (const Value result : graph_[region].results) wanted_.emplace(result, Layout());
  }

  // The region's list of nodes is built again, so that copies land just before their readers.
  void visit(RegionId region) {
    for (const NodeId id : std::exchange(graph_[region].nodes, {})) {
      Node& node = graph_[id];
      for (const RegionId inner : node.regions) visit(inner);
      origin_ = node.origin;
      program_.forEachLoad(id, [&](ExprNode& expr) {
        if (!canMerge(expr.load)) expr.load.value = laidOut(expr.load.value, {}, region);
      });
      if (const auto kernel = program_.fused.find(id); kernel != program_.fused.end()) {
        for (const Value output : node.outputs) setLayout(output, layoutFor(output, id, kernel->second.form));
      } else if (const auto call = program_.claimed.find(id); call != program_.claimed.end()) {
        for (size_t i = 0; i < call->second.inputs.size(); ++i)
          satisfy(call->second.inputs[i], call->second.claim.inputs[i], region);
        setLayout(node.outputs[0], call->second.claim.output);
      } else {
        for (Value& input : node.inputs) input = laidOut(input, {}, region);
      }
      graph_[region].nodes.push_back(id);
    }
    for (Value& result : graph_[region].results) result = laidOut(result, {}, region);
  }

 private:
  void setLayout(Value value, const Layout& layout) {
    const Shape& shape = graph_.type(value).shape;
    if (!layout.empty() && !sameStrides(shape, denseStrides(shape), denseStrides(shape, layout)))
      program_.layouts[value] = layout;
  }

  Layout layoutFor(Value output, NodeId id, const LoopForm& form) const {
    if (form.startsAs) return program_.layout(form.startsAs);
    if (const auto found = wanted_.find(output); found != wanted_.end()) return found->second;
    for (const Value input : program_.reads(id))
      if (program_.layout(input).size() == graph_.type(output).rank()) return program_.layout(input);
    return {};
  }

  bool canMerge(const Access& access) const {
    if (access.merged.empty()) return true;
    const Shape strides = program_.strides(access.value);
    const Shape& shape = graph_.type(access.value).shape;
    return std::ranges::all_of(access.merged, [&](const auto& pair) {
      return strides[pair.first] == strides[pair.second] * shape[pair.second];
    });
  }

  void satisfy(View& view, const Claim::Input& need, RegionId region) {
    if (!need.acceptsStrides) {
      view.load->load.value = laidOut(view.load->load.value, need.layout, region);
    } else if (const auto strides = program_.strides(view);
               !strides || !need.acceptsStrides(view.domain.shape, *strides)) {
      const Index& at = view.domain.index;
      view.load = expr::load({copy(view, need.layout, program_.regionForCopy(view, region)), {at.begin(), at.end()}},
                             view.load->dtype);
    }
  }

  /// The value itself if it has this layout, and else a copy that has.
  Value laidOut(Value value, const Layout& layout, RegionId region) {
    const Type& type = graph_.type(value);
    if (sameStrides(type.shape, program_.strides(value), denseStrides(type.shape, layout))) return value;
    const Domain all(type.shape);
    const View whole{all, expr::load({value, {all.index.begin(), all.index.end()}}, type.dtype)};
    region = program_.regionForCopy(whole, region);
    Value& known = copies_[{region, value, layout}];
    if (!known) known = copy(whole, layout, region);
    return known;
  }

  Value copy(const View& view, const Layout& layout, RegionId region) {
    const Origin origin{origin_.line, relayout.name};
    const NodeId id = graph_.addNode(region, {.primitive = &relayout, .origin = origin});
    const Value value = graph_.addOutput(
        region, id, {view.load->dtype, view.domain.shape, graph_.type(view.load->load.value).placement});
    const Index& at = view.domain.index;
    program_.fused[id] = {
        {{{view.domain.axes, {}, {{{value, {at.begin(), at.end()}}, Combine::assign, view.load}}}}, {}}, {origin}};
    setLayout(value, layout);
    return value;
  }

  Program& program_;
  Graph& graph_;
  Origin origin_;
  std::unordered_map<Value, Layout> wanted_;
  std::map<std::tuple<RegionId, Value, Layout>, Value> copies_;
};

}  // namespace

void assignLayouts(Program& program) {
  LayoutAssigner assigner(program);
  assigner.survey(Graph::root());
  assigner.visit(Graph::root());
}

}  // namespace wick::core
