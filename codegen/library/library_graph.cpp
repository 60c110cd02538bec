#include <wick/codegen/library/library_graph.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/passes/common_subexpressions.hpp>
#include <wick/codegen/passes/invariants.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/program.hpp>
#include <wick/tensor/primitives.hpp>
#include <wick/tensor/ranks/world.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace wick::core {
namespace {

constexpr double elementsFreeToShare = 65536;

/// The runtime objects that print nothing and keep nothing global.
constexpr std::array<std::string_view, 5> quietReaders{"IdxReader", "MatrixMarketReader", "NpyReader", "NpzReader",
                                                       "SafetensorsReader"};

void checkLibraryStep(const Node& node, bool inEntry) {
  const auto refuse = [&](std::string_view cause, std::string_view hint) {
    throw Error(node.origin.line, fmt::format("{}: {}", node.origin.op, cause), hint);
  };
  if (node.primitive == &prim::print) refuse("a library does not print", "return the value from an entry point");
  if (node.primitive == &prim::arg)
    refuse("a library has no flags", "make it an input of an entry point, or a setting");
  if (isCollective(node))
    refuse("a library or a jit function runs in one process, and cannot have collectives",
           "return the value, and exchange it in the caller");
  const auto& call = node.primitive->runtimeCall;
  if (!call || call->type.starts_with("Sparse")) return;  // which only computes
  if (call->type == "WeightsReader")
    refuse("a library takes its weights from the file that it is opened with", "call libraryWeights instead");
  if (inEntry || std::ranges::count(quietReaders, call->type) == 0)
    refuse("a library uses no clock, and no file but the arrays that it reads outside its entry points",
           "leave this to its caller");
}

}  // namespace

std::map<std::string, std::vector<int64_t>> checkedBuckets(const std::vector<Buckets>& buckets) {
  std::map<std::string, std::vector<int64_t>> bySize;
  for (const auto& [size, bounds] : buckets) {
    if (bounds.empty() || bounds[0] < 1 || std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end())
      throw Error(fmt::format("the buckets of {} must be rising sizes from 1 up, not [{}]", quote(size),
                              fmt::join(bounds, ", ")));
    if (!bySize.emplace(size, bounds).second)
      throw Error(fmt::format("the buckets of {} are given twice", quote(size)));
  }
  return bySize;
}

void checkLibraryOptions(const Options& options) {
  if (options.checkNan || options.profile)
    throw Error("--check-nan and --profile report as a program does, and a library prints nothing");
}

void checkLibrary(const Graph& graph, const Backend& backend, const Options& options) {
  checkLibraryOptions(options);
  std::set<std::string> sizes;
  for (const NodeId id : graph[Graph::root()].nodes) {
    const Node& node = graph[id];
    const bool isEntry = node.primitive == &prim::entry;
    checkLibraryStep(node, false);
    for (const RegionId inner : node.regions)
      forEachNode(graph, inner, [&](const Node& each) { checkLibraryStep(each, isEntry); });
    if (!isEntry) continue;
    for (const Node* size : stepsOf(graph, node, prim::entrySize))
      sizes.insert(quote(size->attributes.get<std::string>("name")));
    for (const Node* write : stepsOf(graph, node, prim::writeState))
      for (const Value value : write->inputs)
        if (backend.hasDeviceMemory() && graph.type(value).placement == Placement::device)
          throw Error(node.origin.line,
                      "entryPoint: it assigns a Var on the device, and a library keeps state on the host only",
                      "take it as an input and give it as an output, or use --backend cpu");
    for (const Value value : capturedValues(graph, node.regions[0]))
      if (graph.type(value).dtype == detail::handle)
        throw Error(node.origin.line, "entryPoint: it finishes a derivative that was begun outside it",
                    "take the whole derivative inside the entry point");
  }
  if (!options.library) return;
  for (const auto& [size, bounds] : options.library->buckets)
    if (!sizes.contains(quote(size)))
      throw Error({}, fmt::format("there are buckets for {}, and no input has a size of that name", quote(size)),
                  sizes.empty() ? "" : fmt::format("the sizes are {}", fmt::join(sizes, ", ")));
}

void prepareOnce(Graph& graph) {
  Editor editor(graph);
  Invariants invariants(editor);
  // The size of the largest tensor of data that each value comes from. Fills and ranges have none, and are cheaper to
  // compute where they are used.
  std::unordered_map<Value, double> sources;
  editor.run([&](const Node& node) {
    invariants.note(node);
    if (editor.level() == 0 || editor.levels()[1].holder->primitive != &prim::entry || node.outputs.size() != 1) return;
    const Value output = node.outputs[0];
    if (invariants.reach(output) != 0) return;
    const double size = estimate(numel(graph.type(output).shape));
    double& source = sources[output] = node.primitive == &prim::fromData ? size : 0;
    for (const Value input : node.inputs) {
      const bool isData = graph.type(input).rank() > 0 && !literalOf(graph, input);
      source = std::max(source, sources.contains(input) ? sources.at(input)
                                : isData                ? estimate(numel(graph.type(input).shape))
                                                        : 0);
    }
    const bool joins = node.primitive == &prim::concat;
    if (source > 0 && (joins || size <= std::max(2 * source, elementsFreeToShare)))
      editor.replace(output, invariants.at(0, output));
  });
  mergeCommonSubexpressions(graph);  // entries, and buckets above all, ask for the same
}

}  // namespace wick::core
