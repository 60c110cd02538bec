#include <wick/staging/program.hpp>
#include <wick/tensor/autodiff/as_written.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace wick::core {
namespace {

struct WrittenRegion;

/// A copy of a node, out of reach of what is done to the graph later.
struct WrittenNode {
  Node node;
  std::vector<std::shared_ptr<const WrittenRegion>> regions = {};
  std::string_view transform = {};
  std::vector<Value> hidden = {};  ///< What the nodes that a transform stands for define.
};

struct WrittenRegion {
  RegionId id;
  std::vector<Value> params, results;
  std::vector<std::shared_ptr<const WrittenNode>> nodes = {};
};

struct WrittenFunction {
  RegionId caller;
  std::vector<Value> arguments;
  std::shared_ptr<const WrittenRegion> region;
};

/// What the transforms of one trace have told.
struct TransformNotes {
  uint32_t trace = 0;
  std::vector<WrittenFunction> functions = {};
  std::unordered_map<NodeId, std::shared_ptr<const WrittenNode>> standIns = {};
  /// A loop gives each variable that it reads a placeholder, and takes it back if the variable never changes.
  std::unordered_map<Value, Value> placeholders = {};

  std::shared_ptr<const WrittenRegion> copy(const Graph& graph, RegionId id) const {
    WrittenRegion region{id, graph[id].params, graph[id].results};
    for (const NodeId node : graph[id].nodes) {
      if (const auto found = standIns.find(node); found != standIns.end()) {
        if (region.nodes.empty() || region.nodes.back() != found->second) region.nodes.push_back(found->second);
        continue;
      }
      WrittenNode written{graph[node]};
      for (const RegionId inner : graph[node].regions) written.regions.push_back(copy(graph, inner));
      region.nodes.push_back(std::make_shared<const WrittenNode>(std::move(written)));
    }
    return std::make_shared<const WrittenRegion>(std::move(region));
  }

  void notePlaceholders() {
    for (const Trace::Frame& frame : Trace::current().frames())
      for (const Touch& touch : frame.touched)
        if (frame.kind == RegionKind::loop) placeholders[touch.inside] = touch.before;
  }
};

thread_local TransformNotes* keptNotes = nullptr;

/// Null unless notes are kept of this very trace: a snippet may generate another program.
TransformNotes* currentNotes() {
  return keptNotes != nullptr && keptNotes->trace == Trace::current().serial() ? keptNotes : nullptr;
}

/// Puts the copies in the place of a graph's own nodes.
class WrittenGraphBuilder {
 public:
  WrittenGraphBuilder(Graph& graph, const TransformNotes& notes) : graph_(graph) {
    restore(*notes.copy(graph, Graph::root()));
    Substitution unchanged(graph);
    for (auto [placeholder, value] : notes.placeholders) {
      while (!defined_.contains(value) && notes.placeholders.contains(value)) value = notes.placeholders.at(value);
      if (!defined_.contains(placeholder)) unchanged.replace(placeholder, value);
    }
    unchanged.applyTo(Graph::root());
    exposeWhatIsUsed();
    for (const auto& [id, hidden] : transforms_) nameParameters(graph[id]);
  }

 private:
  void restore(const WrittenRegion& region) {
    graph_[region.id] = {region.params, {}, region.results};
    defined_.insert(region.params.begin(), region.params.end());
    for (const auto& written : region.nodes) {
      const NodeId id = graph_.addNode(region.id, written->node);
      for (const Value output : written->node.outputs) graph_[output].node = id;
      if (!written->transform.empty()) {
        graph_[id].primitive = &graph_.adopt(std::make_shared<const Primitive>(Primitive{.name = written->transform}));
        transforms_.emplace_back(id, written->hidden);
      }
      for (const auto& inner : written->regions) restore(*inner);
    }
  }

  /// A transform also gives the variables that its function assigns, and the sizes that it computes.
  void exposeWhatIsUsed() {
    const std::vector<Value>& results = graph_[Graph::root()].results;
    std::unordered_set<Value> used(results.begin(), results.end());
    forEachNode(graph_, Graph::root(), [&](const Node& node) {
      used.insert(node.inputs.begin(), node.inputs.end());
      forEachSymbol(graph_, node, [&](Value size) { used.insert(size); });
      for (const RegionId inner : node.regions) used.insert(graph_[inner].results.begin(), graph_[inner].results.end());
    });
    for (const auto& [id, hidden] : transforms_) {
      for (const Value value : hidden) {
        if (!used.contains(value) || graph_[value].node == id) continue;
        graph_[id].outputs.push_back(value);
        graph_[value].node = id;
      }
    }
  }

  void nameParameters(const Node& transform) {
    for (const RegionId function : transform.regions) {
      const std::vector<Value>& params = graph_[function].params;
      for (size_t i = 0; i < params.size(); ++i)
        if (graph_[params[i]].name.empty()) graph_[params[i]].name = graph_[transform.inputs[i]].name;
    }
  }

  Graph& graph_;
  std::unordered_set<Value> defined_;  // the parameters of regions
  std::vector<std::pair<NodeId, std::vector<Value>>> transforms_;
};

}  // namespace

BothGraphs stageKeepingWritten(const Snippet& snippet, const Environment& environment) {
  TransformNotes notes;
  const Override keep(keptNotes, &notes);
  const auto noted = [&] {
    notes.trace = Trace::current().serial();
    snippet();
  };
  BothGraphs both{{}, stage(noted, environment)};
  both.written = both.differentiated;
  const WrittenGraphBuilder builder(both.written, notes);
  return both;
}

void noteFunction(const Function& function) {
  TransformNotes* notes = currentNotes();
  if (notes == nullptr) return;
  Trace& trace = Trace::current();
  notes->functions.push_back({trace.region(), function.arguments, notes->copy(trace.graph(), function.region)});
}

WrittenTransform::WrittenTransform(std::string_view name) : name_(name) {
  const TransformNotes* notes = currentNotes();
  if (notes == nullptr) return;
  Trace& trace = Trace::current();
  firstNode_ = trace.graph()[trace.region()].nodes.size();
  firstFunction_ = notes->functions.size();
}

void WrittenTransform::finish(const std::vector<std::vector<Value>>& outputs,
                              const std::vector<Value>& operands) const {
  TransformNotes* notes = currentNotes();
  if (notes == nullptr) return;
  Trace& trace = Trace::current();
  const Graph& graph = trace.graph();
  const auto written = std::make_shared<WrittenNode>(WrittenNode{{.origin = trace.origin()}, {}, name_});
  Node& node = written->node;

  const auto recorded = std::span(notes->functions).subspan(firstFunction_);
  if (const auto own = std::ranges::find(recorded, trace.region(), &WrittenFunction::caller); own != recorded.end()) {
    node.inputs = own->arguments;
    node.regions = {own->region->id};
    written->regions = {own->region};
  }
  node.inputs.insert(node.inputs.end(), operands.begin(), operands.end());

  for (const NodeId id : std::span(graph[trace.region()].nodes).subspan(firstNode_)) {
    if (graph[id].primitive == &prim::arg) continue;  // a flag goes to the root from anywhere
    notes->standIns[id] = written;
    written->hidden.insert(written->hidden.end(), graph[id].outputs.begin(), graph[id].outputs.end());
  }
  // A result may be an argument, or the same value as another result.
  std::unordered_set<Value> unlisted(written->hidden.begin(), written->hidden.end());
  for (const std::vector<Value>& list : outputs)
    for (const Value value : list)
      if (unlisted.erase(value) > 0) node.outputs.push_back(value);
  notes->notePlaceholders();
}

}  // namespace wick::core
