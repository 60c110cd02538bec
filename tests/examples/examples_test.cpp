#include <doctest/doctest.h>

#include "support/program.hpp"

#include <filesystem>
#include <string>
#include <vector>

// Each example is run as its first comment says, and must reach the answer that its problem is known to have.

namespace wick::test {
namespace {

std::string runExample(const std::string& path, const std::vector<std::string>& flags = {}) {
  std::vector<std::string> arguments{WICK_COMMAND, "run", WICK_SOURCE_DIR "/" + path, "--"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Outcome outcome = capture({.arguments = arguments, .environment = {{"WICK_POISON", "1"}}});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome.out;
}

/// The number after the last occurrence of `label`.
double numberAfter(const std::string& text, const std::string& label) {
  const size_t at = text.rfind(label);
  REQUIRE_MESSAGE(at != std::string::npos, text);
  return std::stod(text.substr(at + label.size()));
}

void checkWorkload(const std::string& name) {
  const std::string out = runExample("benchmarks/workloads/" + name + ".cpp", {"--seconds", "0.01"});
  CHECK(contains(out, R"({"workload": ")" + name + R"(", "peer": "wick", "step_ms": )"));
  CHECK(out.ends_with("}\n"));
  CHECK(numberAfter(out, "last loss ") < 3);
  CHECK(numberAfter(out, R"("first_step_s": )") > 0);
  CHECK(numberAfter(out, R"("peak_mib": )") > 1);
  CHECK(numberAfter(out, R"("peak_mib": )") < 1024);
}

}  // namespace

TEST_SUITE("examples") {
  TEST_CASE("the README's example prints what the README says" * doctest::skip(lacksRewriter())) {
    const std::string out = runExample("examples/roots.cpp", {"--x", "16"});
    CHECK(out == "0.03125\n");  // x^(-3/4) / 4
    CHECK(contains(readFile(WICK_SOURCE_DIR "/README.md"), "--x 16\n" + out));
  }

  TEST_CASE("halve has two derivatives" * doctest::skip(lacksRewriter())) {
    CHECK(runExample("examples/halve.cpp", {"--x", "5"}) == "f = 0.390625, f' = 0.15625, f'' = 0.03125\n");
  }

  TEST_CASE("lotka_volterra recovers the rates" * doctest::skip(lacksRewriter())) {
    CHECK(contains(runExample("examples/lotka_volterra.cpp"), "rates [1.50 1.00 3.00 1.00]\n"));
  }

  TEST_CASE("newton finds the minimum in a few steps" * doctest::skip(lacksRewriter())) {
    const std::string out = runExample("examples/newton.cpp");
    CHECK(contains(out, "minimum at [1.000000 1.000000]\n"));
    CHECK(numberAfter(out, "step ") < 10);
  }

  TEST_CASE("per_example_gradients finds the wrong label") {
    const std::string out = runExample("examples/per_example_gradients.cpp", {"--mislabel", "120"});
    CHECK(numberAfter(out, "at example ") == 120);
    CHECK(contains(out, "gradient: true\n"));
  }

  TEST_CASE("meta_gradient learns rates that train far better") {
    const std::string out = runExample("examples/meta_gradient.cpp");
    CHECK(numberAfter(out, "after:  validation loss ") < numberAfter(out, "before: validation loss ") / 100);
  }

  TEST_CASE("host_embeddings learns what its ids mean" * doctest::test_suite("slow")) {
    CHECK(numberAfter(runExample("examples/host_embeddings.cpp", {"--rows", "1000"}), "accuracy ") > 90);
  }

  TEST_CASE("a benchmark workload ends with its JSON line") { checkWorkload("mlp"); }

  TEST_CASE("so does the convolutional one" * doctest::test_suite("slow")) { checkWorkload("cnn"); }

  TEST_CASE("one epoch of mnist_cnn learns Fashion-MNIST") {
    if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) {
      MESSAGE("skipped: Debian's dataset-fashion-mnist is not installed");
      return;
    }
    CHECK(numberAfter(
              runExample("examples/mnist_cnn.cpp", {"--data", "/usr/share/datasets/fashion-mnist", "--epochs", "1"}),
              "test accuracy ") > 82);
  }

  TEST_CASE("mnist_cnn learns the task that it generates") {
    const std::string out = runExample("examples/mnist_cnn.cpp", {"--epochs", "3"});
    CHECK(out.starts_with("No data was given"));
    CHECK(numberAfter(out, "test accuracy ") > 95);
  }

  TEST_CASE("the larger models learn the tasks that they generate" * doctest::test_suite("slow")) {
    CHECK(numberAfter(runExample("examples/squeezenet.cpp", {"--epochs", "8"}), "test accuracy ") > 80);
    CHECK(numberAfter(runExample("examples/resnet50.cpp", {"--epochs", "2"}), "test accuracy ") > 80);
    const std::string spelt = runExample("examples/deepspeech2.cpp");
    CHECK(std::stoi(spelt.substr(spelt.rfind(", ") + 2)) >= 95);
    // Guessing the sums' last digits would give ln(1000) / 7 = 0.99.
    CHECK(numberAfter(runExample("examples/char_rnn.cpp"), "validation loss ") < 0.95);
    CHECK(numberAfter(runExample("examples/char_lstm.cpp"), "validation loss ") < 0.95);
    CHECK(numberAfter(runExample("examples/gpt.cpp", {"--steps", "800"}), "validation loss ") < 0.95);
  }
}

}  // namespace wick::test
