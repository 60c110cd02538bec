#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <wick/runtime/io/safetensors_reader.hpp>
#include <wick/wick.hpp>

#include "library/loaded.hpp"
#include "support/layered_model.hpp"

namespace wick::test {
namespace {

constexpr int64_t features = 3, classes = 2;

/// A frozen scale, and then softmax regression under Adam.
struct Regression {
  Parameter scale{Tensor::ones({features})};
  nn::Linear head{features, classes};
  WICK_MODULE(Regression, scale, head);
};

void regression() {
  const Regression net;
  libraryWeights(net);
  optim::Adam adam(net.head, {.lr = 0.1});
  const Input x{"x", float32, {"batch", features}};
  entryPoint("step", {x, {"labels", int64, {"batch"}}}, {"loss"},
             [&](const Rep<Tensor>& in, const Rep<Tensor>& labels) {
               const auto loss = [&](const nn::Linear& head) { return crossEntropy(head(in * net.scale), labels); };
               const auto [value, gradient] = valueAndGrad(loss)(net.head);
               adam.step(gradient);
               return value;
             });
  entryPoint("weight", {}, {"weight"}, [&] { return Rep<Tensor>(net.head.weight); });
  entryPoint("draw", {}, {"noise"}, [] { return Tensor::rand({4}); });
  Var<Tensor> total = Tensor::zeros({features});
  entryPoint("add_then_pick", {{"x", float32, {features}}, {"index", int64, {1}}}, {"picked"},
             [&](const Rep<Tensor>& in, const Rep<Tensor>& index) {
               total += in;
               return take(total, index, 0);
             });
}

Library& regressionLibrary(bool optimize = true) {
  static std::map<bool, Library> libraries;
  return libraries.try_emplace(optimize, regression, asLibrary(optimize)).first->second;
}

std::vector<Values> batchFor(int step) {
  std::vector<int64_t> labels(2 + step % 3);
  for (size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int64_t>((i + step) % classes);
  return {Values::waves({std::ssize(labels), features}, step), Values::of({std::ssize(labels)}, labels)};
}

/// The same training in plain C++. The bias is the weights of a last feature that is always 1.
struct PlainRegression {
  std::map<std::string, Values> first{{"scale", Values::waves({features}, 1)},
                                      {"head.weight", Values::waves({classes, features}, 2)},
                                      {"head.bias", Values::waves({classes}, 3)}};
  std::vector<double> weight = first["head.weight"].numbers(), bias = first["head.bias"].numbers();
  std::map<const double*, std::pair<double, double>> moments;
  int steps = 0;

  double step() {
    const std::vector<Values> batch = batchFor(steps++);
    const std::vector<double> x = batch[0].numbers(), labels = batch[1].numbers(), scale = first["scale"].numbers();
    const auto rows = static_cast<double>(labels.size());
    std::map<double*, double> gradient;
    double loss = 0;
    for (size_t row = 0; row < labels.size(); ++row) {
      std::vector<double> scores = bias;
      for (size_t i = 0; i < weight.size(); ++i)
        scores[i / features] += weight[i] * scale[i % features] * x[row * features + i % features];
      const double total = std::exp(scores[0]) + std::exp(scores[1]);
      const auto label = static_cast<int64_t>(labels[row]);
      loss += (std::log(total) - scores[label]) / rows;
      for (int64_t c = 0; c < classes; ++c) {
        const double slope = (std::exp(scores[c]) / total - (c == label ? 1 : 0)) / rows;
        gradient[&bias[c]] += slope;
        for (int64_t j = 0; j < features; ++j)
          gradient[&weight[c * features + j]] += slope * scale[j] * x[row * features + j];
      }
    }
    for (const auto& [parameter, slope] : gradient) {
      auto& [m, v] = moments[parameter];
      m = 0.9 * m + 0.1 * slope;
      v = 0.999 * v + 0.001 * slope * slope;
      *parameter -= 0.1 * m / (1 - std::pow(0.9, steps)) / (std::sqrt(v / (1 - std::pow(0.999, steps))) + 1e-8);
    }
    return loss;
  }

  /// Takes some steps here and in the library, which must agree.
  void follow(Opened& opened, int count) {
    for (int i = 0; i < count; ++i) {
      const std::vector<double> loss = opened("step", batchFor(steps));
      CHECK(distance(loss, {step()}) < 1e-5);
    }
    CHECK(distance(opened("weight"), weight) < 1e-5);
  }
};

/// The file that training starts from.
struct FirstWeights {
  PlainRegression plain;
  TempDir folder;
  std::string path = folder / "first.safetensors";

  FirstWeights() { writeWeights(path, plain.first); }
};

}  // namespace

TEST_CASE("a training step matches plain C++, and goes on from a saved state with the same bits") {
  for (const bool optimize : {true, false}) {
    CAPTURE(optimize);
    FirstWeights first;
    Library& library = regressionLibrary(optimize);
    Opened opened(library, first.path);
    first.plain.follow(opened, 3);
    const std::vector<double> noise = opened("draw");
    const std::string state = first.folder / "new/state.safetensors";
    REQUIRE(library.invoke("save_state", opened.context, state.c_str()) == Status::ok);

    Opened resumed(library, state);
    for (const int step : {3, 4, 5}) opened("step", batchFor(step));
    first.plain.follow(resumed, 3);
    CHECK(resumed("weight") == opened("weight"));
    const std::vector<double> next = resumed("draw");
    CHECK(next == opened("draw"));
    CHECK(next != noise);
  }
}

TEST_CASE("a state of version 1 is still read") {
  PlainRegression plain;
  for (int i = 0; i < 3; ++i) plain.step();
  const std::string sample = WICK_SOURCE_DIR "/tests/library/state_1.safetensors";
  Opened opened(regressionLibrary(), sample);
  plain.follow(opened, 3);

  const TempDir folder;
  const auto refusesWith = [&](const std::string& before, const std::string& after, const std::string& cause) {
    std::string bytes = readFile(sample);
    writeFile(folder / "state", bytes.replace(bytes.find(before), before.size(), after));
    CHECK(Opened(opened.library, folder / "state").status == Status::badWeights);
    CHECK_MESSAGE(contains(opened.library.message, cause), opened.library.message);
  };
  refusesWith(R"("wick.state":"1")", R"("wick.state":"2")", "version \"2\"");
  refusesWith("exp_avg_sq", "exp_avg_xx", "has no tensor");
}

TEST_CASE("saved weights are a state_dict, and may replace the file that is open") {
  FirstWeights first;
  Opened opened(regressionLibrary(), first.path);
  first.plain.follow(opened, 2);
  REQUIRE(opened.library.invoke("save_weights", opened.context, first.path.c_str()) == Status::ok);
  std::vector<std::string> names;
  for (const auto& [name, entry] : rt::SafetensorsFile(first.path).entries) names.push_back(name);
  CHECK(names == std::vector<std::string>{"head.bias", "head.weight", "scale"});
  CHECK(Opened(opened.library, first.path)("weight") == opened("weight"));
  first.plain.follow(opened, 1);

  const std::string underAFile = first.path + "/weights";
  CHECK(opened.library.invoke("save_weights", opened.context, underAFile.c_str()) == Status::failed);
  CHECK(contains(opened.library.message, first.path));
  CHECK(opened.library.invoke("save_state", opened.context, nullptr) == Status::invalidArgument);
  first.plain.follow(opened, 1);
}

TEST_CASE("a call that fails changes no state, and each context has its own") {
  FirstWeights first;
  Opened opened(regressionLibrary(), first.path);
  first.plain.follow(opened, 2);
  opened.attempt("step", {Values::waves({1, features}, 0), Values::of<int64_t>({1}, {classes})});
  CHECK(opened.status == Status::failed);
  first.plain.follow(opened, 2);

  const Values x = Values::of<float>({features}, {1, 2, 3});
  CHECK(opened("add_then_pick", {x, Values::of<int64_t>({1}, {1})}) == std::vector{2.0});
  opened.attempt("add_then_pick", {x, Values::of<int64_t>({1}, {3})});
  CHECK(opened.status == Status::failed);
  CHECK(opened("add_then_pick", {x, Values::of<int64_t>({1}, {1})}) == std::vector{4.0});

  Opened other(opened.library, first.path);
  reinterpret_cast<void (*)(void*)>(other.library.find("destroy_context"))(other.context);
  REQUIRE(other.library.invoke("create_context", opened.model, &other.context) == Status::ok);
  PlainRegression().follow(other, 2);
}

TEST_CASE("the trained weights start fresh if a file has only the others, and never in part") {
  FirstWeights first;
  first.plain.first.erase("head.bias");
  writeWeights(first.path, first.plain.first);
  CHECK(Opened(regressionLibrary(), first.path).status == Status::badWeights);
  first.plain.first.erase("head.weight");
  writeWeights(first.path, first.plain.first);
  const std::vector<double> fresh = Opened(regressionLibrary(), first.path)("weight");
  CHECK(distance(fresh, std::vector<double>(6)) > 0);
  CHECK(distance(fresh, std::vector<double>(6)) <= 1 / std::sqrt(3.0));  // as a Linear starts
}

TEST_CASE("a folded library gives what an unoptimised one does") {
  const auto snippet = [] {
    const LayeredModel model(6);
    libraryWeights(model);
    for (const RepeatedBlock& block : model.blocks) nn::freeze(block.fc2);
    optim::SGD sgd(model, {.lr = 0.1, .momentum = 0.9});
    entryPoint("predict", {{"x", float32, {4, 3}}}, {"y"}, [&](const Rep<Tensor>& x) { return model(x, nn::eval); });
    entryPoint("step", {{"x", float32, {"rows", 3}}}, {}, [&](const Rep<Tensor>& x) {
      sgd.step(grad([&](const LayeredModel& m) { return mean(square(m(x, nn::train) - x)); })(model));
    });
  };
  Options folding = asLibrary(), plain = asLibrary(false);
  folding.foldAbove = 0;
  plain.foldAbove = SIZE_MAX;
  Library foldedLibrary(snippet, folding), plainLibrary(snippet, plain);
  CHECK(contains(foldedLibrary.source.text, "// Layers ="));
  const TempDir folder;
  std::map<std::string, Values> frozen;
  for (int i = 0; i < 6; ++i) {
    frozen[fmt::format("blocks.{}.fc2.weight", i)] = Values::waves({3, 9 + i % 3}, i);
    frozen[fmt::format("blocks.{}.fc2.bias", i)] = Values::waves({3}, i);
  }
  writeWeights(folder / "frozen", frozen);
  Opened folded(foldedLibrary, folder / "frozen"), unfolded(plainLibrary, folder / "frozen");
  const Values x = Values::waves({4, 3}, 0);
  const std::vector<double> before = folded("predict", {x});
  for (Opened* opened : {&folded, &unfolded})
    for (const int step : {1, 2}) opened->call("step", {Values::waves({32, 3}, step)}, 0);
  CHECK(distance(folded("predict", {x}), unfolded("predict", {x})) < 1e-4);
  CHECK(distance(folded("predict", {x}), before) > 1e-2);
}

}  // namespace wick::test
