#include <wick/codegen/lower/epilogues.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/plan/lifetimes.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/program.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/runtime_object.hpp>
#include <wick/staging/stored.hpp>

#include <algorithm>

namespace wick::core {
namespace {

/// The first and last moments of a region.
struct Span {
  int64_t begin, end;
};

class Analysis {
 public:
  explicit Analysis(const Program& program) : program_(program), graph_(program.graph) {}

  Lifetimes run() {
    number(Graph::root());
    for (const Value value : result_.shared) use(value, 2 * steps_);
    for (const auto& [value, born] : births_) cover(result_.live[value], graph_[value].region, born, uses_[value]);
    for (const CallSite& call : calls_) findKept(call);
    for (const auto& [value, moment] : writes_) addMoment(result_.live[value], moment);
    return std::move(result_);
  }

 private:
  /// A branch, loop or recursion of some region.
  struct Holder {
    const Node* node;
    Span span;
  };

  struct CallSite {
    NodeId node;
    int64_t functionEntry, moment;
  };

  static bool covers(const Intervals& live, int64_t moment) {
    const auto after = live.upper_bound(moment);
    return after != live.begin() && std::prev(after)->second >= moment;
  }

  static void addMoment(Intervals& live, int64_t moment) {
    if (!covers(live, moment)) live[moment] = moment;
  }

  void findKept(const CallSite& call) {
    std::vector<Value>& kept = result_.keptAcross[call.node];
    for (const auto& [value, live] : result_.live)
      if (births_.at(value) > call.functionEntry && covers(live, call.moment + 1)) kept.push_back(value);
  }

  /// Notes that a value's storage is written at a moment that is not its birth.
  void overwrite(const std::vector<Value>& values, int64_t moment) {
    for (const Value value : values)
      if (!program_.isScalar(value)) writes_.emplace_back(value, moment);
  }

  /// A call hands its arguments to the function's parameters, and takes its results from the function's outputs.
  void numberCall(NodeId id) {
    const Node& node = graph_[id];
    const auto& [function, entry] = functions_.at(node.inputs.back());
    const std::vector<Value>& params = graph_[function->regions[0]].params;
    const int64_t call = step();
    move(id, {}, params, node.inputs, call);
    overwrite(params, call + 1);
    const int64_t back = step();
    overwrite(function->outputs, back);
    MoveSet results{true, id, {}, back, {}};
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      define(node.outputs[i], back + 1);
      if (!program_.isScalar(node.outputs[i])) results.moves.push_back({node.outputs[i], function->outputs[i]});
    }
    result_.moveSets.push_back(std::move(results));
    calls_.push_back({id, entry, call});
  }

  int64_t step() { return 2 * steps_++; }

  void use(Value value, int64_t moment) {
    if (program_.isScalar(value)) return;
    uses_[value].push_back(moment);
    if (inEntry_ && graph_[value].region == Graph::root()) result_.shared.insert(value);
  }

  void define(Value value, int64_t moment) {
    if (!program_.isScalar(value)) births_[value] = moment;
  }

  /// Hands `from[i]` to `to[i]` at one step.
  void move(NodeId node, RegionId region, const std::vector<Value>& to, const std::vector<Value>& from,
            int64_t moment) {
    MoveSet set{false, node, region, moment, {}};
    for (size_t i = 0; i < from.size(); ++i) {
      use(from[i], moment);
      if (!program_.isScalar(to[i])) set.moves.push_back({to[i], from[i]});
    }
    result_.moveSets.push_back(std::move(set));
  }

  bool hasOneLayout(NodeId id) const {
    const std::vector<Value>& outputs = graph_[id].outputs;
    return std::ranges::all_of(outputs, [&](Value v) { return program_.layout(v) == program_.layout(outputs[0]); });
  }

  /// Whether one nest makes several stores to an output, as to the parts of a concat.
  static bool isStoredInParts(const LoopForm& form, Value output) {
    return form.nests.size() == 1 && std::ranges::count_if(form.nests[0].stores, [&](const Store& store) {
                                       return store.target.value == output;
                                     }) > 1;
  }

  /// Whether a kernel reads each element of `input` only to compute the same element of its outputs. An output that it
  /// stores in parts does not count, because that is born early enough to overwrite nothing.
  bool canOverwrite(NodeId id, const LoopForm& form, Value input) const {
    if (form.nests.size() != 1 || form.startsAs) return false;
    Nest nest = form.nests[0];
    std::erase_if(nest.stores, [&](const Store& store) { return isStoredInParts(form, store.target.value); });
    if (nest.stores.empty() || !definesEveryElement(graph_, nest)) return false;
    if (!result_.reuses.empty() && result_.reuses.back().from == input && hasOneLayout(id) &&
        graph_[result_.reuses.back().to].node == id)
      return true;
    bool safe = std::ranges::all_of(nest.stores, [&](const Store& store) {
      const Value output = store.target.value;
      return graph_.type(output).shape == graph_.type(input).shape && program_.layout(output) == program_.layout(input);
    });
    program_.forEachLoad(id, [&](const ExprNode& expr) {
      safe = safe && (expr.load.value != input || samePosition(expr.load, nest.stores[0].target));
    });
    return safe;
  }

  void numberClaimed(NodeId id, int64_t moment) {
    const Claimed& claimed = program_.claimed.at(id);
    std::vector<Value> before, after;
    for (size_t i = 0; i < claimed.inputs.size(); ++i) {
      const Value input = claimed.inputs[i].load->load.value;
      if (const auto output = claimed.claim.inputs[i].becomes) {
        before.push_back(input);
        after.push_back(graph_[id].outputs[*output]);
      } else {
        use(input, moment + 1);
      }
    }
    if (!before.empty()) move(id, {}, after, before, moment);
    if (const auto group = program_.groups.find(id); group != program_.groups.end())
      if (const auto successor = successorOfResult(program_, group->second))
        result_.reuses.push_back({*successor, graph_[id].outputs[0]});
  }

  void numberStep(NodeId id) {
    const int64_t moment = step();
    const auto kernel = program_.fused.find(id);
    if (const Node& node = graph_[id]; updatesLastInput(node)) {
      for (size_t i = 0; i + 1 < node.inputs.size(); ++i) use(node.inputs[i], moment + 1);
      move(id, {}, node.outputs, {node.inputs.back()}, moment);
    } else if (node.primitive == &prim::writeState) {
      move(id, {}, node.outputs, node.inputs, moment);
    } else if (program_.claimed.contains(id)) {
      numberClaimed(id, moment);
    } else if (kernel == program_.fused.end()) {
      for (const Value input : program_.reads(id)) use(input, moment + 1);
    } else {
      const LoopForm& form = kernel->second.form;
      if (form.startsAs) move(id, {}, graph_[id].outputs, {form.startsAs}, moment);
      program_.forEachLoad(id, [&](const ExprNode& expr) {
        if (!program_.isScalar(expr.load.value))
          use(expr.load.value, canOverwrite(id, form, expr.load.value) ? moment : moment + 1);
      });
    }
    for (const Value output : graph_[id].outputs)
      define(output,
             kernel != program_.fused.end() && isStoredInParts(kernel->second.form, output) ? moment : moment + 1);
  }

  void numberControl(NodeId id, RegionId parent) {
    const Node& node = graph_[id];
    const int64_t entry = step();
    const bool loop = node.primitive == &prim::loop;
    if (node.primitive != &prim::branch) move(id, {}, graph_[node.regions[0]].params, node.inputs, entry);
    if (node.primitive == &prim::recursive) functions_[graph_[node.regions[0]].params.back()] = {&node, entry};
    int64_t exit = entry;
    for (const RegionId inner : node.regions) {
      const Region& region = graph_[inner];
      const int64_t begin = step();
      for (size_t i = 0; i < region.params.size(); ++i) {
        define(region.params[i], entry + 1);
        if (loop && !program_.isScalar(region.params[i]))
          result_.aliases.push_back({node.outputs[i], region.params[i]});
      }
      number(inner);
      exit = step();
      move({}, inner, node.outputs, region.results, exit);
      spans_[inner] = {begin, exit + 1};
      overwrite(node.outputs, exit + 1);
    }
    for (const Value output : node.outputs) define(output, exit + 1);
    holders_[parent].push_back({&node, {entry + 2, exit + 1}});
  }

  bool canFail(NodeId id) const {
    const Node& node = graph_[id];
    if (node.primitive == &prim::require || node.primitive == &prim::fail || node.primitive == &prim::entryShape ||
        node.primitive == &prim::entryInput)
      return true;
    if (const auto kernel = program_.fused.find(id); kernel != program_.fused.end())
      return std::ranges::any_of(kernel->second.form.nests, [](const Nest& n) { return anyExpr(rootsOf(n), mayFail); });
    return std::ranges::any_of(node.regions, [&](RegionId inner) {
      return std::ranges::any_of(graph_[inner].nodes, [&](NodeId each) { return canFail(each); });
    });
  }

  void numberEntry(const Node& entry) {
    const RegionId region = entry.regions[0];
    int64_t safe = 2 * steps_;  // from this moment nothing fails
    inEntry_ = true;
    for (const NodeId id : graph_[region].nodes) {
      numberNode(id, region);
      if (canFail(id)) safe = 2 * std::max(steps_, result_.groups.empty() ? 0 : result_.groups.rbegin()->second + 1);
    }
    inEntry_ = false;
    const int64_t end = step();
    for (const Node* input : stepsOf(graph_, entry, prim::entryInput)) use(input->outputs[0], end + 1);
    for (const Primitive* primitive : {&prim::readState, &prim::writeState}) {
      for (const Node* node : stepsOf(graph_, entry, *primitive)) {
        for (size_t i = 0; i < node->outputs.size(); ++i) {
          const Value value = node->outputs[i];
          if (program_.isScalar(value)) continue;
          if (primitive == &prim::readState && safe > births_.at(value)) use(value, safe);
          const Value first =
              result_.state.try_emplace(node->attributes.get<Integers>("states")[i], value).first->second;
          result_.aliases.push_back({first, value});
        }
      }
    }
  }

  void numberNode(NodeId id, RegionId region) {
    const Node& node = graph_[id];
    result_.moments[id] = 2 * steps_;
    if (const auto group = program_.groups.find(id); group != program_.groups.end())
      result_.groups[steps_] = steps_ + std::ssize(group->second.nodes) - 1;
    if (node.primitive == &prim::call) {
      numberCall(id);
    } else if (node.primitive == &prim::entry) {
      numberEntry(node);
    } else if (node.regions.empty()) {
      numberStep(id);
    } else {
      numberControl(id, region);
    }
    // A weight points into the file, or at what stands in for that.
    if (program_.isLibrary && (node.primitive == &prim::stored || node.primitive == &prim::libraryWeight) &&
        !program_.isScalar(node.outputs[0])) {
      result_.shared.insert(node.outputs[0]);
      result_.shared.insert(node.inputs.begin(), node.inputs.end());
    }
  }

  void number(RegionId region) {
    for (const NodeId id : graph_[region].nodes) numberNode(id, region);
  }

  /// Adds the moments from `from` to the last of `uses`, which all lie in `region`.
  void cover(Intervals& live, RegionId region, int64_t from, std::vector<int64_t> uses) {
    const int64_t last = uses.empty() ? from : std::ranges::max(uses);
    const std::vector<Holder>& holders = holders_[region];
    const auto holder = std::ranges::partition_point(holders, [&](const Holder& h) { return h.span.end < last; });
    if (uses.empty() || holder == holders.end() || last < holder->span.begin) {
      live[from] = last;
    } else if (holder->node->primitive != &prim::branch) {
      live[from] = holder->span.end;
    } else {
      live[from] = holder->span.begin - 1;
      for (const RegionId arm : holder->node->regions) {
        const Span span = spans_.at(arm);
        std::vector<int64_t> inside;
        std::ranges::copy_if(uses, std::back_inserter(inside),
                             [&](int64_t use) { return span.begin <= use && use <= span.end; });
        if (!inside.empty()) cover(live, arm, span.begin, std::move(inside));
      }
    }
  }

  const Program& program_;
  const Graph& graph_;
  int64_t steps_ = 0;
  bool inEntry_ = false;
  std::unordered_map<Value, int64_t> births_;
  std::unordered_map<Value, std::vector<int64_t>> uses_;
  std::unordered_map<RegionId, Span> spans_;
  std::unordered_map<RegionId, std::vector<Holder>> holders_;
  std::unordered_map<Value, std::pair<const Node*, int64_t>> functions_;  // and the moment of entry, by handle
  std::vector<CallSite> calls_;
  std::vector<std::pair<Value, int64_t>> writes_;
  Lifetimes result_;
};

}  // namespace

Lifetimes findLifetimes(const Program& program) { return Analysis(program).run(); }

}  // namespace wick::core
