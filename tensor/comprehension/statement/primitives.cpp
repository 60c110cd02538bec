#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/indices.hpp>
#include <wick/tensor/comprehension/statement/encoding.hpp>
#include <wick/tensor/comprehension/statement/primitives.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/lanes.hpp>

#include <algorithm>
#include <cmath>

namespace wick::core {
namespace tc {
namespace {

/// Calls `visit` with each subscript of a decoded statement, and the size of the dimension that it indexes.
void forEachPlace(const Statement& statement, const std::vector<Type>& inputs, const Shape& result,
                  const std::function<void(const Place&, const Dim&)>& visit) {
  for (const Term& term : statement.terms())
    for (size_t d = 0; d < term.at.size(); ++d) visit(term.at[d], inputs[term.tensor.index].shape[d]);
  for (size_t d = 0; d < result.size(); ++d) visit(statement.target[d], result[d]);
  for (const Axis& axis : statement.axes)
    if (const Span* span = statement.spanOf(axis))
      visit({0, span->begin}, axis.extent + 1), visit({0, span->end}, axis.extent + 1);
}

Shape shapeDefinedBy(const Statement& statement, const Signature& in) {
  Shape shape;
  for (const Place& place : statement.target) {
    const Axis* axis = bareAxis(place, statement.axes);
    shape.push_back(axis != nullptr ? axis->extent : 0);
  }
  if (!statement.definesAll(shape)) in.fail("the target's subscripts must be distinct axes");
  return shape;
}

Type statementType(const Signature& in, bool updates, bool adds) {
  std::vector<Type> types;
  for (size_t i = 0; i < in.size(); ++i) types.push_back(in[i]);
  const Statement statement = decode(in.attributes(), types);
  Type result{statement[statement.value].dtype, updates ? in[0].shape : shapeDefinedBy(statement, in)};
  if (updates && (in[0].dtype != result.dtype || result.rank() != statement.target.size()))
    in.fail("the target must have the first input's dtype and rank");
  if (updates && adds != (statement.combine == Combine::add)) in.fail("statement_add is for +=, and only for that");
  if (statement.combine == Combine::assign && statement.axesIn(statement.target).size() != statement.axes.size())
    in.fail("with =, the target must mention every axis");
  requireShape(extentsOf(statement.axes));
  const Dim any = oneUnlessEmpty(statement.axes);
  forEachPlace(statement, types, result.shape, [&](const Place& place, const Dim& size) {
    if (place.data) return;
    const Bounds bounds = place.index.bounds();
    const Reach reach =
        reachOf(place.index, statement.axes).value_or(Reach{bounds.low, std::min(bounds.high, INT64_MAX - 1)});
    in.atMost(0, reach.low * any, "a subscript is negative");
    in.atMost((reach.high + 1) * any, size, "a subscript is out of range");
  });
  return result;
}

/// Writes the loop form: a nest over the axes that the target mentions, around a reduction over the rest.
void statementLoops(LoopBuilder& out, bool updates) {
  std::vector<Type> types;
  for (size_t i = 0; i < out.inputCount(); ++i) types.push_back(out.input(i));
  const Statement statement = decode(out.attributes(), types);
  std::vector<Axis> outer = statement.axesIn(statement.target), inner = statement.axes;
  for (size_t d = 0; d < outer.size() && !updates; ++d) outer[d] = *bareAxis(statement.target[d], statement.axes);
  std::erase_if(inner, [&](const Axis& axis) { return std::ranges::count(outer, axis.id, &Axis::id) > 0; });
  Domain points(extentsOf(outer)), terms(extentsOf(inner));
  std::map<uint32_t, Dim> positions;
  for (size_t i = 0; i < outer.size(); ++i) positions[outer[i].id] = points[i];
  for (size_t i = 0; i < inner.size(); ++i) positions[inner[i].id] = terms[i];
  const auto placed = [&](const Dim& index) {
    return index.substitute([&](const Dim::Atom& atom) {
      return atom.kind == Dim::Atom::Kind::axis ? std::optional(positions.at(atom.id)) : std::nullopt;
    });
  };

  std::vector<Expr> exprs;
  const auto subscripts = [&](const Places& places) {
    std::vector<Subscript> all;
    for (const Place& place : places)
      all.push_back(place.data ? Subscript(exprs[*place.data]) : Subscript(placed(place.index)));
    return all;
  };
  for (const Term& term : statement.terms()) {
    std::vector<Expr> operands;
    operands.reserve(term.operands.size());
    for (const TermId operand : term.operands) operands.push_back(exprs[operand]);
    exprs.push_back(term.kind == Term::Kind::constant ? expr::constant(term.constant, term.dtype)
                    : term.kind == Term::Kind::index  ? expr::index(placed(term.index))
                    : term.kind == Term::Kind::load   ? out.load(term.tensor.index, subscripts(term.at))
                                                      : applied(term, operands, out.origin()));
  }
  for (const Axis& axis : statement.axes) {
    Domain& own = std::ranges::count(outer, axis.id, &Axis::id) > 0 ? points : terms;
    if (const Span* span = statement.spanOf(axis))
      own.guards.push_back({positions.at(axis.id), axis.extent, exprs[span->begin], exprs[span->end]});
  }
  if (updates) out.startAs(0);
  out.store(points, subscripts(statement.target), updates ? statement.combine : Combine::assign,
            expr::reduce(statement.combine, terms, exprs[statement.value]));
}

/// The lanes are one more axis, in front of the subscripts of the target and of each mapped tensor.
Value statementLanes(const Lanes& in, bool updates) {
  std::vector<Type> types;
  for (size_t i = 0; i < in.size(); ++i) {
    Shape& shape = types.emplace_back(typeOf(in[i].read())).shape;
    if (in.isMapped(i)) shape.erase(shape.begin());
  }
  const Statement one = decode(in.attributes(), types);
  Statement all;
  all.axes = one.axes;
  all.combine = one.combine;
  const Place lane{all.axes.insert(all.axes.begin(), Axis::fresh(in.count()))->index()};
  std::vector<TermId> ids;
  const auto renumbered = [&](Places places, bool mapped) {
    for (Place& place : places)
      if (place.data) place.data = ids[*place.data];
    if (mapped) places.insert(places.begin(), lane);
    return places;
  };
  for (Term term : one.terms()) {
    for (TermId& operand : term.operands) operand = ids[operand];
    if (term.kind == Term::Kind::load) {
      term.at = renumbered(term.at, in.isMapped(term.tensor.index));
      term.tensor = in[term.tensor.index].read();
    }
    ids.push_back(all.add(std::move(term)));
  }
  all.target = renumbered(one.target, true);
  all.value = ids[one.value];
  for (const Span& span : one.spans) all.spans.push_back({span.axis, ids[span.begin], ids[span.end]});
  const Rep<Tensor> start = updates ? in.everyLane(0) : Rep<Tensor>();
  Shape shape;
  for (size_t d = 0; d < all.target.size(); ++d)
    shape.push_back(updates ? start.shape()[d] : bareAxis(all.target[d], all.axes)->extent);
  return stageStatement(all, shape, start, Trace::current().defaultPlacement).read();
}

Primitive statementPrimitive(std::string_view name, bool updates, bool adds) {
  return {.name = name,
          .shape = [=](const Signature& in) { return statementType(in, updates, adds); },
          .loops = [=](LoopBuilder& out) { statementLoops(out, updates); },
          .rule = [=](Call call) { return statementRule(std::move(call), updates); },
          .batch = [=](const Lanes& in) { return statementLanes(in, updates); },
          .accumulates = adds};
}

Literal identityOf(Combine combine, DType dtype) {
  if (combine != Combine::max && combine != Combine::min) return int64_t{0};
  if (dtype.isFloating()) return combine == Combine::max ? -HUGE_VAL : HUGE_VAL;
  const int64_t most = dtype == int64 ? INT64_MAX : dtype == int32 ? INT32_MAX : dtype == uint8 ? UINT8_MAX : 1;
  return combine == Combine::min ? most : dtype.bytes() == 1 ? 0 : -most - 1;
}

Rep<Tensor> recorded(const Primitive& primitive, const Statement& statement, std::vector<Value> first,
                     Placement placement) {
  auto [inputs, attributes] = encode(statement, std::move(first));
  if (std::ranges::all_of(inputs, [](Value input) { return typeOf(input).isHostScalar(); }))
    attributes = attributes.with("placement", placement);
  const Override inRange(Trace::current().trusting, true);
  return Rep<Tensor>::wrap(Trace::current().apply(primitive, std::move(inputs), std::move(attributes)));
}

/// The rule of an extreme finds it again by comparing. A product might be fused with a sum there and not here, and
/// would then round differently.
bool roundsUncertainly(const Statement& statement) {
  return std::ranges::any_of(statement.under({statement.value}), [&](TermId id) {
    return statement[id].function != nullptr && statement[id].function->name == "multiply" &&
           statement[id].dtype.isFloating();
  });
}

}  // namespace

Statement statementOf(const Call& call) {
  std::vector<Type> types;
  std::vector<Value> inputs;
  for (size_t i = 0; i < call.size(); ++i) types.push_back(typeOf(inputs.emplace_back(call[i].read())));
  return decode(call.attributes(), types, inputs);
}

Rep<Tensor> stageStatement(const Statement& statement, const Shape& shape, const Rep<Tensor>& start,
                           Placement placement) {
  const Combine combine = statement.combine;
  if ((combine == Combine::max || combine == Combine::min) && roundsUncertainly(statement)) {
    Statement plain = statement;
    plain.value = stored(plain, plain.value, plain.axesIn({}, {plain.value}), placement);
    return stageStatement(plain, shape, start, placement);
  }
  if (!statement.definesAll(shape)) {
    const DType dtype = statement[statement.value].dtype;
    const Value first =
        start.empty() ? constantOf(identityOf(combine, dtype), {dtype, shape, placement}) : start.read();
    return recorded(combine == Combine::add ? prim::statementAdd : prim::statementUpdate, statement, {first},
                    placement);
  }
  const std::optional<Rep<Tensor>> product = asMatrixProduct(statement);
  Rep<Tensor> result = product ? *product : recorded(prim::statement, statement, {}, placement);
  if (start.empty() || combine == Combine::assign) return result;
  return combine == Combine::add   ? start + result
         : combine == Combine::max ? maximum(start, result)
                                   : minimum(start, result);
}

void checkDataSubscripts(Node& node) {
  std::vector<Type> types;
  types.reserve(node.inputs.size());
  for (const Value input : node.inputs) types.push_back(typeOf(input));
  const Graph& graph = Trace::current().graph();
  const Shape result = node.primitive->shape(Signature(graph, node.inputs, node.attributes)).shape;
  const Statement statement = decode(node.attributes, types);
  forEachPlace(statement, types, result, [&](const Place& place, const Dim& size) {
    if (!place.data || Trace::current().trusting) return;
    Value& input = node.inputs[statement[*place.data].tensor.index];
    const Node* check = graph.definedBy(input, *findPrimitive("check_index"));
    if (check == nullptr || check->attributes.get<Dim>("low") != 0 ||
        !provablyAtMost(check->attributes.get<Dim>("extent"), size))
      input = detail::checkedRange(Rep<Tensor>::wrap(input), "subscript", 0, size).read();
  });
}

}  // namespace tc

const Primitive prim::statement = tc::statementPrimitive("statement", false, false);
const Primitive prim::statementAdd = tc::statementPrimitive("statement_add", true, true);
const Primitive prim::statementUpdate = tc::statementPrimitive("statement_update", true, false);

}  // namespace wick::core
