// The gradient of sin(x * y) * x, with a line of output on the way into each continuation and on the way out.
#include <cstdio>

#include "reverse.hpp"
using namespace reverse;

Continuation traced(int depth, const char* name, Continuation k) {
  return [=](Num& y) {
    std::printf("%*s%s = %.4f\n", 2 * depth, "", name, y.value);
    k(y);
    std::printf("%*s%s has the adjoint %.4f\n", 2 * depth, "", name, y.adjoint);
  };
}

int main() {
  Num x{2}, y{3};
  // clang-format off
  times(x, y, traced(0, "a = x * y", [&](Num& a) {
    sine(a, traced(1, "b = sin(a)", [&](Num& b) {
      times(b, x, traced(2, "c = b * x", seed));
    }));
  }));
  // clang-format on
  std::printf("dc/dx = %.4f, dc/dy = %.4f\n", x.adjoint, y.adjoint);
  return 0;
}
