#include <wick/tensor/onnx/ops/interpolation.hpp>
#include <wick/tensor/ops/matmul.hpp>

// Sampling at coordinates that are data. A grid's last axis lists them last axis first, from -1 to 1.

namespace wick::core::onnx::ops {
namespace {

/// Mirrors positions into an axis, at its first and last elements or at their outer edges.
Rep<Tensor> reflectedInto(const Rep<Tensor>& positions, const Dim& size, bool alignCorners) {
  const double edge = alignCorners ? 0 : -0.5;
  const Rep<int64_t> extent = alignCorners ? Dim::max(size - 1, 1) : size;
  return edge + extent - abs((positions - edge) % (2 * extent) - extent);
}

Outputs convertGridSample(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 3);
  const Rep<Tensor> grid = ranked(op, 1, x.rank(), x.rank());
  const std::string mode = choice(op, "mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string padding = choice(op, "padding_mode", {"zeros", "border", "reflection"});
  const bool alignCorners = flag(op, "align_corners");
  const Shape shape = x.shape();
  requireEqual(grid.shape().back(), x.rank() - 2, "the grid must have a coordinate for each axis after the channels");
  const Rep<Tensor> points = flatten(grid, 1, -2);

  // [batch, points, taps]. Each axis multiplies the taps so far by its own.
  Rep<Tensor> indices = Tensor::zeros({1, 1, 1}, int64);
  Rep<Tensor> weights = Tensor::ones({1, 1, 1}, grid.dtype());
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    const Rep<int64_t> size = shape[axis];
    const Rep<Tensor> unit = select(points, 2, x.rank() - 1 - axis) + 1;
    const Rep<Tensor> at = alignCorners ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
    Taps taps = mode == "nearest" ? Taps{unsqueeze(round(at), -1), onesLike(unsqueeze(at, -1))}
                                  : Filter{mode.ends_with("cubic")}.around(at);
    if (padding == "zeros") taps.weights = where(liesWithin(taps.positions, size), taps.weights, 0);
    if (padding == "reflection") taps.positions = reflectedInto(taps.positions, size, alignCorners);
    const Rep<Tensor> own = unsqueeze(nearestWithin(taps.positions, size), 2);
    indices = flatten(unsqueeze(indices * size, 3) + own, 2);
    const Rep<Tensor> earlier = unsqueeze(weights, 3);
    weights = flatten(earlier * unsqueeze(taps.weights, 2), 2);
  }
  const Shape each = sizesFrom(indices, 1);
  const Rep<Tensor> everyChannel = broadcastTo(unsqueeze(flatten(indices, 1), 1), {shape[0], shape[1], numel(each)});
  const Rep<Tensor> values = unflatten(gather(flatten(x, 2), 2, everyChannel), 2, each);
  Shape places = sizesFrom(grid, 1);
  places.pop_back();
  return {cast(unflatten(sum(values * unsqueeze(weights, 1), 3), 2, places), x.dtype())};
}

Outputs convertAffineGrid(const Op& op) {
  const Rep<Tensor> theta = ranked(op, 0, 3, 3);
  const Shape size = op.sizes(1);
  if (size.size() < 3) op.refuse("the size must be that of [batch, channels, ...]");
  const Shape places(size.begin() + 2, size.end());
  const int64_t count = std::ssize(places);
  Outputs coordinates;
  for (int64_t d = count - 1; d >= 0; --d) {
    const Rep<Tensor> i = Tensor::arange(places[d], theta.dtype());
    const Rep<Tensor> unit = flag(op, "align_corners") ? 2 * i / Rep<int64_t>(Dim::max(places[d] - 1, 1)) - 1
                                                       : (2 * i + 1) / Rep<int64_t>(places[d]) - 1;
    coordinates.push_back(broadcastTo(alongAxis(unit, d, count), places));
  }
  coordinates.push_back(Tensor::ones(places, theta.dtype()));
  const Rep<Tensor> points = flatten(stack(coordinates, -1), 0, -2);
  return {unflatten(matmul(points, transpose(theta, 1, 2)), 1, places)};
}

const Converter gridConverters[]{{"AffineGrid", convertAffineGrid}, {"GridSample", convertGridSample}};

}  // namespace
}  // namespace wick::core::onnx::ops
