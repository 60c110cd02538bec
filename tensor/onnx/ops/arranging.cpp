#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/mask.hpp>

// Padding, masks, and moving blocks between space and depth.

namespace wick::core::onnx::ops {
namespace {

PadMode padModeOf(const Op& op) {
  const std::string mode = choice(op, "mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") return PadMode::constant;
  return mode == "reflect" ? PadMode::reflect : mode == "edge" ? PadMode::replicate : PadMode::circular;
}

Outputs convertPad(const Op& op) {
  const Rep<Tensor> x = op[0];
  const PadMode mode = padModeOf(op);
  const Integers listed = op.opset() < 11 ? op.integers("pads") : Integers();
  const Shape widths = op.opset() < 11 ? Shape(listed.begin(), listed.end()) : op.sizes(1);
  const Integers axes = op.has(3) ? op.knownIntegers(3) : axesFrom(x, 0);
  if (widths.size() != 2 * axes.size()) op.refuse("there must be two pads for each axis");
  const auto padded = [&](Rep<Tensor> y, double value) {
    for (size_t i = 0; i < axes.size(); ++i) y = padAxis(y, axes[i], widths[i], widths[axes.size() + i], value, mode);
    return y;
  };
  const double usual = op.realOr("value", 0);
  if (mode != PadMode::constant) return {padded(x, 0)};
  if (!op.has(2)) return {padded(x, usual)};
  const Rep<Tensor> value = single(op, 2);
  if (x.dtype().isFloating() && op.isKnown(2)) return {padded(x, op.knownReals(2)[0])};
  const Rep<Tensor> inside = padded(Tensor::ones(x.shape(), boolean), 0);
  return {where(inside, padded(x, 0), value)};
}

Outputs convertCenterCropPad(const Op& op) {
  Rep<Tensor> x = op[0];
  const Shape wanted = op.sizes(1);
  const Integers axes = op.integersOr("axes", axesFrom(x, 0));
  if (wanted.size() != axes.size()) op.refuse("there must be one size for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim growth = wanted[i] - x.shape()[axisIn(x, axes[i])];
    const Dim before = Dim::floorDiv(Dim::max(growth, 0), 2) - Dim::floorDiv(Dim::max(0 - growth, 0), 2);
    x = padAxis(x, axes[i], before, growth - before);
  }
  return {x};
}

Outputs convertTrilu(const Op& op) {
  const Dim diagonal = op.has(1) ? singleSize(op, 1) : 0;
  return {flag(op, "upper", true) ? triu(op[0], diagonal) : tril(op[0], diagonal)};
}

Outputs convertEyeLike(const Op& op) {
  const Shape shape = ranked(op, 0, 2, 2).shape();
  const Rep<Tensor> marked = unsqueeze(Tensor::arange(shape[0]), 1) + op.integerOr("k", 0);
  return {cast(marked == Tensor::arange(shape[1]), op.hasAttribute("dtype") ? op.dtype("dtype") : op[0].dtype())};
}

/// Unlike in Wick's `oneHot`, a negative index counts from the end, and one that is out of range marks nothing.
Outputs convertOneHot(const Op& op) {
  const Dim depth = op[1].dtype().isFloating() ? Dim(Rep<int64_t>(item<double>(op[1]))) : singleSize(op, 1);
  const int64_t given = op.integerOr("axis", -1);
  const Rep<Tensor> indices = unsqueeze(cast(op[0], int64), given);
  const Rep<Tensor> classes = alongAxis(Tensor::arange(depth), axisIn(indices, given), indices.rank());
  const Rep<Tensor> hot = where(indices < 0, indices + Rep<int64_t>(depth), indices) == classes;
  const Rep<Tensor> values = reshape(op[2], {2});
  const Rep<Tensor> off = select(values, 0, 0);
  return {where(hot, select(values, 0, 1), off)};
}

Outputs convertDepthToSpace(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 4, 4);
  const int64_t block = positive(op, "blocksize");
  const Rep<Tensor> blocks = choice(op, "mode", {"DCR", "CRD"}) == "DCR"
                                 ? permute(unflatten(x, 1, {block, block, -1}), {0, 3, 4, 1, 5, 2})
                                 : permute(unflatten(x, 1, {-1, block, block}), {0, 1, 4, 2, 5, 3});
  return {flatten(flatten(blocks, 4, 5), 2, 3)};
}

Outputs convertSpaceToDepth(const Op& op) {
  const int64_t block = positive(op, "blocksize");
  const Rep<Tensor> blocks = unflatten(unflatten(ranked(op, 0, 4, 4), 3, {-1, block}), 2, {-1, block});
  return {flatten(permute(blocks, {0, 3, 5, 1, 2, 4}), 1, 3)};
}

const Converter arrangingConverters[]{
    {"CenterCropPad", convertCenterCropPad},
    {"DepthToSpace", convertDepthToSpace},
    {"EyeLike", convertEyeLike},
    {"OneHot", convertOneHot},
    {"Pad", convertPad, "`reflect` and `wrap` add at most one copy of an axis at each end."},
    {"SpaceToDepth", convertSpaceToDepth},
    {"Trilu", convertTrilu},
};

}  // namespace
}  // namespace wick::core::onnx::ops
