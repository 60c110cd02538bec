#include <vector>
#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::check;

// 1. The loop and the `if` are over plain values, so the program has neither, and no sum with a zero.
Rep<double> horner(const std::vector<double>& coefficients, Rep<double> x) {
  Rep<double> y = coefficients[0];
  for (size_t i = 1; i < coefficients.size(); ++i) {
    y = y * x;
    if (coefficients[i] != 0) y = y + coefficients[i];
  }
  return y;
}

// 2. The factorials and the divisions are plain C++. Only their results reach the program.
Rep<double> series(Rep<double> x, int terms) {
  std::vector<double> coefficients = {1};
  for (int k = 1; k < terms; ++k) coefficients.insert(coefficients.begin(), coefficients[0] / k);
  return horner(coefficients, x);
}

// 3. A staged n needs a staged loop, and what such a loop assigns is a Var.
Rep<double> power(Rep<double> x, Rep<int64_t> n) {
  Var<double> y = 1.0;
  forLoop(0, n, [&](Rep<int64_t>) { y *= x; });
  return y;
}

void snippet() {
  Rep<double> x = arg<double>("x", 1.5);
  Rep<int64_t> n = arg<int64_t>("n", 7);
  check("1. x^4 - 2x^2 + 1", horner({1, 0, -2, 0, 1}, x), square(x * x - 1));
  check("2. the series of exp", series(x, 20), exp(x));
  check("3. x^n", power(x, n), pow(x, Rep<double>(n)));
}
