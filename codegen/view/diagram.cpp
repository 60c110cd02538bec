#include <wick/codegen/view/diagram.hpp>
#include <wick/codegen/view/labels.hpp>
#include <wick/codegen/view/markup.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace wick::core::view {
namespace {

using Box = Diagram::Box;
using Arrow = Diagram::Arrow;

constexpr size_t longestPortName = 40;

struct TooManyBoxes {};

class DiagramBuilder {
 public:
  DiagramBuilder(const Graph& graph, const Modules& modules, const Folding& folding, size_t mostBoxes)
      : graph_(graph),
        modules_(modules),
        folding_(folding),
        folded_(folding.grain != Folding::Grain::node),
        mostBoxes_(mostBoxes) {}

  Diagram build() {
    diagram_.frames.push_back({"", 0, false});
    const Place root{0, {}, 0};
    const Region& region = graph_[Graph::root()];
    for (const Value param : region.params) boxOf_[param] = addPort(root, nameOf(param, "size"));
    addNodes(Graph::root(), root);
    for (size_t i = 0; i < region.results.size(); ++i)
      pass(region.results[i], addPort(root, fmt::format("result {}", i)));

    for (size_t i = 0; i < members_.size(); ++i) {
      if (members_[i].empty()) continue;
      if (folded_) {
        labelGroup(diagram_.boxes[i], graph_, members_[i]);
      } else {
        labelNode(diagram_.boxes[i], graph_, graph_[members_[i][0]]);
      }
    }
    for (size_t i = 0; i < carried_.size(); ++i) {
      Arrow& arrow = diagram_.arrows[i];
      if (carried_[i].empty() || arrow.kind == Arrow::Kind::saved) continue;
      arrow.label += valuesLabel(graph_, std::vector(carried_[i].begin(), carried_[i].end()));
    }
    return std::move(diagram_);
  }

 private:
  /// Where boxes are being added.
  struct Place {
    size_t frame;
    Origin origin;  // of the node that holds the region
    size_t depth;
  };

  // Boxes.

  size_t addBox(Box box) {
    if (diagram_.boxes.size() == mostBoxes_) throw TooManyBoxes();
    diagram_.boxes.push_back(std::move(box));
    members_.emplace_back();
    successors_.emplace_back();
    return diagram_.boxes.size() - 1;
  }

  size_t addPort(const Place& place, std::string title) {
    Box port{Box::Kind::port, place.frame, place.origin.backward, false, std::move(title)};
    if (place.origin.line.number != 0) port.lines = {place.origin.line};
    return addBox(std::move(port));
  }

  std::string nameOf(Value value, std::string_view fallback) const {
    return printable(graph_[value].name.empty() ? fallback : graph_[value].name, longestPortName);
  }

  /// The module that a node is folded into, if any.
  std::string_view foldedModule(NodeId id) const {
    const Modules::Membership own = modules_[id];
    size_t depth = folding_.depth;
    for (const std::string& open : folding_.open) {
      if (own.path == open) return {};
      for (size_t parts = 1; parts <= partsOf(open); ++parts)
        if (firstParts(own.path, parts) == firstParts(open, parts)) depth = std::max(depth, parts + 1);
    }
    return own.readsParameters || partsOf(own.path) >= depth ? firstParts(own.path, depth) : "";
  }

  /// The box that a node would start, and what other nodes must have in common with it to join.
  std::pair<Box, std::string> groupOf(NodeId id, size_t frame) const {
    const Node& node = graph_[id];
    const Origin& origin = node.origin;
    Box box{node.primitive->effect ? Box::Kind::effect : Box::Kind::op, frame, origin.backward};
    std::string key = fmt::format("{} {} ", frame, origin.backward);
    // A host scalar goes to the device as a kernel's argument, which is not worth a box among folded ones.
    if (node.primitive == &prim::transfer && !(folded_ && graph_.type(node.inputs[0]).isHostScalar())) {
      box.kind = Box::Kind::transfer;
      key += graph_.type(node.outputs[0]).placement == Placement::device ? "to device " : "to host ";
    } else if (const std::string_view module = foldedModule(id); !module.empty()) {
      box.kind = Box::Kind::module;
      box.title = printable(module, 2 * longestPortName);
      return {box, key.append("module ").append(module)};
    } else if (folded_ && modules_[id].initialises) {
      box.title = "initial parameters";
      return {box, key + "initial"};
    } else if (folded_ && modules_[id].updates) {
      return {box, key.append("update ").append(origin.op)};
    }
    const bool byCall =
        folding_.grain == Folding::Grain::call || (!modules_[id].path.empty() && !folding_.open.empty());
    return {box, key + fmt::format("{}:{} {}", origin.line.file, origin.line.number, byCall ? origin.op : "")};
  }

  /// Whether `box` would come to depend on itself by reading `sources`.
  bool wouldCycle(size_t box, const std::vector<size_t>& sources) const {
    std::set<size_t> wanted;
    for (const size_t source : sources)
      if (source != box && !successors_[source].contains(box)) wanted.insert(source);
    std::set<size_t> seen;
    std::vector<size_t> pending(wanted.empty() ? 0 : 1, box);
    while (!pending.empty()) {
      const size_t reached = pending.back();
      pending.pop_back();
      if (wanted.contains(reached)) return true;
      for (const size_t next : successors_[reached])
        if (seen.insert(next).second) pending.push_back(next);
    }
    return false;
  }

  /// The values that a node reads from other boxes.
  std::vector<Value> boxedInputs(const Node& node) const {
    std::vector<Value> inputs = node.inputs;
    for (const RegionId inner : node.regions)
      std::ranges::copy(capturedValues(graph_, inner), std::back_inserter(inputs));
    if (inputs.empty() && !folded_) forEachSymbol(graph_, node, [&](Value size) { inputs.push_back(size); });
    std::erase_if(inputs, [&](Value input) { return !boxOf_.contains(input); });
    return inputs;
  }

  bool isRandomCounter(Value value) const { return graph_[value].name == "random_counter"; }
  bool isParameter(Value value) const {
    return !modules_.owner(value).empty() && !graph_[value].name.ends_with(".grad");
  }
  bool isModule(size_t box) const { return diagram_.boxes[box].kind == Box::Kind::module; }

  /// Folding leaves out the arrows that would reach nearly every box: those of the random counter, of parameters, and
  /// of what modules share that depends on no data, such as a mask.
  bool hasArrow(Value value, const Box& reader) const {
    if (!folded_) return true;
    if (isRandomCounter(value)) return false;
    const bool fromModule = isModule(boxOf_.at(value));
    if (isParameter(value)) return reader.kind == Box::Kind::port && !fromModule;
    return !fromModule || reader.kind != Box::Kind::module || !dataFree_.contains(value);
  }

  void addToBox(NodeId id, size_t frame) {
    const Node& node = graph_[id];
    const std::vector<Value> inputs = boxedInputs(node);
    auto [start, key] = groupOf(id, frame);
    std::vector<size_t> sources;
    for (const Value input : inputs)
      if (hasArrow(input, start)) sources.push_back(boxOf_.at(input));
    const auto found = folded_ ? latest_.find(key) : latest_.end();
    const bool joins = found != latest_.end() && (folding_.joinsRepeats || !wouldCycle(found->second, sources));
    const size_t box = joins ? found->second : latest_[key] = addBox(std::move(start));
    members_[box].push_back(id);
    for (const Value input : inputs) {
      if (hasArrow(input, diagram_.boxes[box])) {
        connect(input, box);
      } else if (isParameter(input) && !joins && diagram_.boxes[boxOf_.at(input)].frame != frame) {
        addArrow(boxOf_.at(input), box, Arrow::Kind::order);  // so that evaluation is drawn below training
      }
    }
    const bool dataFree = node.primitive->shape && std::ranges::all_of(inputs, [&](Value input) {
                            return isParameter(input) || dataFree_.contains(input);
                          });
    for (const Value output : node.outputs) {
      boxOf_[output] = box;
      if (dataFree) dataFree_.insert(output);
    }
  }

  // Arrows.

  size_t addArrow(size_t from, size_t to, Arrow::Kind kind, const std::string& label = {}) {
    const auto [entry, isNew] = arrowOf_.try_emplace({from, to, kind, label}, diagram_.arrows.size());
    if (!isNew) return entry->second;
    diagram_.arrows.push_back({from, to, kind, false, label});
    carried_.emplace_back();
    if (kind != Arrow::Kind::nextTrip) successors_[from].insert(to);
    return entry->second;
  }

  void connect(Value value, size_t to, const std::string& prefix = {}) {
    const size_t from = boxOf_.at(value);
    if (from == to) return;
    const bool saved = folded_ && !diagram_.boxes[from].backward && diagram_.boxes[to].backward;
    const size_t arrow = addArrow(from, to, saved ? Arrow::Kind::saved : Arrow::Kind::value, prefix);
    carried_[arrow].insert(value);
    if (graph_.type(value).placement == Placement::device) diagram_.arrows[arrow].onDevice = true;
  }

  /// Hands a value to a port.
  void pass(Value value, size_t port, const std::string& prefix = {}) {
    if (boxOf_.contains(value)) {
      if (hasArrow(value, diagram_.boxes[port])) connect(value, port, prefix);
    } else if (const std::string literal = literalLabel(graph_, value); !folded_ && !literal.empty()) {
      diagram_.boxes[port].details.push_back(prefix + literal);
    }
  }

  // Regions.

  Place addFrame(std::string title, const Place& outer, const Origin& origin) {
    diagram_.frames.push_back({std::move(title), outer.frame, origin.backward});
    return {diagram_.frames.size() - 1, origin, outer.depth + 1};
  }

  /// Adds a region's nodes, below `head`.
  void addBody(RegionId region, const Place& place, size_t head) {
    const size_t firstBox = diagram_.boxes.size();
    const size_t firstArrow = diagram_.arrows.size();
    addNodes(region, place);
    std::set<size_t> placed;
    for (const Arrow& arrow : std::span(diagram_.arrows).subspan(firstArrow))
      if (arrow.from >= head && arrow.kind != Arrow::Kind::nextTrip) placed.insert(arrow.to);
    for (size_t box = firstBox; box < diagram_.boxes.size(); ++box)
      if (!placed.contains(box)) addArrow(head, box, Arrow::Kind::order);
  }

  void addBranch(const Node& node, const Place& place) {
    const size_t head = addPort(place, "if");
    pass(node.inputs[0], head);
    const std::array<std::string, 2> names{"then", "else"};
    for (size_t arm = 0; arm < 2; ++arm) {
      Place inside = addFrame(names[arm], place, node.origin);
      inside.depth = place.depth;
      addBody(node.regions[arm], inside, head);
    }
    size_t exit = 0;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i == 0 || !folded_) exit = addPort(place, folded_ ? "chosen" : nameOf(node.outputs[i], "chosen"));
      addArrow(head, exit, Arrow::Kind::order);
      for (size_t arm = 0; arm < 2; ++arm) pass(graph_[node.regions[arm]].results[i], exit, names[arm] + ": ");
      boxOf_[node.outputs[i]] = exit;
    }
  }

  void addLoop(const Node& node, const Place& place) {
    const LoopView loop(graph_, node);
    const size_t head = addPort(place, loop.counted ? "for each trip" : "while");
    pass(loop.control, head, boxOf_.contains(loop.control) || !loop.counted ? "" : "trips: ");
    boxOf_[loop.trip] = boxOf_[loop.trips] = head;
    for (const Carried& carried : loop.carried) {
      const size_t port = boxOf_[carried.current] = folded_ ? head : addPort(place, nameOf(carried.current, "carried"));
      pass(carried.initial, port, boxOf_.contains(carried.initial) ? "" : "at first ");
    }
    addBody(loop.body, place, head);
    if (!loop.counted && boxOf_.contains(loop.again))
      carried_[addArrow(boxOf_.at(loop.again), head, Arrow::Kind::nextTrip, "again? ")].insert(loop.again);
    size_t exit = 0;
    for (const Carried& carried : loop.carried) {
      if (!folded_) {
        exit = addPort(place, "next " + nameOf(carried.current, "value"));
      } else if (&carried == loop.carried.data()) {
        exit = addPort(place, "next trip");
      }
      pass(carried.next, exit);
      addArrow(exit, boxOf_.at(carried.current), Arrow::Kind::nextTrip);
      boxOf_[carried.final] = exit;
    }
  }

  /// A recursive function, a checkpoint, or a transform in the graph as written.
  void addFunction(const Node& node, const Place& place) {
    const Region& body = graph_[node.regions[0]];
    const size_t head = addPort(place, body.params.empty() ? "start"
                                       : folded_           ? "arguments"
                                                           : nameOf(body.params[0], "argument"));
    for (size_t i = 0; i < body.params.size(); ++i) {
      const bool given = i < node.inputs.size();
      const size_t port =
          folded_ || i == 0 ? head : addPort(place, nameOf(body.params[i], given ? "argument" : "itself"));
      if (given) pass(node.inputs[i], port);
      boxOf_[body.params[i]] = port;
    }
    addBody(node.regions[0], place, head);
    const size_t exit =
        addPort(place, node.primitive == &prim::recursive ? "return" : std::string(node.primitive->name));
    for (const Value result : body.results) pass(result, exit);
    for (size_t i = body.params.size(); i < node.inputs.size(); ++i) pass(node.inputs[i], exit);
    for (const Value output : node.outputs) boxOf_[output] = exit;
  }

  void addNodes(RegionId region, const Place& place) {
    for (const NodeId id : graph_[region].nodes) {
      const Node& node = graph_[id];
      const bool counts = node.primitive->shape && isRandomCounter(node.outputs[0]);
      if (isLiteral(graph_, node) || (folded_ && counts)) continue;
      if (node.regions.empty() || (folded_ && (place.depth >= folding_.regionDepth || isOneCall(graph_, node)))) {
        addToBox(id, place.frame);
        continue;
      }
      const Place inside = addFrame(regionLabel(node), place, node.origin);
      if (node.primitive == &prim::branch) {
        addBranch(node, inside);
      } else if (node.primitive == &prim::loop) {
        addLoop(node, inside);
      } else {
        addFunction(node, inside);
      }
    }
  }

  const Graph& graph_;
  const Modules& modules_;
  const Folding& folding_;
  bool folded_;
  size_t mostBoxes_;
  Diagram diagram_;
  std::vector<std::vector<NodeId>> members_;  // of each box
  std::vector<std::set<size_t>> successors_;
  std::vector<std::set<Value>> carried_;  // by each arrow
  std::unordered_map<Value, size_t> boxOf_;
  std::set<Value> dataFree_;                        // made of parameters and constants alone
  std::unordered_map<std::string, size_t> latest_;  // the last box of each group
  std::map<std::tuple<size_t, size_t, Arrow::Kind, std::string>, size_t> arrowOf_;
};

}  // namespace

std::optional<Diagram> diagramOf(const Graph& graph, const Modules& modules, const Folding& folding, size_t mostBoxes) {
  try {
    return DiagramBuilder(graph, modules, folding, mostBoxes).build();
  } catch (const TooManyBoxes&) {
    return std::nullopt;
  }
}

}  // namespace wick::core::view
