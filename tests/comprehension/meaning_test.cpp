// What comprehensions compute. The oracles are closed forms, the C library, and ordinary ops, which are tested against
// PyTorch.
#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/import/graph_file.hpp>

#include "ops/sample.hpp"
#include "support/expectations.hpp"

namespace wick::test {
namespace {

using Operands = std::vector<Rep<Tensor>>;
using Formula = std::function<Rep<Tensor>(const Operands&)>;

Operands samplesOf(const std::vector<Shape>& shapes, DType dtype, int64_t seed = 0) {
  Operands all;
  for (const Shape& shape : shapes) all.push_back(sample(shape, dtype, seed++, {-1, 1}));
  return all;
}

Rep<Tensor> doubles(const Shape& shape, const std::vector<double>& values) {
  return Tensor::fromData(shape, values, float64);
}
Rep<Tensor> integers(const Shape& shape, const std::vector<int64_t>& values) {
  return Tensor::fromData(shape, values, int64);
}

Formula formulaOf(const Comprehension& op, const Operands& more = {}) {
  return [=](const Operands& x) {
    std::vector<Comprehension::Argument> arguments(x.begin(), x.end());
    arguments.insert(arguments.end(), more.begin(), more.end());
    return op.run(arguments)[0];
  };
}

/// The value, and the derivatives up to some order of a function of it that is not linear.
void expectAlike(Expectations& expect, const std::string& name, const Formula& f, const Formula& oracle,
                 const Operands& x, int order) {
  expect.same(name, f(x), oracle(x));
  const auto slopes = [&](const Formula& g) -> Formula {
    return [g, order](const Operands& at) {
      const auto weighed = [&](const Operands& each) {
        const Rep<Tensor> y = g(each);
        return sum(sin(y) * sample(y.shape(), y.dtype(), 50 + order, {-1, 1}));
      };
      Operands parts = grad(weighed)(at);
      for (Rep<Tensor>& part : parts) part = flatten(part);
      return concat(parts);
    };
  };
  if (order > 0) expectAlike(expect, name + "'", slopes(f), slopes(oracle), x, order - 1);
}

void derivativesOfForms(Expectations& expect) {
  const Dim n = bounded(arg<int64_t>("n", 7), 9);
  const auto check = [&](const char* text, const std::vector<Shape>& shapes, const Formula& oracle, int order,
                         const Operands& more = {}) {
    expectAlike(expect, text, formulaOf(Comprehension(text), more), oracle, samplesOf(shapes, float64), order);
  };
  check(
      "def f(double(N) x, double(N) y) -> z { z +=! x(i) * tanh(x(i) * y(j)) }", {{3}, {3}},
      [](const Operands& x) { return sum(unsqueeze(x[0], 1) * tanh(unsqueeze(x[0], 1) * x[1])); }, 3);
  check("def f(double(H) x, double(K) w, int s) -> y { y(h) +=! x(s * h + k) * w(k) }", {{n}, {3}},
        [](const Operands& x) {
          return flatten(conv1d(reshape(x[0], {1, 1, -1}), reshape(x[1], {1, 1, 3}), {}, 2));
        },
        2, {arg<int64_t>("stride", 2)});
  check(
      "def f(double(H) x, double(K) w) -> y { y(h) +=! pad(x(h + k - 1), 0.5) * w(k) where h in 0:H }", {{n}, {3}},
      [](const Operands& x) {
        return flatten(
            conv1d(reshape(pad(x[0], {1, 1}, PadMode::constant, 0.5), {1, 1, -1}), reshape(x[1], {1, 1, 3})));
      },
      1);
  check(
      "def f(double(M,K) a, double(K,N) b) -> c { c(m,n) max=! a(m,k) + b(k,n) }", {{2, n}, {n, 3}},
      [](const Operands& x) { return max(unsqueeze(x[0], 2) + x[1], 1); }, 2);
  check(
      "def f(double(M,K) a, double(M) b) -> c { c(m) = b(m)  c(m) min= a(m,k) * b(m) }", {{4, 3}, {4}},
      [](const Operands& x) { return minimum(x[1], min(x[0] * unsqueeze(x[1], 1), 1)); }, 1);
  check(
      "def f(double(M,K) a) -> c { c(m) *=! relu(a(m,k) + 0.5) }", {{4, 3}},
      [](const Operands& x) { return prod(relu(x[0] + 0.5), 1); }, 2);
  check(
      "def f(double(N,N) a) -> d { d(i) = a(i, i) * a(N - 1 - i, 0) }", {{3, 3}},
      [](const Operands& x) { return diagonal(x[0]) * flip(select(x[0], 1, 0), 0); }, 1);

  const Rep<Tensor> rows = integers({2, 3}, {0, 3, 3, 1, 0, 3});
  check("def f(double(E,D) t, int64(B,L) r) -> y { y(b,d) +=! t(r(b,l), d) }", {{4, 2}},
        [&](const Operands& x) { return sum(take(x[0], rows, 0), 1); }, 2, {rows});
  const Rep<Tensor> list = flatten(rows);
  check("def f(double(L,D) x, int64(L) r) -> double(5,D) y { y(r(l), d) +=! x(l,d) }", {{6, 2}},
        [&](const Operands& x) {
          return indexAdd(Tensor::zeros({5, 2}, float64), 0, list, x[0]);
        },
        1, {list});
  check("def f(double(E) a, double(L) x, int64(L) r) -> y { y(e) = a(e)  y(r(l)) = x(l) }", {{5}, {6}},
        [&](const Operands& x) { return scatter(x[0], 0, list, x[1]); }, 1, {list});
  check(
      "def f(double(E) a, double(L) x) -> y { y(e) = a(e)  y(2 * l + 1) = x(l) * y(2 * l) }", {{4}, {2}},
      [](const Operands& x) {
        const Rep<Tensor> even = select(reshape(x[0], {2, 2}), 1, 0);
        return flatten(stack({even, even * x[1]}, 1));
      },
      1);

  const Comprehension blur("def f(double(H) x, double(K) w) -> y { y(h) +=! x(h + k) * w(k) }");
  const Operands x = samplesOf({{2, 5}, {2}}, float64);
  const auto slope = [&](const Rep<Tensor>& row) {
    return grad([&](const Rep<Tensor>& each) { return sum(exp(blur(each, x[1]))); })(row);
  };
  expect.same("vmap", vmap(slope)(x[0]), stack({slope(x[0][0]), slope(x[0][1])}, 0));
}

void closedForms(Expectations& expect) {
  const auto check = [&](const char* text, const std::vector<Comprehension::Argument>& arguments,
                         std::vector<double> wanted) {
    expect(text, Comprehension(text, "f").run(arguments), std::move(wanted));
  };
  const Rep<Tensor> x = doubles({5}, {1, 2, 3, 4, 5}), pair = doubles({2}, {10, 20}),
                    at = integers({5}, {2, 0, 2, 7, -1});
  check("def f(double(N) x) -> y { y(i) = x(2 * i) + x(2 * i + 1) }", {x}, {3, 7});
  check("def f(double(N) x) -> y { y(i) = fmaxf(x(i), 3.5f) }", {x}, {3.5, 3.5, 3.5, 4, 5});
  check("def f(double(N) x) -> y { y(i) = x(6 - i) }", {x}, {0, 0, 5, 4, 3, 2, 1});
  check("def f(double(N) x) -> y { y(i) = x(i) + x(i - 2) }", {x}, {0, 0, 4, 6, 8});
  check("def f(double(N) x) -> y { y(i) +=! x(i + k) where k in -1:2, i in 1:4 }", {x}, {0, 6, 9, 12});
  check("def f(double(N) x, double c) -> (y) { y(i) = c where exists x(i) }", {pair, 0.25}, {0.25, 0.25});
  check("def f(double(N) x) -> y { y(i) = i > 0 ? x(i - 1) : -1 where i in 0:N }", {x}, {-1, 1, 2, 3, 4});
  check("def f(double(N) x) -> y { y(i) = x(i / 2) * x((i + 4) % N) where i in 0:3 }", {x}, {5, 1, 4});
  check("def f(double(N) x) -> y { y(i) = d * d where d = x(i) - x.0, i in 0:2 }", {x}, {16, 9});
  check("def f(double(N) x, int64(L) r) -> y { y(l) = pad(x(r(l)), -inf) }", {x, at}, {3, 1, 3, -HUGE_VAL, -HUGE_VAL});
  check("def f(double(N) x, int64(N) r) -> double(3) y { y(r(i) < 0 || r(i) > 2 ? 0 : r(i)) max=! x(i) }", {x, at},
        {5, -HUGE_VAL, 3});
  check("def f(int64(N) r) -> (q, m, c) { q(i) = r(i) / 2  m(i) = r(i) % 3  c +=! r(i) > 0 && 14 / r(i) == 7 }", {at},
        {1, 0, 1, 3, -1, 2, 0, 2, 1, 2, 2});
  check("def f(double(N) x) -> (int32(N) y) { y(i) = int32(x(i) * 0.75) }", {x}, {0, 1, 2, 3, 3});
  check("def f(double(N) x) -> y { y(i) = 0 where i in 0:2  y(i) += x(i) / 2 }", {x}, {0.5, 1});
  check("def f(double(N) x, double(K) w) -> (s, p) { s +=! x(i + k) * w(k)  p *=! x(i + k) * w(k) }", {pair, x},
        {0, 1});
  check(
      "def g(double(N) a, int k) -> (b, c) { b(i) = a(k * i)  c +=! a(i) }\n"
      "def f(double(N) x) -> (y) { odd, all = g(x, 2); y(i) = odd(i) / all }",
      {x}, {1.0 / 15, 0.2, 1.0 / 3});
  const Comprehension top("def f(double(N) x) -> y { y max=! x(i) }");
  expect("ties share", grad([&](const Rep<Tensor>& v) { return top(v); })(doubles({3}, {2, 2, 1})), {0.5, 0.5, 0});
}

using Functions = std::vector<std::pair<std::string, double (*)(double)>>;

/// Each is an expression in x, and the same in C++.
void checkFunctions(const Functions& functions) {
  const auto all = [&](Expectations& expect) {
    const std::vector<double> points{-1.3, 0.2, 2.7};
    for (const auto& [text, plain] : functions) {
      const Comprehension op("def f(double(N) a) -> y { y(i) = " + text + " where x = a(i) }");
      std::vector<double> values, slopes;
      for (const double x : points)
        values.push_back(plain(x)), slopes.push_back((plain(x + 1e-6) - plain(x - 1e-6)) / 2e-6);
      expect(text, op(doubles({3}, points)), values);
      expect(text + "'", grad([&](const Rep<Tensor>& x) { return sum(op(x)); })(doubles({3}, points)), slopes);
    }
  };
  checkNumbers(all, {.tolerance = 1e-8});
}

}  // namespace

TEST_SUITE("comprehension") {
  TEST_CASE_WITH_SLOW_DEVICES("derivatives of comprehensions are those of the same function in ordinary ops") {
    checkNumbers(derivativesOfForms, {.tolerance = 1e-11});
  }

  TEST_CASE_WITH_DEVICES("ranges, clauses and integers mean what the language says") { checkNumbers(closedForms); }

  TEST_CASE_WITH_SLOW_DEVICES("the paper's kernels and their gradients") {
    const auto kernels = [](Expectations& expect) {
      const auto check = [&](const char* name, const std::vector<Shape>& shapes, const Formula& oracle) {
        const auto op = Comprehension::fromFile(WICK_SOURCE_DIR "/examples/comprehensions/kernels.tc", name);
        expectAlike(expect, name, formulaOf(op), oracle, samplesOf(shapes, float32), 1);
      };
      check("tbmm", {{2, 3, 4}, {2, 2, 4}},
            [](const Operands& x) { return sum(unsqueeze(x[0], 2) * unsqueeze(x[1], 1), 3); });
      check("gconv", {{1, 2, 2, 4, 5}, {2, 3, 2, 3, 3}, {2, 3}}, [](const Operands& x) {
        return conv2d(flatten(x[0], 1, 2), flatten(x[1], 0, 1), flatten(x[2]), 1, 0, 1, 2);
      });
      check("mlp3", {{3, 4}, {5, 4}, {5}, {3, 5}, {3}, {2, 3}, {2}}, [](const Operands& x) {
        return relu(linear(relu(linear(relu(linear(x[0], x[1], x[2])), x[3], x[4])), x[5], x[6]));
      });
      check("kronecker3", {{2, 3}, {3, 2}, {2, 4}, {2, 3, 2, 4}},
            [](const Operands& x) { return einsum("ai,bj,ck,mijk->mabc", x); });
      check("group_norm", {{2, 2, 3, 2, 2}, {2, 3}, {2, 3}},
            [](const Operands& x) { return groupNorm(flatten(x[0], 1, 2), 2, flatten(x[1]), flatten(x[2])); });
    };
    checkNumbers(kernels, {.tolerance = 2e-5});
  }

  TEST_CASE_WITH_SLOW_DEVICES("built-in functions are the C library's, and their derivatives match differences") {
    using std::numbers::pi;
#define WICK_LIKE_C(call)                     \
  {                                           \
    #call, [](double x) {                     \
      using std::ceil, std::fmod, std::round; \
      return call;                            \
    }                                         \
  }
    const Functions functions{WICK_LIKE_C(atan2(x, 1 - x * x)),
                              WICK_LIKE_C(hypot(x, 2 * x + 1)),
                              WICK_LIKE_C(cbrt(x)),
                              WICK_LIKE_C(erfc(3 * x)),
                              WICK_LIKE_C(copysign(x * x, -x)),
                              WICK_LIKE_C(lgamma(x)),
                              WICK_LIKE_C(tgamma(x)),
                              WICK_LIKE_C(exp2(x) + log2(x * x) + log10(x * x)),
                              WICK_LIKE_C(fdim(x, 0.5) + fma(x, x, x)),
                              WICK_LIKE_C(fmod(x, 0.5) + remainder(x, 0.5)),
                              WICK_LIKE_C(logb(x) + nextafter(x, 9)),
                              WICK_LIKE_C(round(2.5) * round(x) + ceil(x) + fmin(x, 1.5)),
                              {"sinpi(x) + cospi(x)", [](double x) { return std::sin(pi * x) + std::cos(pi * x); }},
                              {"normcdf(x) * rnorm3d(x, 1, 2)",
                               [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2 / std::sqrt(x * x + 5); }}};
#undef WICK_LIKE_C
    checkFunctions(functions);
  }

  TEST_CASE("so are the functions that only CUDA's library has, on the CPU and on CUDA") {
    const Functions functions{
        {"j0(x) + 2 * j1(x) + y0(x * x) + 2 * y1(x * x + 1)",
         [](double x) { return j0(x) + 2 * j1(x) + y0(x * x) + 2 * y1(x * x + 1); }},
        {"erfinv(erf(x)) + erfcinv(erfc(x * x)) + normcdfinv(normcdf(-3 * fabs(x)))",
         [](double x) { return x + x * x - 3 * std::fabs(x); }},
        {"erfcx(x * x)", [](double x) { return std::exp(x * x * x * x) * std::erfc(x * x); }},
    };
    checkFunctions(functions);
    onDevice(Device::cuda, "special functions", Reach::optimized, [&] { checkFunctions(functions); });
  }

  TEST_CASE("the paper's sgemm takes what its result held, and half is computed in float") {
    checkNumbers([](Expectations& expect) {
      const Comprehension sgemm(R"(def sgemm(float a, float b, float(N,M) A, float(M,K) B) -> (C) {
        C(i,j)  = b * C(i,j)
        C(i,j) += a * A(i,k) * B(k,j)
      })");
      CHECK(sgemm.inputNames().back() == "C_in");
      const auto a = Tensor::fromData({1, 2}, {1, 2}), b = Tensor::fromData({2, 2}, {3, 4, 5, 6});
      expect("sgemm", sgemm(2, 10, a, b, Tensor::fromData({1, 2}, {7, 8})), {96, 112});

      // Added one by one in half, the ones would be lost.
      const Comprehension total("def f(half(N) x) -> (y, float z) { y +=! x(i) z +=! x(i) }");
      const auto results = total.run({cast(Tensor::fromData({4}, {2048, 1, 1, 1}), float16)});
      CHECK(results[0].dtype() == float16);
      expect("half", results, {2052, 2051});
    });
  }

  TEST_CASE("arguments that hold one tensor keep their own derivatives") {
    checkNumbers([](Expectations& expect) {
      const Comprehension op("def f(double(N) a, double(N) b) -> y { y(i) = a(i) * b(i) * b(i) }");
      const Comprehension pairs("def f(double(N) a, double(N) b) -> y { y(i) max=! a(i) - 2 * b(j) }");
      const Comprehension added("def f(double(N) a, double(N) b) -> y { y(i) = a(i)  y(i + 1) += 3 * b(i) }");
      const Rep<Tensor> x = doubles({2}, {1, 3});
      expect("first", grad([&](const Rep<Tensor>& t) { return sum(op(t, x)); })(x), {1, 9});
      expect("second", grad([&](const Rep<Tensor>& t) { return sum(op(x, t)); })(x), {2, 18});
      expect("both", grad([&](const Rep<Tensor>& t) { return sum(op(t, t)); })(x), {3, 27});
      expect("apart", grad([&](const Operands& t) { return sum(op(t[0], t[1])); })(Operands{x, x}), {1, 9, 2, 18});
      expect("forward", jvp([&](const Rep<Tensor>& t) { return op(x, t); }, x, x).second, {2, 54});
      expect("twice", hvp([&](const Rep<Tensor>& t) { return sum(op(x, t)); }, x, x), {2, 18});
      expect("extreme", grad([&](const Rep<Tensor>& t) { return sum(pairs(x, t)); })(x), {-4, 0});
      expect("start", grad([&](const Rep<Tensor>& t) { return sum(added(t, x)); })(x), {1, 1});
      expect("update", grad([&](const Rep<Tensor>& t) { return sum(added(x, t)); })(x), {3, 0});
    });
  }

  TEST_CASE("statements come back from graph text, and checkGrad can widen them") {
    const auto snippet = [] {
      const Comprehension op("def f(float(N) x, int64(L) r) -> y { y(l) +=! 0.1 * x(r(l)) * x(k + 1) / (k + 1) }");
      const auto loss = [&](const Rep<Tensor>& x) { return sum(tanh(op(x, Tensor::fromData({2}, {2, 0}, int64)))); };
      print("{}", grad(loss)(Tensor::linspace(1, 2, bounded(arg<int64_t>("n", 3), 5))));
    };
    const std::string text = graphText(snippet);
    REQUIRE(contains(text, "statement_add("));
    CHECK(graphText(std::get<Snippet>(readGraphText(text, "f.wir", ReadFor::printing)), {},
                    std::vector<std::string>()) == text);
    const Source again =
        quickToCompile(generateSource(std::get<Snippet>(readGraphText(text, "f.wir", ReadFor::running)), Backend()));
    const Outcome first = run(quickToCompile(generateSource(snippet, Backend())));
    CHECK(first.status == 0);
    CHECK(run(again).out == first.out);
    CHECK(contains(run(again, {"--n=2"}).err, "subscript of x 2 is out of range"));

    const Outcome checked = run([] {
      const Comprehension op("def f(float(N) x) -> y { y +=! 0.1 * x(i) * exp(x(j) * float(i)) }");
      checkGrad([&](const Rep<Tensor>& x) { return op(x); }, Tensor::fromData({3}, {0.1, 0.2, 0.3}));
    });
    CHECK_MESSAGE(checked.status == 0, checked.err);
  }
}

}  // namespace wick::test
