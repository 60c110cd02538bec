#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace wick::core::onnx {
namespace {

const Element& followedAt(const Datum& x, const Integers& index) {
  int64_t position = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) position = position * x.shape[axis].constantTerm() + index[axis];
  return x.elements.value()[position];
}

/// A followed tensor with `element(index)` at each index.
Datum tabulated(DType dtype, const Shape& shape, const std::function<Element(Integers)>& element) {
  Elements elements;
  Integers index(shape.size());
  for (int64_t left = followedCount(shape).value(); left > 0; --left) {
    elements.push_back(element(index));
    for (size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis].constantTerm();) index[axis] = 0;
  }
  return Datum::followed(dtype, shape, std::move(elements));
}

}  // namespace

Datum reshaped(const Datum& x, Shape shape) {
  if (shape == x.shape) return x;
  if (x.elements) {
    Shape sizes = shape;
    const auto open = std::ranges::find(sizes, Dim(-1));
    if (open != sizes.end()) {
      *open = 1;
      *open = Dim::floorDiv(x.elements->size(), followedCount(sizes).value_or(0));
    }
    if (followedCount(sizes) == std::ssize(*x.elements)) return Datum::followed(x.dtype, sizes, *x.elements);
  }
  return reshape(x.staged(), shape);
}

Datum permuted(const Datum& x, const Integers& order) {
  Integers axes(x.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!x.elements || !followedCount(x.shape) || !std::ranges::is_permutation(order, axes))
    return permute(x.staged(), order);
  Shape shape;
  for (const int64_t axis : order) shape.push_back(x.shape[axis]);
  return tabulated(x.dtype, shape, [&](const Integers& index) {
    Integers from(index.size());
    for (size_t i = 0; i < index.size(); ++i) from[order[i]] = index[i];
    return followedAt(x, from);
  });
}

Datum joined(const Data& parts, size_t axis) {
  if (parts.size() == 1) return parts[0];
  Shape shape = parts[0].shape;
  shape[axis] = 0;
  const auto fits = [&](const Datum& part) {
    if (!part.elements || part.dtype != parts[0].dtype || part.shape.size() != shape.size()) return false;
    Shape own = part.shape;
    own[axis] = shape[axis] = shape[axis] + own[axis];
    return own == shape;
  };
  if (std::ranges::all_of(parts, fits) && followedCount(shape)) {
    return tabulated(parts[0].dtype, shape, [&](Integers index) {
      const Datum* part = parts.data();
      for (; index[axis] >= part->shape[axis].constantTerm(); ++part) index[axis] -= part->shape[axis].constantTerm();
      return followedAt(*part, index);
    });
  }
  std::vector<Rep<Tensor>> tensors;
  for (const Datum& part : parts) tensors.push_back(part.staged());
  return concat(tensors, static_cast<int64_t>(axis));
}

std::optional<Datum> takenNow(const Datum& x, size_t axis, const Dim& count,
                              const std::function<int64_t(int64_t)>& position) {
  Shape shape = x.shape;
  shape[axis] = count;
  if (!x.elements || !followedCount(shape)) return std::nullopt;
  for (int64_t i = 0; i < count.constantTerm(); ++i)
    if (position(i) < 0 || position(i) >= x.shape[axis].constantTerm()) return std::nullopt;
  return tabulated(x.dtype, shape, [&](Integers index) {
    index[axis] = position(index[axis]);
    return followedAt(x, index);
  });
}

Datum narrowed(const Datum& x, size_t axis, const Dim& start, const Dim& length) {
  if (start == 0 && length == x.shape[axis]) return x;
  if (const auto first = start.constant(); first && x.elements && *first <= mostFollowed) {
    const int64_t from = *first < 0 ? *first + x.shape[axis].constantTerm() : *first;
    if (auto now = takenNow(x, axis, length, [&](int64_t i) { return from + i; })) return *now;
  }
  return narrow(x.staged(), static_cast<int64_t>(axis), start, length);
}

Data cutUp(const Datum& x, size_t axis, const Shape& sizes) {
  requireEqual(std::accumulate(sizes.begin(), sizes.end(), Dim(0)), x.shape[axis],
               fmt::format("the sizes {} do not add up to axis {} of {}", toString(sizes), axis, x.type().str()));
  Data parts;
  Dim start = 0;
  for (const Dim& size : sizes) {
    const Dim length = validSize(size);
    parts.push_back(narrowed(x, axis, start, length));
    start = start + length;
  }
  return parts;
}

Datum selected(const Datum& x, size_t axis, const Dim& position) {
  if (!x.elements || !position.constant()) return select(x.staged(), static_cast<int64_t>(axis), position);
  Shape shape = x.shape;
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return reshaped(narrowed(x, axis, position, 1), shape);
}

Datum broadcasted(const Datum& x, const Shape& shape) {
  if (shape == x.shape) return x;
  const auto fits = [](const Dim& own, const Dim& size) { return own == 1 || own == size; };
  if (!x.elements || !followedCount(shape) || shape.size() < x.shape.size() ||
      !std::equal(x.shape.rbegin(), x.shape.rend(), shape.rbegin(), fits))
    return broadcastTo(x.staged(), shape);
  return tabulated(x.dtype, shape, [&](Integers index) {
    index.erase(index.begin(), index.end() - x.rank());
    for (size_t axis = 0; axis < index.size(); ++axis) index[axis] %= x.shape[axis].constantTerm();
    return followedAt(x, index);
  });
}

size_t axisIn(const Datum& x, int64_t axis) { return checkedAxis(axis, x.shape.size(), x.type()); }

Dim validSize(const Dim& size) {
  if (size.asAtom() == nullptr || size.bounds().low >= 0) return size;
  requireShape({size});
  return nameExtent(size, "size");
}

}  // namespace wick::core::onnx
