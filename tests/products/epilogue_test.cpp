// Elementwise kernels that run inside a product. The oracle is the portable backend, which claims nothing.
#include "exact.hpp"
#include "staging/transcript.hpp"
#include "support/expectations.hpp"

using namespace wick;
using namespace wick::test;

namespace {

Rep<Tensor> kept(const Rep<Tensor>& x) {  // stored, and so not fused into the sum that shows it
  Var<Tensor> stored = x;
  cond(hidden(1) > 1, [&] { stored = Tensor::zeros(x.shape(), x.dtype()); });
  return stored;
}

void stageEpilogues() {
  const auto x = smallIntegers({70, 80}, 1);
  const auto w = smallIntegers({80, 80}, 2);
  const auto bias = smallIntegers({80}, 3);
  for (const double slope : {0.5, 0.25, 0.125})  // folding makes these an argument of one kernel
    showSum(kept(relu(linear(x * slope, w, bias)) * slope));
  const auto stack = reshape(x, {2, 35, 80});
  const auto byPlace = kept(smallIntegers({35, 80}, 4));
  showSum(kept(stack + matmul(stack, w) * byPlace));
  showSum(kept(matmul(stack, reshape(smallIntegers({160, 80}, 5), {2, 80, 80})) + bias));
  showSum(kept(matmul(smallIntegers({hidden(75), 80}, 6), w) > bias));

  const auto needed = matmul(x, transpose(w));  // its epilogue must leave it as it is
  showSum(kept(needed + 1));
  showSum(needed);

  Var<Tensor> weights = w;
  for (const auto& i : range(hidden(2))) {
    const auto gradient = matmul(transpose(x), x + cast(Rep<Tensor>(i), float32));
    weights -= (gradient + weights) * (cast(Rep<Tensor>(i), float32) + 0.5);  // the scalar moves ahead of the product
  }
  showSum(weights);
}

void stageOtherReaders() {
  const auto x = kept(smallIntegers({80, 80}, 1));
  const auto w = kept(smallIntegers({80, 80}, 2));
  const auto product = matmul(x, w);
  showSum(kept(product + transpose(product)));
  const auto other = matmul(w, x);
  showSum(kept(other - item<float>(max(other))));

  Var<Tensor> state = smallIntegers({200, 80}, 3);  // it is updated in place, and the product reads it
  for ([[maybe_unused]] const auto& i : range(hidden(3))) state = clamp(matmul(state, w), -2, 2);
  showSum(state);

  Var<Tensor> weights = w;  // its old value is read after the product, so the update must wait
  for ([[maybe_unused]] const auto& i : range(hidden(2))) {
    const auto gradient = matmul(x, x + cast(Rep<Tensor>(i), float32));
    const auto total = sum(weights, 0);
    weights -= gradient;
    showSum(total);
  }
  showSum(weights);
}

int64_t epiloguesIn(const std::string& text) {
  int64_t count = 0;
  for (size_t at = text.find("rt::then("); at != std::string::npos; at = text.find("rt::then(", at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("a product takes the elementwise kernel that reads it in order, and no other") {
  CHECK(epiloguesIn(generate(stageEpilogues, BackendCpu{}, {.foldAbove = SIZE_MAX})) == 8);
  CHECK(epiloguesIn(generate(stageOtherReaders, BackendCpu{})) == 0);
  CHECK(epiloguesIn(generate(stageEpilogues, BackendCpu{}, {.optimize = false})) == 0);
}

TEST_CASE("epilogues give what separate loops do") {
  const auto snippet = [] {
    stageEpilogues();
    stageOtherReaders();
  };
  const Outcome expected = run(quickToCompile(generateSource(snippet, Backend{}, {.optimize = false})));
  REQUIRE_MESSAGE(expected.status == 0, expected.err);
  for (const size_t foldAbove : {size_t{0}, SIZE_MAX}) {
    CAPTURE(foldAbove);
    CHECK(run(quickToCompile(generateSource(snippet, BackendCpu{}, {.foldAbove = foldAbove}))).out == expected.out);
  }
}
