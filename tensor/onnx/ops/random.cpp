#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/sampling.hpp>
#include <wick/tensor/ops/softmax.hpp>

// Draws. ONNX does not say which numbers a "seed" gives, so they come from Wick's counter, as all others do.

namespace wick::core::onnx::ops {
namespace {

/// The dtype of a draw.
DType drawnType(const Op& op, DType usual) {
  op.realOr("seed", 0);
  return op.hasAttribute("dtype") ? op.dtype("dtype") : usual;
}

Shape shapeAttribute(const Op& op) {
  const Integers sizes = op.integers("shape");
  return {sizes.begin(), sizes.end()};
}

Outputs normalDraw(const Op& op, const Shape& shape, DType usual) {
  return {Tensor::randn(shape, drawnType(op, usual)) * op.realOr("scale", 1) + op.realOr("mean", 0)};
}

Outputs uniformDraw(const Op& op, const Shape& shape, DType usual) {
  const double low = op.realOr("low", 0);
  return {Tensor::rand(shape, drawnType(op, usual)) * (op.realOr("high", 1) - low) + low};
}

Outputs convertBernoulli(const Op& op) { return {cast(bernoulli(op[0]), drawnType(op, op[0].dtype()))}; }

Outputs convertMultinomial(const Op& op) {
  const Rep<Tensor> probabilities = softmax(ranked(op, 0, 2, 2), 1);
  return {cast(multinomial(probabilities, positive(op, "sample_size", 1), true), drawnType(op, int32))};
}

Outputs convertDropout(const Op& op) {
  ignore(op, "seed");
  const Rep<Tensor> x = op[0];
  const double usualRatio = op.realOr("ratio", 0.5);
  const DType maskType = op.opset() < 10 ? x.dtype() : boolean;
  const bool mayTrain =
      op.opset() < 7 ? !flag(op, "is_test") : op.has(2) && (!op.isKnown(2) || singleInteger(op, 2) != 0);
  if (!mayTrain) return {x, Tensor::ones(x.shape(), maskType)};
  Rep<Tensor> ratio = op.has(1) ? cast(single(op, 1), x.dtype()) : Tensor::fill({}, usualRatio, x.dtype());
  if (op.has(2)) ratio = where(single(op, 2), ratio, 0);
  const Rep<Tensor> kept = Tensor::rand(x.shape()) >= ratio;
  return {x * where(kept, 1 / (1 - ratio), 0), cast(kept, maskType)};
}

constexpr std::string_view ownSeed = "`seed` is ignored: see `manualSeed`.";

const Converter randomConverters[]{
    {"Bernoulli", convertBernoulli, ownSeed},
    {"Dropout", convertDropout, ownSeed},
    {"Multinomial", convertMultinomial, ownSeed},
    {"RandomNormal", +[](const Op& op) { return normalDraw(op, shapeAttribute(op), float32); }, ownSeed},
    {"RandomNormalLike", +[](const Op& op) { return normalDraw(op, op[0].shape(), op[0].dtype()); }, ownSeed},
    {"RandomUniform", +[](const Op& op) { return uniformDraw(op, shapeAttribute(op), float32); }, ownSeed},
    {"RandomUniformLike", +[](const Op& op) { return uniformDraw(op, op[0].shape(), op[0].dtype()); }, ownSeed},
};

}  // namespace
}  // namespace wick::core::onnx::ops
