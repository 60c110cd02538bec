#pragma once

#include <wick/tensor/elementwise/operand.hpp>

// Functions of each element of a tensor, or of a staged scalar. Those with a real result compute integer tensors in
// float32, and integer scalars in double.

namespace wick::core {

WICK_UNARY(exp, stageExp, double)
WICK_UNARY(expm1, stageExpm1, double)
WICK_UNARY(log, stageLog, double)
WICK_UNARY(log1p, stageLog1p, double)
WICK_UNARY(sqrt, stageSqrt, double)
WICK_UNARY(rsqrt, stageRsqrt, double)
WICK_UNARY(sin, stageSin, double)
WICK_UNARY(cos, stageCos, double)
WICK_UNARY(tan, stageTan, double)
WICK_UNARY(asin, stageAsin, double)
WICK_UNARY(acos, stageAcos, double)
WICK_UNARY(atan, stageAtan, double)
WICK_UNARY(sinh, stageSinh, double)
WICK_UNARY(cosh, stageCosh, double)
WICK_UNARY(tanh, stageTanh, double)
WICK_UNARY(asinh, stageAsinh, double)
WICK_UNARY(acosh, stageAcosh, double)
WICK_UNARY(atanh, stageAtanh, double)
WICK_UNARY(erf, stageErf, double)
WICK_UNARY(sigmoid, stageSigmoid, double)
/// NaN stays NaN, and the derivative at 0 is 0.
WICK_UNARY(relu, stageRelu, int64_t)
WICK_UNARY(abs, stageAbs, int64_t)
/// -1, 0 or 1; NaN stays NaN.
WICK_UNARY(sign, stageSign, int64_t)
WICK_UNARY(square, stageSquare, int64_t)
WICK_UNARY(floor, stageFloor, int64_t)
WICK_UNARY(ceil, stageCeil, int64_t)
/// Rounds towards zero.
WICK_UNARY(trunc, stageTrunc, int64_t)
/// A half goes to the even neighbour.
WICK_UNARY(round, stageRound, int64_t)

/// The elements in another dtype, converted as C++ would. Between floating dtypes, the gradient passes through.
Rep<Tensor> cast(const TensorArg& x, DType dtype);

}  // namespace wick::core
