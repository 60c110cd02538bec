// How the staged solutions are checked.
#pragma once

#include <wick/wick.hpp>

namespace course {

/// Prints both numbers when the program runs, and whether they agree to six digits.
inline void check(const char* what, wick::Rep<double> got, wick::Rep<double> expected) {
  const auto report = [&](const char* verdict) {
    wick::print("{}: {:.6g}, expected {:.6g}: {}", what, got, expected, verdict);
  };
  wick::cond(
      wick::abs(got - expected) <= 1e-6 * wick::abs(expected), [&] { report("ok"); }, [&] { report("WRONG"); });
}

/// The derivative of f at x by a central difference, which knows nothing of any derivative rule.
template <class F>
wick::Rep<double> centralDifference(F f, wick::Rep<double> x) {
  const double h = 1e-5;
  return (f(x + h) - f(x - h)) / (2 * h);
}

}  // namespace course
