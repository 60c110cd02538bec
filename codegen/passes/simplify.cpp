#include <wick/codegen/passes/batch_norm_parts.hpp>
#include <wick/codegen/passes/editor.hpp>
#include <wick/codegen/passes/simplify.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace wick::core {
namespace {

/// The node that a rule is tried on.
struct Subject {
  const Graph& graph;
  const Node& node;

  const Type& output() const { return graph.type(node.outputs[0]); }
  const Type& input(size_t i) const { return graph.type(node.inputs[i]); }
  /// What defines the first input.
  const Node& inner() const { return graph[graph[node.inputs[0]].node]; }
};

bool keepsType(const Subject& at) { return at.output() == at.input(0); }
bool restoresShape(const Subject& at) { return at.output().shape == at.graph.type(at.inner().inputs[0]).shape; }

bool keepsCount(const Subject& at) {
  return numel(at.output().shape) == numel(at.graph.type(at.inner().inputs[0]).shape);
}

/// Only a constant 1 broadcasts, so a size that the inner broadcast found to be 1 needs that broadcast.
bool findsNoOnes(const Subject& at) {
  const Shape& own = at.graph.type(at.inner().inputs[0]).shape;
  return std::equal(own.rbegin(), own.rend(), at.input(0).shape.rbegin(),
                    [](const Dim& before, const Dim& after) { return before == 1 || after != 1; });
}

bool coversAll(const Subject& at) {
  const Attributes& attributes = at.node.attributes;
  return attributes.get<Dim>("start") == 0 && attributes.get<int64_t>("step") == 1 &&
         attributes.get<Dim>("length") == at.input(0).shape[attributes.get<int64_t>("axis")];
}

/// The order of one permutation that does the work of the node's two.
Integers composedOrder(const Subject& at) {
  Integers order = at.node.attributes.get<Integers>("order");
  for (int64_t& axis : order) axis = at.inner().attributes.get<Integers>("order")[axis];
  return order;
}

bool restoresOrder(const Subject& at) { return std::ranges::is_sorted(composedOrder(at)); }

/// A checked index lies in [0, extent).
bool passedAlready(const Subject& at) {
  return at.graph.definedBy(at.node.inputs[0], *at.node.primitive) != nullptr &&
         provablyAtMost(at.node.attributes.get<Dim>("low"), 0) &&
         provablyAtMost(at.inner().attributes.get<Dim>("extent"), at.node.attributes.get<Dim>("extent"));
}

/// A letter is any value, and a digit is a tensor full of that number. An op in `after` has the attributes of the one
/// that it replaces, if they are the same op. What comes out is broadcast to the shape that went in.
struct Identity {
  std::string_view before, after;
  bool (*condition)(const Subject&) = nullptr;
};

// `x * 0` and `x - x` are not here. They would hide a NaN, or for integers an error in computing x.
constexpr auto identities = std::to_array<Identity>({
    {"add(x, 0)", "x"},
    {"add(0, x)", "x"},
    {"add(x, negate(y))", "subtract(x, y)"},
    {"add(negate(x), y)", "subtract(y, x)"},
    {"subtract(x, 0)", "x"},
    {"subtract(x, negate(y))", "add(x, y)"},
    {"multiply(x, 1)", "x"},
    {"multiply(1, x)", "x"},
    {"divide(x, 1)", "x"},
    {"negate(negate(x))", "x"},
    {"logical_not(logical_not(x))", "x"},
    {"where(1, x, y)", "x"},
    {"where(0, x, y)", "y"},
    {"cast(x)", "x", keepsType},
    {"reshape(x)", "x", keepsType},
    {"reshape(reshape(x))", "x", restoresShape},
    {"reshape(reshape(x))", "reshape(x)", keepsCount},
    {"permute(permute(x))", "x", restoresOrder},
    {"permute(permute(x))", "permute(x)"},
    {"broadcast(broadcast(x))", "broadcast(x)", findsNoOnes},
    {"slice(x)", "x", coversAll},
    {"slice_set(x, y)", "y", coversAll},
    {"slice_add(0, y)", "y", coversAll},
    {"check_index(x)", "x", passedAlready},
});

/// One side of an identity.
struct Pattern {
  std::string_view head;
  std::vector<Pattern> args = {};

  static Pattern parse(std::string_view& text) {
    Pattern term{text.substr(0, text.find_first_of("(,)"))};
    text.remove_prefix(term.head.size());
    if (!text.starts_with('(')) return term;
    while (!text.starts_with(')')) {
      text.remove_prefix(text.starts_with('(') ? 1 : 2);
      term.args.push_back(parse(text));
    }
    text.remove_prefix(1);
    return term;
  }

  bool isNumber() const { return head == "0" || head == "1"; }
  Literal number(DType dtype) const { return convert(int64_t{head[0] - '0'}, dtype); }
};

class Simplifier {
 public:
  explicit Simplifier(Graph& graph)
      : graph_(graph), editor_(graph), fixed_(batchNormParts(graph)), uses_(countUses(graph)) {
    for (Identity identity : identities) {
      const Pattern before = Pattern::parse(identity.before);
      rules_[before.head].push_back({before, Pattern::parse(identity.after), identity.condition});
    }
  }

  void run() {
    editor_.run([&](const Node& node) {
      if (node.primitive == &prim::loop) return dropUnchanged(node);
      const auto rules = rules_.find(node.primitive->name);
      if (rules == rules_.end() || fixed_.contains(node.outputs[0])) return;
      for (const Parsed& rule : rules->second)
        if (apply(rule, node)) return;
      if (node.primitive->name == "add") joinSteps(node);
    });
  }

 private:
  struct Parsed {
    Pattern before, after;
    bool (*condition)(const Subject&);
  };

  /// A scalar that a loop carries without changing it is just its initial value.
  void dropUnchanged(const Node& node) {
    for (const Carried& slot : LoopView(graph_, node).carried) {
      const Type& type = graph_.type(slot.current);
      if (slot.next != slot.current || type.rank() > 0 || type != graph_.type(slot.initial)) continue;
      editor_.replace(slot.current, slot.initial);
      editor_.replace(slot.final, slot.initial);
    }
  }

  /// `(x + 1) + 1` becomes `x + 2` for a counter whose value in between nothing else reads.
  void joinSteps(const Node& node) {
    const Value between = node.inputs[0];
    const NodeId id = graph_[between].node;
    if (graph_.type(node.outputs[0]) != Type{int64} || !id || graph_[id].primitive != node.primitive ||
        between.index >= uses_.size() || uses_[between.index] != 1)
      return;
    const auto first = literalOf(graph_, graph_[id].inputs[1]);
    const auto second = literalOf(graph_, node.inputs[1]);
    int64_t both = 0;
    if (!first || !second || __builtin_add_overflow(std::get<int64_t>(*first), std::get<int64_t>(*second), &both))
      return;
    const Value sum = editor_.add(*node.primitive, {graph_[id].inputs[0], editor_.add(constantNode(both, {int64}))});
    uses_.resize(graph_.valueCount());
    uses_[sum.index] = uses_[node.outputs[0].index];
    editor_.replace(node.outputs[0], sum);
  }

  bool isFullOf(Value value, const Pattern& number) const {
    const NodeId id = graph_[value].node;
    if (id && graph_[id].primitive->name == "broadcast") value = graph_[id].inputs[0];
    return literalOf(graph_, value) == number.number(graph_.type(value).dtype);
  }

  bool match(const Pattern& term, Value value) {
    if (term.isNumber()) return isFullOf(value, term);
    if (term.args.empty()) return bound_.try_emplace(term.head, value).first->second == value;
    const NodeId id = graph_[value].node;
    return id && graph_[id].primitive->name == term.head &&
           std::ranges::equal(term.args, graph_[id].inputs,
                              [&](const Pattern& arg, Value input) { return match(arg, input); });
  }

  Value build(const Pattern& term, const Node& node) {
    if (term.args.empty()) return bound_.at(term.head);
    std::vector<Value> inputs(term.args.size());
    std::ranges::transform(term.args, inputs.begin(), [&](const Pattern& arg) { return build(arg, node); });
    if (term.head != node.primitive->name) return editor_.add(builtIn(term.head), inputs);
    if (node.primitive == &prim::permute)
      return editor_.add(prim::permute, inputs, {{"order", composedOrder({graph_, node})}});
    return editor_.add(*node.primitive, inputs, node.attributes);
  }

  bool apply(const Parsed& rule, const Node& node) {
    const Value output = node.outputs[0];
    bound_.clear();
    if (!match(rule.before, output) || (rule.condition != nullptr && !rule.condition({graph_, node}))) return false;
    Value value = build(rule.after, node);
    const Type& wanted = graph_.type(output);
    if (graph_.type(value).placement != wanted.placement) return false;
    if (graph_.type(value).shape != wanted.shape)
      value = editor_.add(builtIn("broadcast"), {value}, {{"shape", wanted.shape}});
    editor_.replace(output, value);
    return true;
  }

  Graph& graph_;
  Editor editor_;
  std::unordered_set<Value> fixed_;
  std::vector<int> uses_;
  std::map<std::string_view, std::vector<Parsed>> rules_;
  std::map<std::string_view, Value> bound_;
};

}  // namespace

void simplifyAlgebra(Graph& graph) { Simplifier(graph).run(); }

}  // namespace wick::core
