#include <wick/tensor/nn/normalize.hpp>
#include <wick/tensor/onnx/ops/sliding.hpp>
#include <wick/tensor/ops/statistics.hpp>

// Normalisation. Statistics are computed in the input's dtype, whatever the "stash_type".

namespace wick::core::onnx::ops {
namespace {

double epsilonOf(const Op& op) { return op.realOr("epsilon", 1e-5); }

Rep<Tensor> spreadOf(const Rep<Tensor>& x, const Integers& axes, bool keepDims) {
  return var(x, axes, {.correction = 0, .keepDims = keepDims});
}

Outputs convertBatchNormalization(const Op& op) {
  ignore(op, "is_test");  // before opset 14, what tells training is that the statistics are asked for
  const double eps = epsilonOf(op);
  const double kept = op.realOr("momentum", 0.9);
  const Rep<Tensor> given = ranked(op, 0, 2);
  const Rep<Tensor> x = flag(op, "spatial", true) ? given : flatten(given, 1);
  Outputs parts;
  for (size_t input = 1; input <= 4; ++input) parts.push_back(cast(flatten(op[input]), x.dtype()));
  if (!flag(op, "training_mode")) {
    if (op.wants(1) || op.wants(2) || op.wants(3) || op.wants(4))
      op.refuse("training needs opset 14 and training_mode");
    const Rep<Tensor> y =
        batchNorm(x, nn::Buffer(parts[2]), nn::Buffer(parts[3]), parts[0], parts[1], nn::eval, 0, eps);
    return {reshape(y, given.shape())};
  }
  Integers axes = axesFrom(x, 2);
  axes.push_back(0);
  const auto moved = [&](size_t input, const Rep<Tensor>& now) {
    return cast(parts[input - 1] * kept + now * (1 - kept), op[input].dtype());
  };
  return {batchNorm(x, {}, {}, parts[0], parts[1], nn::eval, 0, eps), moved(3, mean(x, axes)),
          moved(4, spreadOf(x, axes, false))};
}

Outputs convertLayerNormalization(const Op& op) {
  ignore(op, "stash_type");
  const Rep<Tensor> x = op[0];
  const int64_t first = axisIn(x, op.integerOr("axis", -1));
  const Shape shape = sizesFrom(x, first);
  const double eps = epsilonOf(op);
  const Rep<Tensor> scale = op[1];
  const auto bias = optionalInput(op, 2);
  Outputs outputs;
  if (scale.shape() == shape && (!bias || bias->shape() == shape)) {
    outputs.push_back(layerNorm(x, shape, scale, bias, eps));
  } else {
    const Rep<Tensor> y = layerNorm(x, shape, {}, {}, eps) * scale;
    outputs.push_back(bias ? y + *bias : y);
  }
  if (!op.wants(1) && !op.wants(2)) return outputs;
  outputs.push_back(cast(mean(x, axesFrom(x, first), true), float32));
  outputs.push_back(cast(rsqrt(spreadOf(x, axesFrom(x, first), true) + eps), float32));
  return outputs;
}

Outputs convertRMSNormalization(const Op& op) {
  ignore(op, "stash_type");
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> scale = op[1];
  const Shape shape = sizesFrom(x, axisIn(x, op.integerOr("axis", -1)));
  if (scale.shape() == shape && scale.dtype() == x.dtype()) return {rmsNorm(x, shape, scale, epsilonOf(op))};
  return {cast(rmsNorm(x, shape, {}, epsilonOf(op)), scale.dtype()) * scale};
}

/// Normalises each row of [batch, rows, ...], and scales and shifts each by its own numbers.
Rep<Tensor> normalizedRows(const Op& op, const Rep<Tensor>& x) {
  if (const auto rows = x.shape()[1].constant()) return groupNorm(x, *rows, op[1], op[2], epsilonOf(op));
  const Rep<Tensor> y = layerNorm(x, sizesFrom(x, 2), {}, {}, epsilonOf(op));
  const Rep<Tensor> scaled = y * alongAxis(op[1], 1, x.rank());
  return scaled + alongAxis(op[2], 1, x.rank());
}

Outputs convertInstanceNormalization(const Op& op) { return {normalizedRows(op, ranked(op, 0, 3))}; }

Outputs convertGroupNormalization(const Op& op) {
  ignore(op, "stash_type");
  const Rep<Tensor> x = ranked(op, 0, 2);
  const int64_t groups = positive(op, "num_groups");
  if (op.opset() >= 21) return {groupNorm(x, groups, op[1], op[2], epsilonOf(op))};
  return {reshape(normalizedRows(op, unflatten(x, 1, {groups, -1})), x.shape())};  // one scale for each group
}

Outputs convertMeanVarianceNormalization(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Integers axes = op.integersOr("axes", {0, 2, 3});
  const Rep<Tensor> centred = x - mean(x, axes, true);
  return {centred / (stddev(x, axes, {.correction = 0, .keepDims = true}) + 1e-9)};
}

Outputs convertLpNormalization(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> length = norm(x, static_cast<double>(positive(op, "p", 2)), op.integerOr("axis", -1), true);
  return {x / where(length == 0, 1, length)};
}

Outputs convertLRN(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 2);
  const int64_t size = positive(op, "size");
  const Rep<Tensor> energy = mean(windowsAlong(padAxis(square(x), 1, (size - 1) / 2, size / 2), 1, {size}), 2);
  return {x * pow(op.realOr("bias", 1) + op.realOr("alpha", 1e-4) * energy, -op.realOr("beta", 0.75))};
}

const Converter normConverters[]{
    {"BatchNormalization", convertBatchNormalization, "Training needs opset 14."},
    {"GroupNormalization", convertGroupNormalization},
    {"InstanceNormalization", convertInstanceNormalization},
    {"LRN", convertLRN},
    {"LayerNormalization", convertLayerNormalization},
    {"LpNormalization", convertLpNormalization},
    {"MeanVarianceNormalization", convertMeanVarianceNormalization},
    {"RMSNormalization", convertRMSNormalization},
};

}  // namespace
}  // namespace wick::core::onnx::ops
