// Random programs in native C++, against the same text on plain numbers and against their combinator twins.
#include <fmt/core.h>

#include "native/native.hpp"
#include "native/random_text.hpp"

namespace wick::test {
namespace {

void checkRandomTexts(uint64_t first, uint64_t count) {
  std::string natives, twins, plainCalls, stagedCalls;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const RandomText text = randomText(seed);
    natives += fmt::format("Real f{}(Real a, Real b, [[maybe_unused]] Int n) {{\n{}}}\n", seed, text.native);
    twins += fmt::format("Rep<double> f{}(Real a, Real b, Rep<int64_t> n) {{\n{}}}\n", seed, text.twin);
    plainCalls += fmt::format("std::printf(\"%.17g \", f{}(x, 0.3, n));\n", seed);
    stagedCalls += fmt::format("show(plain::f{0}, twin::f{0});\n", seed);
  }
  const Source plain{
      "#include <cmath>\n#include <cstdio>\n#include <cstdlib>\nusing Real = double; using Int = long;\n" + natives +
          "int main(int, char** words) { const double x = std::atof(words[2]); const long n = std::atol(words[4]);\n" +
          plainCalls + "}\n",
      {"g++", {"-std=c++20", "-w"}, {}}};
  const Source staged = programOf(
      R"(const auto x = arg<double>("x", 0.0); const auto n = arg<int64_t>("n", 0);
         const auto show = [&](auto native, auto twin) {
           const auto [value, slope] = valueAndGrad([&](Rep<double> at) { return native(at, 0.3, n); })(x);
           print("{} {} {}", value, slope, grad([&](Rep<double> at) { return twin(at, 0.3, n); })(x));
         };)" +
          stagedCalls,
      "using namespace wick;\nnamespace plain { using Real = Rep<double>; using Int = Rep<int64_t>;\n" + natives +
          "}\nnamespace twin { using Real = Var<double>; using Int = Var<int64_t>; using Flag = Var<bool>;\n" + twins +
          "}");

  for (int point = 0; point < 12; ++point) {
    const std::vector<std::string> arguments{"--x", fmt::format("{}", 0.37 * point - 1.9), "--n",
                                             std::to_string(point % 4)};
    const std::vector<double> expected = numbersFrom(run(plain, arguments));
    const std::vector<double> found = numbersFrom(run(staged, arguments));
    REQUIRE(expected.size() == count);
    REQUIRE(found.size() == 3 * count);
    for (uint64_t i = 0; i < count; ++i) {
      INFO("seed ", first + i, " at point ", point, ":\n", randomText(first + i).native);
      CHECK(found[3 * i] == doctest::Approx(expected[i]).epsilon(1e-10));
      CHECK(found[3 * i + 1] == doctest::Approx(found[3 * i + 2]).epsilon(1e-9));
    }
  }
}

TEST_SUITE("native" * doctest::skip(lacksRewriter())) {
  TEST_CASE("random native programs have the values of plain C++ and the derivatives of their twins") {
    checkRandomTexts(0, 3);
  }
}

TEST_SUITE("slow" * doctest::skip(lacksRewriter())) {
  TEST_CASE("many random native programs do") {
    for (uint64_t first = 3; first < 43; first += 4) checkRandomTexts(first, 4);
  }
}

}  // namespace
}  // namespace wick::test
