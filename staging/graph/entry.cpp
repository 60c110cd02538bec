#include <wick/staging/graph/entry.hpp>
#include <wick/staging/primitive/primitive.hpp>

#include <algorithm>

namespace wick::core {

const Primitive prim::entry{.name = "entry", .effect = true};
const Primitive prim::entrySize{.name = "entry_size", .effect = true};
const Primitive prim::entryInput{.name = "entry_input", .effect = true};
const Primitive prim::entryShape{.name = "entry_shape", .effect = true};
const Primitive prim::entryOutput{.name = "entry_output", .effect = true};
const Primitive prim::readState{.name = "read_state", .effect = true};
const Primitive prim::writeState{.name = "write_state", .effect = true};
const Primitive prim::libraryWeight{.name = "library_weight"};

std::vector<NodeId> entriesOf(const Graph& graph) {
  std::vector<NodeId> entries;
  std::ranges::copy_if(graph[Graph::root()].nodes, std::back_inserter(entries),
                       [&](NodeId id) { return graph[id].primitive == &prim::entry; });
  return entries;
}

void putEntriesLast(Graph& graph) {
  std::ranges::stable_partition(graph[Graph::root()].nodes,
                                [&](NodeId id) { return graph[id].primitive != &prim::entry; });
}

bool isGeneralEntry(const Node& entry) {
  return !entry.attributes.get<std::string>("name").empty() &&
         entry.attributes.find<std::vector<Literal>>("sizes") == nullptr;
}

std::vector<const Node*> stepsOf(const Graph& graph, const Node& entry, const Primitive& primitive) {
  std::vector<const Node*> steps;
  for (const NodeId id : graph[entry.regions[0]].nodes)
    if (graph[id].primitive == &primitive) steps.push_back(&graph[id]);
  return steps;
}

}  // namespace wick::core
