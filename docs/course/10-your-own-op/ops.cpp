// Three ways to add an op: a function, a rule, and a primitive.
#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/wick.hpp>
using namespace wick;

// A function. It needs no rule, but exp overflows, and the derivative is then 0 times infinity.
Rep<double> naiveSoftplus(Rep<double> x) { return log(1 + exp(x)); }

// A rule. It chooses the formulas for both halves.
Rule softplusRule(Rep<double> x) {
  auto dy = co_yield maximum(x, 0.0) + log1p(exp(-abs(x)));
  co_return {dy * sigmoid(x)};
}

// A primitive: difference(x)[i] = x[i + 1] - x[i].
core::Type differenceShape(const core::Signature& in) {
  if (in[0].rank() != 1) in.fail("expected a vector", "flatten it first");
  in.atMost(1, in[0].shape[0], "the vector is empty");
  return {in[0].dtype, {in[0].shape[0] - 1}};
}

void differenceLoops(core::LoopBuilder& out) {
  out.define(
      [&](const core::Index& i) { return core::expr::subtract(out.load(0, core::Index{i[0] + 1}), out.load(0, i)); });
}

// x[i] is added to y[i - 1], and subtracted from y[i].
Rep<Tensor> differenceBackward(Rep<Tensor> dy) { return pad(dy, {1, 0}) - pad(dy, {0, 1}); }

Rule differenceRule(core::Call call) {
  auto dy = co_yield call.forward();
  co_return differenceBackward(dy);
}

const core::Primitive differencePrimitive{
    .name = "difference", .shape = differenceShape, .loops = differenceLoops, .rule = differenceRule};

Rep<Tensor> difference(Rep<Tensor> x, Here here = Here::current()) {
  const core::OpScope scope("difference", here);  // so that nodes and errors have the caller's line
  return core::apply(differencePrimitive, {x});
}

void snippet() {
  Rep<double> large = arg<double>("x", 1000.0);
  print("naive is NaN: {}", isnan(grad(naiveSoftplus)(large)));
  print("with a rule: {}", grad(customOp(softplusRule))(large));

  Rep<Tensor> x = Tensor::fromData({5}, {0, 1, 4, 9, 16});
  const auto roughness = [](Rep<Tensor> v) { return sum(square(difference(v))); };
  auto [value, gradient] = valueAndGrad(roughness)(x);
  print("roughness {}, gradient {}", value.transferToCPU(), gradient.transferToCPU());
  if (setting<bool>("misuse", false)) difference(Tensor::ones({2, 3}));
}
