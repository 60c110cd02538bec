#include <wick/tensor/onnx/ops/sliding.hpp>
#include <wick/tensor/ops/matmul.hpp>

// Quantised arithmetic, where a byte q stands for (q - zero point) * scale. The results are exact, and no faster than
// with floats.

namespace wick::core::onnx::ops {
namespace {

/// A scale or a zero point, which may be one for each position along an axis of x, shaped to broadcast against x.
Rep<Tensor> perPosition(const Rep<Tensor>& values, const Rep<Tensor>& x, int64_t axis) {
  if (numel(values.shape()) == 1) return reshape(values, {});
  return values.rank() == 1 ? alongAxis(values, axisIn(x, axis), x.rank()) : values;
}

/// The same by the node's "axis", along which each value may also serve a block.
Rep<Tensor> perBlock(const Op& op, size_t input) {
  const Rep<Tensor> x = op[0];
  const int64_t axis = op.integerOr("axis", 1);
  const int64_t block = op.integerOr("block_size", 0);
  if (block <= 0) return perPosition(op[input], x, axis);
  return take(op[input], truncDivide(Tensor::arange(x.size(axis)), block), axis);
}

std::optional<DType> outputType(const Op& op) {
  return op.integerOr("output_dtype", 0) != 0 ? std::optional(op.dtype("output_dtype")) : std::nullopt;
}

Rep<Tensor> quantized(const Op& op, const Rep<Tensor>& steps, const Rep<Tensor>& zeroPoint) {
  if (zeroPoint.dtype() != uint8) op.refuse("only uint8 can be quantised to");
  return saturated(round(steps) + zeroPoint, uint8);
}

Outputs convertQuantizeLinear(const Op& op) {
  ignore(op, "saturate");  // it is for 8-bit floats
  const Rep<Tensor> scale = perBlock(op, 1);
  const DType precision = op.integerOr("precision", 0) != 0 ? op.dtype("precision") : scale.dtype();
  const Rep<Tensor> steps = cast(op[0], precision) / cast(scale, precision);
  const DType result = outputType(op).value_or(uint8);
  return {quantized(op, steps, op.has(2) ? perBlock(op, 2) : Tensor::zeros({}, result))};
}

Outputs convertDequantizeLinear(const Op& op) {
  const Rep<Tensor> scale = perBlock(op, 1);
  Rep<Tensor> steps = cast(op[0], int32);
  if (op.has(2)) steps = steps - cast(perBlock(op, 2), int32);
  return {cast(cast(steps, scale.dtype()) * scale, outputType(op).value_or(scale.dtype()))};
}

Outputs convertDynamicQuantizeLinear(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> low = clampMax(min(x), 0);
  const Rep<Tensor> range = clampMin(max(x), 0) - low;
  const Rep<Tensor> scale = where(range == 0, 1, range) / 255;
  const Rep<Tensor> zeroPoint = saturated(-low / scale, uint8);
  return {quantized(op, x / scale, zeroPoint), scale, zeroPoint};
}

/// An input less its zero point, if it has one. In float64, sums of products of these are exact.
Rep<Tensor> centred(const Op& op, size_t input, size_t zeroPoint, int64_t axis) {
  const Rep<Tensor> x = cast(op[input], float64);
  return op.has(zeroPoint) ? x - perPosition(op[zeroPoint], x, axis) : x;
}

Outputs convertMatMulInteger(const Op& op) {
  const Rep<Tensor> a = centred(op, 0, 2, -2);
  return {cast(matmul(a, centred(op, 1, 3, -1)), int32)};
}

Outputs convertConvInteger(const Op& op) {
  const Rep<Tensor> x = centred(op, 0, 2, 1);
  return {cast(convolve(op, x, centred(op, 1, 3, 0), {}), int32)};
}

// These two take each operand, and then the result, with its scale and its zero point.

Outputs convertQLinearMatMul(const Op& op) {
  const Rep<Tensor> a = centred(op, 0, 2, -2);
  const Rep<Tensor> y = matmul(a, centred(op, 3, 5, -1));
  const Rep<Tensor> rowScale = perPosition(op[1], y, -2);
  const Rep<Tensor> scale = rowScale * perPosition(op[4], y, -1);
  const Rep<Tensor> steps = y * (scale / perPosition(op[6], y, -2));
  return {quantized(op, steps, perPosition(op[7], y, -2))};
}

Outputs convertQLinearConv(const Op& op) {
  const Rep<Tensor> x = centred(op, 0, 2, 1);
  const Rep<Tensor> weight = centred(op, 3, 5, 0);
  const Rep<Tensor> y = convolve(op, x, weight, op.has(8) ? std::optional(cast(op[8], float64)) : std::nullopt);
  const Rep<Tensor> filterScale = perPosition(op[4], y, 1);
  const Rep<Tensor> scale = single(op, 1) * filterScale;
  const Rep<Tensor> steps = y * (scale / single(op, 6));
  return {quantized(op, steps, single(op, 7))};
}

constexpr std::string_view bytesOnly = "uint8 only.";

const Converter quantizationConverters[]{
    {"ConvInteger", convertConvInteger, bytesOnly},
    {"DequantizeLinear", convertDequantizeLinear, "uint8 and int32 only."},
    {"DynamicQuantizeLinear", convertDynamicQuantizeLinear},
    {"MatMulInteger", convertMatMulInteger, bytesOnly},
    {"QLinearConv", convertQLinearConv, bytesOnly},
    {"QLinearMatMul", convertQLinearMatMul, bytesOnly},
    {"QuantizeLinear", convertQuantizeLinear, bytesOnly},
};

}  // namespace
}  // namespace wick::core::onnx::ops
