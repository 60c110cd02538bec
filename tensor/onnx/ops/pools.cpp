#include <wick/tensor/onnx/ops/sliding.hpp>
#include <wick/tensor/ops/pool.hpp>
#include <wick/tensor/ops/statistics.hpp>

#include <algorithm>

// Pooling. What Wick's 2d pools cannot do is padded first and then reduced one axis at a time, since the maximum or the
// sum over a box is that of its rows' maxima or sums.

namespace wick::core::onnx::ops {
namespace {

Shape kernelAttribute(const Op& op) {
  const Integers sizes = op.integers("kernel_shape");
  return {sizes.begin(), sizes.end()};
}

struct Pooling {
  Rep<Tensor> x;
  Slides slides;
  bool ceilMode;

  explicit Pooling(const Op& op)
      : x(op[0]), slides(slidesOver(op, x, kernelAttribute(op))), ceilMode(flag(op, "ceil_mode")) {}

  bool suitsImagePool() const {
    const auto suits = [](const Slide& s) { return s.padsEvenly() && 2 * s.before.constantTerm() <= s.kernel; };
    return slides.size() <= 2 && std::ranges::all_of(slides, suits);
  }

  /// Pads the last axes of a tensor that are like x's. With `ceilMode`, room is also made for an overhanging window.
  Rep<Tensor> padded(const Rep<Tensor>& like, const Tensor::Scalar& padding, const Tensor::Scalar& overhang) const {
    Slides declared = slides;
    Slides beyond = slides;
    for (size_t d = 0; d < slides.size(); ++d) {
      const Slide& s = slides[d];
      const Dim end = s.before + x.shape()[2 + d];
      const Dim last = Dim::min(Dim::ceilDiv(end + s.after - s.span(), s.stride), Dim::floorDiv(end - 1, s.stride));
      beyond[d].before = 0;
      beyond[d].after = ceilMode ? last * s.stride + s.span() - end - s.after : 0;
    }
    return takePadding(takePadding(like, declared, padding), beyond, overhang);
  }

  Rep<Tensor> paddedWithLeast() const {
    if (x.dtype().isFloating()) return padded(x, -infinity, -infinity);
    return padded(x, 0, 0);  // ONNX pools no other integers of Wick's than bytes
  }

  /// Reduces each window of a tensor that has been padded.
  Rep<Tensor> reduced(Rep<Tensor> y, Rep<Tensor> (*reduce)(const TensorArg&, const Axes&, bool)) const {
    int64_t axis = y.rank() - std::ssize(slides);
    for (const Slide& slide : slides) {
      y = reduce(windowsAlong(y, axis, slide), axis + 1, false);
      ++axis;
    }
    return y;
  }
};

/// Where in the flattened x each window has its first maximum.
Rep<Tensor> maximaPositions(const Pooling& pool) {
  const Shape shape = pool.x.shape();
  Rep<Tensor> values = pool.paddedWithLeast();
  Rep<Tensor> positions = pool.padded(reshape(Tensor::arange(numel(shape)), shape), INT64_MAX, INT64_MAX);
  for (int64_t axis = 2; axis < std::ssize(shape); ++axis) {
    const Rep<Tensor> taps = windowsAlong(values, axis, pool.slides[axis - 2]);
    values = max(taps, axis + 1);
    const Rep<Tensor> wins = taps == unsqueeze(values, axis + 1) || isnan(taps);
    positions = min(where(wins, windowsAlong(positions, axis, pool.slides[axis - 2]), INT64_MAX), axis + 1);
  }
  return positions;
}

/// For each element of x, its position if the axes after the channels were stored last first.
Rep<Tensor> columnMajorPositions(const Rep<Tensor>& x) {
  Shape shape = x.shape();
  Integers order = axesFrom(x, 0);
  std::reverse(shape.begin() + 2, shape.end());
  std::reverse(order.begin() + 2, order.end());
  return permute(reshape(Tensor::arange(numel(shape)), shape), order);
}

Rep<Tensor> windowMaxima(const Pooling& pool) {
  if (pool.slides.size() > 2) return pool.reduced(pool.paddedWithLeast(), max);
  const bool direct = pool.suitsImagePool();
  const Window w = asWindow(pool.slides);
  return asImage(direct ? pool.x : pool.paddedWithLeast(), [&](const Rep<Tensor>& image) {
    return maxPool2d(image, w.kernel, w.stride, direct ? w.padding : 0, w.dilation, direct && pool.ceilMode);
  });
}

Outputs convertMaxPool(const Op& op) {
  const Pooling pool(op);
  if (!pool.x.dtype().isFloating() && pool.x.dtype() != uint8) op.refuse("needs uint8 or a floating dtype");
  const bool columnMajor = flag(op, "storage_order");
  Outputs outputs{windowMaxima(pool)};
  if (!op.wants(1)) return outputs;
  const Rep<Tensor> positions = maximaPositions(pool);
  outputs.push_back(columnMajor ? take(columnMajorPositions(pool.x), positions) : positions);
  return outputs;
}

Outputs convertAveragePool(const Op& op) {
  const Pooling pool(op);
  const bool countPadding = flag(op, "count_include_pad");
  if (pool.suitsImagePool() && std::ranges::all_of(pool.slides, [](const Slide& s) { return s.dilation == 1; })) {
    const Window w = asWindow(pool.slides);
    return {asImage(pool.x, [&](const Rep<Tensor>& image) {
      return avgPool2d(image, w.kernel, w.stride, w.padding, pool.ceilMode, countPadding);
    })};
  }
  const Rep<Tensor> ones = Tensor::ones(sizesFrom(pool.x, 2), pool.x.dtype());
  const Rep<Tensor> counts = pool.reduced(pool.padded(ones, countPadding ? 1 : 0, 0), sum);
  return {pool.reduced(pool.padded(pool.x, 0, 0), sum) / counts};
}

Outputs convertLpPool(const Op& op) {
  const Pooling pool(op);
  const auto p = static_cast<double>(positive(op, "p", 2));
  const Rep<Tensor> total = pool.reduced(pool.padded(pow(abs(pool.x), p), 0, 0), sum);
  const Rep<Tensor> zero = total == 0;  // where the root is infinitely steep
  return {where(zero, 0, pow(where(zero, 1, total), 1 / p))};
}

Outputs convertMaxUnpool(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Slides slides = slidesOver(op, x, kernelAttribute(op));
  Shape shape = x.shape();
  for (size_t d = 0; d < slides.size(); ++d)
    shape[2 + d] = (shape[2 + d] - 1) * slides[d].stride + slides[d].kernel - slides[d].before - slides[d].after;
  if (op.has(2)) {
    // The standard counts the indices in the shape above, and PyTorch's files count them in this one.
    if (!op.isFollowed(2)) op.knownIntegers(2);  // so that one that differs is refused now, and not by the program
    const Shape given = op.sizes(2);
    if (given.size() != shape.size()) op.refuse("output_shape must have a size for each axis");
    for (size_t d = 0; d < shape.size(); ++d)
      requireEqual(shape[d], given[d], "output_shape must be the shape that the kernel and the strides give");
  }
  const Rep<Tensor> values = flatten(x);
  const Rep<Tensor> positions = flatten(op[1]);
  return {reshape(scatter(Tensor::zeros({numel(shape)}, x.dtype()), 0, positions, values), shape)};
}

Outputs convertGlobalAveragePool(const Op& op) { return {mean(op[0], axesFrom(ranked(op, 0, 3), 2), true)}; }

Outputs convertGlobalMaxPool(const Op& op) { return {max(op[0], axesFrom(ranked(op, 0, 3), 2), true)}; }

Outputs convertGlobalLpPool(const Op& op) {
  return {norm(op[0], static_cast<double>(positive(op, "p", 2)), axesFrom(ranked(op, 0, 3), 2), true)};
}

const Converter poolConverters[]{
    {"AveragePool", convertAveragePool},
    {"GlobalAveragePool", convertGlobalAveragePool},
    {"GlobalLpPool", convertGlobalLpPool},
    {"GlobalMaxPool", convertGlobalMaxPool},
    {"LpPool", convertLpPool},
    {"MaxPool", convertMaxPool},
    {"MaxUnpool", convertMaxUnpool, "An `output_shape` must be the one that the kernel and the strides give."},
};

}  // namespace
}  // namespace wick::core::onnx::ops
