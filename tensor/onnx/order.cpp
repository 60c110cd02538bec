#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tensor/onnx/order.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_map>

namespace wick::core::onnx {
namespace {

/// Names that are used, each with the error for the case that nothing defines it.
using NameUses = std::map<std::string, std::pair<Line, std::string>>;

constexpr size_t noProducer = SIZE_MAX;

Line lineOfNode(Line file, const proto::Node& node) {
  file.number = node.number;
  return file;
}

/// For each name that a graph defines, the position of the node that does so.
std::unordered_map<std::string, size_t> producersIn(const proto::Graph& graph, Line file) {
  std::unordered_map<std::string, size_t> producers;
  for (const proto::ValueInfo& input : graph.inputs)
    if (!producers.emplace(input.name, noProducer).second)
      throw Error(file, "two inputs are named " + quote(input.name));
  std::set<std::string_view> initializers;
  for (const proto::Tensor& tensor : graph.initializers) {
    if (!initializers.insert(tensor.name).second) throw Error(file, "two initializers are named " + quote(tensor.name));
    producers.emplace(tensor.name, noProducer);
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const proto::Node& node = graph.nodes[i];
    for (const std::string& name : node.outputs)
      if (!name.empty() && !producers.emplace(name, i).second)
        throw Error(lineOfNode(file, node), fmt::format("{}: {} is defined twice", describe(node), quote(name)));
  }
  return producers;
}

/// Every node that still waits does so for another of them, so going from one to the next ends in a cycle.
[[noreturn]] void refuseCycle(const proto::Graph& graph, const std::vector<std::vector<size_t>>& needs,
                              const std::vector<size_t>& waiting, Line file) {
  const auto next = [&](size_t node) {
    return *std::ranges::find_if(needs[node], [&](size_t other) { return waiting[other] > 0; });
  };
  size_t start = std::ranges::find_if(waiting, [](size_t count) { return count > 0; }) - waiting.begin();
  for (std::vector<bool> seen(waiting.size()); !seen[start]; start = next(start)) seen[start] = true;
  std::vector<std::string> cycle;
  size_t node = next(start);
  for (; node != start && cycle.size() < 8; node = next(node)) cycle.push_back(describe(graph.nodes[node]));
  throw Error(
      lineOfNode(file, graph.nodes[start]),
      fmt::format("{}: the graph has a cycle: this node needs its own result{}{}{}", describe(graph.nodes[start]),
                  cycle.empty() ? "" : ", through ", fmt::join(cycle, ", "), node == start ? "" : " and more"));
}

NameUses sortNodes(proto::Graph& graph, Line file);

/// A node also uses what its subgraphs take from around them. Those are sorted on the way.
NameUses usesOfNode(const proto::Node& node, Line file) {
  NameUses uses;
  for (const std::string& name : node.inputs)
    if (!name.empty()) uses.try_emplace(name, lineOfNode(file, node), describe(node) + ": nothing defines its input");
  for (proto::Graph* subgraph : subgraphsOf(node)) uses.merge(sortNodes(*subgraph, file));
  return uses;
}

/// Returns what the graph takes from around it.
NameUses sortNodes(proto::Graph& graph, Line file) {
  const auto producers = producersIn(graph, file);
  const size_t count = graph.nodes.size();
  NameUses free;
  std::vector<std::vector<size_t>> needs(count);
  std::vector<std::vector<size_t>> users(count);
  std::vector<size_t> waiting(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < count; ++i) {
    for (const auto& use : usesOfNode(graph.nodes[i], file)) {
      const auto found = producers.find(use.first);
      if (found == producers.end()) {
        free.insert(use);
      } else if (found->second != noProducer) {
        needs[i].push_back(found->second);
        users[found->second].push_back(i);
      }
    }
    waiting[i] = needs[i].size();
    if (waiting[i] == 0) ready.push(i);
  }
  for (const proto::ValueInfo& output : graph.outputs)
    if (!producers.contains(output.name)) free.try_emplace(output.name, file, "nothing defines the output");

  std::vector<proto::Node> sorted;
  while (!ready.empty()) {
    const size_t node = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[node]));
    for (const size_t user : users[node])
      if (--waiting[user] == 0) ready.push(user);
  }
  if (sorted.size() < count) refuseCycle(graph, needs, waiting, file);
  graph.nodes = std::move(sorted);
  return free;
}

/// The value that the user means by a name.
std::string valueNamed(const proto::Graph& graph, const std::string& name, Line file) {
  if (producersIn(graph, file).contains(name)) return name;
  const auto node = std::ranges::find(graph.nodes, name, &proto::Node::name);
  if (!name.empty() && node != graph.nodes.end() && !node->outputs.empty() && !node->outputs[0].empty())
    return node->outputs[0];
  std::vector<std::string> last;
  for (size_t i = graph.nodes.size() - std::min<size_t>(graph.nodes.size(), 6); i < graph.nodes.size(); ++i)
    last.push_back(describe(graph.nodes[i]));
  throw Error(file, "no value and no node is named " + quote(name),
              fmt::format("the last nodes are {}", fmt::join(last, ", ")));
}

}  // namespace

void putInOrder(proto::Graph& graph, Line file) {
  const NameUses free = sortNodes(graph, file);
  if (free.empty()) return;
  const auto& [name, use] = *free.begin();
  throw Error(use.first, use.second + " " + quote(name));
}

void keepOnly(proto::Graph& graph, const std::vector<std::string>& outputs, Line file) {
  std::set<std::string> needed;
  graph.outputs.clear();
  for (const std::string& name : outputs)
    graph.outputs.push_back({*needed.insert(valueNamed(graph, name, file)).first});
  std::vector<proto::Node> kept;
  // NOLINTNEXTLINE(modernize-loop-convert)
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](const std::string& name) { return needed.contains(name); })) continue;
    for (const auto& use : usesOfNode(*node, file)) needed.insert(use.first);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
  const auto unneeded = [&](const auto& named) { return !needed.contains(named.name); };
  std::erase_if(graph.inputs, unneeded);
  std::erase_if(graph.initializers, unneeded);
}

}  // namespace wick::core::onnx
