// An exported model must give what the function itself does, when Wick's importer or ONNX Runtime runs it.
#include <doctest/doctest.h>

#include <wick/tensor/onnx/export/export.hpp>
#include <wick/tensor/onnx/model.hpp>
#include <wick/tensor/onnx/proto/files.hpp>

#include "onnx/exported.hpp"
#include "ops/sample.hpp"
#include "support/expectations.hpp"
#include "support/printed.hpp"

using namespace wick;
using namespace wick::test;

namespace {

namespace fs = std::filesystem;
using core::onnx::exportModel;

const std::array<std::vector<std::string>, 2> exportSizes{{{"--n=1", "--t=5"}, {"--n=3", "--t=8"}}};

Rep<Tensor> argumentFor(const Input& input) {
  Shape shape;
  for (const Input::Extent& extent : input.shape) {
    const auto* name = std::get_if<std::string>(&extent);
    shape.push_back(name != nullptr ? Dim(bounded(arg<int64_t>(*name, 0), 16)) : Dim(std::get<int64_t>(extent)));
  }
  return sample(shape, input.dtype, 0, input.dtype.isFloating() ? Interval{-1, 1} : Interval{0, 7, true});
}

void showWithShape(const Rep<Tensor>& y) {
  for (int64_t axis = 0; axis < y.rank(); ++axis) print("{}", y.size(axis));
  print("{} {}", std::string(y.dtype().name()), flatten(y).transferToCPU());
}

/// Exports some functions to NAME.onnx in a folder. There, for each set of sizes, a program that calls them directly
/// leaves SET/NAME.input.npy and SET/NAME.0.npy, ...
class Exports {
 public:
  explicit Exports(bool withSlow) : functions_(exportedFunctions()) {
    std::erase_if(functions_, [&](const Exported& each) { return each.slow && !withSlow; });
    const Source direct = quickToCompile(generateSource([&] { callDirectly(); }, Backend()));
    for (size_t set = 0; set < exportSizes.size(); ++set) {
      std::vector<std::string> flags = exportSizes[set];
      fs::create_directory(folder() / std::to_string(set));
      flags.push_back("--out=" + (folder() / std::to_string(set)).native());
      const Outcome outcome = run(direct, flags);
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      printed_.push_back(outcome.out);
    }
    const Graph declared = stage([&] { declare(); });
    for (const Exported& each : functions_)
      writeFile(modelPath(each), exportModel(declared, {each.name, folder() / "0/weights.safetensors"}));
  }

  const fs::path& folder() const { return folder_.path(); }

  void checkImported() const {
    const auto imported = [&] {
      for (const Exported& each : functions_)
        for (const Rep<Tensor>& y : core::onnx::Model(modelPath(each)).run({argumentFor(each.input)})) showWithShape(y);
    };
    const Source source = quickToCompile(generateSource(imported, Backend()));
    for (size_t set = 0; set < exportSizes.size(); ++set) {
      const Outcome outcome = run(source, exportSizes[set]);
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      CHECK(differenceBetween(outcome.out, printed_[set], {1e-5, 1e-6}) == "");
    }
  }

 private:
  std::string modelPath(const Exported& function) const { return folder() / (function.name + ".onnx"); }

  void callDirectly() {
    const Rep<Path> out = arg<Path>("out", ".");
    const Models models;
    // No weight keeps its first value, so one that the export missed would show.
    int64_t seed = 0;
    forEachLeaf(models, [&](const std::string& name, Parameter leaf) {
      leaf = sample(leaf.shape(), leaf.dtype(), ++seed, name.ends_with("_var") ? Interval{0.5, 2} : Interval{-1, 1});
    });
    saveWeights(models, out / "weights.safetensors");
    for (const Exported& each : functions_) {
      const Rep<Tensor> x = argumentFor(each.input);
      data::saveNpy(out / (each.name + ".input.npy"), x);
      std::vector<std::string>& names = outputs_[each.name];
      for (const Rep<Tensor>& y : each.body(models, x)) {
        data::saveNpy(out / fmt::format("{}.{}.npy", each.name, names.size()), y);
        names.push_back(fmt::format("y{}", names.size()));
        showWithShape(y);
      }
    }
  }

  void declare() const {
    const Models models;
    libraryWeights(models);
    for (const Exported& each : functions_)
      entryPoint(each.name, {each.input}, outputs_.at(each.name), [&](Rep<Tensor> x) { return each.body(models, x); });
  }

  TempDir folder_;
  std::vector<Exported> functions_;
  std::map<std::string, std::vector<std::string>> outputs_;
  std::vector<std::string> printed_;
};

std::string exportError(const Snippet& snippet, const core::onnx::ExportOptions& options = {}) {
  try {
    exportModel(stage(snippet), options);
  } catch (const Error& error) {
    return error.what();
  }
  return "there was no error";
}

void declareLinear(int64_t width) {
  const nn::Linear layer(width, 2);
  libraryWeights(layer);
  entryPoint("apply", {{"x", float32, {"n", width}}}, {"y"}, [&](Rep<Tensor> x) { return layer(x); });
}

}  // namespace

TEST_SUITE("onnx") {
  TEST_CASE("exported models come back with the same results, at any sizes") {
    const Exports exports(false);
    exports.checkImported();

    const auto model = core::onnx::proto::readModel(exports.folder() / "mlp.onnx").graph;
    using Extents = std::vector<Input::Extent>;
    CHECK(model.inputs.at(0).name == "ids");
    CHECK(model.inputs.at(0).shape == Extents{"n", "t"});
    CHECK(model.outputs.at(0).shape == Extents{"n", 2});
    CHECK(model.initializers.size() == 5);
    CHECK(model.initializers.at(0).name == "mlp.table.weight");
  }

  TEST_CASE("all that cannot be exported is listed at once, with its lines") {
    const int line = __LINE__;
    const std::string error = exportError([] {
      print("{}", Tensor::randperm(3));
      entryPoint("f", {{"x", float32, {"n", 1, 4, 4}}}, {"y"}, [](Rep<Tensor> x) {
        const Rep<Tensor> dropped = x * arg<float>("gain", 1);
        return grad([](Rep<Tensor> y) { return sum(maxPool2d(y, 2)); })(dropped);
      });
    });
    CAPTURE(error);
    CHECK(contains(error, fmt::format("export_test.cpp:{}: arg: a model has no flags", line + 4)));
    CHECK(contains(error, fmt::format("export_test.cpp:{}: maxPool2d: this derivative", line + 5)));
    CHECK(!contains(error, "randperm"));
    const auto drops = [] { entryPoint("f", {{"x", float32, {3}}}, {"y"}, [](Rep<Tensor> x) { return dropout(x); }); };
    CHECK(contains(exportError(drops), "draws random numbers"));
  }

  TEST_CASE("export says what is wrong with the entry point or the weights") {
    const auto two = [] {
      declareLinear(3);
      entryPoint("same", {{"x", float32, {2}}}, {"x"}, [](Rep<Tensor> x) { return -x; });
    };
    CHECK(contains(exportError([] { print("{}", 1); }), "declare one with entryPoint"));
    CHECK(contains(exportError(two), "choose with --entry among apply, same"));
    CHECK(contains(exportError(two, {"other"}), "there is no entry point \"other\""));
    CHECK(contains(exportError(two, {"same"}), "a name of its own"));
    CHECK(contains(exportError(two, {"apply"}), "with --weights"));

    const TempDir folder;
    const std::string path = folder.path() / "weights.safetensors";
    CHECK(contains(exportError(two, {"apply", path}), path));
    const std::string header = R"({"weight":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})";
    writeFile(path, static_cast<char>(header.size()) + std::string(7, '\0') + header + std::string(24, '\0'));
    CHECK(contains(exportError(two, {"apply", path}), "lacks \"bias\""));
    CHECK(contains(exportError([] { declareLinear(4); }, {"", path}), "has shape [2, 3]"));
  }

  TEST_CASE("wick export takes a function's file, and one that it wrote") {
    const TempDir folder;
    const auto at = [&](const char* name) { return (folder.path() / name).native(); };
    writeFile(at("f.wir"), "wick graph 1\nfunction(%x: float32[%n, 3]) {\n  %y = tanh(%x)\n  yield(%y)\n}\n");
    for (const auto& [from, to] : {std::pair{"f.wir", "f.onnx"}, {"f.onnx", "g.onnx"}}) {
      const Outcome outcome = capture({{WICK_COMMAND, "export", at(from), "-o", at(to)}});
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      const auto model = core::onnx::proto::readModel(at(to)).graph;
      CHECK(model.nodes.at(0).type == "Tanh");
      CHECK(model.outputs.at(0).shape == std::vector<Input::Extent>{"n", 3});
    }
  }
}

TEST_CASE("every exported primitive comes back with the same results" * doctest::test_suite("slow")) {
  Exports(true).checkImported();
}

// scripts/onnx-runtime-check runs this, with a Python that has the packages.
TEST_CASE("exported models match in ONNX Runtime" * doctest::skip()) {
  const Exports exports(true);
  const Outcome outcome = capture({{environmentVariable("WICK_ONNX_PYTHON"),
                                    WICK_SOURCE_DIR "/tests/onnx/run_in_onnx_runtime.py", exports.folder()}});
  CHECK_MESSAGE(outcome.status == 0, (outcome.out + outcome.err));
  CHECK(std::ranges::count(outcome.out, '\n') == exportedFunctions().size());
}
