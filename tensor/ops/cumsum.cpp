#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/primitive/rule.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/ops/axes.hpp>
#include <wick/tensor/ops/beside.hpp>
#include <wick/tensor/ops/cumsum.hpp>
#include <wick/tensor/ops/lanes.hpp>
#include <wick/tensor/ops/op_loop.hpp>
#include <wick/tensor/ops/repeat.hpp>

// A loop form has no order among its iterations, so the sums grow in passes. If each element holds the sum of the last
// w, adding the elements w, 2w and 3w before it gives the sum of the last 4w.

namespace wick::core {
namespace {

constexpr int64_t termsInAPass = 4;

/// `strided_sum(x)[i]` is x[i] + x[i - stride] + x[i - 2 stride] + ..., for the terms that exist.
const Primitive stridedSum{
    .name = "strided_sum",
    .shape = [](const Signature& in) { return in[0]; },
    .loops =
        [](LoopBuilder& out) {
          out.define([&](const Index& i) {
            const int64_t axis = out.get<int64_t>("axis");
            Domain terms({termsInAPass});
            Index at = i;
            at[axis] = i[axis] - terms[0] * out.get<Dim>("stride");
            terms.guards = {{at[axis], out.output().shape[axis]}};
            return expr::reduce(Combine::add, terms, out.load(0, at));
          });
        },
    .rule = [](Call call) -> Rule {
      auto dy = co_yield call.forward();
      co_return apply(stridedSum, std::vector(1, dy), call.attributes().with("stride", 0 - call.get<Dim>("stride")));
    },
    .batch = batching::alongAxis,
};

}  // namespace

Rep<Tensor> cumsum(const TensorArg& x, int64_t axis) {
  const OpScope scope("cumsum", x.here);
  const int64_t along = Axes(axis).of(typeOf(x.read()))[0];
  const bool real = x.dtype().isFloating();
  Var<Tensor> sums = cast(x, real ? float64 : int64);
  Var<int64_t> covered = 1;
  const auto pass = [&] {
    sums = apply(stridedSum, {sums}, {{"axis", along}, {"stride", Dim(covered)}});
    covered *= termsInAPass;
  };
  detail::whileInOp([&] { return covered < x.size(along); }, pass);
  return cast(sums, real ? x.dtype() : int64);
}

Rep<Tensor> cumprod(const TensorArg& x, int64_t axis) {
  const OpScope scope("cumprod", x.here);
  const Rep<Tensor> position = detail::positionsAlong(x, axis);
  const bool real = x.dtype().isFloating();
  Var<Tensor> products = cast(x, real ? float64 : int64);
  Var<int64_t> covered = 1;
  const auto pass = [&] {
    products *= where(position >= covered, roll(products, covered, axis), 1);
    covered *= 2;
  };
  detail::whileInOp([&] { return covered < x.size(axis); }, pass);
  return cast(products, real ? x.dtype() : int64);
}

}  // namespace wick::core
