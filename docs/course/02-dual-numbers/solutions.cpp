#include <array>
#include <cmath>

#include "../check_plain.hpp"
#include "dual.hpp"
using dual::Dual;
using plain::check;

// 1. The quotient rule, and exp, whose derivative is its own result.
Dual<double> operator/(Dual<double> a, Dual<double> b) {
  const double y = a.value / b.value;
  return {y, (a.tangent - y * b.tangent) / b.value};
}

Dual<double> exponential(Dual<double> a) {
  const double y = std::exp(a.value);
  return {y, y * a.tangent};
}

Dual<double> logistic(Dual<double> x) { return exponential(x) / (exponential(x) + Dual<double>{1, 0}); }

// 2. One pass for each input, in which that input alone has a tangent.
template <class F>
std::array<double, 3> gradient(F f, std::array<double, 3> at) {
  std::array<double, 3> result{};
  for (size_t i = 0; i < at.size(); ++i) {
    const auto input = [&](size_t j) { return Dual<double>{at[j], i == j ? 1.0 : 0.0}; };
    result[i] = f(input(0), input(1), input(2)).tangent;
  }
  return result;
}

// 3. A dual number of dual numbers has two different e's. The second derivative is the coefficient of their product.
template <class F>
double secondDerivative(F f, double x) {
  return f(Dual<Dual<double>>{{x, 1}, {1, 0}}).tangent.tangent;
}

int main() {
  const double s = 1 / (1 + std::exp(-0.5));
  check("1. the logistic function's slope", logistic({0.5, 1}).tangent, s * (1 - s));

  const auto g = gradient([](auto x, auto y, auto z) { return x * y + sin(y * z); }, {2, 3, 4});
  check("2. d/dx", g[0], 3);
  check("2. d/dy", g[1], 2 + 4 * std::cos(12.0));
  check("2. d/dz", g[2], 3 * std::cos(12.0));

  check("3. (x^3 + x^2)''", secondDerivative([](auto x) { return x * x * x + x * x; }, 1.5), 6 * 1.5 + 2);
  return 0;
}
