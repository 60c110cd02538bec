#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/entry_state.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace wick::core {
namespace {

class StateResolver {
 public:
  explicit StateResolver(const std::vector<RecordedEntry>& entries) {
    for (const RecordedEntry& entry : entries)
      for (const Touch& touch : entry.touched)
        if (touch.assigned() && numbers_.try_emplace(touch.variable.get(), count_).second) {
          state_.push_back(touch.variable);
          count_ += 1 + std::ssize(touch.sizes);
        }
  }

  void run(const std::vector<RecordedEntry>& entries) {
    for (const RecordedEntry& entry : entries) connect(entry);
    if (!state_.empty()) recordStart();
    requireUntrainedWeights();
    putEntriesLast(graph_);  // they see the root as the snippet left it
  }

 private:
  /// A variable's value as state: the sizes that vary, and then the tensor.
  std::vector<Value> withSizes(const Variable& variable, Value value) {
    std::vector<Value> values;
    for (const size_t axis : variable.varying()) values.push_back(valueOf(graph_.type(value).shape[axis]));
    values.push_back(value);
    return values;
  }

  void recordWrite(const std::vector<Value>& values, const std::vector<std::string>& labels, Attributes attributes) {
    const NodeId write = trace_.add({&prim::writeState, values, std::move(attributes)});
    for (size_t i = 0; i < values.size(); ++i) graph_[trace_.addOutput(write, graph_.type(values[i]))].name = labels[i];
  }

  void connect(const RecordedEntry& entry) {
    const OpScope scope(graph_[entry.node].origin);
    const RegionId region = graph_[entry.node].regions[0];
    Substitution fixed(graph_);
    std::vector<const Touch*> changing;
    for (const Touch& touch : entry.touched) {
      if (numbers_.contains(touch.variable.get())) {
        changing.push_back(&touch);
        continue;
      }
      const std::vector<Value> values = withSizes(*touch.variable, touch.variable->read({}));
      for (size_t i = 0; i < touch.sizes.size(); ++i) fixed.replace(touch.sizes[i], values[i]);
      fixed.replace(touch.inside, values.back());
    }
    if (!changing.empty()) readAndWrite(region, changing);
    fixed.applyTo(region);
  }

  /// A variable that this entry only reads is written too, with itself, which keeps its storage from other uses.
  void readAndWrite(RegionId region, const std::vector<const Touch*>& touches) {
    const OpenRegion reopened(RegionKind::once, region);
    Integers states;
    std::vector<Value> before, after;
    std::vector<std::string> labels;
    for (const Touch* touch : touches) {
      before.insert(before.end(), touch->sizes.begin(), touch->sizes.end());
      before.push_back(touch->inside);
      int64_t number = numbers_.at(touch->variable.get());
      for (const Value value : withSizes(*touch->variable, touch->after)) {
        after.push_back(value);
        states.push_back(number++);
        labels.push_back(touch->variable->label());
      }
    }
    const NodeId read = trace_.add({&prim::readState, {}, {{"states", states}}, {}, before});
    for (const Value value : before) graph_[value].node = read;
    std::vector<NodeId>& nodes = graph_[region].nodes;
    std::rotate(nodes.begin(), nodes.end() - 1, nodes.end());
    recordWrite(after, labels, {{"states", states}});
  }

  /// The node that takes a value from the file of weights, if one does.
  Node* sourceInFile(Value value) {
    if (const Node* transfer = graph_.definedBy(value, prim::transfer)) value = transfer->inputs[0];
    const bool inFile = graph_.definedBy(value, prim::stored) || graph_.definedBy(value, prim::libraryWeight);
    return inFile ? &graph_[graph_[value].node] : nullptr;
  }

  /// A parameter that came from the file of weights is saved under its name there. Its own comes before a copy of it.
  std::unordered_map<const Variable*, std::string> findWeights() {
    std::unordered_map<const Variable*, std::string> names;
    for (const bool namesake : {true, false}) {
      for (const auto& variable : state_) {
        const Node* source = variable->name().empty() ? nullptr : sourceInFile(variable->read({}));
        if (source == nullptr) continue;
        const auto& name = source->attributes.get<std::string>("name");
        if ((name == variable->name()) == namesake && trained_.insert(source).second) names[variable.get()] = name;
      }
    }
    return names;
  }

  void recordStart() {
    const OpScope scope(Origin{{}, "start"});
    const auto weightNames = findWeights();
    std::set<std::string> taken;
    forEachNode(graph_, Graph::root(), [&](const Node& node) {
      if (node.primitive == &prim::stored || node.primitive == &prim::libraryWeight)
        taken.insert(node.attributes.get<std::string>("name"));
    });
    OpenRegion region(RegionKind::once);
    std::vector<Value> values;
    std::vector<Literal> names;
    std::vector<std::string> labels;
    Integers states, weights;
    for (const auto& variable : state_) {
      const bool isWeight = weightNames.contains(variable.get());
      std::string name = isWeight ? weightNames.at(variable.get()) : variable->name();
      if (!isWeight && (name.empty() || !taken.insert(name).second)) name += fmt::format("#{}", values.size());
      for (const Value value : withSizes(*variable, variable->read({}))) {
        // An optimizer's zeros are filled in where they are needed, and not kept to be copied.
        const auto literal = literalOf(graph_, value);
        states.push_back(std::ssize(values));
        values.push_back(literal ? constantOf(*literal, graph_.type(value)) : value);
        names.emplace_back(variable->varying().empty() && graph_.type(value).dtype.bytes() > 0 ? name : "");
        labels.push_back(variable->label());
        weights.push_back(isWeight ? 1 : 0);
      }
    }
    recordWrite(values, labels, {{"states", states}, {"names", names}, {"weights", weights}});
    region.close();
    trace_.add({&prim::entry, {}, {{"name", std::string()}}, {region.id()}});
  }

  /// Weights that nothing trains are of no use as the snippet left them, so they must be in the file.
  void requireUntrainedWeights() {
    for (const NodeId id : graph_[Graph::root()].nodes) {
      Node& node = graph_[id];
      if (node.primitive != &prim::libraryWeight || trained_.contains(&node)) continue;
      node.primitive = &prim::stored;
      node.inputs.clear();
    }
  }

  Trace& trace_ = Trace::current();
  Graph& graph_ = trace_.graph();
  std::vector<std::shared_ptr<Variable>> state_;
  std::unordered_map<const Variable*, int64_t> numbers_;  // of the first of the values that each is kept as
  int64_t count_ = 0;
  std::set<const Node*> trained_;
};

}  // namespace

void resolveEntryState(const std::vector<RecordedEntry>& entries) { StateResolver(entries).run(entries); }

}  // namespace wick::core
