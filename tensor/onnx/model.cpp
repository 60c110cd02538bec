#include <wick/staging/graph/text.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/nn/normalize.hpp>
#include <wick/tensor/onnx/model.hpp>
#include <wick/tensor/onnx/step.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wick::core {

/// What the copies of a `Model` share.
struct detail::ImportedModel : onnx::ModelFile {
  using ModelFile::ModelFile;

  /// Those that have no initializer.
  std::vector<onnx::proto::ValueInfo> inputs() const {
    std::vector<onnx::proto::ValueInfo> free = graph().inputs;
    std::erase_if(free, [&](const auto& input) { return initializer(input.name) != nullptr; });
    return free;
  }
};

}  // namespace wick::core

namespace wick::core::onnx {
namespace {

/// The names that nodes read as something other than a weight.
struct InitializerUses {
  std::set<std::string_view> statistics, settings;

  void note(const proto::Graph& graph) {
    // All inputs but the first of these say how to treat that one.
    static const std::set<std::string_view> configured{"Clip", "Dropout", "OneHot", "Pad", "Pow", "Resize", "Upsample"};
    for (const proto::Node& node : graph.nodes) {
      for (size_t i = 1; i < node.inputs.size(); ++i) {
        if (configured.contains(node.type)) settings.insert(node.inputs[i]);
        if (node.type == "BatchNormalization" && i >= 3) statistics.insert(node.inputs[i]);
      }
      for (const proto::Graph* subgraph : subgraphsOf(node)) note(*subgraph);
    }
  }
};

/// Checks an argument against its declaration, and spells the sizes of one name alike.
Rep<Tensor> checkedArgument(const proto::ValueInfo& input, const Rep<Tensor>& x, std::map<std::string, Dim>& sizes) {
  Trace& trace = Trace::current();
  const Type type = typeOf(x.read());
  std::vector<std::string> spelled;
  for (const auto& size : input.shape.value_or(std::vector<proto::ValueInfo::Extent>()))
    spelled.push_back(size.index() == 0 ? std::to_string(std::get<int64_t>(size))
                                        : printable(std::get<std::string>(size)));
  std::ranges::replace(spelled, std::string(), std::string("?"));
  const std::string cause = fmt::format("the input {} must be {}[{}], not {}", quote(input.name), input.type.name(),
                                        input.shape ? fmt::format("{}", fmt::join(spelled, ", ")) : "...", type.str());
  if (input.type.dtype() != type.dtype || (input.shape && input.shape->size() != type.rank())) reject(cause);
  if (type.placement != trace.defaultPlacement && !type.isHostScalar())
    trace.misplaced(fmt::format("the input {} is not where the model runs", quote(input.name)), "add .transferToGPU()");
  Shape shape = type.shape;
  for (size_t axis = 0; axis < spelled.size(); ++axis) {
    const auto& size = input.shape.value()[axis];
    if (size.index() == 0) {
      shape[axis] =
          requireEqual(shape[axis], std::get<int64_t>(size), cause, "export the model with that axis dynamic");
    } else if (spelled[axis] != "?") {
      const Dim& first = sizes.try_emplace(spelled[axis], shape[axis]).first->second;
      shape[axis] = requireEqual(first, shape[axis], cause + ", whose sizes must agree with the other inputs'");
    }
  }
  const Override checked(trace.trusting, true);
  return Rep<Tensor>::wrap(withShape(x.read(), shape));
}

/// The results of a node that depends on the mode. `buffers` has each under its value when the call began.
std::optional<Data> resultsInMode(const Step& step, nn::Mode mode, const std::map<Value, nn::Buffer>& buffers) {
  if (step.node().type == "Dropout") {
    step.ignore({"seed", "is_test"});
    const Rep<double> ratio =
        step.has(1) ? Rep<double>::wrap(step.tensor(1).scalar(float64)) : step.realOr("ratio", 0.5);
    const Rep<Tensor> scales = dropout(onesLike(step[0]), ratio, mode);
    return Data{mode == nn::train ? step[0] * scales : step[0], scales != 0};
  }
  if (step.node().type != "BatchNormalization") return std::nullopt;
  const auto mean = buffers.find(step.tensor(3).value);
  const auto variance = buffers.find(step.tensor(4).value);
  if (mean == buffers.end() || variance == buffers.end() || step.integerOr("spatial", 1) == 0) return std::nullopt;
  step.ignore({"training_mode", "is_test"});
  // ONNX's momentum is the weight of the old statistics.
  const Rep<Tensor> y = batchNorm(step[0], mean->second, variance->second, step[1], step[2], mode,
                                  1 - step.realOr("momentum", 0.9), step.realOr("epsilon", 1e-5));
  return Data{y, Rep<Tensor>(mean->second), Rep<Tensor>(variance->second)};
}

std::vector<std::string> namesOfValues(const std::vector<proto::ValueInfo>& values) {
  std::vector<std::string> names(values.size());
  std::ranges::transform(values, names.begin(), &proto::ValueInfo::name);
  return names;
}

std::string someNames(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  for (size_t i = 0; i < names.size() && i < 12; ++i) quoted.push_back(quote(names[i]));
  return fmt::format("{}{}", fmt::join(quoted, ", "), quoted.size() < names.size() ? " and more" : "");
}

}  // namespace

Model::Model(const std::string& path, const ModelOptions& options, Here here) {
  const OpScope scope("Model", here);
  try {
    imported_ = std::make_shared<const detail::ImportedModel>(path, options.outputs);
  } catch (const Error& error) {
    throw Error(here, error.what());
  }
  for (const std::string& name : options.trained)
    if (const proto::Tensor* tensor = imported_->initializer(name);
        tensor == nullptr || !tensor->type.dtype()->isFloating())
      reject(fmt::format("{} has no floating initializer {}", path, quote(name)));
  InitializerUses uses;
  uses.note(imported_->graph());
  for (const proto::Tensor& tensor : imported_->graph().initializers) {
    const bool named = std::ranges::count(options.trained, tensor.name) > 0;
    const bool constant = tensor.shape.empty() || uses.settings.contains(tensor.name);
    if (!tensor.type.dtype()->isFloating() || (constant && !named)) continue;
    const Rep<Tensor> initial = Datum::fromFile(tensor, tensor.name).staged();
    if (uses.statistics.contains(tensor.name) && !named) {
      bufferNames_.push_back(tensor.name);
      buffers_.emplace_back(initial, here);
    } else {
      parameterNames_.push_back(tensor.name);
      parameters_.emplace_back(initial, here);
    }
  }
}

Rep<Tensor> Model::operator()(const TensorArg& x, std::optional<nn::Mode> mode) const {
  return run({x}, mode, x.here)[0];
}

std::vector<Rep<Tensor>> Model::run(const std::vector<Rep<Tensor>>& inputs, std::optional<nn::Mode> mode,
                                    Here here) const {
  const OpScope scope("Model", here);
  const std::vector<proto::ValueInfo> declared = imported_->inputs();
  if (inputs.size() != declared.size())
    reject(fmt::format("{} takes {} inputs, not {}", imported_->line().str(), declared.size(), inputs.size()),
           "give `run` one tensor for each of " + someNames(inputNames()));
  NamedData given;
  std::map<std::string, Dim> sizes;
  for (size_t i = 0; i < inputs.size(); ++i) given[declared[i].name] = checkedArgument(declared[i], inputs[i], sizes);
  for (size_t i = 0; i < parameters_.size(); ++i) given[parameterNames_[i]] = Rep<Tensor>(parameters_[i], here);
  std::map<Value, nn::Buffer> buffers;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const Datum& statistic = given[bufferNames_[i]] = Rep<Tensor>(buffers_[i], here);
    buffers.emplace(statistic.value, buffers_[i]);
  }
  Import import{*imported_};
  if (mode) import.intercept = [&](const Step& step) { return resultsInMode(step, *mode, buffers); };
  return Scope::stageModel(import, std::move(given));
}

std::vector<std::string> Model::inputNames() const { return namesOfValues(imported_->inputs()); }
std::vector<std::string> Model::outputNames() const { return namesOfValues(imported_->graph().outputs); }

Parameter Model::weight(const std::string& name, Here here) const {
  const OpScope scope("weight", here);
  const Parameter* found = nullptr;
  forEachChild(*this, [&](const std::string& own, const Parameter& leaf) { found = own == name ? &leaf : found; });
  if (found == nullptr)
    reject("the model has no weight " + quote(name), "its parameters are " + someNames(parameterNames_));
  return *found;
}

std::vector<Parameter> Model::parameters(const std::string& prefix, Here here) const {
  const OpScope scope("parameters", here);
  std::vector<Parameter> found;
  for (size_t i = 0; i < parameters_.size(); ++i)
    if (parameterNames_[i].starts_with(prefix)) found.push_back(parameters_[i]);
  if (found.empty())
    reject("no parameter's name starts with " + quote(prefix), "they are " + someNames(parameterNames_));
  return found;
}

}  // namespace wick::core::onnx
