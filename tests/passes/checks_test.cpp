// Sizes and positions that only a check at run time makes safe. No pass may read past that check, or ahead of it.
#include <doctest/doctest.h>

#include <wick/wick.hpp>

#include "support/expectations.hpp"
#include "support/program.hpp"

namespace wick::test {
namespace {

void workThatNeedsItsChecks() {
  const auto trips = arg<int64_t>("trips", 0);
  const auto start = arg<int64_t>("start", 1000000000);
  const auto inner = arg<int64_t>("inner", 8);
  const auto one = arg<int64_t>("one", 1);
  print("broadcast {}", sum(broadcastTo(broadcastTo(Tensor::arange(one) + 7, {1}), {6})));

  const auto rows = Tensor::rand({trips, 16, one});  // too narrow for w, which only a trip would find out
  const auto loss = [&](const Rep<Tensor>& w) {
    Var<Tensor> h = Tensor::zeros({16, 512});
    for (const auto& i : range(trips - 2)) h = tanh(h + matmul(rows[i], w));
    return sum(h);
  };
  print("gradient {:.1f}", sum(abs(grad(loss)(Tensor::ones({512, 512})))));

  const auto bank = Tensor::rand({128, 32});
  Var<Tensor> h = Tensor::ones({4, 32});
  forLoop(0, trips, [&](const Rep<int64_t>&) { h = tanh(linear(h, narrow(bank, 0, start, 32))); });
  print("state {:.1f}", sum(h));

  const auto x = Tensor::ones({3, 2, inner});
  const auto w = Tensor::ones({arg<int64_t>("outer", 8), 32});
  Var<Tensor> total = Tensor::zeros({2, 32});
  for (const auto& i : range(3)) total = total + matmul(x[i], w);
  print("projection {:.1f}", sum(total));
}

TEST_SUITE("passes") {
  TEST_CASE("work that leaves a loop does not run ahead of the checks that guard it") {
    const Source source = quickToCompile(generateSource(workThatNeedsItsChecks, BackendCpu()));
    CHECK(run(source).out == "broadcast 42\ngradient 0.0\nstate 128.0\nprojection 1536.0\n");
    CHECK(contains(run(source, {"--trips", "2"}).err, "narrow: the slice ends at 1000000032"));
    CHECK(contains(run(source, {"--inner", "1000000"}).err, "matmul: inner sizes differ"));
  }

  TEST_CASE("sizes that merging shows to differ are the user's error") {
    const auto snippet = [] {
      const auto n = arg<int64_t>("n", 4);
      const auto x = Tensor::ones({10});
      print("{}", slice(x, 0, 0, n) + concat({slice(x, 0, 0, n), Tensor::ones({1})}));
    };
    CHECK_THROWS_WITH_AS(generate(snippet, BackendCpu()), doctest::Contains("shapes do not broadcast"), Error);
  }
}

}  // namespace
}  // namespace wick::test
