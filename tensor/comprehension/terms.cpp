#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/functions.hpp>
#include <wick/tensor/comprehension/terms.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/pad.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::tc {
namespace {

using NumberKind = DTypeInfo::Kind;

Rep<Tensor> chosenOf(const Scalars& x) { return where(x[0], x[1], x[2]); }

bool provablyWithin(const Dim& index, const Dim& size, const std::vector<Axis>& axes) {
  const Reach reach = reachOf(index, axes).value_or(Reach{index, index});
  return provablyAtMost(0, reach.low) && provablyAtMost(reach.high + 1, size);
}

}  // namespace

TermBuilder::Typed TermBuilder::term(const Expression& expression, Condition when) {
  if (const bool isName = expression.kind == Expression::Kind::name;
      (isName && (scope_.tensors.contains(expression.text) || !literalIn(scope_.source, expression))) ||
      expression.kind == Expression::Kind::extent)
    return named(expression);
  if (const std::optional<Literal> literal = literalIn(scope_.source, expression)) {
    if (expression.text == "true" || expression.text == "false") return {statement.constant(*literal, boolean)};
    return {statement.constant(*literal, literal->index() == 0 ? int64 : float64), true};
  }
  if (expression.is("?")) return choice(expression, when);
  if (isPadding(scope_, expression)) return padded(expression, when);
  return scope_.tensors.contains(expression.text) ? access(expression, when) : call(expression, when);
}

TermBuilder::Typed TermBuilder::named(const Expression& name) {
  if (name.kind == Expression::Kind::name && scope_.tensors.contains(name.text)) return access(name, {});
  if (name.kind == Expression::Kind::name && coordinates.contains(name.text)) return {coordinates.at(name.text).first};
  return {statement.index(iteration_.index(scope_, name).value())};
}

TermBuilder::Typed TermBuilder::access(const Expression& expression, Condition when) {
  const Scope::Variable& tensor = scope_.tensors.at(expression.text);
  const Shape shape = scope_.shapeAt(expression).value();
  if (tensor.pattern) return {sparseValue(expression)};
  const Places at = places(expression, shape, when);
  accesses.emplace_back(&expression, at);
  return {statement.load(Rep<Tensor>::wrap(tensor.value), at), tensor.isWeak};
}

TermId TermBuilder::sparseValue(const Expression& access) const {
  if (!sparseValues.contains(access.text))
    scope_.source.fail(access.at, access.text + " is sparse, and cannot give a subscript on the left");
  return sparseValues.at(access.text);
}

Places TermBuilder::places(const Expression& access, const Shape& shape, Condition when) {
  Places all;
  for (size_t d = 0; d < shape.size(); ++d) all.push_back(place(access, d, shape[d], when));
  return all;
}

TermId TermBuilder::integer(const Expression& subscript, Condition when) {
  return statement.cast(term(subscript, when).id, int64);
}

// A linear subscript is checked at its two ends. Any other is stored, and checked element by element.
Place TermBuilder::place(const Expression& access, size_t dimension, const Dim& size, Condition when) {
  const Expression& subscript = access.operands[dimension];
  if (const auto found = coordinates.find(subscript.text);
      found != coordinates.end() && subscript.kind == Expression::Kind::name) {
    if (iteration_.inRange.contains(&subscript) || provablyAtMost(found->second.second, size))
      return {0, found->second.first};
  }
  const std::optional<Dim> index = iteration_.index(scope_, subscript);
  if (index && (iteration_.inRange.contains(&subscript) || provablyWithin(*index, size, statement.axes)))
    return {*index};
  if (const std::optional<Reach> reach = index && !when ? reachOf(*index, statement.axes) : std::nullopt) {
    const Dim any = oneUnlessEmpty(statement.axes);
    const std::string subject = "this subscript of " + access.text;
    scope_.demandAtMost(subscript.at, 0, reach->low * any, subject + " is out of range: it goes down to $b");
    scope_.demandAtMost(subscript.at, (reach->high + 1) * any - 1, size - 1,
                        subject + " is out of range: it goes up to $a, and the last is $b");
    return {*index};
  }
  TermId position = integer(subscript, when);
  if (when) position = statement.compute({*when, position, statement.index(0)}, chosenOf);
  const auto check = [&](const Rep<Tensor>& all) {
    return detail::checkedRange(all, "subscript of " + access.text, 0, size);
  };
  const Term& found = statement[position];
  if (found.kind == Term::Kind::load && coversExactly(found.at, typeOf(found.tensor).shape, statement.axes))
    return {0, statement.load(check(Rep<Tensor>::wrap(found.tensor)), found.at)};
  return {0, stored(statement, position, statement.axesIn({}, {position}), scope_.placement, check)};
}

TermId TermBuilder::both(Condition when, TermId test) {
  return when ? statement.compute({*when, test}, [](const Scalars& x) { return x[0] && x[1]; }) : test;
}

// Linear subscripts read a padded copy, so that their loops need no test.
TermBuilder::Typed TermBuilder::padded(const Expression& expression, Condition when) {
  const std::vector<Expression>& operands = expression.operands;
  const std::optional<Literal> fill =
      operands.size() == 2 ? literalIn(scope_.source, operands[1]) : Literal(int64_t{0});
  if (operands.empty() || operands.size() > 2 || !fill || operands[0].kind != Expression::Kind::call ||
      !scope_.tensors.contains(operands[0].text))
    scope_.source.fail(expression.at, "pad takes an element of a tensor, and perhaps the number to give outside it");
  const Expression& element = operands[0];
  const Shape shape = scope_.shapeAt(element).value();
  const auto tensor = Rep<Tensor>::wrap(scope_.tensors.at(element.text).dense());
  if (!tensor.dtype().isFloating() && fill->index() != 0)
    scope_.source.fail(operands[1].at, "expected an integer, as the tensor has");

  Places at;
  std::vector<Dim> widths;
  for (size_t d = 0; d < shape.size(); ++d) {
    const std::optional<Dim> index = iteration_.index(scope_, element.operands[d]);
    const std::optional<Reach> reach = index ? reachOf(*index, statement.axes) : std::nullopt;
    Dim before = 0, after = 1;
    if (!reach) {  // whatever lies outside reads the one element that is added at the end
      const TermId position =
          statement.compute({integer(element.operands[d], when), statement.index(shape[d])},
                            [](const Scalars& x) { return where(x[0] >= 0 && x[0] < x[1], x[0], x[1]); });
      const auto check = [&](const Rep<Tensor>& all) {
        return detail::checkedRange(all, "subscript", 0, shape[d] + 1);
      };
      at.push_back({0, stored(statement, position, statement.axesIn({}, {position}), scope_.placement, check)});
    } else {
      const bool inside = iteration_.inRange.contains(&element.operands[d]);
      before = inside ? 0 : Dim::max(0 - reach->low, 0);
      after = inside ? 0 : Dim::max(reach->high + 1 - shape[d], 0);
      at.push_back({*index + before});
    }
    widths.insert(widths.begin(), {before, after});
  }
  accesses.emplace_back(&element, Places(shape.size(), {0, TermId{}}));  // as if it might read any element
  while (!widths.empty() && widths.back() == 0 && widths.end()[-2] == 0) widths.resize(widths.size() - 2);
  const auto lengthened = [&](const auto& value) {
    return widths.empty() ? tensor : pad(tensor, widths, PadMode::constant, value);
  };
  return {statement.load(
      fill->index() == 0 ? lengthened(std::get<int64_t>(*fill)) : lengthened(std::get<double>(*fill)), at)};
}

TermBuilder::Typed TermBuilder::choice(const Expression& expression, Condition when) {
  const TermId test = statement.cast(term(expression.operands[0], when).id, boolean);
  const TermId fails = statement.compute({test}, [](const Scalars& x) { return !x[0]; });
  std::vector<Typed> arms{term(expression.operands[1], both(when, test)),
                          term(expression.operands[2], both(when, fails))};
  const bool weak = unify(arms, NumberKind::boolean);
  return {statement.compute({test, arms[0].id, arms[1].id}, chosenOf), weak};
}

TermBuilder::Typed TermBuilder::call(const Expression& expression, Condition when) {
  const std::string& name = expression.text;
  const std::optional<DType> conversion = typeNamed(name);
  const Builtin* builtin = builtinNamed(expression.is("-") && expression.operands.size() == 1 ? "neg" : name);
  if (builtin == nullptr && !conversion)
    scope_.source.fail(expression.at, "there is no tensor or function " + name,
                       "a tensor must be written before it is read");
  const size_t arity = conversion ? 1 : builtin->arity;
  if (expression.operands.size() != arity)
    scope_.source.fail(expression.at, fmt::format("{} takes {} argument{}", name, arity, arity == 1 ? "" : "s"));

  std::vector<Typed> operands;
  for (const Expression& operand : expression.operands) {
    operands.push_back(term(operand, when));
    if (builtin == nullptr || builtin->takes != Builtin::Takes::truths) continue;
    // As in C, the right side of && and || counts only where the left does not decide.
    const TermId truth = statement.cast(operands.back().id, boolean);
    operands.back() = {truth};
    when = both(when, name == "||" ? statement.compute({truth}, [](const Scalars& x) { return !x[0]; }) : truth);
  }
  if (conversion) return {statement.cast(operands[0].id, *conversion)};
  const bool weak = unify(operands, builtin->takes == Builtin::Takes::reals     ? NumberKind::floating
                                    : builtin->takes == Builtin::Takes::numbers ? NumberKind::integer
                                                                                : NumberKind::boolean);
  std::vector<TermId> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), &Typed::id);
  if ((name == "/" || name == "%") && statement[ids[1]].dtype.isInteger()) {
    if (ids[1] == statement.constant(int64_t{0}, statement[ids[1]].dtype))
      scope_.source.fail(expression.at, "division by zero");
    if (when && statement[ids[1]].kind != Term::Kind::constant)
      ids[1] = statement.compute({*when, ids[1], statement.constant(int64_t{1}, statement[ids[1]].dtype)}, chosenOf);
  }
  const TermId result = statement.compute(ids, builtin->stage);
  return {result, weak && statement[result].dtype != boolean};
}

bool TermBuilder::unify(std::vector<Typed>& operands, DTypeInfo::Kind least) {
  std::optional<DType> firm;
  NumberKind kind = least;
  for (const Typed& operand : operands) {
    const DType own = statement[operand.id].dtype;
    kind = std::max(kind, own.kind());
    if (!operand.isWeak) firm = promote(firm.value_or(own), own);
  }
  DType common = kind == NumberKind::floating ? (firm ? scope_.real : float64) : firm ? int32 : int64;
  if (firm && firm->kind() == kind) common = *firm;
  // A literal that the others' integers cannot hold must not wrap.
  for (const Typed& operand : operands)
    if (const Term& own = statement[operand.id];
        common.isInteger() && own.kind == Term::Kind::constant && convert(own.constant, common) != own.constant)
      common = int64;
  for (Typed& operand : operands) operand.id = statement.cast(operand.id, common);
  return !firm;
}

DType TermBuilder::settledType(Typed typed) const {
  const DType own = statement[typed.id].dtype;
  return typed.isWeak && own.isFloating() ? scope_.real : own;
}

}  // namespace wick::core::tc
