#include <wick/tensor/elementwise/bitwise.hpp>
#include <wick/tensor/onnx/ops/common.hpp>

// Arithmetic, logic, and functions of one element. A result has the dtype of its operands, where Wick would widen it.

namespace wick::core::onnx::ops {
namespace {

using Operand = const Rep<Tensor>&;
using Convert = std::function<Outputs(const Op&)>;

Convert unary(Rep<Tensor> (*f)(Operand)) {
  return [f](const Op& op) -> Outputs { return {f(op[0])}; };
}

/// The second operand. Before opset 7 its axes could line up with those of the first from any "axis".
Rep<Tensor> alignedSecond(const Op& op) {
  Rep<Tensor> b = op[1];
  if (op.opset() >= 7) return b;
  ignore(op, "broadcast");
  if (!op.hasAttribute("axis")) return b;
  const int64_t after = op[0].rank() - axisIn(op[0], op.integer("axis")) - b.rank();
  if (after < 0) op.refuse("the second operand has too many axes to broadcast from that axis");
  return reshape(b, joined(b.shape(), Shape(after, 1)));
}

Convert binary(Rep<Tensor> (*f)(Operand, Operand)) {
  return [f](const Op& op) -> Outputs {
    const Rep<Tensor> a = op[0];
    return {f(a, alignedSecond(op))};
  };
}

Rep<Tensor> foldInputs(const Op& op, Rep<Tensor> (*f)(Operand, Operand)) {
  Rep<Tensor> result = op[0];
  for (size_t i = 1; i < op.inputCount(); ++i) result = f(result, op[i]);
  return result;
}

Convert variadic(Rep<Tensor> (*f)(Operand, Operand)) {
  return [f](const Op& op) -> Outputs { return {foldInputs(op, f)}; };
}

Rep<Tensor> added(Operand a, Operand b) { return a + b; }

Outputs convertMean(const Op& op) { return {foldInputs(op, added) / op.inputCount()}; }

Outputs convertPow(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> y = alignedSecond(op);
  if (x.dtype().isFloating()) {
    // As a plain number, an exponent of 2 or 3 becomes a product.
    if (y.rank() == 0 && y.dtype().isFloating() && op.isKnown(1)) return {pow(x, op.knownReals(1)[0])};
    return {pow(x, cast(y, x.dtype()))};
  }
  const DType wide = y.dtype().isFloating() ? float64 : int64;
  const Rep<Tensor> base = cast(x, wide);
  return {cast(pow(base, cast(y, wide)), x.dtype())};
}

Outputs convertMod(const Op& op) { return {flag(op, "fmod") ? fmod(op[0], op[1]) : op[0] % op[1]}; }

Outputs convertBitShift(const Op& op) {
  const Rep<Tensor> x = op[0];
  if (x.dtype() != uint8) op.refuse("needs uint8");
  const Rep<Tensor> factor = pow(2, cast(minimum(op[1], 8), int32));
  const bool left = choice(op, "direction", {"LEFT", "RIGHT"}) == "LEFT";
  const Rep<Tensor> wide = cast(x, int32);
  return {cast(left ? wide * factor : truncDivide(wide, factor), uint8)};
}

Outputs convertIsInf(const Op& op) {
  const Rep<Tensor> x = op[0];
  const bool below = flag(op, "detect_negative", true);
  const bool above = flag(op, "detect_positive", true);
  if (below == above) return {above ? isinf(x) : Tensor::zeros(x.shape(), boolean)};
  return {x == (above ? infinity : -infinity)};
}

Outputs convertClip(const Op& op) {
  Rep<Tensor> x = op[0];
  if (op.opset() < 11) {
    if (op.hasAttribute("min")) x = clampMin(x, op.real("min"));
    if (op.hasAttribute("max")) x = clampMax(x, op.real("max"));
  }
  if (op.has(1)) x = clampMin(x, single(op, 1));
  if (op.has(2)) x = clampMax(x, single(op, 2));
  return {x};
}

Outputs convertWhere(const Op& op) { return {where(op[0], op[1], op[2])}; }

const Converter elementwiseConverters[]{
    {"Abs", unary([](Operand x) { return abs(x); })},
    {"Acos", unary([](Operand x) { return acos(x); })},
    {"Acosh", unary([](Operand x) { return acosh(x); })},
    {"Asin", unary([](Operand x) { return asin(x); })},
    {"Asinh", unary([](Operand x) { return asinh(x); })},
    {"Atan", unary([](Operand x) { return atan(x); })},
    {"Atanh", unary([](Operand x) { return atanh(x); })},
    {"BitwiseNot", unary([](Operand x) { return bitwiseNot(x); })},
    {"Ceil", unary([](Operand x) { return ceil(x); })},
    {"Cos", unary([](Operand x) { return cos(x); })},
    {"Cosh", unary([](Operand x) { return cosh(x); })},
    {"Erf", unary([](Operand x) { return cast(erf(x), x.dtype()); })},
    {"Exp", unary([](Operand x) { return exp(x); })},
    {"Floor", unary([](Operand x) { return floor(x); })},
    {"IsNaN", unary([](Operand x) { return isnan(x); })},
    {"Log", unary([](Operand x) { return log(x); })},
    {"Neg", unary([](Operand x) { return -x; })},
    {"Not", unary([](Operand x) { return !x; })},
    {"Reciprocal", unary([](Operand x) { return 1 / x; })},
    {"Round", unary([](Operand x) { return round(x); })},
    {"Sign", unary([](Operand x) { return sign(x); })},
    {"Sin", unary([](Operand x) { return sin(x); })},
    {"Sinh", unary([](Operand x) { return sinh(x); })},
    {"Sqrt", unary([](Operand x) { return sqrt(x); })},
    {"Tan", unary([](Operand x) { return tan(x); })},

    {"Add", binary(added)},
    {"And", binary([](Operand a, Operand b) { return a && b; })},
    {"BitwiseAnd", binary([](Operand a, Operand b) { return bitwiseAnd(a, b); })},
    {"BitwiseOr", binary([](Operand a, Operand b) { return bitwiseOr(a, b); })},
    {"BitwiseXor", binary([](Operand a, Operand b) { return bitwiseXor(a, b); })},
    {"Div", binary([](Operand a, Operand b) { return a.dtype().isFloating() ? a / b : truncDivide(a, b); })},
    {"Equal", binary([](Operand a, Operand b) { return a == b; })},
    {"Greater", binary([](Operand a, Operand b) { return a > b; })},
    {"GreaterOrEqual", binary([](Operand a, Operand b) { return a >= b; })},
    {"Less", binary([](Operand a, Operand b) { return a < b; })},
    {"LessOrEqual", binary([](Operand a, Operand b) { return a <= b; })},
    {"Mul", binary([](Operand a, Operand b) { return a * b; })},
    {"Or", binary([](Operand a, Operand b) { return a || b; })},
    {"Sub", binary([](Operand a, Operand b) { return a - b; })},
    {"Xor", binary([](Operand a, Operand b) { return a != b; })},

    {"Max", variadic([](Operand a, Operand b) { return maximum(a, b); })},
    {"Min", variadic([](Operand a, Operand b) { return minimum(a, b); })},
    {"Sum", variadic(added)},

    {"BitShift", convertBitShift},
    {"Clip", convertClip},
    {"IsInf", convertIsInf},
    {"Mean", convertMean},
    {"Mod", convertMod},
    {"Pow", convertPow},
    {"Where", convertWhere},
};

}  // namespace
}  // namespace wick::core::onnx::ops
