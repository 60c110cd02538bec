// Rewritten code against the same text on plain numbers, and against its combinator twin.
#include <fmt/core.h>

#include <cctype>

#include "native/native.hpp"
#include "native/samples/meanings.hpp"

namespace wick::test {
namespace {

/// Graph text without the names and lines of its values.
std::string withoutNames(const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find("  # "));
    for (size_t at = 0; (at = line.find(" \"", at + 1)) != std::string::npos;)
      if (std::isdigit(line[at - 1]) != 0) line.erase(at, line.find('"', at + 2) + 1 - at);
    result += line + "\n";
  }
  return result;
}

TEST_SUITE("native" * doctest::skip(lacksRewriter())) {
  TEST_CASE("staged functions mean what the same text means on plain numbers, and so do their plain instances") {
    const Source program = programOf(
        R"(const auto x = arg<double>("x", 0.0); const auto n = arg<int64_t>("n", 0);
           for (const auto f : samples::all<Rep<double>, Rep<int64_t>>()) print("{} {}", f(x, n), grad(f)(x, n));
           for (const auto f : samples::all<double, int64_t>()) print("{}", f(0.7, 3));)",
        "#include <meanings.hpp>");
    const auto plain = samples::all<double, int64_t>();
    for (const double x : {-1.3, 0.1, 0.7, 1.7, 4.4, 26.0}) {
      for (const int64_t n : {0, 1, 3, 6}) {
        const auto found = numbersFrom(run(program, {fmt::format("--x={}", x), fmt::format("--n={}", n)}));
        REQUIRE(found.size() == 3 * plain.size());
        for (size_t i = 0; i < plain.size(); ++i) {
          INFO("sample ", i, " at ", x, ", ", n);
          const double slope = (plain[i](x + 1e-6, n) - plain[i](x - 1e-6, n)) / 2e-6;
          CHECK(found[2 * i] == doctest::Approx(plain[i](x, n)).epsilon(1e-12));
          CHECK(found[2 * i + 1] == doctest::Approx(slope).epsilon(1e-6));
          CHECK(found[2 * plain.size() + i] == doctest::Approx(plain[i](0.7, 3)).epsilon(1e-12));
        }
      }
    }
  }

  TEST_CASE("native control flow gives the graph of its combinator twin, with the user's names") {
    const Workspace space;
    space.writeSnippet("model.cpp",
                       R"(const auto both = samples::twins().at(setting<int>("twins", 0));
                          const auto f = setting<bool>("native", true) ? both.native : both.combinators;
                          const auto x = arg<double>("x", 1.0); const auto n = arg<int64_t>("n", 2);
                          print("{} {}", f(x, n), grad(f)(x, n));)",
                       "#include <twins.hpp>");
    const auto output = [&](std::vector<std::string> words, int twins, bool native) {
      words.insert(words.end(), {"model.cpp", "-I", sampleFolder, "--set", fmt::format("twins={}", twins), "--set",
                                 fmt::format("native={}", native)});
      return space.output(words);
    };
    for (int twins = 0; twins < 5; ++twins) {
      CAPTURE(twins);
      const std::string native = withoutNames(output({"opt", "--passes", "dce"}, twins, true));
      CHECK(contains(native, twins == 2 ? "branch" : twins == 4 ? "recursive" : "loop"));
      CHECK(native == withoutNames(output({"opt", "--passes", "dce"}, twins, false)));
    }
    CHECK(contains(output({"emit", "-o", "-"}, 1, true), "double total"));
    CHECK(contains(output({"emit", "-o", "-"}, 3, true), " hidden"));
  }

  TEST_CASE("tensors are returned early, and a staged range-for is left early") {
    const Source program = programOf(
        R"(const auto n = arg<int64_t>("n", 0);
           const auto firstLong = [&](const Rep<Tensor>& x) {
             for (auto i : range(1000000000000)) {
               if (i >= n) break;
               const auto part = slice(x, 0, 0, i);
               if (item<bool>(sum(part) > 4)) return part * part;
             }
             if (n >= 0) return x * 0;  // which always holds, so nothing needs to follow
           };
           const auto x = cast(Tensor::arange(n), float64);
           print("{} {}", firstLong(x).size(0), item<double>(sum(firstLong(x))));
           print("{}", item<double>(sum(grad([&](const Rep<Tensor>& at) { return sum(firstLong(at)); })(x))));)",
        "");
    CHECK(numbersFrom(run(program, {"--n=9"})) == std::vector<double>{4, 0 + 1 + 4 + 9, 2 * (0 + 1 + 2 + 3)});
    CHECK(numbersFrom(run(program, {"--n=3"})) == std::vector<double>{3, 0, 0});
  }
}

}  // namespace
}  // namespace wick::test
