#pragma once

#include <wick/staging/primitive/primitive.hpp>
#include <wick/staging/tree.hpp>

#include <functional>
#include <string>
#include <variant>
#include <vector>

// The functions that a snippet offers to other programs. What it stages outside them runs once, before any is called.

namespace wick::core {

/// A parameter of an entry point: `{"images", float32, {"batch", 1, 28, 28}}`.
struct Input {
  /// A constant, or the name of a size that the first argument to have it decides.
  using Extent = std::variant<int64_t, std::string>;

  std::string name;
  DType dtype;
  std::vector<Extent> shape;
  Placement placement = Placement::device;  ///< One with no axes is always a host scalar.
};

namespace detail {

/// How an entry point is called.
struct EntrySignature {
  std::string name;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
};

/// `body` is given values of the inputs' types, in which sizes of one name are spelled alike.
void stageEntryPoint(const EntrySignature& signature,
                     const std::function<std::vector<Value>(const std::vector<Value>&)>& body, Line line);
void stageLibraryWeight(const std::string& name, const std::shared_ptr<Variable>& variable, Line line);

template <class Body, size_t... I>
std::vector<Value> callWithTensors(const Body& body, [[maybe_unused]] const std::vector<Value>& arguments, Line line,
                                   std::index_sequence<I...> /*positions*/) {
  if constexpr (std::is_void_v<decltype(body(Rep<Tensor>::wrap(arguments[I])...))>) {
    body(Rep<Tensor>::wrap(arguments[I])...);
    return {};
  } else {
    return leavesOf(lift(body(Rep<Tensor>::wrap(arguments[I])...)), line);
  }
}

struct NoInputs {};

}  // namespace detail

/// Declares a function of the library. `body` takes a `Rep<Tensor>` for each input, and returns nothing, or a value or
/// tree with a leaf for each output. Variables from outside that it assigns keep their values from call to call.
template <size_t N, class Body>
void entryPoint(const std::string& name, const Input (&inputs)[N],  // NOLINT(*-avoid-c-arrays): it counts them
                const std::vector<std::string>& outputs, const Body& body, Here here = Here::current()) {
  const auto call = [&](const std::vector<Value>& arguments) {
    return detail::callWithTensors(body, arguments, here, std::make_index_sequence<N>());
  };
  detail::stageEntryPoint({name, {inputs, inputs + N}, outputs}, call, here);
}

/// The same with `{}` for the inputs.
template <class Body>
void entryPoint(const std::string& name, detail::NoInputs /*inputs*/, const std::vector<std::string>& outputs,
                const Body& body, Here here = Here::current()) {
  const auto call = [&](const std::vector<Value>& arguments) {
    return detail::callWithTensors(body, arguments, here, std::index_sequence<>());
  };
  detail::stageEntryPoint({name, {}, outputs}, call, here);
}

/// Makes a module's parameters and buffers the library's weights: entry points find them in the file that it is opened
/// with, under their names in a state_dict. Those that an entry point trains start as the snippet left them if there is
/// no file.
template <class Module>
void libraryWeights(const Module& module, Here here = Here::current()) {
  forEachLeaf(module, [&]<class L>(const std::string& path, const L& leaf) {
    static_assert(std::derived_from<L, Parameter>, "expected a module, whose members are Parameters and modules");
    detail::stageLibraryWeight(path, leaf.variable(), here);
  });
}

/// The entry points of a staged snippet, in the order of their declarations.
std::vector<detail::EntrySignature> entryPointsOf(const Graph& graph);

/// One of them as a graph of its own. The root's parameters are each input's new sizes and then the input, and its
/// results are the outputs. Variables have their first values. It is an `Error` if the entry point assigns one.
Graph functionOf(Graph graph, const std::string& entryPoint);

}  // namespace wick::core
