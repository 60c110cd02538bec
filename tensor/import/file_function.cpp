#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/program.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/runtime_object.hpp>
#include <wick/tensor/autodiff/function.hpp>
#include <wick/tensor/autodiff/reverse.hpp>
#include <wick/tensor/data/array_files.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/import/file_function.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace wick::core {
namespace {

using NamedSizes = std::map<std::string, Dim>;

/// ONNX names are paths, which a file's name must not be.
std::string asFileName(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name;
}

std::vector<Value> resultsAndGradients(const FileFunction& function, const std::vector<size_t>& wanted,
                                       const std::vector<Value>& arguments) {
  const OpScope scope(Origin{function.line, "grad"});
  std::vector<Leaf> leaves;
  leaves.reserve(wanted.size());
  for (const size_t position : wanted) leaves.push_back({arguments[position]});
  const Function recorded = recordFunction(leaves, [&](const std::vector<Value>& placeholders) {
    std::vector<Value> all = arguments;
    for (size_t i = 0; i < wanted.size(); ++i) all[wanted[i]] = placeholders[i];
    return function.body(all);
  });
  const Region& region = Trace::current().graph()[recorded.region];
  const Value first = region.results[0];
  if (!typeOf(first).dtype.isFloating()) reject("the first result must be floating, not " + typeOf(first).str());

  // The other results get no adjoint at all. One of zeros would turn an infinity in their derivatives into NaN.
  ReversePass pass(recorded.region, recorded.sources, {first});
  std::vector<Value> results = recorded.finish(pass.forward(recorded.arguments));
  pass.accumulate(first, constantOf(int64_t{1}, typeOf(results[0])));
  pass.backward();
  for (const Value param : region.params) results.push_back(pass.adjointOf(param));
  return results;
}

Value readArgument(const FileFunction::Parameter& parameter, NamedSizes& sizes, Line line) {
  Shape shape;
  std::vector<std::string> spelled;
  for (const FileFunction::Extent& extent : parameter.shape) {
    const auto* name = std::get_if<std::string>(&extent);
    shape.push_back(name == nullptr ? Dim(std::get<int64_t>(extent)) : sizes.contains(*name) ? sizes[*name] : Dim(-1));
    spelled.push_back(name == nullptr ? std::to_string(std::get<int64_t>(extent)) : *name);
  }
  const Value path =
      detail::stageArg(inputFlag(parameter.name), asFileName(parameter.name) + ".npy", detail::text,
                       fmt::format("an npy file of {}[{}]", parameter.dtype.name(), fmt::join(spelled, ", ")), line);
  const Value stored = data::npy(Rep<Path>::wrap(path), parameter.dtype, shape).read();
  Graph& graph = Trace::current().graph();
  graph[stored].name = parameter.name;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != -1) continue;
    const Dim& found = graph.type(stored).shape[axis];
    graph[valueOf(found)].name = spelled[axis];
    shape[axis] = sizes.try_emplace(spelled[axis], found).first->second;
    requireEqual(found, shape[axis],
                 fmt::format("{} has two axes of size {}, but they differ", quote(parameter.name), spelled[axis]));
  }
  return moveTo(withShape(stored, shape), parameter.placement);
}

/// The file's own names, unless one of them stands twice or for a parameter too.
std::vector<std::string> outputNamesOf(const FileFunction& function) {
  std::vector<std::string> names = function.results;
  std::ranges::copy(function.outputNames, names.begin());
  std::set<std::string> distinct(names.begin(), names.end());
  for (const FileFunction::Parameter& parameter : function.parameters) distinct.insert(parameter.name);
  return distinct.size() == names.size() + function.parameters.size() ? names : function.results;
}

}  // namespace

size_t FileFunction::position(const std::string& name, std::string_view option) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return found - parameters.begin();
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(quote(parameter.name));
  throw Error(line, fmt::format("{}: the function has no parameter {}", option, quote(name)),
              names.empty() ? "" : fmt::format("its parameters are {}", fmt::join(names, ", ")));
}

void FileFunction::fixSize(const std::string& name, int64_t value) {
  std::set<std::string> names;
  for (Parameter& parameter : parameters) {
    for (const Extent& extent : parameter.shape)
      if (const auto* size = std::get_if<std::string>(&extent)) names.insert(quote(*size));
    std::ranges::replace(parameter.shape, Extent(name), Extent(value));
  }
  if (!names.contains(quote(name)))
    throw Error(line, "--fix: the function has no open size " + quote(name),
                names.empty() ? "" : fmt::format("its open sizes are {}", fmt::join(names, ", ")));
}

FileFunction withGradients(FileFunction function, const std::vector<std::string>& names) {
  if (names.empty()) return function;
  FileFunction extended = function;
  std::vector<size_t> wanted;
  for (const std::string& name : names) {
    const size_t position = function.position(name, "--grad");
    if (std::ranges::count(wanted, position) > 0) continue;
    if (const DType dtype = function.parameters[position].dtype; !dtype.isFloating())
      throw Error(function.line, fmt::format("--grad: {} is {}, and not floating", quote(name), dtype.name()));
    std::string result = "grad_" + asFileName(name);
    if (std::ranges::count(extended.results, result) > 0)
      throw Error(function.line, fmt::format("--grad: two gradients would go to {}", quote(result + ".npy")));
    wanted.push_back(position);
    extended.results.push_back(std::move(result));
  }
  extended.body = [function = std::move(function), wanted](const std::vector<Value>& arguments) {
    return resultsAndGradients(function, wanted, arguments);
  };
  return extended;
}

std::string inputFlag(const std::string& parameter) { return "input-" + parameter; }

Snippet programOf(FileFunction function) {
  return [function = std::move(function)] {
    const OpScope scope(Origin{function.line, "function"});
    NamedSizes sizes;
    std::vector<Value> arguments;
    arguments.reserve(function.parameters.size());
    for (const auto& parameter : function.parameters)
      arguments.push_back(readArgument(parameter, sizes, function.line));
    const auto folder = Rep<Path>::wrap(detail::stageArg(outputFolderFlag, std::string("."), detail::text,
                                                         "the folder for the results", function.line));
    const std::vector<Value> results = function.body(arguments);
    for (size_t i = 0; i < results.size(); ++i)
      data::saveNpy(folder / Rep<Path>::wrap(textOf(function.results[i] + ".npy")), Rep<Tensor>::wrap(results[i]));
  };
}

Snippet libraryOf(FileFunction function) {
  return [function = std::move(function)] {
    const auto body = [&](const std::vector<Value>& arguments) {
      const OpScope scope(Origin{function.line, "function"});
      return function.body(arguments);
    };
    detail::stageEntryPoint({"run", function.parameters, outputNamesOf(function)}, body, function.line);
  };
}

Snippet definitionOf(FileFunction function) {
  return [function = std::move(function)] {
    const OpScope scope(Origin{function.line, "function"});
    Graph& graph = Trace::current().graph();
    Region& root = graph[Graph::root()];
    NamedSizes sizes;
    std::vector<Value> arguments;
    for (const FileFunction::Parameter& parameter : function.parameters) {
      Type type{parameter.dtype, {}, parameter.placement};
      for (const FileFunction::Extent& extent : parameter.shape) {
        const auto* name = std::get_if<std::string>(&extent);
        if (name != nullptr && !sizes.contains(*name))
          sizes[*name] = graph.symbol(root.params.emplace_back(graph.addValue(Graph::root(), {int64}, {.low = 0})));
        type.shape.push_back(name != nullptr ? sizes[*name] : Dim(std::get<int64_t>(extent)));
      }
      arguments.push_back(root.params.emplace_back(graph.addValue(Graph::root(), std::move(type))));
      graph[arguments.back()].name = parameter.name;
    }
    const Value start = graph[root.nodes.at(0)].outputs[0];
    root.results = function.body(arguments);
    // Every trace starts with the random counter, which a function that never draws should not show.
    bool draws = false;
    forEachNode(graph, Graph::root(),
                [&](const Node& node) { draws = draws || std::ranges::count(node.inputs, start) > 0; });
    if (!draws) root.nodes.erase(root.nodes.begin());
  };
}

}  // namespace wick::core
