// Derivatives of functions that take derivatives.
#include <cstdio>
#include <wick/wick.hpp>

#include "../02-dual-numbers/dual.hpp"
using namespace wick;
using Dual = dual::Dual<double>;

// Forward mode from numbers to numbers, so that it can be nested. It is wrong.
template <class F>
Dual derivative(F f, Dual at) {
  return {f(Dual{at.value, 1}).tangent, 0};
}

// x * d/dy (x + y), twice. The inner derivative is 1, so both should be the function x.
Dual withDuals(Dual x) {
  return x * derivative([&](Dual y) { return x + y; }, Dual{1, 0});
}

Rep<double> withWick(Rep<double> x) {
  return x * grad([&](Rep<double> y) { return x + y; })(1.0);
}

// Squares n times. For 3 that is x^8.
Rep<double> grow(Rep<double> x, Rep<int64_t> n) {
  Var<double> v = x;
  forLoop(0, n, [&](Rep<int64_t>) { v = v * v; });
  return v;
}

void snippet() {
  std::printf("dual numbers: %g\n", derivative(withDuals, Dual{2, 0}).value);
  Rep<double> x = arg<double>("x", 2.0);
  print("Wick: {}", grad(withWick)(x));
  Rep<int64_t> n = arg<int64_t>("n", 3);
  print("second derivative: {}", grad(grad(grow))(x, n));
  if (setting<bool>("third", true)) print("third derivative: {}", grad(grad(grad(grow)))(x, n));
}
