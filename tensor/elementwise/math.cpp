#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/define.hpp>
#include <wick/tensor/elementwise/math.hpp>

#include <numbers>

namespace wick::core {
namespace {

using detail::Operand;

/// A function of runtime/math.hpp, which vectorises.
constexpr ScalarFunction vectorised(std::string_view pattern) {
  return {pattern, Syntax::call, 16, "runtime/math.hpp"};
}

/// A function of the C library, which does not.
constexpr ScalarFunction fromLibrary(std::string_view pattern) { return {pattern, Syntax::call, 60}; }

const Elementwise expOp("exp", Typing::floating, vectorised("rt::exp($0)"), [](Rep<Tensor> x) -> Rule {
  auto y = exp(x);
  auto dy = co_yield y;
  co_return dy* y;
});

const Elementwise expm1Op("expm1", Typing::floating, fromLibrary("std::expm1($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield expm1(x);
  co_return dy* exp(x);
});

const Elementwise logOp("log", Typing::floating, vectorised("rt::log($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield log(x);
  co_return dy / x;
});

const Elementwise log1pOp("log1p", Typing::floating, fromLibrary("std::log1p($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield log1p(x);
  co_return dy / (1 + x);
});

const Elementwise sqrtOp("sqrt", Typing::floating, {"std::sqrt($0)", Syntax::call, 4}, [](Rep<Tensor> x) -> Rule {
  auto y = sqrt(x);
  auto dy = co_yield y;
  co_return dy / (2 * y);
});

const Elementwise sinOp("sin", Typing::floating, fromLibrary("std::sin($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield sin(x);
  co_return dy* cos(x);
});

const Elementwise cosOp("cos", Typing::floating, fromLibrary("std::cos($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield cos(x);
  co_return -dy* sin(x);
});

const Elementwise tanOp("tan", Typing::floating, fromLibrary("std::tan($0)"), [](Rep<Tensor> x) -> Rule {
  auto y = tan(x);
  auto dy = co_yield y;
  co_return dy * (1 + y * y);
});

const Elementwise asinOp("asin", Typing::floating, fromLibrary("std::asin($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield asin(x);
  co_return dy / sqrt((1 - x) * (1 + x));
});

const Elementwise acosOp("acos", Typing::floating, fromLibrary("std::acos($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield acos(x);
  co_return -dy / sqrt((1 - x) * (1 + x));
});

const Elementwise atanOp("atan", Typing::floating, fromLibrary("std::atan($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield atan(x);
  co_return dy / (1 + x * x);
});

const Elementwise sinhOp("sinh", Typing::floating, fromLibrary("std::sinh($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield sinh(x);
  co_return dy* cosh(x);
});

const Elementwise coshOp("cosh", Typing::floating, fromLibrary("std::cosh($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield cosh(x);
  co_return dy* sinh(x);
});

const Elementwise tanhOp("tanh", Typing::floating, vectorised("rt::tanh($0)"), [](Rep<Tensor> x) -> Rule {
  auto y = tanh(x);
  auto dy = co_yield y;
  co_return dy * (1 - y * y);
});

const Elementwise asinhOp("asinh", Typing::floating, fromLibrary("std::asinh($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield asinh(x);
  co_return dy / sqrt(x * x + 1);
});

const Elementwise acoshOp("acosh", Typing::floating, fromLibrary("std::acosh($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield acosh(x);
  co_return dy / sqrt((x - 1) * (x + 1));
});

const Elementwise atanhOp("atanh", Typing::floating, fromLibrary("std::atanh($0)"), [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield atanh(x);
  co_return dy / ((1 - x) * (1 + x));
});

const Elementwise erfOp("erf", Typing::floating, {"rt::erf($0)", Syntax::call, 32, "runtime/erf.hpp"},
                        [](Rep<Tensor> x) -> Rule {
                          auto dy = co_yield erf(x);
                          co_return dy * (2 * std::numbers::inv_sqrtpi) * exp(-x * x);
                        });

// A primitive for its rule's sake: differentiating the formula gives inf / inf far from 0.
const Elementwise sigmoidOp("sigmoid", Typing::floating, vectorised("(1 / (1 + rt::exp(-($0))))"),
                            [](Rep<Tensor> x) -> Rule {
                              auto y = sigmoid(x);
                              auto dy = co_yield y;
                              co_return dy* y * (1 - y);
                            });

// The rule reads y and not x, so the backward pass keeps only what the next layer keeps anyway.
const Elementwise reluOp("relu", Typing::numeric, {"$0 <= 0 ? 0 : $0", Syntax::lazy}, [](Rep<Tensor> x) -> Rule {
  auto y = relu(x);
  auto dy = co_yield y;
  co_return where(y <= 0, 0, dy);
});

const Elementwise absOp("abs", Typing::numeric, {"std::abs($0)"}, [](Rep<Tensor> x) -> Rule {
  auto dy = co_yield abs(x);
  co_return dy* sign(x);
});

const Elementwise signOp("sign", Typing::numeric, {"$0 > 0 ? 1 : $0 < 0 ? -1 : $0", Syntax::lazy, 2});
const Elementwise floorOp("floor", Typing::floating, {"std::floor($0)"});
const Elementwise ceilOp("ceil", Typing::floating, {"std::ceil($0)"});
const Elementwise truncOp("trunc", Typing::floating, {"std::trunc($0)"});
const Elementwise roundOp("round", Typing::floating, {"std::nearbyint($0)"});

/// Integers are whole already.
Value toWhole(const Elementwise& op, const Operand& x) { return typeOf(x.value).dtype.isFloating() ? op(x) : x.value; }

}  // namespace

Value detail::stageExp(const Operand& x) { return expOp(x); }
Value detail::stageExpm1(const Operand& x) { return expm1Op(x); }
Value detail::stageLog(const Operand& x) { return logOp(x); }
Value detail::stageLog1p(const Operand& x) { return log1pOp(x); }
Value detail::stageSqrt(const Operand& x) { return sqrtOp(x); }
Value detail::stageSin(const Operand& x) { return sinOp(x); }
Value detail::stageCos(const Operand& x) { return cosOp(x); }
Value detail::stageTan(const Operand& x) { return tanOp(x); }
Value detail::stageAsin(const Operand& x) { return asinOp(x); }
Value detail::stageAcos(const Operand& x) { return acosOp(x); }
Value detail::stageAtan(const Operand& x) { return atanOp(x); }
Value detail::stageSinh(const Operand& x) { return sinhOp(x); }
Value detail::stageCosh(const Operand& x) { return coshOp(x); }
Value detail::stageTanh(const Operand& x) { return tanhOp(x); }
Value detail::stageAsinh(const Operand& x) { return asinhOp(x); }
Value detail::stageAcosh(const Operand& x) { return acoshOp(x); }
Value detail::stageAtanh(const Operand& x) { return atanhOp(x); }
Value detail::stageErf(const Operand& x) { return erfOp(x); }
Value detail::stageSigmoid(const Operand& x) { return sigmoidOp(x); }
Value detail::stageRelu(const Operand& x) { return reluOp(x); }
Value detail::stageAbs(const Operand& x) { return absOp(x); }
Value detail::stageFloor(const Operand& x) { return toWhole(floorOp, x); }
Value detail::stageCeil(const Operand& x) { return toWhole(ceilOp, x); }
Value detail::stageTrunc(const Operand& x) { return toWhole(truncOp, x); }
Value detail::stageRound(const Operand& x) { return toWhole(roundOp, x); }

Value detail::stageSign(const Operand& x) {
  const OpScope scope("sign", x.here);
  return typeOf(x.value).dtype == uint8 ? stageMinimum(x, 1) : signOp(x);  // compilers warn of a byte tested for < 0
}

Value detail::stageRsqrt(const Operand& x) {
  const OpScope scope("rsqrt", x.here);
  return (1 / Rep<Tensor>::wrap(sqrtOp(x))).read();
}

Value detail::stageSquare(const Operand& x) {
  const OpScope scope("square", x.here);
  return stageMultiply(x, x);
}

Rep<Tensor> cast(const TensorArg& x, DType dtype) {
  const OpScope scope("cast", x.here);
  return Rep<Tensor>::wrap(castTo(x.read(), dtype));
}

}  // namespace wick::core
