// One training step of the imported ResNet-18. It saves the gradients, and the weights with their new statistics.
#include <wick/wick.hpp>

using namespace wick;

void snippet() {
  const onnx::Model net("resnet18_trainable.onnx");
  const auto images = data::npy("images.npy", float32, {4, 3, 96, 96});
  const auto labels = data::npy("labels.npy", int64, {4});
  const auto loss = [&](const onnx::Model& model) {
    return crossEntropy(model(images.transferToGPU(), nn::train), labels.transferToGPU());
  };
  saveWeights(grad(loss)(net), "gradients.safetensors");
  saveWeights(net, "after.safetensors");
}
