// One function, two stages: the exponent is known now, and the base later.
#include <cstdio>
#include <wick/wick.hpp>
using namespace wick;

Rep<double> power(Rep<double> x, unsigned n) {
  std::printf("staging power(x, %u)\n", n);
  if (n == 0) return 1.0;
  if (n % 2 == 1) return x * power(x, n - 1);
  Rep<double> half = power(x, n / 2);
  return half * half;
}

void snippet() {
  Rep<double> x = arg<double>("x", 2.0);   // known when the program runs
  unsigned n = setting<unsigned>("n", 5);  // known now
  print("running: {}", power(x, n));
}
