// shrink.cpp, in C++'s own control flow.
#include <wick/wick.hpp>
using namespace wick;

Rep<double> shrink(Rep<double> x) {
  while (x > 2.0) {
    if (x > 100.0) {
      x = log(x);
    } else {
      x = sqrt(x);
    }
  }
  return x;
}

void snippet() {
  auto [value, slope] = valueAndGrad(shrink)(arg<double>("x", 1000.0));
  print("f = {:.6g}, f' = {:.6g}", value, slope);
}
