#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/indices.hpp>
#include <wick/tensor/comprehension/statement/encoding.hpp>
#include <wick/tensor/ops/lanes.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace wick::core::tc {
namespace {

class Encoder {
 public:
  Encoder(const Statement& statement, std::vector<Value> inputs) : statement_(statement), inputs_(std::move(inputs)) {}

  Encoded result() {
    std::string code;
    for (const TermId id : statement_.used()) {
      code += fmt::format("v{} = {}; ", names_.size(), spell(statement_[id]));
      names_.emplace(id, fmt::format("v{}", names_.size()));
    }
    const Combine combine = statement_.combine;
    code += fmt::format("y({}) {}= {}", spell(statement_.target),
                        combine == Combine::add   ? "+"
                        : combine == Combine::max ? "max"
                        : combine == Combine::min ? "min"
                                                  : "",
                        names_.at(statement_.value));
    std::string_view separator = " where ";
    for (const Axis& axis : statement_.axes)
      if (const Span* span = statement_.spanOf(axis))
        code += fmt::format("{}{} in {}:{}", std::exchange(separator, ", "), spell(axis.index()),
                            names_.at(span->begin), names_.at(span->end));
    return {inputs_, {{"code", code}, {"extents", extentsOf(statement_.axes)}, {"sizes", sizes_}, {"dtype", float32}}};
  }

 private:
  template <class T>
  static size_t numberAmong(std::vector<T>& list, const T& item) {
    const size_t number = std::ranges::find(list, item) - list.begin();
    if (number == list.size()) list.push_back(item);
    return number;
  }

  std::string spell(const Dim& index) {
    return toString(index, [&](const Dim::Atom& atom) {
      using Kind = Dim::Atom::Kind;
      if (atom.kind == Kind::axis)
        return fmt::format("i{}", std::ranges::find(statement_.axes, atom.id, &Axis::id) - statement_.axes.begin());
      if (atom.kind == Kind::symbol)
        return fmt::format("s{}", numberAmong(sizes_, Dim::symbol(Value{atom.id}, atom.bounds)));
      const std::string a = spell(atom.operands->first);
      const std::string b = spell(atom.operands->second);
      return atom.kind == Kind::floorDiv ? fmt::format("(({}) / ({}))", a, b)
                                         : fmt::format("{}({}, {})", atom.kind == Kind::min ? "min" : "max", a, b);
    });
  }

  std::string spell(const Places& places) {
    std::vector<std::string> all;
    for (const Place& place : places) all.push_back(place.data ? names_.at(*place.data) : spell(place.index));
    return fmt::format("{}", fmt::join(all, ", "));
  }

  std::string spell(const Term& term) {
    const std::string_view type = term.dtype == float32 ? "real" : term.dtype.name();
    if (term.kind == Term::Kind::index) return fmt::format("index({})", spell(term.index));
    if (term.kind == Term::Kind::load) {
      const size_t input = numberAmong(inputs_, term.tensor);
      return fmt::format("x{}({})", input, spell(term.at));
    }
    if (term.kind == Term::Kind::constant) {
      return term.constant.index() == 0 ? fmt::format("{}({})", type, std::get<int64_t>(term.constant))
                                        : fmt::format("{}({:#})", type, std::get<double>(term.constant));
    }
    std::vector<std::string> operands;
    operands.reserve(term.operands.size());
    for (const TermId operand : term.operands) operands.push_back(names_.at(operand));
    return fmt::format("{}({})", term.function == &prim::cast ? type : term.function->name, fmt::join(operands, ", "));
  }

  const Statement& statement_;
  std::vector<Value> inputs_;
  Shape sizes_;
  std::map<TermId, std::string> names_;
};

/// A call as the one node of a graph of its own, whose values are scalars.
struct LoneCall {
  LoneCall(const Primitive& function, const std::vector<DType>& dtypes) : node{&function} {
    for (const DType dtype : dtypes) node.inputs.push_back(graph.addValue(Graph::root(), {dtype}));
  }

  Graph graph;
  Node node;
};

bool isScalarFunction(const Primitive* primitive) {
  using Batching = Value (*)(const Lanes&);
  const Batching* batching = primitive != nullptr ? primitive->batch.target<Batching>() : nullptr;
  return batching != nullptr && *batching == batching::elementwise && primitive->loops &&
         primitive->name != "check_index";
}

class Decoder {
 public:
  Decoder(const Attributes& attributes, const std::vector<Type>& types, const std::vector<Value>& inputs)
      : attributes_(attributes),
        types_(types),
        inputs_(inputs),
        source_(attributes.get<std::string>("code"), lineOfNode()) {
    for (const Dim& extent : attributes.get<Shape>("extents")) statement_.axes.push_back(Axis::fresh(extent));
  }

  Statement result() {
    const std::vector<Assignment> lines = parseStatements(source_);
    if (lines.empty()) source_.fail(0, "expected a statement");
    for (const Assignment& line : std::span(lines).first(lines.size() - 1)) {
      if (numberIn(line.targets[0], 'v') != ids_.size() || line.reduction != Reduction::none)
        source_.fail(line.targets[0].at, fmt::format("expected v{} =", ids_.size()));
      ids_.push_back(term(line.value));
    }
    const Assignment& last = lines.back();
    if (last.targets[0].text != "y" || last.reduction == Reduction::multiply)
      source_.fail(last.targets[0].at, "expected y(...) with =, +=, min= or max=");
    statement_.target = places(last.targets[0]);
    statement_.value = earlier(last.value);
    for (const Range& range : last.ranges) addSpan(range);
    constexpr std::array combines{Combine::assign, Combine::add, Combine::assign, Combine::min, Combine::max};
    statement_.combine = combines.at(static_cast<size_t>(last.reduction));
    return std::move(statement_);
  }

 private:
  static Line lineOfNode() { return Trace::active() != nullptr ? Trace::active()->origin().line : Line(); }

  /// The number of a name such as "v3".
  static size_t numberIn(const Expression& expression, char letter) {
    size_t number = SIZE_MAX;
    const std::string& text = expression.text;
    const bool whole = text[0] == letter &&
                       std::from_chars(&text[1], text.data() + text.size(), number).ptr == text.data() + text.size();
    return whole ? number : SIZE_MAX;
  }

  TermId earlier(const Expression& name) const {
    if (numberIn(name, 'v') >= ids_.size()) source_.fail(name.at, "expected the name of an earlier value");
    return ids_[numberIn(name, 'v')];
  }

  /// Unlike a user's, this text may divide by anything, since passes put other sizes in the place of the s's.
  Dim index(const Expression& expression) const {
    const auto& sizes = attributes_.get<Shape>("sizes");
    if (expression.kind == Expression::Kind::name && numberIn(expression, 's') < sizes.size())
      return sizes[numberIn(expression, 's')];
    if (expression.kind == Expression::Kind::name && numberIn(expression, 'i') < statement_.axes.size())
      return statement_.axes[numberIn(expression, 'i')].index();
    if (const auto literal = literalIn(source_, expression); literal && literal->index() == 0)
      return std::get<int64_t>(*literal);
    if (expression.is("-") && expression.operands.size() == 1) return 0 - index(expression.operands[0]);
    std::optional<Dim> result;
    if (expression.operands.size() == 2) {
      const Dim a = index(expression.operands[0]), b = index(expression.operands[1]);
      result = expression.is("/") ? Dim::floorDiv(a, b) : combinedIndex(expression.text, a, b);
    }
    if (!result) source_.fail(expression.at, "expected an index");
    return *result;
  }

  TermId position(const Expression& name) const {
    const TermId id = earlier(name);
    if (statement_[id].kind != Term::Kind::load || statement_[id].dtype != int64)
      source_.fail(name.at, "a position from data must be the load of an int64");
    return id;
  }

  Places places(const Expression& access) const {
    Places all;
    for (const Expression& subscript : access.operands)
      all.push_back(numberIn(subscript, 'v') == SIZE_MAX ? Place{index(subscript)} : Place{0, position(subscript)});
    return all;
  }

  void addSpan(const Range& range) {
    const std::vector<Axis>& axes = statement_.axes;
    const size_t number = numberIn(range.variable, 'i');
    const TermId begin = position(range.low), end = position(range.high);
    const std::vector<Axis> parents = statement_.axesIn({}, {begin, end});
    if (number >= axes.size() || axes[number].extent.constant() || statement_.spanOf(axes[number]) != nullptr ||
        parents.size() != statement_.axesIn({}, {begin}).size() ||
        (!parents.empty() &&
         std::ranges::find(axes, parents.back().id, &Axis::id) >= axes.begin() + static_cast<std::ptrdiff_t>(number)))
      source_.fail(range.variable.at, "expected an axis of unknown extent, after those that its start depends on");
    statement_.spans.push_back({axes[number].id, begin, end});
  }

  TermId load(const Expression& access, size_t input) {
    if (access.operands.size() != types_[input].rank()) source_.fail(access.at, "this input is " + types_[input].str());
    const Value tensor = inputs_.empty() ? Value{static_cast<uint32_t>(input)} : inputs_[input];
    return statement_.add({.kind = Term::Kind::load,
                           .dtype = types_[input].dtype,
                           .tensor = tensor,
                           .at = places(access),
                           .input = input});
  }

  TermId call(const Expression& expression) {
    Term term{.kind = Term::Kind::call, .dtype = float32, .function = findPrimitive(expression.text)};
    if (!isScalarFunction(term.function)) source_.fail(expression.at, "this is no elementwise primitive");
    std::vector<DType> dtypes;
    dtypes.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
      dtypes.push_back(statement_[term.operands.emplace_back(earlier(operand))].dtype);
    if (expression.text == "where" && (dtypes.size() != 3 || dtypes[1] != dtypes[2]))
      source_.fail(expression.at, "where takes a test, and two values of one dtype");
    const LoneCall lone(*term.function, dtypes);
    try {
      term.dtype = term.function->shape(Signature(lone.graph, lone.node.inputs, lone.node.attributes)).dtype;
    } catch (const InternalError&) {
      source_.fail(expression.at, "this primitive needs attributes");
    }
    return statement_.add(std::move(term));
  }

  TermId term(const Expression& expression) {
    if (expression.kind != Expression::Kind::call) source_.fail(expression.at, "expected a call");
    if (const size_t input = numberIn(expression, 'x'); input < types_.size()) return load(expression, input);
    if (expression.operands.empty()) source_.fail(expression.at, "expected an input, or a call with operands");
    const Expression& first = expression.operands[0];
    if (expression.text == "index") return statement_.index(index(first));
    const std::optional<DType> dtype =
        expression.text == "real" ? attributes_.get<DType>("dtype") : typeNamed(expression.text);
    if (!dtype) return call(expression);
    const std::optional<Literal> literal = literalIn(source_, first);
    return literal ? statement_.constant(*literal, *dtype) : statement_.cast(earlier(first), *dtype);
  }

  const Attributes& attributes_;
  const std::vector<Type>& types_;
  const std::vector<Value>& inputs_;
  Source source_;
  Statement statement_;
  std::vector<TermId> ids_;
};

Expr withOperands(const Expr& expr, const std::vector<Expr>& operands) {
  if (expr->kind == ExprNode::Kind::load) return operands.at(expr->load.value.index);
  auto copy = std::make_shared<ExprNode>(*expr);
  for (Expr& argument : copy->args) argument = withOperands(argument, operands);
  return copy;
}

}  // namespace

Encoded encode(const Statement& statement, std::vector<Value> inputs) {
  return Encoder(statement, std::move(inputs)).result();
}

Statement decode(const Attributes& attributes, const std::vector<Type>& types, const std::vector<Value>& inputs) {
  return Decoder(attributes, types, inputs).result();
}

Expr applied(const Term& call, const std::vector<Expr>& operands, const Origin& origin) {
  std::vector<DType> dtypes;
  dtypes.reserve(operands.size());
  for (const Expr& operand : operands) dtypes.push_back(operand->dtype);
  LoneCall lone(*call.function, dtypes);
  lone.node.origin = origin;
  lone.node.outputs = {lone.graph.addValue(Graph::root(), {call.dtype})};
  return withOperands(loopFormOf(lone.graph, lone.node).nests.at(0).stores[0].value, operands);
}

}  // namespace wick::core::tc
