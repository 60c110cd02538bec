// The operators that make a tensor from nothing, from a shape, or from one of another dtype.
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>

#include <algorithm>
#include <cmath>

namespace wick::core::onnx {
namespace {

Datum listOfSizes(const Shape& sizes) { return Datum::followed(int64, {sizes.size()}, {sizes.begin(), sizes.end()}); }

Datum constantOfNode(const Step& step) {
  if (step.hasAttribute("value")) return Datum::fromFile(step.tensorAttribute("value"), step.node().outputs.at(0));
  if (step.hasAttribute("value_int")) return Datum::followed(int64, {}, {Dim(step.integer("value_int"))});
  if (step.hasAttribute("value_float")) return Datum::followed(float32, {}, {Element(step.real("value_float"))});
  if (step.hasAttribute("value_ints")) {
    const Integers values = step.integers("value_ints");
    return listOfSizes({values.begin(), values.end()});
  }
  if (!step.hasAttribute("value_floats")) step.refuse("strings and sparse tensors are not supported");
  const std::vector<double> values = step.reals("value_floats");
  return Datum::followed(float32, {values.size()}, {values.begin(), values.end()});
}

const Structural constantOperator(
    "Constant", [](const Step& step) { return step.wants(0) ? Data{constantOfNode(step)} : Data(); },
    "No strings or sparse tensors");

const Structural constantOfShapeOperator("ConstantOfShape", [](const Step& step) -> Data {
  Shape shape = step.sizes(0);
  std::ranges::transform(shape, shape.begin(), validSize);
  const Datum value = step.hasAttribute("value") ? Datum::fromFile(step.tensorAttribute("value"), "value")
                                                 : Datum::followed(float32, {}, {Element(0.0)});
  if (numel(value.shape) != 1) step.refuse("the attribute \"value\" must have one element");
  if (followedCount(shape)) return {broadcasted(reshaped(value, {}), shape)};
  requireShape(shape);
  return {Rep<Tensor>::wrap(constantOf(value.literals()[0], {value.dtype, shape, Trace::current().defaultPlacement}))};
});

const Structural identityOperator("Identity", [](const Step& step) { return Data{step.datum(0)}; });

const Structural shapeOperator("Shape", [](const Step& step) -> Data {
  const Datum& x = step.tensor(0);
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = clamped(step.integerOr("start", 0));
  const int64_t end = std::max(start, clamped(step.integerOr("end", x.rank())));
  return {listOfSizes({x.shape.begin() + start, x.shape.begin() + end})};
});

const Structural sizeOperator("Size", [](const Step& step) -> Data {
  return {Datum::followed(int64, {}, {numel(step.tensor(0).shape)})};
});

/// Nothing if the conversion must wait for run time. A size is taken to fit in an int32.
std::optional<Element> convertedElement(const Element& element, DType dtype) {
  const Dim* size = std::get_if<Dim>(&element);
  if (size != nullptr && !size->constant()) {
    if (dtype == boolean) return size->bounds() == Bounds{0, 1} ? *size : 1 - oneIfEqual(*size, 0);
    return dtype == int64 || dtype == int32 ? std::optional(element) : std::nullopt;
  }
  if (size == nullptr && dtype.isInteger() && !(std::abs(std::get<double>(element)) < 0x1p63)) return std::nullopt;
  const Literal result = convert(size != nullptr ? Literal(size->constantTerm()) : std::get<double>(element), dtype);
  return dtype.isFloating() ? Element(std::get<double>(result)) : Dim(std::get<int64_t>(result));
}

Data castInput(const Step& step, DType dtype) {
  step.ignore({"saturate", "round_mode"});  // they are for 8-bit floats
  const Datum& x = step.tensor(0);
  if (x.dtype == dtype) return {x};
  if (!x.elements) return {cast(x.staged(), dtype)};
  Elements elements;
  for (const Element& element : *x.elements) {
    const std::optional<Element> converted = convertedElement(element, dtype);
    if (!converted) return {cast(x.staged(), dtype)};
    elements.push_back(*converted);
  }
  return {Datum::followed(dtype, x.shape, std::move(elements))};
}

const Structural castOperator("Cast", [](const Step& step) { return castInput(step, step.dtype("to")); });
const Structural castLikeOperator("CastLike", [](const Step& step) { return castInput(step, step.tensor(1).dtype); });

Datum rangeOfIntegers(const Step& step, DType dtype) {
  const auto sizeAt = [&](size_t input) { return dimOf(step.tensor(input).scalar(int64)); };
  const Dim start = sizeAt(0);
  const Dim delta = sizeAt(2);
  requireAtMost(oneIfEqual(delta, 0), 0, "the step is 0");
  const Dim distance = sizeAt(1) - start;
  Dim count =
      Dim::max(delta.constant() > 0 ? Dim::ceilDiv(distance, delta) : 0 - Dim::floorDiv(0 - distance, delta), 0);
  if (count.asAtom() != nullptr && count.asAtom()->operands) count = nameExtent(count, "count");
  if (const auto known = followedCount({count})) {
    Elements elements;
    for (int64_t i = 0; i < *known; ++i) elements.emplace_back(start + delta * i);
    return Datum::followed(dtype, {count}, std::move(elements));
  }
  Rep<Tensor> positions = Tensor::arange(count);
  if (delta != 1) positions = positions * Rep<int64_t>(delta);
  return cast(start == 0 ? positions : positions + Rep<int64_t>(start), dtype);
}

Datum rangeOfReals(const Step& step, DType dtype) {
  const auto realAt = [&](size_t input) { return Rep<double>::wrap(step.tensor(input).scalar(float64)); };
  const Rep<double> start = realAt(0);
  const Rep<double> limit = realAt(1);
  const Rep<double> delta = realAt(2);
  Dim count;
  if (step.isKnown(0) && step.isKnown(1) && step.isKnown(2)) {
    const auto known = [&](size_t input) { return step.knownReals(input)[0]; };
    count = std::get<int64_t>(convert(std::ceil((known(1) - known(0)) / known(2)), int64));
  } else {
    const Rep<double> steps = ceil((limit - start) / delta);
    const Value countable = castTo((abs(steps) < 0x1p62).read(), int64);
    requireAtMost(1, dimOf(countable), "the step is 0, or the range has no end");
    count = dimOf(castTo(steps.read(), int64));
  }
  return cast(start + Tensor::arange(nameExtent(Dim::max(count, 0), "count"), float64) * delta, dtype);
}

const Structural rangeOperator("Range", [](const Step& step) -> Data {
  const DType dtype = step.tensor(0).dtype;
  return {dtype.isFloating() ? rangeOfReals(step, dtype) : rangeOfIntegers(step, dtype)};
});

}  // namespace
}  // namespace wick::core::onnx
