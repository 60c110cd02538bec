// Arithmetic on followed tensors, done while staging. Reals are computed only where the result is exactly rounded.
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>
#include <wick/tensor/ops/axes.hpp>

#include <algorithm>
#include <cmath>

namespace wick::core::onnx {
namespace {

using MaybeElement = std::optional<Element>;
using OnSizes = std::function<MaybeElement(const Dim&, const Dim&)>;
using OnReals = std::function<MaybeElement(double, double)>;

/// A longer expression is left to run time, so that no chain of nodes makes one without end.
constexpr int mostAtoms = 32;

int atomCount(const Dim& size) {
  int count = 0;
  for (const Dim::Term& term : size.terms())
    for (const Dim::Atom& atom : term.factors)
      count += 1 + (atom.operands ? atomCount(atom.operands->first) + atomCount(atom.operands->second) : 0);
  return count;
}

/// An element as `dtype` holds it, if it can still be followed.
MaybeElement heldAs(const MaybeElement& element, DType dtype) {
  if (!element) return std::nullopt;
  if (const auto* real = std::get_if<double>(&*element)) return std::get<double>(convert(*real, dtype));
  const Dim& size = std::get<Dim>(*element);
  if (const auto known = size.constant()) return Dim(std::get<int64_t>(convert(*known, dtype)));
  return atomCount(size) <= mostAtoms && dtype != uint8 ? element : std::nullopt;
}

/// Applies `each` to the inputs' elements, once they are broadcast against each other.
std::optional<Datum> followEach(const Step& step, DType dtype,
                                const std::function<MaybeElement(const Elements&)>& each) {
  Shape shape;
  for (const Datum& input : step.inputs()) {
    if (input.shape.size() > shape.size()) shape.insert(shape.begin(), input.shape.size() - shape.size(), 1);
    std::transform(input.shape.rbegin(), input.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](const Dim& own, const Dim& size) { return size == 1 ? own : size; });
  }
  if (!followedCount(shape)) return std::nullopt;
  std::vector<Elements> operands(followedCount(shape).value());
  for (const Datum& input : step.inputs()) {
    const Datum whole = broadcasted(input, shape);
    for (size_t i = 0; i < operands.size(); ++i) operands[i].push_back(whole.elements.value()[i]);
  }
  Elements elements;
  for (const Elements& list : operands) {
    const MaybeElement element = heldAs(each(list), dtype);
    if (!element) return std::nullopt;
    elements.push_back(*element);
  }
  return Datum::followed(dtype, shape, std::move(elements));
}

MaybeElement combined(const Element& a, const Element& b, const OnSizes& onSizes, const OnReals& onReals) {
  if (const auto* size = std::get_if<Dim>(&a)) return onSizes ? onSizes(*size, std::get<Dim>(b)) : std::nullopt;
  return onReals ? onReals(std::get<double>(a), std::get<double>(b)) : std::nullopt;
}

/// An operator of `count` inputs of one dtype, one or two. With one, the functions get it twice.
Follower::Follow onElements(size_t count, OnSizes onSizes, OnReals onReals, std::optional<DType> result = {}) {
  return [=](const Step& step) -> std::optional<Datum> {
    if (step.inputCount() != count || step.tensor(0).dtype != step.tensor(count - 1).dtype) return std::nullopt;
    return followEach(step, result.value_or(step.tensor(0).dtype),
                      [&](const Elements& list) { return combined(list[0], list.back(), onSizes, onReals); });
  };
}

template <class F>
Follower::Follow arithmetic(F f) {
  return onElements(2, f, f);
}

template <class Compare>
Follower::Follow comparison(OnSizes onSizes, Compare compare) {
  return onElements(
      2, std::move(onSizes), [=](double a, double b) { return Dim(compare(a, b) ? 1 : 0); }, boolean);
}

Follower::Follow onOneReal(double (*f)(double)) {
  return onElements(1, {}, [=](double a, double) { return f(a); });
}

/// ONNX's quotient is truncated. That is the floor if neither side is negative.
MaybeElement truncatedQuotient(const Dim& a, const Dim& b) {
  if (b == 0 || b == -1) return b == 0 ? MaybeElement() : 0 - a;
  if (a.constant() && b.constant()) return Dim(a.constantTerm() / b.constantTerm());
  if (const auto exact = a.dividedExactly(b)) return *exact;
  return a.bounds().low >= 0 && b.bounds().low >= 0 ? MaybeElement(Dim::floorDiv(a, b)) : std::nullopt;
}

const Follower followAdd("Add", arithmetic(std::plus<>()));
const Follower followSub("Sub", arithmetic(std::minus<>()));
const Follower followMul("Mul", arithmetic(std::multiplies<>()));
const Follower followDiv("Div", onElements(2, truncatedQuotient, std::divides<>()));
const Follower followMin("Min", onElements(2, Dim::min, {}));
const Follower followMax("Max", onElements(2, Dim::max, {}));

const Follower followMod("Mod", [](const Step& step) {
  const bool truncates = step.integerOr("fmod", 0) != 0;
  const OnSizes remainder = [&](const Dim& a, const Dim& b) -> MaybeElement {
    if (b.bounds().low <= 0 || (truncates && a.bounds().low < 0)) return std::nullopt;
    return a - Dim::floorDiv(a, b) * b;
  };
  return onElements(2, remainder, {})(step);
});

const Follower followNeg("Neg",
                         onElements(
                             1, [](const Dim& a, const Dim&) { return 0 - a; }, [](double a, double) { return -a; }));
const Follower followAbs("Abs", onElements(1, [](const Dim& a, const Dim&) { return Dim::max(a, 0 - a); }, {}));
const Follower followFloor("Floor", onOneReal([](double a) { return std::floor(a); }));
const Follower followCeil("Ceil", onOneReal([](double a) { return std::ceil(a); }));
const Follower followSqrt("Sqrt", onOneReal([](double a) { return std::sqrt(a); }));
const Follower followReciprocal("Reciprocal", onOneReal([](double a) { return 1 / a; }));

Dim oneIfGreater(const Dim& a, const Dim& b) { return oneIfLess(b, a); }
Dim oneIfAtMost(const Dim& a, const Dim& b) { return 1 - oneIfLess(b, a); }
Dim oneIfAtLeast(const Dim& a, const Dim& b) { return 1 - oneIfLess(a, b); }

const Follower followEqual("Equal", comparison(oneIfEqual, std::equal_to<>()));
const Follower followLess("Less", comparison(oneIfLess, std::less<>()));
const Follower followGreater("Greater", comparison(oneIfGreater, std::greater<>()));
const Follower followAtMost("LessOrEqual", comparison(oneIfAtMost, std::less_equal<>()));
const Follower followAtLeast("GreaterOrEqual", comparison(oneIfAtLeast, std::greater_equal<>()));
const Follower followNot("Not", onElements(1, [](const Dim& a, const Dim&) { return 1 - a; }, {}));
const Follower followAnd("And", onElements(2, Dim::min, {}));
const Follower followOr("Or", onElements(2, Dim::max, {}));

const Follower followWhere("Where", [](const Step& step) -> std::optional<Datum> {
  if (step.tensor(0).dtype != boolean || step.tensor(1).dtype != step.tensor(2).dtype) return std::nullopt;
  return followEach(step, step.tensor(1).dtype, [](const Elements& list) {
    const Dim& test = std::get<Dim>(list[0]);
    if (test.constant()) return MaybeElement(list[test == 0 ? 2 : 1]);
    return combined(list[1], list[2], [&](const Dim& a, const Dim& b) { return b + test * (a - b); }, {});
  });
});

/// Models count the elements of some axes this way.
const Follower followReduceProd("ReduceProd", [](const Step& step) -> std::optional<Datum> {
  const Datum& x = step.tensor(0);
  const Integers axes = step.has(1) ? step.knownIntegers(1) : step.integersOr("axes", {});
  if (x.dtype != int64 || x.rank() != 1 || step.integerOr("noop_with_empty_axes", 0) != 0) return std::nullopt;
  Axes(axes).of(x.type());
  MaybeElement product = Dim(1);
  for (const Dim& size : x.sizes())
    if (product) product = heldAs(std::get<Dim>(*product) * size, int64);
  if (!product) return std::nullopt;
  return Datum::followed(int64, step.integerOr("keepdims", 1) != 0 ? Shape{1} : Shape(), {*product});
});

}  // namespace
}  // namespace wick::core::onnx
