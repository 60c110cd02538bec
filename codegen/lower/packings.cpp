#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/packings.hpp>
#include <wick/staging/primitive/primitive.hpp>

#include <algorithm>
#include <map>

namespace wick::core {
namespace {

const Primitive packOp{.name = "pack"};

class Packer {
 public:
  explicit Packer(Program& program) : program_(program), graph_(program.graph) {}

  // A region's list of nodes is built again, so that a packing lands just before the node that is being visited.
  void visit(RegionId region) {
    for (const NodeId id : std::exchange(graph_[region].nodes, {})) {
      for (const RegionId inner : graph_[id].regions) visit(inner);
      if (const auto call = program_.claimed.find(id); call != program_.claimed.end()) {
        Claimed& claimed = call->second;
        for (size_t i = 0; i < claimed.inputs.size(); ++i) {
          if (!claimed.claim.inputs[i].packing) continue;
          claimed.inputs[i] = packed(claimed.inputs[i], claimed.claim.inputs[i], graph_[id], region);
          claimed.claim.inputs[i] = {};
        }
      }
      graph_[region].nodes.push_back(id);
    }
  }

 private:
  /// The shape, strides and start of a view, if they and its source's shape are constants.
  std::optional<std::vector<int64_t>> geometryOf(const View& view) const {
    std::optional<Shape> sizes = program_.strides(view);
    if (!sizes) return std::nullopt;
    ExprCopier atOrigin;
    for (const Axis& axis : view.domain.axes) atOrigin.axes[axis.id] = 0;
    sizes->insert(sizes->end(), view.domain.shape.begin(), view.domain.shape.end());
    sizes->insert(sizes->end(),
                  {atOrigin(program_.offset(view.load->load)), numel(graph_.type(view.load->load.value).shape)});
    if (!std::ranges::all_of(*sizes, [](const Dim& size) { return size.constant().has_value(); })) return std::nullopt;
    std::vector<int64_t> numbers(sizes->size());
    std::ranges::transform(*sizes, numbers.begin(), &Dim::constantTerm);
    return numbers;
  }

  View packed(const View& view, const Claim::Input& need, const Node& reader, RegionId region) {
    const Value source = view.load->load.value;
    const auto geometry = geometryOf(view);
    Value alone;
    Value& copy = geometry ? known_[{source, reader.primitive, *geometry}] : alone;
    const Domain all({need.packing->elements});
    if (!copy) {
      if (geometry) region = graph_[source].region;
      const NodeId id = graph_.addNode(region, {.primitive = &packOp, .origin = {reader.origin.line, packOp.name}});
      copy = graph_.addOutput(region, id, {view.load->dtype, all.shape, graph_.type(source).placement});
      if (!graph_[source].name.empty()) graph_[copy].name = graph_[source].name + ".packed";
      program_.claimed.emplace(id, Claimed{{{{need.layout, need.acceptsStrides}}, {}, need.packing->emit}, {view}});
    }
    return {all, expr::load({copy, {all.index[0]}}, view.load->dtype)};
  }

  Program& program_;
  Graph& graph_;
  std::map<std::tuple<Value, const Primitive*, std::vector<int64_t>>, Value> known_;
};

}  // namespace

void addPackings(Program& program) { Packer(program).visit(Graph::root()); }

}  // namespace wick::core
