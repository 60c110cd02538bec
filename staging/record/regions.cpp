#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/regions.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace wick::core {
namespace {

/// One value that leaves a branch, as each arm gives it.
struct Exit {
  std::array<Value, 2> values;
  std::shared_ptr<Variable> variable = {};  // null for a value that the arms return
};

/// Appends a node to an arm that is closed already.
Value appendTo(RegionId arm, const Primitive& primitive, std::vector<Value> inputs, Attributes attributes, Type type) {
  Trace& trace = Trace::current();
  const NodeId node = trace.graph().addNode(arm, {.primitive = &primitive,
                                                  .inputs = std::move(inputs),
                                                  .attributes = std::move(attributes),
                                                  .origin = trace.origin()});
  return trace.graph().addOutput(arm, node, std::move(type));
}

void checkArmsAgree(const Type& a, const Type& b) {
  if (a.dtype != b.dtype || !mayMatch(a.shape, b.shape))
    reject(fmt::format("the branches give different types: {} and {}", a.str(), b.str()));
  if (a.placement != b.placement && !a.isHostScalar() && !b.isHostScalar()) {
    Trace::current().misplaced(fmt::format("one branch gives {} on the host and the other on the device", a.str()),
                               "add .transferToGPU() or .transferToCPU() to one of them");
  }
}

/// Adds an output to a branch. A size that depends on the arm taken becomes an output too, just before it.
Value addExit(NodeId id, std::array<Value, 2> values) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  const std::vector<RegionId>& arms = graph[id].regions;
  Type type = graph.type(values[0]);
  if (graph.type(values[1]).placement == Placement::device) type.placement = Placement::device;
  for (size_t d = 0; d < type.rank(); ++d) {
    const std::array<Dim, 2> sizes{graph.type(values[0]).shape[d], graph.type(values[1]).shape[d]};
    if (sizes[0] == sizes[1]) continue;
    for (size_t arm = 0; arm < 2; ++arm)
      graph[arms[arm]].results.push_back(appendTo(arms[arm], prim::size, {}, {{"value", sizes[arm]}}, {int64}));
    const Bounds bounds{0, std::max(sizes[0].bounds().high, sizes[1].bounds().high)};
    type.shape[d] = graph.symbol(trace.addOutput(id, {int64}, bounds));
  }
  for (size_t arm = 0; arm < 2; ++arm) {
    Value result = values[arm];
    if (const Type& own = graph.type(result); own.placement != type.placement)
      result = appendTo(arms[arm], prim::transfer, {result}, {{"placement", type.placement}},
                        {own.dtype, own.shape, type.placement});
    graph[arms[arm]].results.push_back(result);
  }
  return trace.addOutput(id, std::move(type));
}

}  // namespace

std::vector<Value> recordBranch(Value predicate, const Body& whenTrue, const Body& whenFalse) {
  std::vector<RegionId> arms;
  std::array<std::vector<Value>, 2> returned;
  std::vector<Exit> assigned;
  std::unordered_map<const Variable*, size_t> positions;
  for (size_t arm = 0; arm < 2; ++arm) {
    OpenRegion region(RegionKind::once);
    arms.push_back(region.id());
    returned[arm] = (arm == 0 ? whenTrue : whenFalse)();
    for (const Touch& touch : region.close()) {
      if (!touch.assigned()) continue;
      const auto [position, isNew] = positions.try_emplace(touch.variable.get(), assigned.size());
      if (isNew) assigned.push_back({{touch.before, touch.before}, touch.variable});
      assigned[position->second].values[arm] = touch.after;
    }
  }
  if (returned[0].size() != returned[1].size())
    reject(fmt::format("the branches give different numbers of values: {} and {}", returned[0].size(),
                       returned[1].size()));
  for (size_t i = 0; i < returned[0].size(); ++i) checkArmsAgree(typeOf(returned[0][i]), typeOf(returned[1][i]));

  const NodeId node = Trace::current().add({&prim::branch, {predicate}, {}, arms});
  std::vector<Value> outputs;
  for (size_t i = 0; i < returned[0].size(); ++i) outputs.push_back(addExit(node, {returned[0][i], returned[1][i]}));
  for (const Exit& exit : assigned) exit.variable->set(addExit(node, exit.values));
  return outputs;
}

std::vector<Value> recordCheckpoint(const Body& body) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  OpenRegion open(RegionKind::once);
  std::vector<Value> values = body();
  const size_t returned = values.size();
  std::vector<Touch> assigned = open.close();
  std::erase_if(assigned, [](const Touch& touch) { return !touch.assigned(); });
  for (const Touch& touch : assigned) values.push_back(touch.after);

  // A size that was computed inside comes out before the tensor that has it.
  const NodeId node = trace.add({&prim::checkpoint, {}, {}, {open.id()}});
  Substitution outside(graph);
  const auto bringOut = [&](Value value) {
    if (graph[value].region != open.id() || outside(value) != value) return;
    graph[open.id()].results.push_back(value);
    outside.replace(value, trace.addOutput(node, outside(graph.type(value)), graph[value].bounds));
  };
  for (const Value value : values) {
    forEachSymbol(graph.type(value).shape, bringOut);
    bringOut(value);
  }
  values = outside(std::move(values));
  for (size_t i = 0; i < assigned.size(); ++i) assigned[i].variable->set(values[returned + i]);
  values.resize(returned);
  return values;
}

std::shared_ptr<Variable> declareOutside(size_t depth, const std::function<Value()>& initial,
                                         std::vector<size_t> varying) {
  // A region's node is added only when it closes, so what is added outside now still comes before it.
  std::vector<Trace::Frame>& frames = Trace::current().frames();
  const Override outside(frames, {frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(depth)});
  return std::make_shared<Variable>(initial(), std::move(varying));
}

LoopRecorder::LoopRecorder(Value control) : control_(control), body_(RegionKind::loop) {
  const int64_t most = typeOf(control).dtype == int64 ? dimOf(control).bounds().high : INT64_MAX;
  const Bounds bounds{0, most == INT64_MAX ? most : std::max<int64_t>(most, 2) - 1};
  trip_ = Trace::current().graph().addValue(body_.id(), {int64}, bounds);
}

Value LoopRecorder::close(Value again) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  const std::vector<Touch> touched = body_.close();
  Region& body = graph[body_.id()];
  body.params = {trip_};
  body.results = {again ? again : control_};
  std::vector<Value> inputs{control_};
  Substitution unchanged(graph);
  for (const Touch& touch : touched) {
    const auto carry = [&](Value initial, Value current, const std::function<Value()>& next) {
      if (!touch.assigned()) return unchanged.replace(current, initial);
      inputs.push_back(initial);
      body.params.push_back(current);
      body.results.push_back(next());
    };
    for (size_t i = 0; i < touch.sizes.size(); ++i) {
      const size_t axis = touch.variable->varying()[i];
      carry(valueOf(graph.type(touch.before).shape[axis]), touch.sizes[i], [&] {
        return appendTo(body_.id(), prim::size, {}, {{"value", graph.type(touch.after).shape[axis]}}, {int64});
      });
    }
    carry(touch.before, touch.inside, [&] { return touch.after; });
  }
  unchanged.applyTo(body_.id());

  const NodeId node = trace.add({&prim::loop, std::move(inputs), {}, {body_.id()}});
  const Value trips = trace.addOutput(node, {int64}, {.low = 0});
  Substitution outside(graph);
  for (size_t i = 1; i < body.params.size(); ++i) {
    const ValueInfo& current = graph[body.params[i]];
    outside.replace(body.params[i], trace.addOutput(node, outside(current.type), current.bounds));
  }
  for (const Touch& touch : touched) {
    if (!touch.assigned()) continue;
    touch.variable->set(outside(touch.inside));
    graph[touch.inside].name = touch.variable->label();
  }
  return trips;
}

}  // namespace wick::core
