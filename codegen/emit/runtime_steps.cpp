#include <wick/codegen/emit/steps.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/ranks/world.hpp>

#include <fmt/format.h>

namespace wick::core {
namespace {

// `Names` hands out no capital letters, so nothing else has this name.
constexpr const char* worldName = "mpiWorld";

/// The object's name. It is declared when it is first needed.
std::string objectOf(MainScope& scope, const Node& node) {
  if (isCollective(node)) {
    const bool onDevice = !node.inputs.empty() && scope.program.placement(node.inputs.back()) == Placement::device;
    return onDevice ? scope.backend.deviceCollectives(scope.file) : worldName;
  }
  const RuntimeCall& call = node.primitive->runtimeCall.value();
  const bool shared = scope.oneWriter && call.type == "Checkpoint";
  std::string& object = scope.objects[node.attributes.get<int64_t>("object")];
  scope.file.use(shared ? "runtime/ranks/shared_checkpoint.hpp" : call.piece);
  if (object.empty()) {
    object = scope.file.names.fresh(call.type);
    scope.file.setup.line(shared ? fmt::format("rt::SharedCheckpoint {}({});", object, worldName)
                                 : fmt::format("rt::{} {};", call.type, object));
  }
  return object;
}

std::string spellArgument(MainScope& scope, Value value) {
  const auto literal = literalOf(scope.graph, value);
  const auto* text = literal ? std::get_if<std::string>(&*literal) : nullptr;
  return text != nullptr && text->find('\0') == std::string::npos ? quote(*text) : scope(value);
}

/// A pointer to the elements that a method only reads. A scalar may be a literal, which has no address.
std::string source(MainScope& scope, Value value) {
  if (!scope.program.isScalar(value)) return scope(value);
  const std::string name = scope.file.names.fresh("element");
  scope.code.line(fmt::format("const {} {} = {};", scope.graph.type(value).dtype.cType(), name, scope(value)));
  return "&" + name;
}

/// A pointer to the room for a node's output, which for an update holds the input already.
std::string target(MainScope& scope, NodeId id, bool updates) {
  const Node& node = scope.graph[id];
  const Value output = node.outputs[0];
  if (scope.program.isScalar(output)) {
    const std::string start = updates ? scope(node.inputs.back()) : "{}";
    scope.code.line(fmt::format("{} = {};", scope.declare(output, {}, false), start));
    return "&" + scope(output);
  }
  if (updates) {
    scope.copy(scope.plan.beforeNode[id]);
  } else {
    scope.reserve(scope.arrayOf(output), output);
  }
  return scope(output);
}

}  // namespace

void writeWorld(MainScope& scope) {
  bool needed = false;
  forEachNode(scope.graph, Graph::root(), [&](const Node& node) {
    needed = needed || isCollective(node);
    if (node.primitive == &prim::oneWriter) scope.oneWriter.emplace(scope.graph);
  });
  if (!needed) return;
  scope.file.use("runtime/ranks/world.hpp");
  scope.code.line(fmt::format("rt::World {};", worldName));
  scope.backend.joinRanks(scope.file);
}

void writeRuntimeCall(MainScope& scope, NodeId id) {
  const Node& node = scope.graph[id];
  if (node.primitive == &prim::oneWriter) return scope.code.comment("Only the first rank prints, and writes files.");
  const RuntimeCall& call = node.primitive->runtimeCall.value();
  const std::string method = fmt::format("{}.{}", objectOf(scope, node), call.method);
  if (call.waitsForDevice) scope.backend.synchronize(scope.file);

  const auto* reads = node.attributes.find<Shape>("reads");
  const auto* writes = node.attributes.find<Shape>("writes");
  const auto* updates = node.attributes.find<Shape>("updates");
  const Shape* shape = reads != nullptr ? reads : writes != nullptr ? writes : updates;
  const size_t plain = node.inputs.size() - (writes != nullptr || updates != nullptr ? 1 : 0);
  std::vector<std::string> arguments(plain);
  for (size_t i = 0; i < plain; ++i) arguments[i] = spellArgument(scope, node.inputs[i]);
  if (shape != nullptr) {
    arguments.push_back(scope(*shape));
    arguments.push_back(writes != nullptr ? source(scope, node.inputs.back()) : target(scope, id, updates != nullptr));
  }
  const bool returns = shape == nullptr && !node.outputs.empty();
  scope.code.call(returns ? scope.declare(node.outputs[0]) + " = " + method : method, arguments);
}

}  // namespace wick::core
