// How the solutions in plain C++ are checked.
#pragma once

#include <cmath>
#include <cstdio>

namespace plain {

/// Prints both numbers, and whether they agree to six digits.
inline void check(const char* what, double got, double expected) {
  const bool agree = std::abs(got - expected) <= 1e-6 * std::abs(expected);
  std::printf("%s: %.6g, expected %.6g: %s\n", what, got, expected, agree ? "ok" : "WRONG");
}

/// The derivative of f at x by a central difference, which knows nothing of any derivative rule.
template <class F>
double centralDifference(F f, double x) {
  const double h = 1e-5;
  return (f(x + h) - f(x - h)) / (2 * h);
}

}  // namespace plain
