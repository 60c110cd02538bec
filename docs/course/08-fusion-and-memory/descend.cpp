// Gradient descent on 1,024 numbers at once, towards tanh(w) = 0.5.
#include <wick/wick.hpp>
using namespace wick;

Rep<Tensor> loss(Rep<Tensor> w) { return sum(square(tanh(w) - 0.5)); }

void snippet() {
  Var<Tensor> w = Tensor::arange(1024, float32) / 1024;
  forLoop(0, arg<int64_t>("steps", 100), [&](Rep<int64_t>) { w -= 0.5 * grad(loss)(w); });
  print("{:.4f}", item<float>(mean(w)));
}
