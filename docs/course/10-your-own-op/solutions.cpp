#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/elementwise/define.hpp>
#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::centralDifference, course::check;

// 1. Bisection only compares, so its own derivative says nothing of the root's. Differentiating w exp(w) = x gives it.
Rule lambertRule(Rep<double> x) {
  Var<double> low = 0.0, high = x;
  forLoop(0, 60, [&](Rep<int64_t>) {
    Rep<double> middle = (low + high) / 2;
    Rep<bool> above = middle * exp(middle) > x;
    low = where(above, low, middle);
    high = where(above, middle, high);
  });
  Rep<double> w = low;
  auto dw = co_yield w;
  co_return dw / (exp(w) * (1 + w));
}

// 2. An elementwise primitive is a name, a spelling in C++, and a rule.
Rep<Tensor> cubeRoot(Rep<Tensor> x, Here here = Here::current());

const core::Elementwise cubeRootOp("cbrt", core::Typing::floating, {"std::cbrt($0)"}, [](Rep<Tensor> x) -> Rule {
  auto y = cubeRoot(x);
  auto dy = co_yield y;
  co_return dy / (3 * y * y);
});

Rep<Tensor> cubeRoot(Rep<Tensor> x, Here here) {
  const core::OpScope scope("cubeRoot", here);
  return Rep<Tensor>::wrap(cubeRootOp(x));
}

// 3. y[i] = x[i] + x[i + 1] + x[i + 2]. Each x[i] reaches three neighbouring sums, so the backward half is the op
// again.
Rep<Tensor> movingSum(Rep<Tensor> x, Here here = Here::current());

core::Type movingSumShape(const core::Signature& in) {
  if (in[0].rank() != 1) in.fail("expected a vector");
  in.atMost(3, in[0].shape[0], "the vector is shorter than the window");
  return {in[0].dtype, {in[0].shape[0] - 2}};
}

void movingSumLoops(core::LoopBuilder& out) {
  out.define([&](const core::Index& i) {
    const core::Domain window({3});
    return core::expr::reduce(core::Combine::add, window, out.load(0, core::Index{i[0] + window[0]}));
  });
}

Rep<Tensor> movingSumBackward(Rep<Tensor> dy) { return movingSum(pad(dy, {2, 2})); }

Rule movingSumRule(core::Call call) {
  auto dy = co_yield call.forward();
  co_return movingSumBackward(dy);
}

const core::Primitive movingSumPrimitive{
    .name = "moving_sum", .shape = movingSumShape, .loops = movingSumLoops, .rule = movingSumRule};

Rep<Tensor> movingSum(Rep<Tensor> x, Here here) {
  const core::OpScope scope("movingSum", here);
  return core::apply(movingSumPrimitive, {x});
}

void snippet() {
  Rep<double> x = arg<double>("x", 8.0);
  const auto lambert = customOp(lambertRule);
  check("1. Lambert's W", grad(lambert)(x), centralDifference(lambert, x));

  const auto root = [](Rep<double> t) { return item<double>(cubeRoot(t)); };
  check("2. the cube root's second derivative", grad(grad(root))(x), -2.0 / 9 * pow(x, -5.0 / 3));

  Rep<Tensor> ramp = Tensor::arange(6, float64);
  check("3. a moving sum", item<double>(movingSum(ramp)[2]), 2 + 3 + 4);
  const auto f = [&](Rep<double> t) { return item<double>(sum(square(movingSum(sin(ramp * t))))); };
  check("3. its derivative", grad(f)(x), centralDifference(f, x));
}
