#include "support/expectations.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/wick.hpp>

#include "support/program.hpp"

namespace wick::test {
namespace {

/// The numbers up to the next semicolon.
std::vector<double> nextNumbers(std::istream& output) {
  std::string text;
  std::getline(output, text, ';');
  std::ranges::replace_if(
      text, [](char c) { return c == '[' || c == ']' || c == ','; }, ' ');
  std::istringstream words(text);
  std::vector<double> numbers;
  for (std::string word; words >> word;) numbers.push_back(std::stod(word));
  return numbers;
}

}  // namespace

void Expectations::show(const std::vector<Value>& leaves) {
  for (const Value leaf : leaves) print("{:.17e}", cast(Rep<Tensor>::wrap(leaf).transferToCPU(), float64));
  print(";");
}

void Expectations::check(const std::string& output, double tolerance) const {
  std::istringstream stream(output);
  const auto near = [&](double a, double b) {
    return std::isinf(b) ? a == b : std::abs(a - b) <= tolerance * std::max(1.0, std::abs(b));
  };
  for (const Entry& entry : entries_) {
    const std::vector<double> actual = nextNumbers(stream);
    const std::vector<double> expected = entry.printsOracle ? nextNumbers(stream) : entry.expected;
    const bool agree = !actual.empty() && std::ranges::equal(actual, expected, near);
    CHECK_MESSAGE(agree, fmt::format("{}\n  got      {}\n  expected {}", entry.name, fmt::join(actual, " "),
                                     fmt::join(expected, " ")));
  }
}

Source quickToCompile(Source source) {
  source.command.flags.emplace_back("-O0");
  return source;
}

void checkNumbers(const std::function<void(Expectations&)>& snippet, const ExpectOptions& options) {
  for (const bool optimize : {true, false}) {
    CAPTURE(optimize);
    Expectations expect;
    const Comparison comparison{.tolerance = {options.tolerance, options.tolerance}};
    const Outcome outcome =
        runCase([&] { snippet(expect = {}); }, {{.optimize = optimize}, options.quickCompile, comparison},
                BackendCpu{{.blas = false}});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    expect.check(outcome.out, options.tolerance);
  }
}

}  // namespace wick::test
