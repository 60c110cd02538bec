#include <wick/staging/graph/control.hpp>
#include <wick/staging/primitive/primitive.hpp>
#include <wick/tensor/onnx/export/writer.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tensor/ranks/world.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace wick::core::onnx::exporting {
namespace {

using Results = std::vector<std::pair<Name, Type>>;

std::map<std::string_view, std::function<Name(const Site&)>>& translations() {
  static std::map<std::string_view, std::function<Name(const Site&)>> table;
  return table;
}

/// Drops the nodes that the graph's outputs do not depend on, and adds to `needed` the names that they do.
void keepNeeded(proto::Graph& graph, std::set<Name>& needed) {
  for (const proto::ValueInfo& output : graph.outputs) needed.insert(output.name);
  std::vector<proto::Node> kept;
  for (proto::Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](const Name& name) { return needed.contains(name); })) continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    for (proto::Graph* inner : subgraphsOf(node)) keepNeeded(*inner, needed);
    kept.push_back(std::move(node));
  }
  graph.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

std::string_view whyUntranslated(const Node& node) {
  const std::string_view name = node.primitive->name;
  if (isCollective(node)) return "ONNX has no collectives";
  if (const auto& call = node.primitive->runtimeCall; call && call->type.starts_with("Sparse"))
    return "ONNX has no ops on sparse tensors";
  if (name.starts_with("statement")) return "of a comprehension's statements, ONNX has only the matrix products";
  if (node.primitive->runtimeCall) return "a model reads no files; for weights, use libraryWeights and --weights";
  if (name == "arg") return "a model has no flags; make it an input or a setting";
  if (name == "uniform" || name == "normal" || name == "permutation" || name == "scatter_seed")
    return "it draws random numbers; use nn::eval for dropout, and libraryWeights and --weights for weights";
  if (name == "recursive") return "ONNX has no recursion";
  if (node.origin.backward) return "this derivative has no counterpart in ONNX";
  return "it has no counterpart in ONNX";
}

}  // namespace

const Name& Site::operator[](size_t input) const { return w[node.inputs[input]]; }
const Type& Site::type(size_t input) const { return w.graph().type(node.inputs[input]); }
const Type& Site::result() const { return w.graph().type(node.outputs[0]); }

Translation::Translation(std::string_view primitive, std::function<Name(const Site&)> translate) {
  translations().emplace(primitive, std::move(translate));
}

void Writer::write(RegionId region) {
  for (const NodeId id : graph_[region].nodes) writeNode(graph_[id]);
}

void Writer::writeNode(const Node& node) {
  if (node.outputs.empty() || names_.contains(node.outputs[0])) return;  // an effect, or a weight
  const auto isNumeric = [&](Value value) { return graph_.type(value).dtype.bytes() > 0; };
  const auto found = translations().find(node.primitive->name);
  if (node.primitive == &prim::branch && std::ranges::all_of(node.outputs, isNumeric)) return writeBranch(node);
  if (node.primitive == &prim::loop && std::ranges::all_of(node.outputs, isNumeric)) return writeLoop(node);
  if (node.primitive == &prim::checkpoint) {
    write(node.regions[0]);
    for (size_t i = 0; i < node.outputs.size(); ++i) bind(node.outputs[i], (*this)[graph_[node.regions[0]].results[i]]);
  } else if (found != translations().end() && isNumeric(node.outputs[0])) {
    bind(node.outputs[0], found->second({*this, node}));
  } else {
    untranslated_.emplace_back(&node, outputsOf(node.outputs));
    // A stand-in keeps its operands needed, so that faults among those are found too.
    proto::Node standIn{.outputs = untranslated_.back().second};
    for (const Value input : node.inputs) standIn.inputs.push_back((*this)[input]);
    blocks_.back().nodes.push_back(std::move(standIn));
  }
}

std::vector<Name> Writer::outputsOf(const std::vector<Value>& values) {
  std::vector<Name> names;
  names.reserve(values.size());
  for (const Value value : values) bind(value, names.emplace_back(fresh("value")));
  return names;
}

Results Writer::results(const std::vector<Value>& values) const {
  Results all;
  for (const Value value : values) all.emplace_back((*this)[value], graph_.type(value));
  return all;
}

proto::ValueInfo Writer::described(Name name, const Type& type) const {
  std::vector<proto::ValueInfo::Extent> shape;
  for (const Dim& dim : type.shape) {
    const Dim::Atom* atom = dim.asAtom();
    const bool ofInput =
        atom != nullptr && !atom->operands && std::ranges::count(graph_[Graph::root()].params, Value{atom->id}) > 0;
    if (dim.constant()) {
      shape.emplace_back(dim.constantTerm());
    } else {
      shape.emplace_back(ofInput ? graph_[Value{atom->id}].name : "");
    }
  }
  return {std::move(name), proto::ElementType::of(type.dtype), shape};
}

std::shared_ptr<proto::Graph> Writer::subgraph(const std::function<Results()>& fill) {
  auto graph = std::make_shared<proto::Graph>(proto::Graph{fresh("body")});
  blocks_.emplace_back();
  // A subgraph's results must be its own, and distinct.
  for (const auto& [name, type] : fill()) graph->outputs.push_back(described(op("Identity", {name}), type));
  graph->nodes = std::move(blocks_.back().nodes);
  blocks_.pop_back();
  return graph;
}

void Writer::writeBranch(const Node& node) {
  const auto arm = [&](RegionId region) {
    return subgraph([&] {
      write(region);
      // Each has the type of the whole, or ONNX would find fault with arms of different sizes.
      Results all = results(graph_[region].results);
      for (size_t i = 0; i < all.size(); ++i) all[i].second = graph_.type(node.outputs[i]);
      return all;
    });
  };
  proto::Attributes arms{{"then_branch", arm(node.regions[0])}, {"else_branch", arm(node.regions[1])}};
  blocks_.back().nodes.push_back({"If", {(*this)[node.inputs[0]]}, outputsOf(node.outputs), std::move(arms)});
}

// ONNX's body takes the trip, the condition and the carried values, and gives the last two. It does not tell how many
// trips it made, so a loop on a condition carries their count as well.
void Writer::writeLoop(const Node& node) {
  const LoopView loop(graph_, node);
  const Name control = (*this)[loop.control];
  proto::Node result{"Loop", {loop.counted ? control : "", loop.counted ? scalar(1, boolean) : control}};
  bind(loop.trip, fresh("trip"));
  std::vector<proto::ValueInfo> inputs{described((*this)[loop.trip], {int64}), described(fresh("again"), {boolean})};
  for (const Carried& each : loop.carried) {
    result.inputs.push_back((*this)[each.initial]);
    result.outputs.push_back(outputsOf({each.final})[0]);
    inputs.push_back(described(outputsOf({each.current})[0], graph_.type(each.current)));
  }
  if (loop.counted) {
    bind(loop.trips, op("Max", {control, scalar(0)}));
  } else {
    result.inputs.push_back(scalar(0));
    result.outputs.push_back(outputsOf({loop.trips})[0]);
    inputs.push_back(described(fresh("trips"), {int64}));
  }
  const auto body = subgraph([&] {
    write(loop.body);
    Results all{{loop.counted ? inputs[1].name : (*this)[loop.again], {boolean}}};
    for (const Carried& each : loop.carried) all.emplace_back((*this)[each.next], graph_.type(each.current));
    if (!loop.counted) all.emplace_back(op("Add", {inputs.back().name, scalar(1)}), Type{int64});
    return all;
  });
  body->inputs = inputs;
  result.attributes["body"] = body;
  blocks_.back().nodes.push_back(std::move(result));
}

void Writer::finish(proto::Graph& model) {
  model.nodes = std::move(constants_);
  std::ranges::move(blocks_[0].nodes, std::back_inserter(model.nodes));
  const Results outputs = results(graph_[Graph::root()].results);
  for (size_t i = 0; i < outputs.size(); ++i) {
    model.outputs[i] = described(model.outputs[i].name, outputs[i].second);
    model.nodes.push_back({"Identity", {outputs[i].first}, {model.outputs[i].name}});
  }
  std::set<Name> needed;
  keepNeeded(model, needed);
  std::erase_if(model.initializers, [&](const proto::Tensor& weight) { return !needed.contains(weight.name); });

  std::vector<std::string> faults;
  for (const auto& [node, names] : untranslated_) {
    if (std::ranges::none_of(names, [&](const Name& name) { return needed.contains(name); })) continue;
    const Origin& origin = node->origin;
    std::string fault = fmt::format("{}: {}: {}", origin.line.str(), origin.op, whyUntranslated(*node));
    if (std::ranges::count(faults, fault) == 0) faults.push_back(std::move(fault));
  }
  if (!faults.empty())
    throw Error(fmt::format("the outputs depend on what cannot be exported to ONNX:\n  {}", fmt::join(faults, "\n  ")));
}

}  // namespace wick::core::onnx::exporting
