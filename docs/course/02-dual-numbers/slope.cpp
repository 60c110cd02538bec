// The same dual numbers over plain and over staged doubles.
#include <cstdio>
#include <wick/wick.hpp>

#include "dual.hpp"
using namespace wick;
using dual::Dual;

template <class Number>
Number f(Number x) {
  Number squared = x * x;
  return squared + sin(x);
}

void snippet() {
  Dual<double> now = f(Dual<double>{1.5, 1.0});
  std::printf("staging: f = %.6f, f' = %.6f\n", now.value, now.tangent);

  Rep<double> x = arg<double>("x", 1.5);
  Dual<Rep<double>> later = f(Dual<Rep<double>>{x, 1.0});
  print("running: f = {:.6f}, f' = {:.6f}", later.value, later.tangent);

  auto [value, tangent] = jvp(f<Rep<double>>, x, 1.0);
  print("jvp:     f = {:.6f}, f' = {:.6f}", value, tangent);
}
