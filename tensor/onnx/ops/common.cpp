#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/cumsum.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::onnx::ops {
namespace {

Bounds rangeOf(DType dtype) {
  if (dtype == int64) return {};
  return dtype == int32 ? Bounds{INT32_MIN, INT32_MAX} : Bounds{0, dtype == uint8 ? UINT8_MAX : 1};
}

void demandOneElement(const Op& op, size_t input, size_t count) {
  if (count != 1) op.refuse(fmt::format("input {} must have one element, not {}", input, count));
}

}  // namespace

bool flag(const Op& op, std::string_view name, bool usual) { return op.integerOr(name, usual ? 1 : 0) != 0; }

std::string choice(const Op& op, std::string_view name, std::initializer_list<std::string_view> choices) {
  std::string given = op.textOr(name, std::string(*choices.begin()));
  if (std::ranges::find(choices, given) == choices.end())
    op.refuse(fmt::format("the attribute {} must be one of {}", name, fmt::join(choices, ", ")));
  return given;
}

int64_t positive(const Op& op, std::string_view name, std::optional<int64_t> usual) {
  const int64_t value = usual ? op.integerOr(name, *usual) : op.integer(name);
  if (value < 1 || value > INT32_MAX)
    op.refuse(fmt::format("the attribute {} must be from 1 to {}, not {}", name, INT32_MAX, value));
  return value;
}

void ignore(const Op& op, std::string_view integerName) { op.integerOr(integerName, 0); }

std::optional<Rep<Tensor>> optionalInput(const Op& op, size_t input) {
  return op.has(input) ? std::optional(op[input]) : std::nullopt;
}

Rep<Tensor> ranked(const Op& op, size_t input, int64_t least, int64_t most) {
  Rep<Tensor> x = op[input];
  if (x.rank() >= least && x.rank() <= most) return x;
  const char* bound = least == most ? "" : x.rank() < least ? "at least " : "at most ";
  reject(fmt::format("input {} must have rank {}{}, and is {}", input, bound, x.rank() < least ? least : most,
                     typeOf(x.read()).str()));
}

Rep<Tensor> single(const Op& op, size_t input) { return reshape(op[input], {}); }

Dim singleSize(const Op& op, size_t input) {
  const Shape sizes = op.sizes(input);
  demandOneElement(op, input, sizes.size());
  return sizes[0];
}

int64_t singleInteger(const Op& op, size_t input) {
  const Integers values = op.knownIntegers(input);
  demandOneElement(op, input, values.size());
  return values[0];
}

int64_t axisIn(const Rep<Tensor>& x, int64_t axis) { return Axes(axis).of(typeOf(x.read()))[0]; }

Integers axesFrom(const Rep<Tensor>& x, int64_t first) {
  Integers axes;
  for (int64_t axis = first; axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Shape sizesFrom(const Rep<Tensor>& x, int64_t first) {
  const Shape shape = x.shape();
  return {shape.begin() + first, shape.end()};
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Rep<Tensor> alongAxis(const Rep<Tensor>& vector, int64_t axis, int64_t rank) {
  return reshape(vector, joined({numel(vector.shape())}, Shape(rank - axis - 1, 1)));
}

Rep<Tensor> padAxis(const Rep<Tensor>& x, int64_t axis, const Dim& before, const Dim& after,
                    const Tensor::Scalar& value, PadMode mode) {
  return pad(x, joined(Shape(2 * (x.rank() - 1 - axisIn(x, axis)), 0), {before, after}), mode, value);
}

Rep<Tensor> saturated(const Rep<Tensor>& x, DType dtype) {
  if (dtype.isFloating() || !x.dtype().isFloating()) return cast(x, dtype);
  const Bounds range = rangeOf(dtype);
  return cast(dtype == int64 ? round(x) : clamp(round(x), range.low, range.high), dtype);
}

Rep<Tensor> extremes(const Shape& shape, DType dtype, bool greatest) {
  if (dtype.isFloating()) return Tensor::fill(shape, greatest ? infinity : -infinity, dtype);
  return Tensor::fill(shape, greatest ? rangeOf(dtype).high : rangeOf(dtype).low, dtype);
}

Rep<Tensor> truePositions(const Rep<Tensor>& mask) {
  const Dim length = mask.shape()[0];
  const Dim count = nameExtent(Dim::min(Dim::max(item<int64_t>(sum(mask)), 0), length), "count");
  // Each true position goes to its place in the list, and the others to a spare place at the end.
  const Rep<Tensor> places = where(mask, cumsum(mask, 0) - 1, Rep<int64_t>(length));
  return narrow(scatter(Tensor::zeros({length + 1}, int64), 0, places, Tensor::arange(length)), 0, 0, count);
}

}  // namespace wick::core::onnx::ops
