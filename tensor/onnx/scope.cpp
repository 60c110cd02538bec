#include <wick/staging/graph/text.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::onnx {
namespace {

/// Nothing where the node must be left to run time: an attribute changes its meaning, or a size would overflow.
std::optional<Datum> followedResult(const Step& step) {
  const Follower::Follow* follow = Follower::find(step.node().type);
  const auto isFollowed = [](const Datum& input) { return input.elements.has_value(); };
  if (follow == nullptr || !std::ranges::all_of(step.inputs(), isFollowed)) return std::nullopt;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
  const Step trial = step;  // what this asks about does not excuse the converter
  try {
    std::optional<Datum> result = (*follow)(trial);
    return trial.unasked() ? std::nullopt : result;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<Rep<Tensor>> Scope::stageModel(Import& import, NamedData given) {
  const OpScope origin(Origin{import.file.line(), "model"});
  const proto::Graph& graph = import.file.graph();
  Scope scope(import, import.file.model().opset, nullptr, {});
  scope.names_ = std::move(given);
  std::vector<Rep<Tensor>> outputs;
  for (const Datum& result : scope.stageNodes(graph)) {
    const proto::ValueInfo& declared = graph.outputs[outputs.size()];
    if (result.kind != Datum::Kind::tensor) reject(fmt::format("the output {} is not a tensor", quote(declared.name)));
    if (declared.type.dtype().value_or(result.dtype) != result.dtype)
      reject(fmt::format("the output {} is declared as {}, but is {}", quote(declared.name), declared.type.name(),
                         result.dtype.name()));
    outputs.push_back(result.staged());
  }
  return outputs;
}

Data Scope::stageSubgraph(const proto::Graph& graph, const Data& arguments) const {
  Scope inner(import_, opset_, this, attributes_);
  inner.bind(graph, arguments);
  return inner.stageNodes(graph);
}

Datum Scope::operator[](std::string_view name) const {
  const auto found = names_.find(name);
  if (found != names_.end()) return import_.equalSizes(found->second);
  ensure(outer_ != nullptr, "every name of a model is defined");
  return (*outer_)[name];
}

const proto::Attribute* Scope::resolve(const proto::Attribute& attribute) const {
  const auto* reference = std::get_if<proto::Reference>(&attribute);
  if (reference == nullptr) return &attribute;
  const auto found = attributes_.find(reference->name);
  return found == attributes_.end() ? nullptr : found->second;
}

void Scope::bind(const proto::Graph& graph, const Data& arguments) {
  if (arguments.size() > graph.inputs.size())
    reject(fmt::format("{} takes {} inputs, not {}", quote(graph.name), graph.inputs.size(), arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i) names_[graph.inputs[i].name] = arguments[i];
}

Data Scope::stageNodes(const proto::Graph& graph) {
  for (const proto::Tensor& tensor : graph.initializers)
    if (!names_.contains(tensor.name)) names_[tensor.name] = Datum::fromFile(tensor, tensor.name);
  for (const proto::ValueInfo& input : graph.inputs) names_.try_emplace(input.name);
  for (const proto::Node& node : graph.nodes) stageNode(node);
  Data results;
  for (const proto::ValueInfo& output : graph.outputs) results.push_back((*this)[output.name]);
  return results;
}

void Scope::stageNode(const proto::Node& node) {
  const OpScope origin(import_.file.origin(node));
  Trace& trace = Trace::current();
  const size_t before = trace.graph()[trace.region()].nodes.size();
  try {
    const Step step(*this, node);
    Data results = resultsOf(step);
    import_.equalSizes.learnFrom(before);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!step.wants(i)) continue;
      if (i >= results.size()) reject(fmt::format("Wick cannot give its output {}", quote(node.outputs[i])));
      if (results[i].shape.size() > proto::mostAxes)
        reject(fmt::format("a result has more than {} axes", proto::mostAxes));
      if (!results[i].isConstant())
        for (const Datum& input : step.inputs()) results[i].causes.insert(input.causes.begin(), input.causes.end());
      names_[node.outputs[i]] = std::move(results[i]);
    }
  } catch (const Error& error) {
    if (error.hasLine) throw;
    reject(error.what());
  }
}

Data Scope::resultsOf(const Step& step) const {
  if (const proto::Function* function = import_.file.callee(step.node())) {
    BoundAttributes attributes = step.attributes();
    for (const auto& [name, usual] : function->defaults) attributes.try_emplace(name, &usual);
    Scope body(import_, function->opset != 0 ? function->opset : opset_, nullptr, std::move(attributes));
    body.bind(function->body, step.inputs());
    return body.stageNodes(function->body);
  }
  if (std::optional<Datum> followed = followedResult(step)) return {std::move(*followed)};
  std::optional<Data> results = import_.intercept ? import_.intercept(step) : std::nullopt;
  if (!results) results = operators().find(step.node().type)->second.convert(step);
  if (const auto name = step.unasked()) reject(fmt::format("the attribute {} is not supported", quote(*name)));
  return std::move(*results);
}

}  // namespace wick::core::onnx
