#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/define.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/ops/lanes.hpp>

namespace wick::core {
namespace {

using detail::Operand;
using MaybeDim = std::optional<Dim>;

// Each rule reads as in Lantern: compute the result, hand it to the continuation, and use the adjoint that comes back.

const Elementwise addOp(
    "add", Typing::same, {"$0 + $1", Syntax::sum},
    [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
      auto dz = co_yield x + y;
      co_return {dz, dz};
    },
    [](const Dim& a, const Dim& b) -> MaybeDim { return a + b; });

const Elementwise subtractOp(
    "subtract", Typing::numeric, {"$0 - $1", Syntax::sum},
    [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
      auto dz = co_yield x - y;
      co_return {dz, -dz};
    },
    [](const Dim& a, const Dim& b) -> MaybeDim { return a - b; });

const Elementwise multiplyOp(
    "multiply", Typing::same, {"$0 * $1", Syntax::product},
    [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
      auto dz = co_yield x * y;
      co_return {dz * y, dz * x};
    },
    [](const Dim& a, const Dim& b) -> MaybeDim { return a * b; });

const Elementwise divideOp("divide", Typing::floating, {"$0 / $1", Syntax::product, 2},
                           [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
                             auto z = x / y;
                             auto dz = co_yield z;
                             auto dx = dz / y;
                             co_return {dx, -dx * z};
                           });

const Elementwise negateOp(
    "negate", Typing::numeric, {"-$0", Syntax::prefix},
    [](Rep<Tensor> x) -> Rule {
      auto dy = co_yield -x;
      co_return -dy;
    },
    [](const Dim& a, const Dim&) -> MaybeDim { return 0 - a; });

const Elementwise powOp("pow", Typing::floating, {"std::pow($0, $1)", Syntax::call, 40},
                        [](Rep<Tensor> a, Rep<Tensor> b) -> Rule {
                          auto z = pow(a, b);
                          auto dz = co_yield z;
                          // Near 0^0 and along 0^b the plain formulas give 0 * inf, where the derivative is 0.
                          auto exponent = where(b == 0 && isinf(1 / a), 1, b - 1);
                          auto base = where(a == 0 && b >= 0, 1, a);
                          co_return {dz * b * pow(a, exponent), dz * z * log(base)};
                        });

/// The adjoint for an operand of `maximum` or `minimum`: none if it lost, and half in a tie.
Rep<Tensor> share(const Rep<Tensor>& dz, const Rep<Tensor>& lost, const Rep<Tensor>& tied) {
  return where(lost, 0, where(tied, dz * 0.5, dz));
}

const Elementwise maximumOp(
    "maximum", Typing::same, {"rt::maximum<$T>($0, $1)", Syntax::call, 1, "runtime/scalar.hpp"},
    [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
      auto dz = co_yield maximum(x, y);
      co_return {share(dz, x < y, x == y), share(dz, y < x, x == y)};
    },
    [](const Dim& a, const Dim& b) -> MaybeDim { return Dim::max(a, b); });

const Elementwise minimumOp(
    "minimum", Typing::same, {"rt::minimum<$T>($0, $1)", Syntax::call, 1, "runtime/scalar.hpp"},
    [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
      auto dz = co_yield minimum(x, y);
      co_return {share(dz, x > y, x == y), share(dz, y > x, x == y)};
    },
    [](const Dim& a, const Dim& b) -> MaybeDim { return Dim::min(a, b); });

const Elementwise fmodOp("fmod", Typing::floating, {"std::fmod($0, $1)", Syntax::call, 20},
                         [](Rep<Tensor> x, Rep<Tensor> y) -> Rule {
                           auto z = Rep<Tensor>::wrap(fmodOp(x, y));
                           auto dz = co_yield z;
                           co_return {dz, -dz * round((x - z) / y)};
                         });

// Integer division. Where sizes are concerned, C++'s quotient is the floor only if neither side is negative.

bool dividesAsSize(const Dim& a, const Dim& b) { return a.bounds().low >= 0 && b.bounds().low > 0; }

constexpr std::string_view integerPiece = "runtime/integer.hpp";

const Elementwise quotientOp("quotient", Typing::numeric, {"rt::quotient($0, $1)", Syntax::call, 20, integerPiece}, {},
                             [](const Dim& a, const Dim& b) {
                               return dividesAsSize(a, b) ? MaybeDim(Dim::floorDiv(a, b)) : std::nullopt;
                             });
const Elementwise moduloOp("modulo", Typing::numeric, {"rt::modulo($0, $1)", Syntax::call, 20, integerPiece});
const Elementwise remainderOp("remainder", Typing::numeric,
                              {"rt::integerRemainder<$T>($0, $1)", Syntax::call, 20, integerPiece});
const Elementwise integerPowOp("integer_pow", Typing::numeric,
                               {"rt::integerPower<$T>($0, $1)", Syntax::call, 20, integerPiece});

const Primitive checkDivisor{
    .name = "check_divisor",
    .shape = [](const Signature& in) { return in[0]; },
    .loops =
        [](LoopBuilder& out) {
          static constexpr ScalarFunction check{"rt::checkedDivisor($0, $1)", Syntax::call, 1, "runtime/checked.hpp",
                                                true};
          const Expr where = expr::constant(out.origin().line.str(), detail::text);
          out.define([&](const Index& i) { return expr::call(check, {out.load(0, i), where}, out.output().dtype); });
        },
    .batch = batching::elementwise,
};

Value divideIntegers(const Elementwise& op, const Operand& a, Operand b) {
  const DType common = commonType({&a, &b});
  b.value = valueAs(b, common == boolean ? int64 : common);
  const auto known = literalOf(Trace::current().graph(), b.value);
  if (!known || *known == Literal(int64_t{0})) b.value = Trace::current().apply(checkDivisor, {b.value});
  return op(a, b);
}

/// `quotient` or `modulo`, which compute in int64, of integers of any width.
Value divideWidened(const Elementwise& op, const Operand& a, const Operand& b, DType dtype) {
  const auto widened = [&](const Operand& x) { return Rep<Tensor>::wrap(castTo(valueAs(x, dtype), int64)); };
  const Rep<Tensor> dividend = widened(a);
  return castTo(divideIntegers(op, dividend, widened(b)), dtype == boolean ? int64 : dtype);
}

bool bothScalars(const Operand& a, const Operand& b) { return ((a.kind | b.kind) & detail::kind::tensor) == 0; }

const Primitive isEmptyOp{
    .name = "is_empty",
    .shape = [](const Signature&) { return Type{boolean}; },
    .loops =
        [](LoopBuilder& out) {
          static constexpr ScalarFunction empty{"std::string_view($0).empty()"};
          out.define([&](const Index& i) { return expr::call(empty, {out.load(0, i)}, boolean); });
        },
};

const Primitive joinPath{
    .name = "join_path",
    .shape = [](const Signature&) { return Type{detail::text}; },
    .loops =
        [](LoopBuilder& out) {
          static constexpr ScalarFunction join{"rt::joinPath($0, $1)", Syntax::call, 100, "runtime/io/path.hpp"};
          out.define([&](const Index& i) { return expr::call(join, {out.load(0, i), out.load(1, i)}, detail::text); });
        },
};

}  // namespace

Value detail::stageAdd(const Operand& a, const Operand& b) { return addOp(a, b); }
Value detail::stageSubtract(const Operand& a, const Operand& b) { return subtractOp(a, b); }
Value detail::stageMultiply(const Operand& a, const Operand& b) { return multiplyOp(a, b); }
Value detail::stageMaximum(const Operand& a, const Operand& b) { return maximumOp(a, b); }
Value detail::stageMinimum(const Operand& a, const Operand& b) { return minimumOp(a, b); }
Value detail::stageNegate(const Operand& x) { return negateOp(x); }

Value detail::stageDivide(const Operand& a, const Operand& b) {
  const OpScope scope("divide", a.here);
  return bothScalars(a, b) && !commonType({&a, &b}).isFloating() ? divideIntegers(quotientOp, a, b) : divideOp(a, b);
}

Value detail::stageRemainder(const Operand& a, const Operand& b) {
  const OpScope scope("remainder", a.here);
  const DType dtype = commonType({&a, &b});
  if (!dtype.isFloating()) return divideIntegers(bothScalars(a, b) ? moduloOp : remainderOp, a, b);
  const auto rest = Rep<Tensor>::wrap(fmodOp(a, b));
  const auto divisor = Rep<Tensor>::wrap(valueAs(b, dtype));
  return where(rest != 0 && (rest < 0) != (divisor < 0), rest + divisor, rest).read();
}

Value detail::stageTruncDivide(const Operand& a, const Operand& b) {
  const OpScope scope("truncDivide", a.here);
  const DType dtype = commonType({&a, &b});
  return dtype.isFloating() ? trunc(Rep<Tensor>::wrap(divideOp(a, b))).read() : divideWidened(quotientOp, a, b, dtype);
}

Value detail::stageFmod(const Operand& a, const Operand& b) {
  const OpScope scope("fmod", a.here);
  const DType dtype = commonType({&a, &b});
  return dtype.isFloating() ? fmodOp(a, b) : divideWidened(moduloOp, a, b, dtype);
}

Value detail::stagePow(const Operand& a, const Operand& b) {
  const OpScope scope("pow", a.here);
  const DType dtype = commonType({&a, &b});
  if (!dtype.isFloating()) return integerPowOp(a, b);
  // Squares and cubes are by far the commonest, and as products they vectorise.
  const double exponent = b.value ? 0 : std::get<double>(convert(b.literal, float64));
  if (exponent != 2 && exponent != 3) return powOp(a, b);
  const auto x = Rep<Tensor>::wrap(valueAs(a, dtype));
  return (exponent == 2 ? x * x : x * x * x).read();
}

Rep<bool> isEmpty(const Arg<Path>& text) {
  const OpScope scope("isEmpty", text.here);
  return Rep<bool>::wrap(Trace::current().apply(isEmptyOp, {text.read()}));
}

Rep<Path> operator/(const Arg<Path>& folder, const Arg<Path>& name) {
  const OpScope scope("path", folder.here);
  return Rep<Path>::wrap(Trace::current().apply(joinPath, {folder.read(), name.read()}));
}

}  // namespace wick::core
