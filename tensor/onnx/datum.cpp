#include <wick/staging/graph/text.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/stored.hpp>
#include <wick/tensor/onnx/datum.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>
#include <wick/tensor/tensor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace wick::core::onnx {
namespace {

/// Enough for the region of interest of a Resize. Longer lists of reals are weights, which stay out of the source.
constexpr int64_t mostRealsInSource = 8;

Value allocated(Value value) { return moveTo(value, Trace::current().defaultPlacement); }

bool sameBits(const Literal& a, const Literal& b) {
  const auto* real = std::get_if<double>(&a);
  return real == nullptr ? a == b : std::bit_cast<int64_t>(*real) == std::bit_cast<int64_t>(std::get<double>(b));
}

}  // namespace

Datum::Datum(const Rep<Tensor>& tensor)
    : kind(Kind::tensor), dtype(tensor.dtype()), shape(tensor.shape()), value(allocated(tensor.read())) {}

Datum Datum::followed(DType dtype, Shape shape, Elements elements) {
  Datum result;
  result.kind = Kind::tensor;
  result.dtype = dtype;
  result.shape = std::move(shape);
  result.elements = std::move(elements);
  return result;
}

Datum Datum::fromFile(const proto::Tensor& tensor, const std::string& name, std::optional<int64_t> most) {
  if (!tensor.bytes) reject(fmt::format("{} is {}, which Wick has no dtype for", quote(name), tensor.type.name()));
  const DType dtype = tensor.type.dtype().value();
  const Shape shape(tensor.shape.begin(), tensor.shape.end());
  if (tensor.count() > most.value_or(dtype.isFloating() ? mostRealsInSource : mostFollowed)) {
    Datum result = Rep<Tensor>::wrap(storeTensor(name, dtype, shape, tensor.bytes));
    result.source = &tensor;
    return result;
  }
  Elements elements;
  for (int64_t i = 0; i < tensor.count(); ++i)
    elements.push_back(dtype.isFloating() ? Element(std::get<double>(tensor[i])) : Dim(std::get<int64_t>(tensor[i])));
  return followed(dtype, shape, std::move(elements));
}

Datum Datum::sequence(std::vector<Datum> items) {
  Datum result;
  result.kind = Kind::sequence;
  result.items = std::move(items);
  return result;
}

Rep<Tensor> Datum::staged() const {
  if (!elements) return Rep<Tensor>::wrap(value);
  if (isConstant()) {
    Numbers numbers{};
    numbers.values = literals();
    const Literal first = numbers.values.empty() ? Literal() : numbers.values[0];
    if (std::ranges::all_of(numbers.values, [&](const Literal& each) { return sameBits(each, first); }))
      return Rep<Tensor>::wrap(constantOf(first, {dtype, shape, Trace::current().defaultPlacement}));
    return Tensor::fromData(shape, numbers, dtype);
  }
  std::vector<Rep<Tensor>> parts;
  for (const Dim& size : sizes()) parts.push_back(Rep<Tensor>::wrap(allocated(castTo(valueOf(size), dtype))));
  return reshape(parts.size() == 1 ? parts[0] : stack(parts), shape);
}

bool Datum::isConstant() const {
  if (!elements) return source != nullptr;
  return dtype.isFloating() ||
         std::ranges::all_of(*elements, [](const Element& each) { return std::get<Dim>(each).constant().has_value(); });
}

std::vector<Literal> Datum::literals() const {
  std::vector<Literal> result;
  if (elements) {
    for (const Element& each : *elements)
      result.push_back(dtype.isFloating() ? Literal(std::get<double>(each)) : std::get<Dim>(each).constantTerm());
  } else {
    for (int64_t i = 0, count = source->count(); i < count; ++i) result.push_back((*source)[i]);
  }
  return result;
}

Shape Datum::sizes() const {
  Shape result;
  if (elements) {
    for (const Element& each : *elements) result.push_back(std::get<Dim>(each));
  } else if (isConstant()) {
    for (const Literal& each : literals()) result.emplace_back(std::get<int64_t>(each));
  } else {
    const int64_t count = followedCount(shape).value();
    const Rep<Tensor> list = reshape(Rep<Tensor>::wrap(castTo(moveTo(value, Placement::host), int64)), {count});
    for (int64_t i = 0; i < count; ++i) result.push_back(dimOf(select(list, 0, i).read()));
  }
  return result;
}

Value Datum::scalar(DType as) const {
  requireEqual(numel(shape), 1, "expected one element, not " + type().str());
  if (isConstant()) return constantOf(literals()[0], {as});
  if (elements) return castTo(valueOf(sizes()[0]), as);
  return castTo(moveTo(reshape(staged(), {}).read(), Placement::host), as);
}

std::optional<int64_t> followedCount(const Shape& shape) {
  const auto isShort = [](const Dim& size) { return size.constant() >= 0 && size.constant() <= mostFollowed; };
  if (!std::ranges::all_of(shape, isShort)) return std::nullopt;
  int64_t count = 1;
  for (const Dim& size : shape) count = std::min(count * size.constantTerm(), mostFollowed + 1);
  return count <= mostFollowed ? std::optional(count) : std::nullopt;
}

Dim oneIfLess(const Dim& a, const Dim& b) {
  if (a.constant() && b.constant()) return a.constant() < b.constant() ? 1 : 0;
  return provablyAtMost(b, a) ? 0 : Dim::min(Dim::max(b - a, 0), 1);
}

Dim oneIfEqual(const Dim& a, const Dim& b) {
  if (a == b || provablyDiffer(a, b)) return a == b ? 1 : 0;
  return 1 - Dim::min(Dim::max(Dim::max(a - b, b - a), 0), 1);
}

}  // namespace wick::core::onnx
