// Files that are damaged, incomplete or beyond Wick get a refusal that names the cause.
#include <doctest/doctest.h>

#include <random>
#include <wick/tensor/onnx/function.hpp>
#include <wick/tensor/onnx/proto/wire.hpp>

#include "command/workspace.hpp"

namespace wick::test {
namespace {

namespace proto = core::onnx::proto;

const std::filesystem::path caseFolder = WICK_SOURCE_DIR "/tests/onnx/models";

proto::ValueInfo pairNamed(const std::string& name) {
  return {name, proto::ElementType::of(float32), std::vector<Input::Extent>{2}};
}

std::string withEach(std::string bytes, const std::string& from, const std::string& to) {
  REQUIRE(from.size() == to.size());  // protobuf states the length of each string
  REQUIRE(contains(bytes, from));
  for (size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size())
    bytes.replace(at, to.size(), to);
  return bytes;
}

struct ModelFolder : Workspace {
  const std::filesystem::path model = folder / "in/model.onnx";

  ModelFolder() { create_directory(model.parent_path()); }

  /// A model from the pair "x" to the pair "y".
  static std::string encoded(std::vector<proto::Node> nodes) {
    return proto::encodeModel({{"g", {pairNamed("x")}, {pairNamed("y")}, {}, std::move(nodes)}, 18});
  }

  /// The Error that importing these bytes gives, or nothing. Any other exception fails the test.
  std::string refusalOf(const std::string& bytes) const {
    writeFile(model, bytes);
    try {
      core::stage(programOf(core::onnx::readFunction(model)));
    } catch (const Error& error) {
      return error.what();
    }
    return {};
  }

  void checkRefusal(const std::string& bytes, const std::string& cause) const {
    const std::string refusal = refusalOf(bytes);
    CHECK_MESSAGE(contains(refusal, cause), refusal);
    CHECK_MESSAGE(contains(refusal, "model.onnx"), refusal);
  }

  static std::string nestedIfs(size_t levels) {
    proto::Node node{"Neg", {"x"}, {"v0"}};
    for (size_t i = 1; i <= levels; ++i) {
      const auto arm = [&](const proto::Node& only) {
        return std::make_shared<proto::Graph>(proto::Graph{"arm", {}, {pairNamed(only.outputs[0])}, {}, {only}});
      };
      const proto::Attributes arms{{"then_branch", arm(node)}, {"else_branch", arm({"Abs", {"x"}, {"other"}})}};
      node = {"If", {"c"}, {i == levels ? "y" : fmt::format("v{}", i)}, arms};
    }
    return encoded({{"ReduceSum", {"x"}, {"sum"}}, {"IsNaN", {"sum"}, {"c"}}, node});
  }
};

}  // namespace

TEST_SUITE("onnx") {
  TEST_CASE_FIXTURE(ModelFolder, "all unsupported operators are listed at once, with their nodes") {
    writeFile(model, encoded({{"Frobnicate", {"x"}, {"a"}, {}, "/first"},
                              {"Relu", {"a"}, {"b"}, {}, "/fine"},
                              {"StringConcat", {"b", "b"}, {"c"}},
                              {"Frobnicate", {"c"}, {"y"}, {}, "/last"}}));
    const std::string message = checkRefused({"emit", model}, "operator Frobnicate: node \"/first\", node \"/last\"");
    CHECK(contains(message, "operator StringConcat: node giving \"c\""));
    CHECK(!contains(message, "/fine"));
    CHECK(!exists(folder / "model.cpp"));
  }

  TEST_CASE_FIXTURE(ModelFolder, "an attribute that Wick does not know is not ignored") {
    checkRefusal(encoded({{"Relu", {"x"}, {"y"}, {{"ceiling", 6.0}}}}), "the attribute \"ceiling\" is not supported");
  }

  TEST_CASE_FIXTURE(ModelFolder, "a file that is cut short anywhere, or is no model, is refused") {
    const std::string whole = readFile(caseFolder / "symbolic_sizes/model.onnx");
    REQUIRE(refusalOf(whole) == "");
    // The last bytes import a domain that the model does not use.
    for (size_t size = 2; size < whole.size() - 12; size += 7) checkRefusal(whole.substr(0, size), "truncated");
    checkRefusal("", "the file is empty");
    checkRefusal("<!DOCTYPE html>\n", "not an ONNX model");
    checkRefusal("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90387606\n", "git lfs pull");
  }

  TEST_CASE_FIXTURE(ModelFolder, "a sidecar must be there, whole, and in the model's folder") {
    const std::string bytes = readFile(caseFolder / "cnn_dynamo/model.onnx");
    const std::string weights = readFile(caseFolder / "cnn_dynamo/model.onnx.data");
    const std::filesystem::path sidecar = folder / "in/model.onnx.data";
    checkRefusal(bytes, "copy it along with the model");
    writeFile(sidecar, weights.substr(0, 100));
    checkRefusal(bytes, "is truncated");
    writeFile(sidecar, "version https://git-lfs.github.com/spec/v1\n" + weights);
    checkRefusal(bytes, "Git LFS pointer");
    writeFile(sidecar, weights);
    CHECK(refusalOf(bytes) == "");

    std::filesystem::rename(sidecar, folder / "el.onnx.data");
    checkRefusal(withEach(bytes, "model.onnx.data", "../el.onnx.data"), "outside the model's folder");
    checkRefusal(withEach(bytes, "model.onnx.data", "/odel.onnx.data"), "outside the model's folder");
    create_symlink(folder / "el.onnx.data", sidecar);
    checkRefusal(bytes, "through a symbolic link");
  }

  TEST_CASE_FIXTURE(ModelFolder, "cycles, and names that are missing or repeated, are refused") {
    checkRefusal(encoded({{"Add", {"x", "b"}, {"a"}}, {"Neg", {"a"}, {"b"}}, {"Neg", {"b"}, {"y"}}}), "has a cycle");
    checkRefusal(withEach(readFile(caseFolder / "functions/model.onnx"), "\x22\x05Leaky", "\x22\x05Twice"),
                 "this function calls itself");
    checkRefusal(encoded({{"Neg", {"z"}, {"y"}}}), "nothing defines its input \"z\"");
    checkRefusal(encoded({{"Neg", {"x"}, {"y"}}, {"Abs", {"x"}, {"y"}}}), "\"y\" is defined twice");
  }

  TEST_CASE_FIXTURE(ModelFolder, "subgraphs nest up to the limit and no further") {
    CHECK(refusalOf(nestedIfs(proto::mostLevels)) == "");
    checkRefusal(nestedIfs(proto::mostLevels + 1), "nested more than 32 deep");
    checkRefusal(nestedIfs(300), "nested more than 32 deep");
  }

  TEST_CASE_FIXTURE(ModelFolder, "a model with changed bytes imports or is refused, and nothing else") {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(caseFolder.parent_path()))
      if (entry.path().extension() == ".onnx" && entry.file_size() < 4000) files.push_back(entry.path());
    std::ranges::sort(files);
    const std::string asked = environmentVariable("WICK_ONNX_MUTANTS");
    const int mutants = asked.empty() ? 40 : std::stoi(asked);
    int imported = 0;
    for (const auto& file : files) {
      const std::string whole = readFile(file);
      for (int seed = 0; seed < mutants; ++seed) {
        std::mt19937 random(seed);
        std::string bytes = whole;
        char& byte = bytes[random() % bytes.size()];
        byte = static_cast<char>(seed % 2 == 0 ? random() % 8 : byte ^ (1U << random() % 7));
        INFO(file.native(), " with seed ", seed);
        CHECK_NOTHROW(imported += refusalOf(bytes).empty() ? 1 : 0);
      }
    }
    CHECK(imported > mutants);
  }
}

}  // namespace wick::test
