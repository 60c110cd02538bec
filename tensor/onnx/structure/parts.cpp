// The operators that take parts of a tensor, and that join them.
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/slice.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace wick::core::onnx {
namespace {

const Structural concatOperator("Concat", [](const Step& step) -> Data {
  for (size_t i = 0; i < step.inputCount(); ++i) step.tensor(i);
  return {joined(step.inputs(), axisIn(step.tensor(0), step.integer("axis")))};
});

const Structural splitOperator("Split", [](const Step& step) -> Data {
  const Datum& x = step.tensor(0);
  const size_t axis = axisIn(x, step.integerOr("axis", 0));
  const Integers listed = step.integersOr("split", {});
  Shape sizes = step.has(1) ? step.sizes(1) : Shape(listed.begin(), listed.end());
  const auto count = static_cast<int64_t>(step.outputCount());
  if (sizes.empty() && count > 0) {
    sizes.resize(count, Dim::ceilDiv(x.shape[axis], count));
    if (step.hasAttribute("num_outputs")) sizes.back() = x.shape[axis] - sizes[0] * (count - 1);
  }
  if (std::ssize(sizes) != count || step.integerOr("num_outputs", count) != count)
    step.refuse(fmt::format("the number of parts is not that of the outputs, {}", count));
  return cutUp(x, axis, sizes);
});

/// Stands for "as far as the axis goes". Unlike INT64_MAX, it can be negated and added to.
constexpr int64_t farAway = INT64_MAX / 2 + 2;

Dim withinReach(const Dim& position) {
  if (const auto known = position.constant()) return std::clamp(*known, -farAway, farAway);
  return position;
}

/// Whether a slice is one position, if it exists at all. Its size must then be the constant 1, or it cannot broadcast.
bool isOnePosition(const Dim& start, const Dim& end, const Dim& size) {
  if (start == -1) return end == farAway;
  if (start.constant() == -farAway || start.constant() == farAway) return false;
  return end == start + 1 && (start.bounds().low >= 0 || start.bounds().high < -1 || end == size);
}

Datum slicedForward(const Datum& x, size_t axis, const Dim& start, const Dim& end, int64_t stride) {
  const Dim& size = x.shape[axis];
  if (start.constant() && end.constant() && size.constant()) {
    const int64_t whole = size.constantTerm();
    const auto clamped = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + whole : at, 0, whole); };
    const int64_t first = clamped(start.constantTerm());
    const Dim count = Dim::ceilDiv(std::max<int64_t>(clamped(end.constantTerm()) - first, 0), stride);
    if (auto now = takenNow(x, axis, count, [&](int64_t i) { return first + i * stride; })) return *now;
  } else if (isOnePosition(start, end, size)) {
    return narrowed(x, axis, start, 1);
  }
  if (stride == 1 && start == 0 && (end == farAway || end == size)) return x;
  return slice(x.staged(), static_cast<int64_t>(axis), start, end, stride);
}

/// Position p of an axis is position -1 - p of the reversed one, whichever end p counts from.
Datum slicedBackward(const Datum& x, size_t axis, const Dim& start, const Dim& end, int64_t stride) {
  const Dim& size = x.shape[axis];
  const auto now = takenNow(x, axis, size, [&](int64_t i) { return size.constantTerm() - 1 - i; });
  const Datum reversed = now ? *now : Datum(flip(x.staged(), static_cast<int64_t>(axis)));
  const auto mirrored = [](const Dim& position) {
    if (position == -farAway) return Dim(farAway);
    return withinReach(-1 - (position.bounds().low == INT64_MIN ? Dim::max(position, -farAway) : position));
  };
  const Dim first = mirrored(start);
  // Unlike NumPy, ONNX keeps the first element when the start lies before it.
  const Dim kept = first.bounds().high <= 0 ? first : Dim::min(first, size - 1);
  return slicedForward(reversed, axis, kept, mirrored(end), stride);
}

const Structural sliceOperator(
    "Slice",
    [](const Step& step) -> Data {
      const auto positions = [&](size_t input, std::string_view attribute) {
        if (step.opset() >= 10) return step.sizes(input);
        const Integers listed = step.integers(attribute);
        return Shape(listed.begin(), listed.end());
      };
      const Shape starts = positions(1, "starts");
      const Shape ends = positions(2, "ends");
      Integers leading(starts.size());
      std::iota(leading.begin(), leading.end(), 0);
      const Integers axes = step.has(3) ? step.knownIntegers(3) : step.integersOr("axes", leading);
      const Integers strides = step.has(4) ? step.knownIntegers(4) : Integers(starts.size(), 1);
      if (ends.size() != starts.size() || axes.size() != starts.size() || strides.size() != starts.size())
        step.refuse("there must be as many ends, axes and steps as starts");
      Datum x = step.tensor(0);
      Axes(axes).of(x.type());  // each must be there, and come once
      for (size_t i = 0; i < starts.size(); ++i) {
        if (strides[i] == 0) step.refuse("a step is 0");
        const int64_t stride = std::abs(std::clamp(strides[i], -farAway / 2, farAway / 2));
        const auto sliced = strides[i] > 0 ? slicedForward : slicedBackward;
        x = sliced(x, axisIn(x, axes[i]), withinReach(starts[i]), withinReach(ends[i]), stride);
      }
      return {x};
    },
    "Where staging cannot tell, the one position of `x[i:i+1]` must exist");

const Structural gatherOperator("Gather", [](const Step& step) -> Data {
  const Datum& x = step.tensor(0);
  const Datum& indices = step.tensor(1);
  const size_t axis = axisIn(x, step.integerOr("axis", 0));
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)), indices.shape.begin(),
               indices.shape.end());
  if (indices.elements) {
    const Shape positions = step.sizes(1);
    if (positions.size() == 1) return {reshaped(selected(x, axis, positions[0]), shape)};
    const auto fromFront = [&](int64_t i) {
      const int64_t position = positions[i].constant().value_or(INT64_MAX);
      return position < 0 ? position + x.shape[axis].constantTerm() : position;
    };
    if (const auto now = takenNow(x, axis, positions.size(), fromFront)) return {reshaped(*now, shape)};
  }
  return {take(x.staged(), indices.staged(), static_cast<int64_t>(axis))};
});

}  // namespace
}  // namespace wick::core::onnx
