// The operators that give the same elements another shape, or repeat them.
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/repeat.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::onnx {
namespace {

/// The shape that a list means whose entries, 0 and -1 among them, are known only when the program runs.
Shape shapeAtRunTime(const Datum& x, Shape sizes, bool copiesAtZero) {
  Shape open;  // 1 where the size is -1
  Dim opens = 0;
  Dim rest = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Dim& size = sizes[axis];
    requireAtMost(-1, size, "a size cannot be $b");
    opens = opens + open.emplace_back(nameExtent(oneIfLess(size, 0), "open"));
    const Dim copied = copiesAtZero && axis < x.shape.size() ? oneIfEqual(size, 0) * x.shape[axis] : 0;
    size = nameExtent(size + copied + 2 * open.back(), "size");
    rest = rest * size;
  }
  requireAtMost(opens, 1, "only one size can be -1");
  const Dim missing = nameExtent(Dim::floorDiv(numel(x.shape), rest), "missing");
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = nameExtent(sizes[axis] + open[axis] * (missing - 1), "size");
  return sizes;
}

const Structural reshapeOperator("Reshape", [](const Step& step) -> Data {
  const Datum& x = step.tensor(0);
  const bool copiesAtZero = step.integerOr("allowzero", 0) == 0;
  Shape sizes = step.sizes(1);
  if (!step.tensor(1).elements) return {reshaped(x, shapeAtRunTime(x, sizes, copiesAtZero))};
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    if (copiesAtZero && sizes[axis] == 0) sizes[axis] = x.shape[axisIn(x, static_cast<int64_t>(axis))];
  return {reshaped(x, sizes)};
});

const Structural flattenOperator("Flatten", [](const Step& step) -> Data {
  const Datum& x = step.tensor(0);
  const int64_t axis = step.integerOr("axis", 1);
  const auto cut = x.shape.begin() + (axis == x.rank() ? axis : static_cast<int64_t>(axisIn(x, axis)));
  return {reshaped(x, {numel({x.shape.begin(), cut}), numel({cut, x.shape.end()})})};
});

/// They are an attribute before opset 13, and an input from then on.
std::set<size_t> listedAxes(const Step& step, bool adds) {
  const Integers axes = step.has(1) ? step.knownIntegers(1) : step.integersOr("axes", {});
  const Datum& x = step.tensor(0);
  std::set<size_t> result;
  for (const int64_t axis : axes)
    if (!result.insert(checkedAxis(axis, x.shape.size() + (adds ? axes.size() : 0), x.type())).second)
      step.refuse(fmt::format("axis {} is listed twice", axis));
  return result;
}

const Structural squeezeOperator(
    "Squeeze",
    [](const Step& step) -> Data {
      const Datum& x = step.tensor(0);
      const std::set<size_t> axes = listedAxes(step, false);
      Shape shape;
      for (size_t axis = 0; axis < x.shape.size(); ++axis) {
        const Dim& size = x.shape[axis];
        if (axes.contains(axis)) {
          requireEqual(size, 1, fmt::format("axis {} of {} is not of size 1", axis, x.type().str()));
        } else if (!axes.empty() || size != 1) {
          shape.push_back(size);
          if (axes.empty())
            requireAtMost(oneIfEqual(size, 1), 0, "a size is 1 only when the program runs, too late to drop its axis");
        }
      }
      return {reshaped(x, shape)};
    },
    "Without axes, a symbolic size must not be 1");

const Structural unsqueezeOperator("Unsqueeze", [](const Step& step) -> Data {
  Shape shape = step.tensor(0).shape;
  for (const size_t axis : listedAxes(step, true)) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  return {reshaped(step.tensor(0), shape)};
});

const Structural transposeOperator("Transpose", [](const Step& step) -> Data {
  Integers reversed;
  for (int64_t axis = step.tensor(0).rank(); axis-- > 0;) reversed.push_back(axis);
  return {permuted(step.tensor(0), step.integersOr("perm", reversed))};
});

/// Wick broadcasts only a constant 1. An axis that may be 1 when the program runs is read at position 0 or at all of
/// them.
Datum stretchedAtRunTime(const Datum& x, size_t axis, const Dim& wanted, const std::string& cause) {
  const Dim& own = x.shape[axis];
  const Dim single = nameExtent(oneIfEqual(own, 1), "single");
  requireShape({wanted});
  const Dim size = wanted.constant() ? wanted : nameExtent(own + single * (wanted - 1), "size");
  requireAtMost(1, single + oneIfEqual(wanted, own) + oneIfEqual(wanted, 1), cause);
  return take(x.staged(), Tensor::arange(size) * Rep<int64_t>(1 - single), static_cast<int64_t>(axis));
}

const Structural expandOperator("Expand", [](const Step& step) -> Data {
  Datum x = step.tensor(0);
  Shape shape = step.sizes(1);
  const std::string cause = fmt::format("{} cannot be broadcast to {}", x.type().str(), toString(shape));
  if (shape.size() < x.shape.size()) shape.insert(shape.begin(), x.shape.size() - shape.size(), 1);
  const size_t added = shape.size() - x.shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim own = axis < added ? 1 : x.shape[axis - added];
    Dim& size = shape[axis];
    if (own == 1) {
      size = validSize(size);
    } else if (size == 1 || size == own) {
      size = own;
    } else if (own.constant()) {
      requireAtMost(1, oneIfEqual(size, own) + oneIfEqual(size, 1), cause);
      size = own;
    } else {
      x = stretchedAtRunTime(x, axis - added, size, cause);
      size = x.shape[axis - added];
    }
  }
  return {broadcasted(x, shape)};
});

const Structural tileOperator("Tile", [](const Step& step) -> Data {
  Datum x = step.tensor(0);
  Shape counts = step.sizes(1);
  if (counts.size() != x.shape.size()) step.refuse(x.type().str() + " needs one count for each axis");
  std::ranges::transform(counts, counts.begin(), validSize);
  requireShape(counts);
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    const int64_t size = x.shape[axis].constantTerm();
    const auto now = takenNow(x, axis, x.shape[axis] * counts[axis], [&](int64_t i) { return i % size; });
    if (!now) break;
    x = *now;
    counts[axis] = 1;
  }
  return {counts == Shape(counts.size(), 1) ? x : Datum(tile(x.staged(), counts))};
});

}  // namespace
}  // namespace wick::core::onnx
