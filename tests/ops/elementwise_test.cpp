#include "ops/oracle.hpp"

using namespace wick;
using namespace wick::test;

namespace {

Rep<Tensor> updated(const Rep<Tensor>& a, const Rep<Tensor>& b) {
  Var<Tensor> x = a;
  x += b;
  x *= a;
  x -= 1;
  x /= b;
  return x;
}

const Ops elementwiseOps{
    {"exp", OP(exp(a))},
    {"expm1", OP(expm1(a))},
    {"log", OP(log(a))},
    {"log1p", OP(log1p(a))},
    {"sqrt", OP(sqrt(a))},
    {"rsqrt", OP(rsqrt(a))},
    {"sin", OP(sin(a))},
    {"cos", OP(cos(a))},
    {"tan", OP(tan(a))},
    {"atan", OP(atan(a))},
    {"arcs", OP(asin(a) + 2 * acos(a) + 4 * atanh(a))},
    {"hyperbolic", OP(sinh(a) + 2 * cosh(a) + 4 * asinh(a) + 8 * acosh(a + 3.25))},
    {"tanh", OP(tanh(a))},
    {"erf", OP(erf(a))},
    {"sigmoid", OP(sigmoid(a))},
    {"relu", OP(relu(a))},
    {"abs", OP(abs(a))},
    {"sign", OP(sign(a))},
    {"square", OP(square(a))},
    {"floor", OP(floor(a))},
    {"ceil", OP(ceil(a))},
    {"round", OP(round(a))},
    {"negate", OP(-a)},
    {"add", OP(a + b)},
    {"subtract", OP(a - b)},
    {"multiply", OP(a* b)},
    {"divide", OP(a / b)},
    {"remainder", OP(a % b)},
    {"truncated", OP(fmod(a, b) + truncDivide(a, b) + 3 * trunc(a))},
    {"pow", OP(pow(a, b))},
    {"maximum", OP(maximum(a, b))},
    {"minimum", OP(minimum(a, b))},
    {"where", OP(where(a, b, c))},
    {"eq", OP(a == b)},
    {"ne", OP(a != b)},
    {"lt", OP(a < b)},
    {"le", OP(a <= b)},
    {"gt", OP(a > b)},
    {"ge", OP(a >= b)},
    {"logical_and", OP(a&& b)},
    {"logical_or", OP(a || b)},
    {"logical_not", OP(!a)},
    {"literals", OP((2 - a) * 0.5 + 3 / a - a / 4 + pow(2, a) + a % 0.75)},
    {"powers", OP(pow(a, 2) + pow(a, 3) + pow(a, 0) + pow(a, 1) + pow(a, 4))},
    {"roots", OP(pow(a, 0.5) + pow(a, -1.5))},
    {"clamp", OP(minimum(maximum(where(a > 0, a, 0.125), 0.5), 1))},
    {"updates", OP(updated(a, b))},
};

}  // namespace

TEST_AGAINST_PYTORCH("elementwise", elementwiseOps)
