#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/primitive/rule.hpp>
#include <wick/staging/program.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/import/contracts.hpp>
#include <wick/tensor/import/graph_reader.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace wick::core {
namespace {

using TermKind = syntax::Term::Kind;

/// A product of sums grows exponentially as it is multiplied out.
constexpr size_t mostTermsInASize = 256;

// Text cannot hold the C++ of a user's rule, but the op's value is its first input.
const Primitive customWithoutRule{
    .name = "custom",
    .shape = [](const Signature& in) { return in[0]; },
    .loops = [](LoopBuilder& out) { out.define([&](const Index& i) { return out.load(0, i); }); },
    .rule = [](const Call&) -> Rule { reject("graph text does not hold the derivative of a custom op"); },
};

Dim modestProduct(const Dim& a, const Dim& b) {
  if ((a.terms().size() + 1) * (b.terms().size() + 1) > 4 * mostTermsInASize)
    reject(fmt::format("a size has more than {} terms", mostTermsInASize));
  return a * b;
}

void checkSizes(const Shape& shape) {
  if (shape.size() > syntax::mostAxes) reject(fmt::format("a tensor has more than {} axes", syntax::mostAxes));
  Dim count = 1;
  for (const Dim& size : shape) count = modestProduct(count, size);
  requireShape(shape);
}

bool isLiteralTerm(const syntax::Term& term) {
  return term.kind == TermKind::integer || term.kind == TermKind::real || term.kind == TermKind::string;
}

std::string_view placeName(Placement placement) { return placement == Placement::host ? "host" : "device"; }

Attribute wordAttribute(const std::string& word) {
  if (word == "host" || word == "device") return word == "host" ? Placement::host : Placement::device;
  if (const auto dtype = syntax::dtypeNamed(word)) return *dtype;
  reject(word + " is not a dtype, host or device", "a value is written %" + word + ", and a string in double quotes");
}

}  // namespace

void GraphReader::at(Line line, std::string_view op, const std::function<void()>& work) {
  const OpScope scope(Origin{line, op});
  try {
    work();
  } catch (const Error& error) {
    if (!error.hasLine) reject(error.what());
    throw;
  } catch (const InternalError& error) {  // what a primitive takes on trust from its op
    reject(error.what());
  }
}

void GraphReader::expectCount(std::string_view what, size_t wanted, size_t given) {
  if (given != wanted) reject(fmt::format("needs {} {}{}, not {}", wanted, what, wanted == 1 ? "" : "s", given));
}

void GraphReader::requireWithin(const Dim& value, Bounds bounds, std::string_view what) {
  if (bounds.low != INT64_MIN) requireAtMost(bounds.low, value, fmt::format("{} is $b, below its bound of $a", what));
  if (bounds.high != INT64_MAX) requireAtMost(value, bounds.high, fmt::format("{} is $a, above its bound of $b", what));
}

void GraphReader::bind(const std::string& label, Value value) {
  if (!labels_.emplace(label, value).second) reject(fmt::format("%{} is defined already", label));
  bound_.push_back(label);
}

void GraphReader::bind(const syntax::Definition& definition, Value value) {
  bind(definition.label, value);
  graph_[value].name = definition.name;
}

void GraphReader::unbind(size_t count) {
  for (; bound_.size() > count; bound_.pop_back()) labels_.erase(bound_.back());
}

Value GraphReader::lookUp(const std::string& label) const {
  const auto found = labels_.find(label);
  if (found == labels_.end())
    reject(fmt::format("%{} is not defined here", label),
           "a value is visible after its node, up to the end of its region");
  return found->second;
}

Dim GraphReader::size(const syntax::Term& term) const {
  switch (term.kind) {
    case TermKind::integer:
      return std::get<int64_t>(term.literal);
    case TermKind::value: {
      const Value value = lookUp(term.text());
      if (graph_.type(value) != Type{int64})
        reject(fmt::format("the size %{} must be a host int64, not {}", term.text(), graph_.type(value).str()));
      return graph_.symbol(value);
    }
    case TermKind::negative:
      return 0 - size(term.parts[0]);
    case TermKind::floorDiv:
      return Dim::floorDiv(size(term.parts[0]), size(term.parts[1]));
    case TermKind::min:
      return Dim::min(size(term.parts[0]), size(term.parts[1]));
    case TermKind::max:
      return Dim::max(size(term.parts[0]), size(term.parts[1]));
    case TermKind::sum:
    case TermKind::product: {
      Dim total = term.kind == TermKind::sum ? 0 : 1;
      for (const syntax::Term& part : term.parts) {
        total = term.kind == TermKind::sum ? total + size(part) : modestProduct(total, size(part));
        if (total.terms().size() > mostTermsInASize || term.parts.size() > mostTermsInASize + 1)
          reject(fmt::format("a size has more than {} terms", mostTermsInASize));
      }
      return total;
    }
    default:
      reject("a size is made of integers and values", term.kind == TermKind::word ? "write %" + term.text() : "");
  }
}

Attribute GraphReader::attribute(const syntax::NamedTerm& written) const {
  const syntax::Term& term = written.value;
  if (written.kind.empty() && term.kind == TermKind::string) return term.text();
  if (written.kind.empty() && term.kind == TermKind::word) return wordAttribute(term.text());
  if (term.kind == TermKind::real)
    reject(fmt::format("the attribute {} cannot be a real", written.name), "reals go in a list, as in [0.5]");
  const bool isList = term.kind == TermKind::list;
  const std::span items = isList ? std::span(term.parts) : std::span(&term, 1);
  const bool whole = std::ranges::all_of(items, [](const auto& item) { return item.kind == TermKind::integer; });
  const bool literal = std::ranges::all_of(items, isLiteralTerm);
  const std::string_view kind = !written.kind.empty() ? std::string_view(written.kind)
                                : whole               ? usualKind(written.name, isList)
                                : !isList             ? "size"
                                : literal             ? "literals"
                                                      : "sizes";
  const auto each = [&](const auto& read) {
    std::vector<decltype(read(term))> values(items.size());
    std::ranges::transform(items, values.begin(), read);
    return values;
  };
  const auto integer = [](const syntax::Term& item) { return std::get<int64_t>(item.literal); };
  if (!isList && kind == "size") return size(term);
  if (!isList && kind == "integer" && whole) return integer(term);
  if (isList && kind == "integers" && whole) return each(integer);
  if (isList && kind == "literals" && literal) return each([](const syntax::Term& item) { return item.literal; });
  if (!isList || kind != "sizes") reject(fmt::format("the attribute {} is not of the kind {}", written.name, kind));
  Shape shape = each([&](const syntax::Term& item) { return size(item); });
  checkSizes(shape);
  return shape;
}

Value GraphReader::operand(const syntax::Term& term, std::optional<DType> dtype) const {
  if (term.kind == TermKind::value) return lookUp(term.text());
  if (term.kind == TermKind::word && (term.text() == "true" || term.text() == "false"))
    return constantOf(int64_t{term.text() == "true"}, {boolean});
  if (!isLiteralTerm(term))
    reject("an operand is a value, a number or a string", term.kind == TermKind::word ? "write %" + term.text() : "");
  const DType own = term.kind == TermKind::integer ? int64 : term.kind == TermKind::real ? float64 : detail::text;
  return constantOf(checkedLiteral(term.literal, dtype.value_or(own)), {dtype.value_or(own)});
}

// In a computation a number takes the dtype of the last value beside it, and in a loop that of its parameter.
std::vector<Value> GraphReader::operands(const syntax::Statement& statement) const {
  std::optional<DType> beside;
  for (const syntax::Term& term : statement.operands) {
    if (term.kind == TermKind::real && !beside) beside = float64;
    if (term.kind != TermKind::value) continue;
    if (const DType dtype = graph_.type(lookUp(term.text())).dtype; dtype.isFloating() || dtype.isInteger())
      beside = dtype;
  }
  const bool computes = statement.regions.empty() && statement.outputs.size() == 1 && statement.primitive != "call";
  std::vector<Value> values;
  for (const syntax::Term& term : statement.operands) {
    std::optional<DType> dtype = computes && term.kind != TermKind::string ? beside : std::nullopt;
    if (const size_t i = values.size(); statement.regions.size() == 1 && i < statement.regions[0].params.size()) {
      const auto& type = statement.regions[0].params[i].type;
      if (type) dtype = type->dtype;
    }
    values.push_back(operand(term, dtype));
  }
  return values;
}

GraphReader::Slot GraphReader::declared(const syntax::Definition& definition,
                                        std::optional<Placement> placement) const {
  if (!definition.type) reject(fmt::format("%{} needs a type here", definition.label));
  const syntax::DeclaredType& written = *definition.type;
  const Placement usual = inFunction_ && !written.shape.empty() ? Placement::device : Placement::host;
  Slot slot{{written.dtype, {}, written.placement.value_or(placement.value_or(usual))}, written.bounds};
  for (const syntax::Term& term : written.shape) slot.type.shape.push_back(size(term));
  if (slot.type.rank() > syntax::mostAxes) reject(fmt::format("a tensor has more than {} axes", syntax::mostAxes));
  Dim count = 1;
  for (const Dim& extent : slot.type.shape) count = modestProduct(count, extent);
  if (written.dtype.bytes() == 0 && !slot.type.isHostScalar())
    reject(fmt::format("%{} is {}, which must be a host scalar", definition.label, written.dtype.name()));
  if (slot.bounds != Bounds() && (slot.type != Type{int64} || slot.bounds.low > slot.bounds.high))
    reject(fmt::format("%{} cannot have these bounds", definition.label),
           "a host int64 may have them, the lower first");
  return slot;
}

GraphReader::Slot GraphReader::agreed(const syntax::Definition& definition, const Slot& derived) const {
  if (!definition.type) return derived;
  Slot slot = declared(definition, derived.type.placement);
  if (slot.type == derived.type) return slot;
  const std::string cause =
      fmt::format("%{} is {}, but is declared as {}", definition.label, derived.type.str(), slot.type.str());
  if (slot.type.dtype != derived.type.dtype || slot.type.rank() != derived.type.rank()) reject(cause);
  for (size_t d = 0; d < slot.type.rank(); ++d) requireEqual(derived.type.shape[d], slot.type.shape[d], cause);
  if (slot.type.placement != derived.type.placement)
    reject(fmt::format("%{} is on the {}, but is declared on the {}", definition.label,
                       placeName(derived.type.placement), placeName(slot.type.placement)));
  return slot;
}

Value GraphReader::define(NodeId node, const syntax::Definition& definition, const Slot& derived) {
  const Slot slot = agreed(definition, derived);
  const Value value = trace_.addOutput(node, slot.type, slot.bounds);
  bind(definition, value);
  requireWithin(Dim::symbol(value, derived.bounds), slot.bounds, "%" + definition.label);
  return value;
}

Value GraphReader::placed(Value value, Placement placement) const {
  const Type& type = graph_.type(value);
  if (type.placement == placement) return value;
  if (type.dtype.bytes() == 0) reject(type.str() + " cannot go to the device");
  if (!inFunction_ && !type.isHostScalar())
    trace_.misplaced(fmt::format("{} must be on the {}", type.str(), placeName(placement)), "transfer it first");
  return moveTo(value, placement);
}

Value GraphReader::conformed(Value value, const Slot& slot, const Substitution& sizes, std::string_view what) const {
  const Type& given = graph_.type(value);
  if (given.dtype == detail::handle) reject(fmt::format("{} cannot be a handle", what));
  if (const Type wanted = sizes(slot.type); given != wanted) {
    const std::string cause = fmt::format("{} must be {}, not {}", what, wanted.str(), given.str());
    if (given.dtype != wanted.dtype || given.rank() != wanted.rank()) reject(cause);
    for (size_t d = 0; d < given.rank(); ++d) requireEqual(given.shape[d], wanted.shape[d], cause);
    if (!trace_.trusting) value = withShape(value, wanted.shape);
  }
  if (slot.bounds != Bounds()) requireWithin(dimOf(value), slot.bounds, what);
  return placed(value, slot.type.placement);
}

void GraphReader::placeOperands(const syntax::Statement& statement, Node& node) const {
  if (node.primitive == &prim::transfer) return;
  const auto onDevice = [&](Value input) { return graph_.type(input).placement == Placement::device; };
  const auto isScalar = [&](Value input) { return graph_.type(input).isHostScalar(); };
  const auto* shape = node.attributes.find<Shape>("shape");
  const bool constructs = (shape != nullptr ? !shape->empty() : node.attributes.find<Dim>("count") != nullptr) &&
                          node.primitive->loops && std::ranges::all_of(node.inputs, isScalar);
  const auto& type = statement.outputs[0].type;
  if (inFunction_ && constructs && node.attributes.find<Placement>("placement") == nullptr &&
      (!type || type->placement != Placement::host))
    node.attributes = node.attributes.with("placement", Placement::device);
  const auto* given = node.attributes.find<Placement>("placement");
  if (given == nullptr && (!inFunction_ || std::ranges::none_of(node.inputs, onDevice))) return;
  const Placement placement = given != nullptr ? *given : Placement::device;
  for (Value& input : node.inputs) {
    if (isScalar(input) || graph_.type(input).placement == placement || node.primitive == &customWithoutRule) continue;
    input = placed(input, placement);
  }
}

NodeId GraphReader::computation(const syntax::Statement& statement, Node node) {
  expectCount("output", 1, statement.outputs.size());
  const syntax::Definition& output = statement.outputs[0];
  placeOperands(statement, node);
  const Value value = trace_.apply(*node.primitive, std::move(node.inputs), std::move(node.attributes));
  const NodeId id = graph_[value].node;
  const Type& type = graph_.type(value);
  if (type.dtype == detail::handle || (type.dtype == detail::text && !type.isHostScalar()))
    reject(fmt::format("cannot give {} on the {}", type.str(), placeName(type.placement)));

  // The checks of its sizes must run before it does.
  std::vector<NodeId>& nodes = graph_[trace_.region()].nodes;
  nodes.pop_back();
  checkSizes(type.shape);
  const Slot slot = agreed(output, {type});
  const bool isExtent = node.primitive == &prim::extent;
  if (isExtent) requireWithin(graph_[id].attributes.get<Dim>("value"), slot.bounds, "%" + output.label);
  nodes.push_back(id);
  if (!isExtent && slot.bounds != Bounds()) requireWithin(dimOf(value), slot.bounds, "%" + output.label);

  graph_[value].type = slot.type;
  graph_[value].bounds = slot.bounds;
  if (node.primitive->loops) loopFormOf(graph_, graph_[id]);  // it may need more than the shape rule asked for
  bind(output, value);
  return id;
}

NodeId GraphReader::statement(const syntax::Statement& statement) {
  const Primitive* primitive =
      statement.primitive == customWithoutRule.name ? &customWithoutRule : findPrimitive(statement.primitive);
  if (primitive == nullptr)
    reject("there is no such primitive", "one that a snippet defines for itself cannot be read back");
  constexpr std::array ofLibraries{&prim::entry,       &prim::entrySize, &prim::entryInput, &prim::entryShape,
                                   &prim::entryOutput, &prim::readState, &prim::writeState, &prim::libraryWeight};
  if (std::ranges::count(ofLibraries, primitive) > 0)
    reject("the graph of a library cannot be read back", "write a function, and build that with --library");
  Node node{primitive, operands(statement)};
  if (statement.attributes.size() > 64) reject("has more than 64 attributes");
  for (const syntax::NamedTerm& written : statement.attributes) {
    if (std::ranges::count(statement.attributes, written.name, &syntax::NamedTerm::name) > 1)
      reject(fmt::format("has the attribute {} twice", written.name));
    node.attributes = node.attributes.with(written.name, attribute(written));
    if (written.name == "placement" && node.attributes.find<Placement>("placement") == nullptr)
      reject("the placement must be host or device");
  }
  enforceContract(node);
  if (primitive == &prim::branch || primitive == &prim::checkpoint) return arms(statement, std::move(node));
  if (primitive == &prim::loop) return loop(statement, std::move(node));
  if (primitive == &prim::recursive) return recursive(statement, std::move(node));
  expectCount("region", 0, statement.regions.size());
  if (primitive == &prim::call) return call(statement, std::move(node));
  if (primitive->shape) return computation(statement, std::move(node));
  if (inFunction_ && (primitive == &prim::arg || primitive->runtimeCall))
    reject("a function cannot read flags or use files", "make it a parameter or a result");
  if (primitive == &prim::arg) return argument(statement, node);
  if (primitive->runtimeCall) return method(statement, std::move(node));
  if (primitive == &prim::require || primitive == &prim::print || primitive == &prim::fail) {
    expectCount("output", 0, statement.outputs.size());
    return primitive == &prim::require ? requirement(std::move(node)) : message(std::move(node));
  }
  const NodeId step = tapeStep(statement, std::move(node));
  if (!step) reject("this primitive cannot be read from text");
  return step;
}

void GraphReader::statements(const syntax::Block& block) {
  for (const syntax::Statement& each : block.statements) {
    at(each.line, each.primitive, [&] {
      const NodeId id = statement(each);
      if (each.origin) graph_[id].origin = *each.origin;
    });
  }
}

std::vector<Value> GraphReader::function(const syntax::Block& body, const std::vector<Value>& arguments) {
  at(body.line, "function", [&] {
    std::set<std::string> sizes;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::vector<syntax::Term>& shape = body.params[i].type.value().shape;
      for (size_t d = 0; d < shape.size(); ++d)
        if (shape[d].kind == TermKind::value && sizes.insert(shape[d].text()).second)
          bind(shape[d].text(), valueOf(graph_.type(arguments[i]).shape[d]));
      bind(body.params[i], arguments[i]);
    }
  });
  statements(body);
  std::vector<Value> results;
  at(body.yieldLine, "yield", [&] {
    for (const syntax::Term& term : body.results) {
      results.push_back(operand(term));
      if (graph_.type(results.back()).dtype.bytes() == 0) reject("a function's results must hold numbers or bools");
    }
  });
  return results;
}

}  // namespace wick::core
