#include <wick/codegen/view/modules.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>

#include <algorithm>
#include <map>
#include <tuple>

namespace wick::core::view {
namespace {

/// A call that reads more, as clipping a gradient does, works on the model as a whole.
constexpr size_t mostModulesOfALayer = 4;

auto callKey(const Origin& origin) {
  return std::tuple(origin.line.number, origin.op, origin.backward, std::string_view(origin.line.file));
}

size_t sharedParts(std::string_view a, std::string_view b) {
  size_t count = std::min(partsOf(a), partsOf(b));
  while (count > 0 && firstParts(a, count) != firstParts(b, count)) --count;
  return count;
}

}  // namespace

bool isLiteral(const Graph& graph, const Node& node) {
  return node.primitive == &prim::constant && graph.type(node.outputs[0]).rank() == 0;
}

bool isOneCall(const Graph& graph, const Node& node) {
  bool same = true;
  for (const RegionId region : node.regions)
    forEachNode(graph, region, [&](const Node& inner) {
      same = same && (isLiteral(graph, inner) || callKey(inner.origin) == callKey(node.origin));
    });
  return same;
}

size_t partsOf(std::string_view path) { return path.empty() ? 0 : 1 + std::ranges::count(path, '.'); }

std::string_view firstParts(std::string_view path, size_t count) {
  if (count == 0) return {};
  size_t end = path.find('.');
  while (--count > 0 && end != std::string_view::npos) end = path.find('.', end + 1);
  return path.substr(0, end);
}

/// Neighbouring nodes with one origin.
struct Modules::Call {
  Origin origin;
  std::vector<NodeId> nodes = {};
  Membership membership = {};
  bool touchesParameters = false;
};

Modules::Modules(const Graph& graph) : graph_(graph) {
  findPaths();
  if (!paths_.empty()) assign(Graph::root());
}

Modules::Membership Modules::operator[](NodeId node) const {
  const auto found = members_.find(node);
  return found == members_.end() ? Membership() : found->second;
}

// A parameter is a tensor with a dotted name that does not extend another's, as "h.grad" and "fc.bias.exp_avg" do.
void Modules::findPaths() {
  std::set<std::string_view> names, tensors;
  for (uint32_t i = 0; i < graph_.valueCount(); ++i) {
    const ValueInfo& info = graph_[Value{i}];
    if (info.name.empty()) continue;
    if (info.type.rank() > 0 && !info.name.ends_with(".grad")) tensors.insert(info.name);
    if (info.type.rank() > 0 || info.type.dtype == detail::handle) names.insert(info.name);
  }
  for (const std::string_view name : tensors) {
    const size_t parts = partsOf(name);
    bool extends = name.ends_with(".saved") || name.ends_with(".all");  // what tapes hold
    for (size_t count = 1; count < parts; ++count) extends = extends || names.contains(firstParts(name, count));
    if (extends) continue;
    for (size_t count = 1; count < parts; ++count) paths_.emplace(firstParts(name, count));
    deepest_ = std::max(deepest_, parts - 1);
  }
}

std::string_view Modules::owner(Value value) const {
  const ValueInfo& info = graph_[value];
  for (size_t count = info.type.rank() > 0 ? partsOf(info.name) : 0; count > 1; --count)
    if (const auto found = paths_.find(firstParts(info.name, count - 1)); found != paths_.end()) return *found;
  return {};
}

void Modules::classify(Call& call) const {
  std::set<std::string_view> read, written;
  const std::set<NodeId> own(call.nodes.begin(), call.nodes.end());
  const auto note = [&](const Node& node) {
    for (const Value input : node.inputs)
      if (!own.contains(graph_[input].node)) read.insert(owner(input));
    for (const Value output : node.outputs) (call.origin.backward ? read : written).insert(owner(output));
  };
  for (const NodeId id : call.nodes) {
    note(graph_[id]);
    for (const RegionId inner : graph_[id].regions) forEachNode(graph_, inner, note);
  }
  read.erase("");
  written.erase("");
  call.touchesParameters = !read.empty() || !written.empty();
  call.membership.initialises = read.empty() && !written.empty();
  call.membership.updates = read.size() > 1 && !written.empty();
  if (read.empty() || read.size() > (written.empty() ? mostModulesOfALayer : 1)) return;
  const std::string_view first = *read.begin();
  size_t parts = partsOf(first);
  for (const std::string_view path : read) parts = std::min(parts, sharedParts(first, path));
  call.membership = {firstParts(first, parts), parts > 0};
}

// A call between two layers is in the module that holds both. And a line that runs again and again, after layers of
// different blocks, is in the block: that places the `relu` at the end of a residual block.
void Modules::adoptNeighbours(const std::vector<Call*>& calls) {
  struct Repeats {
    std::string_view lastLayer;
    size_t parts = 0;
  };
  std::map<decltype(callKey({})), Repeats> repeats;
  std::vector<std::string_view> before;
  std::string_view layer;
  for (const Call* call : calls) {
    if (call->touchesParameters) layer = call->membership.path;
    before.push_back(layer);
    if (call->touchesParameters || layer.empty()) continue;
    Repeats& own = repeats[callKey(call->origin)];
    if (!own.lastLayer.empty() && own.lastLayer != layer)
      own.parts = std::max(own.parts, sharedParts(own.lastLayer, layer) + 1);
    own.lastLayer = layer;
  }
  layer = {};
  for (size_t i = calls.size(); i-- > 0;) {
    Call& call = *calls[i];
    if (call.touchesParameters) layer = call.membership.path;
    if (call.touchesParameters || before[i].empty()) continue;
    const size_t parts = std::max(sharedParts(before[i], layer), repeats[callKey(call.origin)].parts);
    call.membership.path = firstParts(before[i], std::min(parts, partsOf(before[i]) - 1));
  }
}

void Modules::assign(RegionId region) {
  std::vector<Call> calls;
  for (const NodeId id : graph_[region].nodes) {
    const Node& node = graph_[id];
    if (isLiteral(graph_, node)) continue;
    if (!isOneCall(graph_, node)) {
      for (const RegionId inner : node.regions) assign(inner);
      continue;
    }
    if (calls.empty() || callKey(calls.back().origin) != callKey(node.origin)) calls.push_back({node.origin});
    calls.back().nodes.push_back(id);
  }
  std::vector<Call*> forward, backward;
  for (Call& call : calls) {
    classify(call);
    (call.origin.backward ? backward : forward).push_back(&call);
  }
  std::ranges::reverse(backward);
  adoptNeighbours(forward);
  adoptNeighbours(backward);
  for (const Call& call : calls)
    for (const NodeId id : call.nodes) members_[id] = call.membership;
}

}  // namespace wick::core::view
