// Prints a small model's program for the pretend device.
#include <cstdio>
#include <wick/wick.hpp>

#include "narrated.hpp"
using namespace wick;

void model() {
  Var<Tensor> w = Tensor::fromData({3}, {1, 2, 3});
  const auto loss = [](Rep<Tensor> v) { return sum(v * v); };
  forLoop(0, arg<int64_t>("steps", 2), [&](Rep<int64_t>) { w -= 0.25 * grad(loss)(w); });
  print("{}", w.transferToCPU());
}

int main() {
  std::fputs(generate(model, course::BackendNarrated{}).c_str(), stdout);
  return 0;
}
