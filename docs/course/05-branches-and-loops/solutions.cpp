#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::check;

// 1. The body reads x, so x has one adjoint that every backward trip adds to.
Rep<double> heron(Rep<double> x) {
  Var<double> r = x;
  whileLoop([&] { return abs(r * r - x) > 1e-12 * x; }, [&] { r = (r + x / r) / 2; });
  return r;
}

// 2. `where` computes both sides, and gives the side not chosen an adjoint of 0. The rule for sqrt divides that by
// 2 * sqrt(-3), and 0 / NaN is NaN. So either skip that side, or give it an operand that is safe.
Rep<double> byCond(Rep<double> x) {
  const auto above = [&] { return sqrt(x); };
  const auto below = [&] { return x * x; };
  return cond(x > 0.0, above, below);
}

Rep<double> bySafeWhere(Rep<double> x) { return where(x > 0.0, sqrt(where(x > 0.0, x, 1.0)), x * x); }

// 3. Euler's steps give (1 - k / n)^n. With the option, the derivative keeps about 3 sqrt(n) of them and not n.
Rep<double> decay(Rep<double> k, Rep<int64_t> n) {
  Var<double> y = 1.0;
  forLoop(0, n, [&](Rep<int64_t>) { y -= k * y / n; }, {.checkpoint = true});
  return y;
}

void snippet() {
  Rep<double> x = arg<double>("x", 3.0);
  Rep<int64_t> n = arg<int64_t>("n", 1000000);
  check("1. Heron's root", grad(heron)(x), 0.5 / sqrt(x));
  check("2. with cond", grad(byCond)(-x), -2 * x);
  check("2. with a safe operand", grad(bySafeWhere)(-x), -2 * x);
  check("3. a million steps", grad(decay)(x, n), -pow(1 - x / n, Rep<double>(n - 1)));
}
