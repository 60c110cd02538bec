// A derivative through a branch inside a loop, neither of which is decided until the program runs.
#include <wick/wick.hpp>
using namespace wick;

Rep<double> shrink(Rep<double> x) {
  Var<double> v = x;
  const auto byLog = [&] { v = log(v); };
  const auto byRoot = [&] { v = sqrt(v); };
  whileLoop([&] { return v > 2.0; }, [&] { cond(v > 100.0, byLog, byRoot); });
  return v;
}

void snippet() {
  auto [value, slope] = valueAndGrad(shrink)(arg<double>("x", 1000.0));
  print("f = {:.6g}, f' = {:.6g}", value, slope);
}
