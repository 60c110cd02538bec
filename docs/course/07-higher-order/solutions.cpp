#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::check;

// 1. The inner derivative of x * y * y, at y = x, is 2 x^2. So this is 2 x^3.
Rep<double> nested(Rep<double> x) {
  return x * grad([&](Rep<double> y) { return x * y * y; })(x);
}

// 2. The minimum of exp(x) - a x is at log(a). The derivative of this function is a third derivative, in a loop.
Rep<double> minimiser(Rep<double> a) {
  const auto cost = [&](Rep<double> x) { return exp(x) - a * x; };
  Var<double> x = 0.0;
  whileLoop([&] { return abs(grad(cost)(x)) > 1e-12; }, [&] { x -= grad(cost)(x) / grad(grad(cost))(x); });
  return x;
}

// 3. H v is the gradient of (the gradient . v). No matrix is formed.
template <class F>
Rep<Tensor> hessianTimes(F f, Rep<Tensor> at, Rep<Tensor> v) {
  return grad([&](Rep<Tensor> x) { return sum(grad(f)(x) * v); })(at);
}

void snippet() {
  Rep<double> a = arg<double>("a", 3.0);
  check("1. nested", grad(nested)(a), 6 * a * a);
  check("2. how the minimum moves", grad(minimiser)(a), 1 / a);

  // The Hessian of (x . x)^2 / 4 is (x . x) I + 2 x x^T.
  Rep<Tensor> x = Tensor::fromData({2}, {1, 2}, float64), v = Tensor::fromData({2}, {3, 4}, float64);
  Rep<Tensor> product = hessianTimes([](Rep<Tensor> t) { return square(sum(t * t)) / 4; }, x, v);
  check("3. (H v)[0]", item<double>(product[0]), 5 * 3 + 2 * 1 * 11);
  check("3. (H v)[1]", item<double>(product[1]), 5 * 4 + 2 * 2 * 11);
}
