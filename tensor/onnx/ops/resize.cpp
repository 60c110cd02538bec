#include <wick/tensor/onnx/ops/interpolation.hpp>

#include <cmath>

// Resizing, one axis at a time. Coordinates are float64, and a scale is a ratio of integers. So a coordinate that
// should be whole is, and the result's size is an expression of the input's.

namespace wick::core::onnx::ops {
namespace {

/// How one axis changes: `from` elements become `to`, which makes it `length` long.
struct Stretch {
  Dim to = 1, from = 1, length;
  double regionStart = 0, regionEnd = 1;
};

/// The simplest ratio that rounds to a float32, by continued fractions: 0.7f is 7 / 10.
Stretch stretchBy(const Op& op, double scale, const Dim& size) {
  if (std::isnan(scale) || scale < 0x1p-16 || scale > 0x1p16) op.refuse("a scale must be from 2^-16 to 2^16");
  std::pair<int64_t, int64_t> ratio{1, 0};
  std::pair<int64_t, int64_t> earlier{0, 1};
  for (double rest = scale;; rest = 1 / (rest - std::floor(rest))) {
    const auto whole = static_cast<int64_t>(rest);
    earlier = std::exchange(ratio, {whole * ratio.first + earlier.first, whole * ratio.second + earlier.second});
    const auto [to, from] = ratio;
    if (static_cast<float>(static_cast<double>(to) / static_cast<double>(from)) == static_cast<float>(scale))
      return {to, from, Dim::floorDiv(size * to, from)};
  }
}

/// Gives all axes the least or the greatest of their scales.
void keepAspectRatio(const Op& op, std::vector<Stretch>& stretches, bool least) {
  const auto scaleOf = [&](const Stretch& s) {
    if (!s.to.constant() || !s.from.constant()) op.refuse("keep_aspect_ratio_policy needs sizes that are constants");
    return static_cast<double>(s.to.constantTerm()) / static_cast<double>(s.from.constantTerm());
  };
  Stretch chosen = stretches[0];
  for (const Stretch& s : stretches)
    if ((scaleOf(s) < scaleOf(chosen)) == least) chosen = s;
  for (Stretch& s : stretches)
    s = {chosen.to, chosen.from, Dim::floorDiv(s.from * chosen.to * 2 + chosen.from, chosen.from * 2)};
}

bool isGiven(const Op& op, size_t input) { return op.has(input) && numel(op[input].shape()) != 0; }

std::vector<double> givenScales(const Op& op) {
  if (op.hasAttribute("height_scale")) return {1, 1, op.real("height_scale"), op.real("width_scale")};
  return op.opset() < 9 ? op.reals("scales") : op.knownReals(op.opset() < 11 ? 1 : 2);
}

std::vector<Stretch> stretchesOf(const Op& op, const Shape& sizes) {
  const std::string policy = choice(op, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  std::vector<Stretch> stretches;
  if (!isGiven(op, 3)) {
    const std::vector<double> scales = givenScales(op);
    if (scales.size() != sizes.size()) op.refuse("there must be one scale for each axis");
    for (size_t i = 0; i < sizes.size(); ++i) stretches.push_back(stretchBy(op, scales[i], sizes[i]));
    return stretches;
  }
  const Integers known = policy == "stretch" ? Integers() : op.knownIntegers(3);
  const Shape wanted = policy == "stretch" ? op.sizes(3) : Shape(known.begin(), known.end());
  if (wanted.size() != sizes.size()) op.refuse("there must be one size for each axis");
  requireShape(wanted);
  for (size_t i = 0; i < sizes.size(); ++i) stretches.push_back({wanted[i], sizes[i], wanted[i]});
  if (policy != "stretch") keepAspectRatio(op, stretches, policy == "not_larger");
  return stretches;
}

Rep<double> realOf(const Dim& size) { return Rep<int64_t>(size); }

/// Where each element of the result lies along the input's axis.
Rep<Tensor> sourceCoordinates(std::string_view mapping, const Stretch& s, const Dim& inputSize) {
  const Rep<Tensor> i = Tensor::arange(s.length, float64);
  const Rep<double> to = realOf(s.to);
  const Rep<double> from = realOf(s.from);
  const Rep<double> size = realOf(inputSize);
  if (mapping == "asymmetric") return i * from / to;
  Rep<Tensor> centres = (i + 0.5) * from / to;
  if (mapping == "tf_half_pixel_for_nn") return centres;
  if (mapping == "half_pixel") return centres - 0.5;
  const Rep<double> length = realOf(s.length);
  if (mapping == "half_pixel_symmetric") return centres - 0.5 + (size - length * from / to) / 2;
  if (mapping == "pytorch_half_pixel") return where(length > 1, centres - 0.5, 0);
  // The corners line up with those of the result before its length is rounded.
  const Rep<double> gaps = size * to / from - 1;
  const double extent = s.regionEnd - s.regionStart;
  const Rep<Tensor> spaced = i * (extent * (size - 1)) / gaps + s.regionStart * (size - 1);
  return where(gaps > 0, spaced, mapping == "align_corners" ? 0 * size : (s.regionStart + extent / 2) * (size - 1));
}

struct Resizer {
  std::string mode, mapping = "asymmetric", rounding;
  Filter filter;
  bool antialias, excludeOutside;

  explicit Resizer(const Op& op)
      : mode(choice(op, "mode", {"nearest", "linear", "bilinear", "cubic"})),
        rounding(op.opset() < 11
                     ? "old"
                     : choice(op, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        filter{mode == "cubic", op.realOr("cubic_coeff_a", -0.75)},
        antialias(flag(op, "antialias")),
        excludeOutside(flag(op, "exclude_outside")) {
    if (op.opset() >= 11)
      mapping = choice(op, "coordinate_transformation_mode",
                       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                        "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  }

  Rep<Tensor> nearest(const Rep<Tensor>& at, const Stretch& s) const {
    if (rounding == "round_prefer_floor") return ceil(at - 0.5);
    if (rounding == "round_prefer_ceil") return floor(at + 0.5);
    // Before opset 11 it is left open, and this is what ONNX Runtime does.
    const bool up = rounding == "old" ? provablyAtMost(s.to + 1, s.from) : rounding == "ceil";
    return up ? ceil(at) : floor(at);
  }

  Rep<Tensor> operator()(const Rep<Tensor>& x, int64_t axis, const Rep<Tensor>& at, const Stretch& s) const {
    const Dim size = x.shape()[axis];
    if (mode == "nearest") return take(x, nearestWithin(nearest(at, s), size), axis);
    // Against aliasing, the filter widens as the axis shrinks.
    const Dim reach = Dim::max(Dim::ceilDiv(s.from * filter.radius(), s.to), filter.radius());
    Taps taps = antialias ? filter.around(at, reach, minimum(realOf(s.to) / realOf(s.from), 1)) : filter.around(at);
    if (excludeOutside) taps.weights = where(liesWithin(taps.positions, size), taps.weights, 0);
    if (excludeOutside || antialias) taps.weights = taps.weights / sum(taps.weights, 1, true);
    const Rep<Tensor> weights =
        reshape(cast(taps.weights, x.dtype()), joined(taps.weights.shape(), Shape(x.rank() - axis - 1, 1)));
    return sum(take(x, nearestWithin(taps.positions, size), axis) * weights, axis + 1);
  }
};

Outputs convertResize(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 1);
  Integers axes = op.integersOr("axes", axesFrom(x, 0));
  Shape sizes;
  for (int64_t& axis : axes) sizes.push_back(x.shape()[axis = axisIn(x, axis)]);
  std::vector<Stretch> stretches = stretchesOf(op, sizes);
  const Resizer resize(op);
  const double outside = op.realOr("extrapolation_value", 0);
  const bool crops = resize.mapping == "tf_crop_and_resize";
  const std::vector<double> region = crops ? op.knownReals(1) : std::vector<double>();
  if (crops && region.size() != 2 * axes.size()) op.refuse("the region must have a start and an end for each axis");

  Rep<Tensor> y = resize.mode == "nearest" || x.dtype().isFloating() ? x : cast(x, float64);
  Rep<Tensor> inside = Tensor::ones({}, boolean);
  for (size_t i = 0; i < axes.size(); ++i) {
    Stretch& s = stretches[i];
    if (crops) std::tie(s.regionStart, s.regionEnd) = std::pair(region[i], region[axes.size() + i]);
    if (s.to == s.from && s.regionStart == 0 && s.regionEnd == 1) continue;
    const Rep<Tensor> at = sourceCoordinates(resize.mapping, s, sizes[i]);
    y = resize(y, axes[i], at, s);
    if (crops) inside = inside && alongAxis(liesWithin(at, sizes[i]), axes[i], x.rank());
  }
  return {saturated(crops ? where(inside, y, outside) : y, x.dtype())};
}

const Converter resizeConverters[]{
    {"Resize", convertResize,
     "`scales` and `roi` are known while staging, and with `keep_aspect_ratio_policy` so are all sizes."},
    {"Upsample", convertResize, "`scales` are known while staging."},
};

}  // namespace
}  // namespace wick::core::onnx::ops
