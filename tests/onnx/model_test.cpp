// An ONNX file as a module. make_exported.py writes the model, and what PyTorch makes of it.
#include <doctest/doctest.h>

#include "command/workspace.hpp"
#include "support/expectations.hpp"

namespace wick::test {
namespace {

const std::string trainableCnn = WICK_SOURCE_DIR "/tests/onnx/models/trainable/cnn.onnx";

struct TorchResults {
  nn::Buffer x{Tensor::zeros({3, 2, 4, 4})}, logits{Tensor::zeros({3, 3})};
  nn::Conv2d conv{2, 10, 3};
  nn::BatchNorm2d norm{10};
  WICK_MODULE(TorchResults, x, logits, conv, norm);
};

}  // namespace

TEST_SUITE("onnx") {
  TEST_CASE("an imported model is cut, frozen in part and trained, as PyTorch does it") {
    const auto snippet = [](Expectations& expect) {
      const TorchResults torch;
      loadWeights(torch, WICK_SOURCE_DIR "/tests/onnx/models/trainable/expected.safetensors", {.strict = false});
      const Rep<Tensor> x = torch.x;
      expect.same("inference", wick::onnx::Model(trainableCnn)(x), Rep<Tensor>(torch.logits));

      const wick::onnx::Model features(trainableCnn, {.outputs = {"/Mul"}});
      CHECK_THROWS_AS(features.weight("fc.weight"), Error);
      nn::freeze(features.parameters("conv.bias"));
      optim::SGD sgd(features, {.lr = 0.1});
      sgd.step(grad([&](const wick::onnx::Model& net) { return sum(square(net(x, nn::train))); })(features));
      const auto compare = [&](const std::string& name, const Parameter& wanted) {
        expect.same(name, Rep<Tensor>(features.weight(name)), Rep<Tensor>(wanted));
      };
      compare("conv.weight", torch.conv.weight);
      compare("conv.bias", torch.conv.bias.value());
      compare("norm.weight", torch.norm.weight.value());
      compare("norm.bias", torch.norm.bias.value());
      compare("norm.running_mean", torch.norm.runningMean.value());
      compare("norm.running_var", torch.norm.runningVar.value());
    };
    checkNumbers(snippet, {.tolerance = 1e-5});
  }

  TEST_CASE_FIXTURE(Workspace, "a model with a sidecar is verified as a library, against ONNX's layout of test data") {
    const std::string cnn = WICK_SOURCE_DIR "/tests/onnx/models/cnn_dynamo/";
    const std::vector<std::string> command{"verify", cnn + "model.onnx", "--data", cnn + "test_data_set_1"};
    CHECK(output(command).starts_with("linear: float32[1, 3]: ok"));
  }

  TEST_CASE("a model says what is wrong with a call of it") {
    using wick::onnx::Model;
    CHECK(contains(stagingError([] { Model{trainableCnn}(Tensor::zeros({3, 2, 4})); }), "be float32[batch, 2, 4, 4]"));
    CHECK(contains(stagingError([] { Model{trainableCnn}(Tensor::zeros({3, 2, 4, 5})); }), "with that axis dynamic"));
    CHECK(contains(stagingError([] { Model{trainableCnn}.run({}); }), "one tensor for each of \"x\""));
    CHECK(contains(stagingError([] { Model{trainableCnn, {.outputs = {"absent"}}}; }), "the last nodes are"));
    CHECK(contains(stagingError([] { Model{trainableCnn}.parameters("head."); }), "\"conv.weight\""));
    CHECK(contains(stagingError([] { Model{"absent.onnx"}; }), "absent.onnx"));
  }
}

}  // namespace wick::test
