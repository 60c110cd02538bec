#include <set>

#include "jit/helpers.hpp"

using namespace wick;
using namespace wick::test;

TEST_CASE("a jitted function takes and gives arrays of every dtype, and numbers") {
  const auto f = jit([](Rep<Tensor> a, Rep<Tensor> b, std::tuple<Rep<Tensor>, Rep<Tensor>, Rep<Tensor>> integers,
                        std::pair<Rep<Tensor>, Rep<Tensor>> others, Rep<double> x, Rep<int64_t> n, Rep<bool> negate) {
    const auto& [bytes, words, longs] = integers;
    Var<double> power = 1.0;
    for ([[maybe_unused]] auto i : range(n)) power = power * x;
    return std::tuple{matmul(a, b),
                      std::tuple{bytes + bytes, -words, longs * n},
                      where(others.first, others.second, 0.5),
                      a > 4.0,
                      cond(
                          negate, [&] { return -power; }, [&] { return Rep<double>(power); }),
                      b};
  });
  const Floats a{1, 2, 3, 4, 5, 6};
  const HostArray b = HostArray::fromData({3, 1}, {1, 10, 100});
  const std::tuple integers{std::vector<uint8_t>{1, 100}, std::vector{7}, std::array<int64_t, 1>{1LL << 40}};
  const std::pair others{std::array{true, false}, std::vector{0.1, 0.2}};

  const auto [product, whole, chosen, large, power, same] = f(HostView(a, {2, 3}), b, integers, others, 1.5, 2, true);
  CHECK(product.shape() == HostShape{2, 1});
  CHECK(listOf(product) == Floats{321, 654});
  CHECK(listOf<uint8_t>(std::get<0>(whole)) == std::vector<uint8_t>{2, 200});
  CHECK(std::get<1>(whole).item<int32_t>() == -7);
  CHECK(std::get<2>(whole).item<int64_t>() == 1LL << 41);
  CHECK(listOf<double>(chosen) == std::vector{0.1, 0.5});
  CHECK(listOf<bool>(large) == std::vector{false, false, false, false, true, true});
  CHECK(power == -2.25);
  CHECK(listOf(same) == listOf(b));

  // Numbers are read at run time, so other values need no other code.
  CHECK(std::get<4>(f(HostView(a, {2, 3}), b, integers, others, 2.0, size_t{10}, false)) == 1024);
  CHECK(f.counts().staged == 1);
}

TEST_CASE("a training step updates its parameters in place") {
  const auto loss = [](const std::vector<Rep<Tensor>>& p, Rep<Tensor> x, Rep<Tensor> y) {
    const auto error = x * p[0] + p[1] - y;
    return mean(error * error);
  };
  const auto step = jit([&](std::vector<Rep<Tensor>> p, Rep<Tensor> x, Rep<Tensor> y, Rep<float> rate) {
    const auto [value, gradients] = valueAndGrad(loss)(p, x, y);
    for (size_t i = 0; i < p.size(); ++i) p[i] = p[i] - rate * gradients[i];
    return std::pair{p, value};
  });
  std::vector parameters{HostArray::zeros({1}), HostArray::zeros({1})};
  const Floats x{-1, 1}, y{-1, 5};
  const void* memory = parameters[0].data();
  float value = 0;
  // The gradient is twice the distance from (3, 2), so each step halves that.
  for (const float left : {1.0F, 0.5F, 0.25F}) {
    step.into(std::tie(parameters, value), parameters, x, y, 0.25F);
    CHECK(value == 13 * left * left);
    CHECK(parameters[0].item<float>() == 3 - 1.5F * left);
    CHECK(parameters[1].item<float>() == 2 - left);
  }
  CHECK(parameters[0].data() == memory);
  CHECK(step(parameters, x, y, 0.5F).first[0].item<float>() == 3);
}

TEST_CASE("results go into the caller's memory, which may hold the arguments") {
  const auto swapped = jit([](Rep<Tensor> a, Rep<Tensor> b) { return std::pair{b, flip(a, 0)}; });
  Floats a{1, 2}, b{3, 4}, c(2);
  HostArray d = HostArray::zeros({5}, int64);
  const void* memory = d.data();
  swapped.into(std::tie(c, d), a, b);
  CHECK(c == Floats{3, 4});
  CHECK(listOf(d) == Floats{2, 1});
  CHECK(d.data() == memory);
  swapped.into(std::tuple{std::span(a), std::span(b)}, a, b);
  CHECK(a == Floats{3, 4});
  CHECK(b == Floats{2, 1});

  Floats small(1), large(3);
  std::vector<double> doubles(2);
  checkError([&] { swapped.into(std::tie(c, small), a, b); }, {"result 1 has 2 elements, and its place has 1"});
  checkError([&] { swapped.into(std::tie(large, c), a, b); }, {"result 0 has 2 elements, and its place has 3"});
  checkError([&] { swapped.into(std::tie(a, large), a, b); }, {"result 1 has 2 elements, and its place has 3"});
  checkError([&] { swapped.into(std::tie(doubles, c), a, b); }, {"result 0 is float32, and its place holds float64"});
  CHECK(a == Floats{3, 4});
}

TEST_CASE("a result's shape may depend on values, and a failure at run time leaves the function usable") {
  const auto first = jit([](Rep<Tensor> x, Rep<int64_t> n) { return take(x, Tensor::arange(Dim(n)), 0); });
  const Floats x{5, 6, 7};
  HostArray y;
  for (const int n : {1, 3, 0, 2}) {
    first.into(y, x, n);
    CHECK(listOf(y) == Floats(x.begin(), x.begin() + n));
  }
  checkError([&] { first(x, 4); }, {"calls_test.cpp:", "take", "called with (float32[3], int64[])"});
  Floats two(2);
  checkError([&] { first.into(two, x, 3); }, {"has 3 elements, and its place has 2"});
  first.into(two, x, 2);
  CHECK(two == Floats{5, 6});
  CHECK(first.counts().staged == 1);
}

TEST_CASE("every call draws other random numbers, unless the function sets the seed") {
  const auto draw = [](Rep<int64_t> seed) {
    const auto fresh = Tensor::rand({}, float64);
    manualSeed(seed);
    return std::pair{item<double>(fresh), item<double>(Tensor::rand({}, float64))};
  };
  std::set<double> fresh, seeded;
  for (int function = 0; function < 2; ++function) {
    const auto jitted = jit(draw);
    for (const int seed : {1, 2, 1}) {
      const auto [first, second] = jitted(seed);
      fresh.insert(first);
      seeded.insert(second);
    }
  }
  CHECK(fresh.size() == 6);
  CHECK(seeded.size() == 2);
}

TEST_CASE("a jitted function is a staged one too, and may be called while another is staged") {
  const auto cube = jit([](Rep<double> x) { return x * x * x; }, {.optimize = false});
  const auto slope = jit([&](Rep<double> x) { return grad(cube)(x) + cube(10.0); });
  CHECK(slope(2.0) == 1012);
}

TEST_CASE("a mistake in the function is an error of the call") {
  const auto product = jit([](Rep<Tensor> a) { return matmul(a, a); });
  const std::string line = "calls_test.cpp:" + std::to_string(__LINE__ - 1);
  for (int attempt = 0; attempt < 2; ++attempt)
    checkError([&] { product(HostArray::zeros({2, 3})); }, {line + ": matmul", "called with (float32[2, 3])"});
  CHECK(product.counts().loaded == 0);

  const auto printing = [](Rep<double> x) { return print("{}", x), x; };
  checkError([&] { jit(printing)(1.0); }, {"does not print", "in a jitted function"});
  checkError([&] { jit(printing, {.maxLoaded = 0}); }, {"maxLoaded must be at least 1"});
  CHECK_THROWS_AS(jit([]() -> Rep<double> { throw std::out_of_range("mine"); })(), std::out_of_range);
}
