#include <cstdio>
#include <wick/jit.hpp>

int main() {
  const auto squares = wick::jit([](const wick::Rep<wick::Tensor>& x) { return sum(x * x); });
  std::printf("%g\n", squares(std::vector{1.0, 2.0, 3.0}).item<double>());
}
