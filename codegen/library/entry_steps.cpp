#include <wick/codegen/library/c_interface.hpp>
#include <wick/codegen/library/entry_steps.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace wick::core {
namespace {

Placement placeOf(const MainScope& scope, Value value) {
  return scope.backend.hasDeviceMemory() ? scope.graph.type(value).placement : Placement::host;
}

Placement placeOfOutput(const MainScope& scope, const Type& type) {
  return type.rank() > 0 && scope.backend.hasDeviceMemory() ? Placement::device : Placement::host;
}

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
      fmt::format("call.input<{}{}>({}, \"{}\", {})", type.dtype.cType(),
                  type.dtype == boolean && placeOf(scope, value) == Placement::device ? ", false" : "",
                  node.attributes.get<int64_t>("position"), describeInput(scope.graph, node), scope(type.shape));
  if (scope.program.isScalar(value)) return scope.define(value, "*" + elements);
  const bool read = scope.program.mentioned.contains(value) && numel(type.shape) != 0;
  scope.code.line(fmt::format("{}const {}* const {} = {};", read ? "" : "[[maybe_unused]] ", type.dtype.cType(),
                              scope(value), elements));
}

/// Whether all that lives in a value's array would fit the room that the value itself needs.
bool fillsItsArray(const MainScope& scope, Value value) {
  const Dim elements = numel(scope.graph.type(value).shape);
  const size_t array = scope.plan.arrayOf.at(value);
  return elements != 0 && std::ranges::all_of(scope.plan.arrayOf, [&](const auto& tenant) {
           return tenant.second != array || provablyAtMost(numel(scope.graph.type(tenant.first).shape), elements);
         });
}

/// Lets outputs be computed in the caller's buffers, by hiding the context's arrays behind pointers of the same names.
/// Buffers that grow are left alone: for a sparse product's 40 MB, copying out measured faster.
void writePlaces(MainScope& scope, const Node& lastShape, const std::vector<NodeId>& steps) {
  const Graph& graph = scope.graph;
  if (scope.file.folds) return;  // which moves arrays into structs
  std::set<size_t> taken;        // by state, by earlier steps and by other outputs
  bool isEarlier = true;
  for (const NodeId id : steps) {
    const Node& step = graph[id];
    isEarlier = isEarlier && &step != &lastShape;
    if (isEarlier && !step.regions.empty()) return;
    if (isEarlier || step.primitive == &prim::readState || step.primitive == &prim::writeState)
      for (const Value value : step.outputs)
        if (scope.plan.arrayOf.contains(value)) taken.insert(scope.plan.arrayOf.at(value));
  }
  for (const NodeId id : steps) {
    if (graph[id].primitive != &prim::entryOutput || scope.program.isScalar(graph[id].inputs[0])) continue;
    const Value value = graph[id].inputs[0];
    const Type& type = graph.type(value);
    const Array& array = scope.arrayOf(value);
    if (array.isInStepsArena() && array.placement == placeOfOutput(scope, type) && fillsItsArray(scope, value) &&
        taken.insert(scope.plan.arrayOf.at(value)).second)
      scope.code.line(fmt::format("{0}* const {1} = call.place({2}, this->{1}{3});", type.dtype.cType(), array.name,
                                  graph[id].attributes.get<int64_t>("position"),
                                  array.placement == Placement::device ? ", 256" : ""));
  }
}

void writeShape(MainScope& scope, const Node& node, RegionId region) {
  const Attributes& output = node.attributes;
  scope.code.line(fmt::format("call.expect<{}>({}, {}, {});", output.get<DType>("dtype").cType(),
                              output.get<int64_t>("position"), quote(output.get<std::string>("name")),
                              scope(output.get<Shape>("shape"))));
  if (output.get<int64_t>("last") == 0) return;
  scope.code.line("if (!call.fits()) return;");
  writePlaces(scope, node, scope.graph[region].nodes);
}

void writeOutput(MainScope& scope, const Node& node) {
  const Value value = node.inputs[0];
  const Type& type = scope.graph.type(value);
  const auto position = node.attributes.get<int64_t>("position");
  const Placement target = placeOfOutput(scope, type), source = placeOf(scope, value);
  if (target == Placement::host && source == Placement::host) {
    scope.code.line(fmt::format("call.{}<{}>({}, {});", scope.program.isScalar(value) ? "giveScalar" : "give",
                                type.dtype.cType(), position, scope(value)));
    return;
  }
  const std::string room = fmt::format("call.room<{}>({})", type.dtype.cType(), position);
  scope.code.open(fmt::format("if ({} != {})", room, scope(value)));
  scope.backend.copyArray(scope.file, {room, scope(value), scope(numel(type.shape)), type.dtype, target, source});
  scope.code.close();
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

bool writeEntryStep(MainScope& scope, NodeId id, RegionId region) {
  const Node& node = scope.graph[id];
  const Primitive* primitive = node.primitive;
  if (primitive == &prim::entrySize) {
    writeSize(scope, node);
  } else if (primitive == &prim::entryInput) {
    writeInput(scope, node);
  } else if (primitive == &prim::entryShape) {
    writeShape(scope, node, region);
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
