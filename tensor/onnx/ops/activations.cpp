#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/ops/activations.hpp>
#include <wick/tensor/ops/activation.hpp>
#include <wick/tensor/ops/softmax.hpp>

namespace wick::core::onnx::ops {
namespace {

using Input = const Rep<Tensor>&;

constexpr Activation activations[]{
    {"Affine", [](Input x, double alpha, double beta) { return alpha * x + beta; }, 1, 0},
    {"Celu", [](Input x, double alpha, double) { return alpha * elu(x / alpha); }, 1},
    {"Elu", [](Input x, double alpha, double) { return elu(x, alpha); }, 1},
    {"HardSigmoid", [](Input x, double alpha, double beta) { return hardtanh(alpha * x + beta, 0, 1); }, 0.2, 0.5},
    {"HardSwish", [](Input x, double, double) { return hardswish(x); }},
    {"LeakyRelu", [](Input x, double alpha, double) { return leakyRelu(x, alpha); }, 0.01},
    {"Mish", [](Input x, double, double) { return mish(x); }},
    {"Relu", [](Input x, double, double) { return relu(x); }},
    {"ScaledTanh", [](Input x, double alpha, double beta) { return alpha * tanh(beta * x); }, 1, 1},
    {"Sigmoid", [](Input x, double, double) { return sigmoid(x); }},
    {"Softplus", [](Input x, double, double) { return softplus(x); }},
    {"Softsign", [](Input x, double, double) { return x / (1 + abs(x)); }},
    {"Swish", [](Input x, double alpha, double) { return alpha == 1 ? silu(x) : x * sigmoid(alpha * x); }, 1},
    {"Tanh", [](Input x, double, double) { return tanh(x); }},
    {"ThresholdedRelu", [](Input x, double alpha, double) { return where(x > alpha, x, 0); }, 1},
};

Converter activationConverter(std::string_view name) {
  return {name, [name](const Op& op) -> Outputs {
            Activation f = activationNamed(name);
            if (f.alpha) f.alpha = op.realOr("alpha", *f.alpha);
            if (f.beta) f.beta = op.realOr("beta", *f.beta);
            return {f(op[0])};
          }};
}

Outputs convertGelu(const Op& op) {
  return {gelu(op[0], choice(op, "approximate", {"none", "tanh"}) == "tanh" ? Gelu::tanh : Gelu::exact)};
}

Outputs convertPRelu(const Op& op) {
  const Rep<Tensor> x = op[0];
  Rep<Tensor> slope = op[1];
  if (op.opset() < 7 && slope.rank() == 1 && x.rank() > 1) slope = alongAxis(slope, 1, x.rank());
  return {where(x > 0, x, x * slope)};
}

Outputs convertSelu(const Op& op) {
  return {op.realOr("gamma", 1.0507009873554805) * elu(op[0], op.realOr("alpha", 1.6732632423543772))};
}

Outputs convertShrink(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> moved = x - sign(x) * op.realOr("bias", 0);
  return {cast(where(abs(x) > op.realOr("lambd", 0.5), moved, 0), x.dtype())};
}

/// Applies f along the node's axis. Before opset 13, the axes from that one on count as one.
Outputs alongRows(const Op& op, Rep<Tensor> (*f)(const TensorArg&, int64_t)) {
  const Rep<Tensor> x = op[0];
  if (op.opset() >= 13) return {f(x, op.integerOr("axis", -1))};
  return {reshape(f(flatten(x, op.integerOr("axis", 1)), -1), x.shape())};
}

Rep<Tensor> hardmax(const TensorArg& x, int64_t axis) {
  const Rep<Tensor> positions = alongAxis(Tensor::arange(x.size(axis)), axisIn(x, axis), x.rank());
  return cast(positions == argmax(x, axis, true), x.dtype());
}

const Converter activationConverters[]{
    activationConverter("Celu"),
    activationConverter("Elu"),
    activationConverter("HardSigmoid"),
    activationConverter("HardSwish"),
    activationConverter("LeakyRelu"),
    activationConverter("Mish"),
    activationConverter("Relu"),
    activationConverter("Sigmoid"),
    activationConverter("Softplus"),
    activationConverter("Softsign"),
    activationConverter("Swish"),
    activationConverter("Tanh"),
    activationConverter("ThresholdedRelu"),
    {"Gelu", convertGelu},
    {"PRelu", convertPRelu},
    {"Selu", convertSelu},
    {"Shrink", convertShrink},
    {"Hardmax", +[](const Op& op) { return alongRows(op, hardmax); }},
    {"LogSoftmax", +[](const Op& op) { return alongRows(op, logSoftmax); }},
    {"Softmax", +[](const Op& op) { return alongRows(op, softmax); }},
};

}  // namespace

Activation activationNamed(std::string_view name) {
  for (const Activation& each : activations)
    if (each.name == name) return each;
  reject("there is no activation " + quote(name));
}

}  // namespace wick::core::onnx::ops
