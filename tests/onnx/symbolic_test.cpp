// What ONNX's own test data lacks: sizes that are unknown while staging, and gradients. Values are compared with ONNX
// Runtime's, and derivatives with central differences. make_operators.py writes the cases.
#include <doctest/doctest.h>

#include <wick/tensor/onnx/model.hpp>

#include "ops/sample.hpp"
#include "support/expectations.hpp"

using namespace wick;
using namespace wick::test;

namespace {

const std::string referenceFolder = WICK_SOURCE_DIR "/tests/onnx/operators/";
const std::array<std::vector<std::string>, 2> sizeFlags{{{"--n=2", "--h=7", "--w=6"}, {"--n=3", "--h=6", "--w=9"}}};
constexpr int64_t weightSeed = 50;
constexpr int64_t directionSeed = 60;

struct OperatorCase {
  std::string name, shapes;
  std::array<double, 2> counts{}, sums{};  ///< For each set of sizes.
};

std::vector<OperatorCase> operatorCases() {
  std::vector<OperatorCase> cases;
  std::istringstream file(readFile(referenceFolder + "cases.txt"));
  for (OperatorCase c; file >> c.name >> c.shapes >> c.counts[0] >> c.sums[0] >> c.counts[1] >> c.sums[1];)
    cases.push_back(c);
  return cases;
}

/// "n,4;4" is the shapes [n, 4] and [4].
std::vector<Shape> parsedShapes(const std::string& text, const std::map<std::string, Dim>& sizes) {
  std::vector<Shape> shapes;
  std::istringstream all(text);
  for (std::string each; std::getline(all, each, ';');) {
    Shape& shape = shapes.emplace_back();
    std::istringstream extents(each);
    for (std::string size; std::getline(extents, size, ',');)
      shape.push_back(sizes.contains(size) ? sizes.at(size) : Dim(std::stoi(size)));
  }
  return shapes;
}

/// Moves every input by --shift in a direction of its own. For each case, it prints the number of elements of the
/// outputs, their weighted sum, and the derivative of that in the shift.
void shiftedCases() {
  std::map<std::string, Dim> sizes;
  for (const char* name : {"n", "h", "w"}) sizes[name] = bounded(arg<int64_t>(name, 0), 16);
  const Rep<double> shift = arg<double>("shift", 0.0);
  for (const OperatorCase& each : operatorCases()) {
    const core::onnx::Model model(referenceFolder + each.name + ".onnx");
    const auto digest = [&](const Rep<double>& by) {
      std::vector<Rep<Tensor>> inputs;
      for (const Shape& shape : parsedShapes(each.shapes, sizes)) {
        const int64_t seed = std::ssize(inputs);
        const Rep<Tensor> direction = sample(shape, float64, directionSeed + seed, {-1, 1});
        inputs.push_back(sample(shape, float64, seed, {-1, 1}) + by * direction);
      }
      std::vector<Rep<Tensor>> outputs = model.run(inputs);
      for (Rep<Tensor>& output : outputs) output = flatten(output);
      const Rep<Tensor> y = concat(outputs);
      print("<{}", y.size(0));
      return item<double>(sum(y * sample(y.shape(), float64, weightSeed, {-1, 1})));
    };
    const auto [total, slope] = valueAndGrad(digest)(shift);
    print("{} {}>", total, slope);
  }
}

void checkOperators(const Source& source) {
  constexpr double step = 1e-7;
  const std::vector<OperatorCase> cases = operatorCases();
  REQUIRE(!cases.empty());
  for (size_t set = 0; set < sizeFlags.size(); ++set) {
    const auto reportsAt = [&](double shift) {
      std::vector<std::string> flags = sizeFlags[set];
      flags.push_back(fmt::format("--shift={}", shift));
      const Outcome outcome = run(source, flags);
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      return reportsIn(outcome.out);
    };
    const auto [below, here, above] = std::array{reportsAt(-step), reportsAt(0), reportsAt(step)};
    REQUIRE(here.size() == cases.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      const std::string& name = cases[i].name;
      CAPTURE(name);
      CAPTURE(set);
      CHECK(here[i][0] == cases[i].counts[set]);
      CHECK(here[i][1] == doctest::Approx(cases[i].sums[set]).epsilon(2e-5));
      const double difference = (above[i][1] - below[i][1]) / (2 * step);
      CHECK(here[i][2] == doctest::Approx(difference).epsilon(1e-4));
    }
  }
}

}  // namespace

TEST_CASE("ONNX's operators take symbolic sizes, and have gradients" * doctest::test_suite("onnx")) {
  checkOperators(quickToCompile(generateSource(shiftedCases, Backend())));
}

TEST_CASE("ONNX's operators give the same with the CPU's kernels, and at -O0" * doctest::test_suite("slow")) {
  checkOperators(generateSource(shiftedCases, BackendCpu()));
  checkOperators(quickToCompile(generateSource(shiftedCases, BackendCpu(), {.optimize = false})));
}
