#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/loop_weights.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>

namespace wick::core {
namespace {

// One row is as well multiplied by dot products, and many rows share the cost of transposing among them.
constexpr int64_t fewestRowsForACopy = 2;
constexpr int64_t mostRowsForACopy = 128;
constexpr int64_t fewestTripsForACopy = 3;
constexpr double largestWeightCopy = 1 << 22;

const Primitive transposeWeight{.name = "transpose"};

class WeightCopier {
 public:
  explicit WeightCopier(Program& program) : program_(program), graph_(program.graph) {}

  // A region's list of nodes is built again, so that a copy lands just before the loop that is being visited.
  void visit(RegionId region) {
    depths_[region] = open_.size();
    for (const NodeId id : std::exchange(graph_[region].nodes, {})) {
      const Node& node = graph_[id];
      open_.emplace_back(region, id);
      for (const RegionId inner : node.regions) visit(inner);
      open_.pop_back();
      if (node.primitive == &prim::matmul && program_.claimed.contains(id)) consider(id);
      graph_[region].nodes.push_back(id);
    }
  }

 private:
  struct Copy {
    Value source, copy;
    Shape shapeAndOffset;
  };

  bool repeats(const Node& node) const {
    return node.primitive == &prim::loop && (graph_.type(node.inputs[0]).dtype != int64 ||
                                             dimOf(graph_, node.inputs[0]).bounds().high >= fewestTripsForACopy);
  }

  /// Whether a view may rely on a check that the loop has made by now, and so must not be read before the loop.
  bool mayNeedACheck(const Shape& key, const Shape& source, RegionId body) const {
    const auto known = [](const Dim& size) { return size.constant().has_value(); };
    const bool whole = key[3] == 0 && key[2] == key[0] && key[0] * key[1] == numel(source);
    return !whole && !(std::ranges::all_of(key, known) && std::ranges::all_of(source, known)) &&
           std::ranges::any_of(graph_[body].nodes, [&](NodeId id) { return graph_[id].primitive == &prim::require; });
  }

  void consider(NodeId id) {
    const std::vector<Claim::Input>& needs = program_.claimed.at(id).claim.inputs;
    if (needs.size() != 2 || !needs[1].acceptsStrides) return;
    const Value output = graph_[id].outputs[0];
    const Shape& left = program_.claimed.at(id).inputs[0].domain.shape;
    View& view = program_.claimed.at(id).inputs[1];
    const Shape& shape = view.domain.shape;
    const std::optional<Shape> strides = program_.strides(view);
    if (program_.placement(output) != Placement::host || shape.size() != 2 || !strides || (*strides)[0] != 1 ||
        (*strides)[1] == 1 || shape[0] == 1 || shape[1] == 1 || left[0].bounds().high < fewestRowsForACopy ||
        left[0].bounds().low > mostRowsForACopy || estimate(numel(shape)) > largestWeightCopy)
      return;

    // The innermost loop will do, and keeps the copy for the shortest time.
    const Access& access = view.load->load;
    ExprCopier atOrigin;
    for (const Axis& axis : view.domain.axes) atOrigin.axes[axis.id] = 0;
    const Shape key{shape[0], shape[1], (*strides)[1], atOrigin(program_.offset(access))};
    if (open_.empty()) return;
    // A library's weights are copied once, for all its entries.
    const bool once = program_.regionForCopy(view, graph_[output].region) == Graph::root();
    bool invariant = repeats(graph_[open_.back().second]);
    const ValueVisitor check = [&](Value used) {
      invariant = invariant && depths_.at(graph_[used].region) < open_.size();
    };
    check(access.value);
    forEachSymbol(key, check);
    if (!once && (!invariant || mayNeedACheck(key, graph_.type(access.value).shape, graph_[output].region))) return;

    std::vector<Copy>& copies = copies_[once ? NodeId() : open_.back().second];
    auto known = std::ranges::find_if(
        copies, [&](const Copy& c) { return c.source == access.value && c.shapeAndOffset == key; });
    if (known == copies.end())
      known = copies.insert(known, {access.value, copyBefore(once ? open_.front() : open_.back(), view), key});
    const Index& at = view.domain.index;
    view.load = expr::load({known->copy, {at.begin(), at.end()}}, view.load->dtype);
  }

  Value copyBefore(std::pair<RegionId, NodeId> holder, const View& view) {
    const auto [region, loop] = holder;
    const Value source = view.load->load.value;
    const Origin origin{graph_[loop].origin.line, transposeWeight.name, graph_[loop].origin.backward};
    const NodeId id = graph_.addNode(region, {.primitive = &transposeWeight, .origin = origin});
    const Value copy =
        graph_.addOutput(region, id, {view.load->dtype, view.domain.shape, graph_.type(source).placement});
    const Index& at = view.domain.index;
    const Store store{{copy, {at.begin(), at.end()}}, Combine::assign, view.load};
    program_.fused[id] = {{{{view.domain.axes, {}, {store}}}, {}}, {origin}};
    return copy;
  }

  Program& program_;
  Graph& graph_;
  std::vector<std::pair<RegionId, NodeId>> open_;  // the nodes around the one at hand, and their regions
  std::unordered_map<RegionId, size_t> depths_;
  std::unordered_map<NodeId, std::vector<Copy>> copies_;
};

}  // namespace

void layOutLoopWeights(Program& program) { WeightCopier(program).visit(Graph::root()); }

}  // namespace wick::core
