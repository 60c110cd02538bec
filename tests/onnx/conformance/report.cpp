#include "report.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <wick/tensor/onnx/operators.hpp>

namespace wick::conformance {
namespace {

struct Tally {
  int cases = 0, ofWicksTypes = 0;
  std::array<int, 5> verdicts{};

  void add(const Case& one) {
    ++cases;
    ofWicksTypes += one.onlyWicksTypes ? 1 : 0;
    ++verdicts[static_cast<size_t>(one.verdict)];
  }
};

constexpr std::string_view introduction = R"(# ONNX operators

`scripts/onnx-conformance --table docs/onnx-operators.md` writes this page, from the importer's own table and from the test
cases in the `onnx` 1.21 package. [onnx.md](onnx.md) is the guide.

A case passes if each output has the expected dtype and shape, integers are equal, and reals are within ONNX's tolerances: a
relative 1e-3 and an absolute 1e-7. A random one has the right dtype and shape. A refused one gets an error while staging
that names what Wick lacks. A noisy one, which does not count as passed, misses the tolerance only where its file holds
what rounding left of a zero, and Wick's result is nearer to zero: the inverse DFT's has 1.9e-7 beside elements of 50.
Anything else, a crash too, is wrong.

)";

}  // namespace

std::string totalsOf(const std::vector<Case>& cases) {
  std::map<std::string, Tally> suites;
  for (const Case& one : cases) suites[one.suite].add(one);
  std::string text =
      "| Suite | Cases | With only Wick's dtypes | Passed | Refused | Random | Noisy | Wrong "
      "|\n|---|---|---|---|---|---|---|---|\n";
  for (const auto& [suite, tally] : suites)
    text += fmt::format("| `{}` | {} | {} | {} |\n", suite, tally.cases, tally.ofWicksTypes,
                        fmt::join(tally.verdicts, " | "));
  return text;
}

std::string pageOfOperators(const std::vector<Case>& cases) {
  std::map<std::string, Tally> tallies;
  std::set<std::string> absent;
  for (const Case& one : cases) {
    for (const std::string& name : one.operators) {
      if (one.onlyWicksTypes) tallies[name].add(one);
      if (!core::onnx::operators().contains(name)) absent.insert(name);
    }
  }
  std::string text =
      std::string(introduction) + totalsOf(cases) +
      "\n## Supported\n\nThe cases are those that use the operator, and have only Wick's dtypes as inputs and "
      "outputs.\n\n| Operator | Cases passed | Limits |\n|---|---|---|\n";
  for (const auto& [name, known] : core::onnx::operators()) {
    const Tally& tally = tallies[name];
    const std::string score = tally.cases == 0 ? "" : fmt::format("{} of {}", tally.verdicts[0], tally.cases);
    text += fmt::format("| {} | {} | {} |\n", name, score, known.limits);
  }
  text +=
      "\n## Not supported\n\nOf the operators that the cases use, these are refused, and so is any from another domain "
      "that "
      "the file does not\ndefine as a function.\n\n";
  for (const std::string& name : absent) text += "- " + name + "\n";
  return text;
}

}  // namespace wick::conformance
