// Whatever schedule the dependences allow must give what the portable backend's plain loops do.
#include <doctest/doctest.h>

#include <wick/backends/tune/evolution.hpp>
#include <wick/codegen/schedule/chooser.hpp>
#include <wick/staging/primitive/dependence.hpp>

#include "ops/sample.hpp"
#include "support/expectations.hpp"

namespace wick::test {
namespace {

/// Kernels of many shapes, none of whose sizes a tile divides. Small whole numbers make every order of a sum exact.
void awkwardKernels() {
  int64_t seed = 0;
  const auto any = [&](const Shape& shape, DType dtype = float32) {
    return sample(shape, dtype, ++seed, {-3, 4, true});
  };
  const auto show = [](const Rep<Tensor>& x) { reportSketch(x, 5); };
  const Comprehension convolve(
      "def f(float(N,C,H) x, float(F,C,K) w, float(F) b) -> y { y(n,f,h) +=! x(n,c,h+k) * w(f,c,k)  y(n,f,h) += b(f) "
      "}");
  const Rep<Tensor> x = any({3, 6, 21}), w = any({19, 6, 3}), b = any({19}), weights = any({3, 19, 19});
  const auto [y, dx] = valueAndGrad([&](const Rep<Tensor>& v) { return sum(convolve(v, w, b) * weights); })(x);
  show(y), show(dx);
  const Dim n = bounded(arg<int64_t>("n", 37), 40);
  show(Comprehension("def f(double(M,K) a, double(N,K) b) -> c { c(m,n) max=! a(m,k) - b(n,k) }")(
      any({5, 4}, float64), any({n, 4}, float64)));
  show(Comprehension("def f(float(M,K) a, float(K,N) b) -> c { c(m,n) +=! fabs(a(m,k) - b(k,n)) }")(any({9, 4400}),
                                                                                                    any({4400, 17})));
  show(Comprehension("def f(float(E,D) t, int64(B,L) r) -> y { y(b,d) +=! t(r(b,l),d) }")(
      any({7, 35}), sample({6, 5}, int64, 99, {0, 7, true})));
  Var<Tensor> state = any({18, 23});
  const Rep<Tensor> turned = any({23, 18});
  forLoop(0, arg<int64_t>("trips", 2), [&](const Rep<int64_t>&) { state = state * 2 + transpose(turned); });
  show(state);
  const Rep<Tensor> rows = any({9, 33}), centred = rows - max(rows, 1, true);
  show(centred * sum(centred, 1, true));
}

/// The program, with a random legal schedule for each kernel on the backend's device. `tiled` counts the tiled ones.
Source scheduledAtRandom(const Backend& backend, uint64_t seed, int& tiled) {
  return generateScheduled(
      awkwardKernels, backend, {},
      [&](const Kernel& kernel, const Program&, std::span<const NodeId>) -> std::optional<Schedule> {
        if (backend.hasDeviceMemory() && kernel.placement == Placement::host) return std::nullopt;
        const Freedom freedom(kernel);
        const Schedule schedule = tuning::Evolution(freedom, seed * 1000 + tiled).wild();
        tiled += schedule.isTiled() ? 1 : 0;
        return schedule;
      });
}

void checkRandomSchedules(uint64_t first, uint64_t end) {
  const Source plain = quickToCompile(generateSource(awkwardKernels, Backend(), {.optimize = false}));
  for (uint64_t seed = first; seed < end; ++seed) {
    CAPTURE(seed);
    int tiled = 0;
    const Source scheduled = scheduledAtRandom(BackendCpu(), seed, tiled);
    CHECK(tiled >= 5);
    for (const char* size : {"--n=37", "--n=1"}) {
      const Outcome wanted = run(plain, {size});
      REQUIRE_MESSAGE(wanted.status == 0, wanted.err);
      CHECK(run(scheduled, {size}).out == wanted.out);
    }
    tiled = 0;
    matchesCpu(fmt::format("random schedules {}", seed), plain, scheduledAtRandom(BackendCuda(), seed, tiled));
    CHECK(tiled >= 3);
  }
}

}  // namespace

TEST_SUITE("comprehension") {
  TEST_CASE("random schedules give the plain loops' results, on the CPU and on CUDA") { checkRandomSchedules(0, 1); }

  TEST_CASE("isl tells which points meet") {
    const Axis i = Axis::fresh(Dim::symbol(Value{0}, {.low = 0})), k = Axis::fresh(3);
    const auto stores = [&](const Dim& index) { return Dependence({i, k}, {index}, {index}); };
    CHECK(!stores(3 * i.index() + k.index()).exists());
    CHECK(!stores(3 * i.index() + 2 * k.index()).exists());
    CHECK(stores(2 * i.index() + k.index()).crosses(i.id));
    CHECK(!stores(2 * i.index() + k.index()).runsAlong(i.id));
    CHECK(stores(Dim::floorDiv(i.index(), 2) * 3 + k.index()).runsAlong(i.id));
    CHECK(!stores(Dim::floorDiv(i.index(), 2) * 3 + k.index()).crosses(k.id));
    CHECK(!stores(3 * Dim::max(i.index(), i.index() * 2 - 9) - k.index()).exists());
    CHECK(!stores(i.index() * i.extent + k.index()).isExact());
    CHECK(Dependence({i}, {i.index()}, {std::nullopt}).exists());
  }

  TEST_CASE("a schedule that would race is refused") {
    int seen = 0;
    const auto spread = [] {
      print("{}", Comprehension("def f(float(N) x, float(K) w) -> y { y(i + k) +=! x(i) * w(k) }")(Tensor::rand({40}),
                                                                                                   Tensor::rand({20})));
    };
    generateScheduled(spread, BackendCpu(), {}, [&](const Kernel& kernel, const Program&, std::span<const NodeId>) {
      const Freedom freedom(kernel);
      if (freedom.axisCount() != 2) return std::nullopt;
      ++seen;
      CHECK(freedom.faultOf({{0, 1}, {1, 16}, {1, 1}, 1, 0}) == "");
      CHECK(freedom.faultOf({{0, 1}, {1, 16}, {1, 1}, 1, 1}) == "threads would store to one element");
      CHECK(freedom.faultOf({{0, 1}, {1, 64}, {1, 1}, 1, 0}) != "");
      CHECK(freedom.faultOf({{0, 0}, {1, 16}, {1, 1}, 1, 0}) != "");
      return std::nullopt;
    });
    CHECK(seen == 1);
  }

  TEST_CASE("a contraction gets tiles or a library call untuned, and fuses with its neighbours") {
    const auto sourceOf = [](const char* statement) {
      const std::string text = fmt::format("def f(float(B,C,H) x, float(F,C) w) -> y {{ {} }}", statement);
      return generate(
          [&] {
            print("{}", relu(Comprehension(text)(Tensor::rand({8, 32, 64}), Tensor::rand({32, 32}))));
          },
          BackendCpu());
    };
    CHECK(contains(sourceOf("y(b,f,h) +=! x(b,c,h) * w(f,c)"), "rt::matmul<float>(8, 32, 64, 32"));
    const std::string tiled = sourceOf("y(b,f,h) +=! fabs(x(b,c,h) - w(f,c))");
    CHECK(contains(tiled, "// Schedule: order"));
    CHECK(contains(tiled, "y_relu_kernel("));
  }
}

TEST_CASE("many random schedules give the plain loops' results, on the CPU and on CUDA" * doctest::test_suite("slow")) {
  checkRandomSchedules(1, 20);
}

}  // namespace wick::test
