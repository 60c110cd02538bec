#include <wick/codegen/library/c_interface.hpp>
#include <wick/codegen/library/entry_steps.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/format.h>

namespace wick::core {
namespace {

void writeSize(MainScope& scope, const Node& node) {
  const Bounds bounds = scope.graph.symbol(node.outputs[0]).bounds();
  scope.define(node.outputs[0], fmt::format("call.size({}, {}{})", node.attributes.get<int64_t>("position"),
                                            node.attributes.get<int64_t>("axis"),
                                            bounds.low > 0 ? fmt::format(", {}, {}", bounds.low, bounds.high) : ""));
}

void writeInput(MainScope& scope, const Node& node) {
  const Value value = node.outputs[0];
  const Type& type = scope.graph.type(value);
  const std::string elements =
      fmt::format("call.input<{}>({}, \"{}\", {})", type.dtype.cType(), node.attributes.get<int64_t>("position"),
                  describeInput(scope.graph, node), scope(type.shape));
  if (scope.program.isScalar(value)) return scope.define(value, "*" + elements);
  const bool read = scope.program.mentioned.contains(value) && numel(type.shape) != 0;
  scope.code.line(fmt::format("{}const {}* const {} = {};", read ? "" : "[[maybe_unused]] ", type.dtype.cType(),
                              scope(value), elements));
}

void writeShape(MainScope& scope, const Node& node) {
  const Attributes& output = node.attributes;
  scope.code.line(fmt::format("call.expect<{}>({}, {}, {});", output.get<DType>("dtype").cType(),
                              output.get<int64_t>("position"), quote(output.get<std::string>("name")),
                              scope(output.get<Shape>("shape"))));
  if (output.get<int64_t>("last") != 0) scope.code.line("if (!call.fits()) return;");
}

void writeOutput(MainScope& scope, const Node& node) {
  const Value value = node.inputs[0];
  scope.code.line(fmt::format("call.{}<{}>({}, {});", scope.program.isScalar(value) ? "giveScalar" : "give",
                              scope.graph.type(value).dtype.cType(), node.attributes.get<int64_t>("position"),
                              scope(value)));
}

/// A tensor that is kept has one array throughout, and needs no code. A scalar is a member of the context.
void writeStateRead(MainScope& scope, const Node& node) {
  for (size_t i = 0; i < node.outputs.size(); ++i)
    if (scope.program.isScalar(node.outputs[i]))
      scope.define(node.outputs[i], scope.scalarState.at(node.attributes.get<Integers>("states")[i]));
}

void writeStateWrite(MainScope& scope, NodeId id) {
  const Node& node = scope.graph[id];
  scope.copy(scope.plan.beforeNode[id]);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value value = node.inputs[i];
    if (scope.program.isScalar(value))
      scope.code.line(
          fmt::format("{} = {};", scope.scalarState.at(node.attributes.get<Integers>("states")[i]), scope(value)));
  }
}

void writeWeight(MainScope& scope, const Node& node) {
  const Value value = node.outputs[0];
  const Type& type = scope.graph.type(value);
  const std::string name = quote(node.attributes.get<std::string>("name"));
  const std::string fallback = node.inputs.empty() ? "" : ", " + scope(node.inputs[0]);
  if (scope.program.isScalar(value))
    return scope.define(value, fmt::format("model.weights.scalar<{}>({}{})", type.dtype.cType(), name, fallback));
  scope.code.line(fmt::format("{} = model.weights.find<{}>({}, {}{});", scope(value), type.dtype.cType(), name,
                              scope(type.shape), fallback));
}

}  // namespace

bool writeEntryStep(MainScope& scope, NodeId id) {
  const Node& node = scope.graph[id];
  const Primitive* primitive = node.primitive;
  if (primitive == &prim::entrySize) {
    writeSize(scope, node);
  } else if (primitive == &prim::entryInput) {
    writeInput(scope, node);
  } else if (primitive == &prim::entryShape) {
    writeShape(scope, node);
  } else if (primitive == &prim::entryOutput) {
    writeOutput(scope, node);
  } else if (primitive == &prim::readState) {
    writeStateRead(scope, node);
  } else if (primitive == &prim::writeState) {
    writeStateWrite(scope, id);
  } else if (primitive == &prim::stored || primitive == &prim::libraryWeight) {
    writeWeight(scope, node);
  } else {
    return false;
  }
  return true;
}

}  // namespace wick::core
