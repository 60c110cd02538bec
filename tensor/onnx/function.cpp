#include <wick/staging/graph/text.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/tree.hpp>
#include <wick/tensor/autodiff/function.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/onnx/function.hpp>
#include <wick/tensor/onnx/proto/files.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/ops/reduce.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::onnx {
namespace {

using BoundInputs = std::map<std::string, proto::Tensor>;
using FileParameter = FileFunction::Parameter;

FileParameter parameterFor(const std::string& name, DType dtype, std::vector<FileFunction::Extent> shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == FileFunction::Extent("")) shape[axis] = fmt::format("{}_size_{}", name, axis);
  const Placement placement = shape.empty() ? Placement::host : Placement::device;
  return {name, dtype, std::move(shape), placement};
}

FileParameter parameterLike(const std::string& name, const proto::Tensor& tensor) {
  return parameterFor(name, tensor.type.dtype().value(), {tensor.shape.begin(), tensor.shape.end()});
}

FileParameter declaredInput(const ModelFile& file, const proto::ValueInfo& input, const CallOptions& options) {
  const auto refuse = [&](std::string_view cause, std::string_view hint = {}) {
    throw Error(file.line(), fmt::format("the input {} {}", quote(input.name), cause), hint);
  };
  if (!input.type.dtype()) refuse("has no type");
  const DType dtype = input.type.dtype().value();
  if (!input.shape) {
    if (!options.inputs.contains(input.name))
      refuse("has no declared rank", fmt::format("fix its shape with --input {}=FILE.npy", printable(input.name)));
    return parameterLike(input.name, proto::readArray(options.inputs.at(input.name), dtype));
  }
  proto::Tensor smallest{input.name};
  for (const auto& size : *input.shape) smallest.shape.push_back(size.index() == 0 ? std::get<int64_t>(size) : 1);
  try {
    smallest.count();
  } catch (const Error& error) {
    throw Error(file.line(), error.what());
  }
  return parameterFor(input.name, dtype, *input.shape);
}

/// The elements that an input was bound to, with a check that the program is given those.
Datum boundArgument(const std::string& name, const Rep<Tensor>& argument, const proto::Tensor& tensor) {
  Datum fixed = Datum::fromFile(tensor, name, mostFollowed);
  const std::string cause = fmt::format(
      "the input {} decides a rank or an axis, and differs from the one that this program was built for", quote(name));
  for (size_t axis = 0; axis < fixed.shape.size(); ++axis)
    requireEqual(argument.shape()[axis], fixed.shape[axis], cause);
  const auto given = Rep<Tensor>::wrap(withShape(argument.read(), fixed.shape));
  requireAtMost(dimOf(Datum(sum(given != fixed.staged())).scalar(int64)), 0, cause);
  return fixed;
}

ValueFunction bodyOfModel(const std::shared_ptr<const ModelFile>& file, const std::vector<FileParameter>& parameters,
                          const BoundInputs& bound) {
  return [=](const std::vector<Value>& arguments) {
    NamedData given;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const std::string& name = parameters[i].name;
      Datum& argument = given[name] = Rep<Tensor>::wrap(arguments[i]);
      if (bound.contains(name)) {
        argument = boundArgument(name, argument.staged(), bound.at(name));
      } else if (argument.rank() <= 1) {
        argument.causes = {name};
      }
    }
    Import import{*file};
    return leavesOf(Scope::stageModel(import, std::move(given)));
  };
}

/// Binds more of the inputs that a node waits for, if there are any. Reals are seldom the ones, so they come last.
bool bindMore(const FileFunction& function, const Undecided& undecided, const CallOptions& options,
              BoundInputs& bound) {
  const size_t before = bound.size();
  for (const bool floating : {false, true}) {
    for (const std::string& name : undecided.inputs) {
      const FileParameter& parameter = function.parameters[function.position(name, "--input")];
      if (parameter.dtype.isFloating() != floating || !options.inputs.contains(name)) continue;
      if (std::ranges::count(options.gradients, name) > 0) continue;
      proto::Tensor tensor = proto::readArray(options.inputs.at(name), parameter.dtype);
      if (tensor.shape.size() != parameter.shape.size())
        throw Error(function.line, fmt::format("the input {} must have rank {}", quote(name), parameter.shape.size()));
      if (tensor.count() <= mostFollowed) bound[name] = std::move(tensor);
    }
    if (bound.size() > before) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> inputNamesOf(const std::string& path) {
  const ModelFile file(path);
  std::vector<std::string> names;
  for (const proto::ValueInfo& input : file.graph().inputs)
    if (file.initializer(input.name) == nullptr) names.push_back(input.name);
  return names;
}

FileFunction readFunction(const std::string& path, const CallOptions& options) {
  const auto file = std::make_shared<const ModelFile>(path);
  FileFunction function{file->line(), {}, {}, {}};
  for (const proto::ValueInfo& input : file->graph().inputs)
    if (file->initializer(input.name) == nullptr || options.inputs.contains(input.name))
      function.parameters.push_back(declaredInput(*file, input, options));
  for (const auto& input : options.inputs) function.position(input.first, "--input");
  for (const proto::ValueInfo& output : file->graph().outputs) {
    function.results.push_back(fmt::format("output_{}", function.results.size()));
    function.outputNames.push_back(output.name);
  }

  // An initializer is a parameter for as long as it takes to add its gradient.
  std::vector<const proto::Tensor*> weights;
  for (const std::string& name : options.gradients) {
    const proto::Tensor* tensor = file->initializer(name);
    if (tensor == nullptr || std::ranges::count(function.parameters, name, &FileParameter::name) > 0) continue;
    weights.push_back(tensor);
    function.parameters.push_back(parameterLike(name, *tensor));
  }

  // Only staging can tell which inputs decide a rank or an axis.
  for (BoundInputs bound;;) {
    function.body = bodyOfModel(file, function.parameters, bound);
    try {
      if (!options.inputs.empty()) stage(definitionOf(function));
      break;
    } catch (const Undecided& undecided) {
      if (!bindMore(function, undecided, options, bound)) throw;
    }
  }

  function = withGradients(std::move(function), options.gradients);
  for (size_t i = 0; i < weights.size(); ++i) function.parameters.pop_back();
  function.body = [body = std::move(function.body), weights](std::vector<Value> arguments) {
    for (const proto::Tensor* weight : weights)
      arguments.push_back(Datum::fromFile(*weight, weight->name).staged().read());
    return body(arguments);
  };
  return function;
}

}  // namespace wick::core::onnx
