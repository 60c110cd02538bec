// Fine-tunes a ResNet-18 that was trained on ImageNet, under a new classifier, on Fashion-MNIST.
//
//     python examples/onnx/export.py resnet18 models
//     wick run examples/onnx/resnet18_finetune.cpp --set model=models/resnet18_trainable.onnx -- --data DIR
//
// The weights are timm's: huggingface.co/timm/resnet18.a1_in1k. Fashion-MNIST is by Zalando Research.
#include <wick/wick.hpp>

using namespace wick;

struct Net {
  onnx::Model backbone{setting<std::string>("model", "resnet18_trainable.onnx"), {.outputs = {"features"}}};
  nn::Linear head{512, 10};
  WICK_MODULE(Net, backbone, head);

  /// The images are uint8 [batch, 1, 28, 28], and the backbone gets them twice as large and in three channels.
  Rep<Tensor> operator()(const Rep<Tensor>& images, nn::Mode mode) const {
    const auto pixels = reshape(images / 255.0 - 0.45, {-1, 1, 28, 1, 28, 1}) / 0.225;
    const auto enlarged = broadcastTo(pixels, {images.size(0), 3, 28, 2, 28, 2});
    return head(backbone(reshape(enlarged, {-1, 3, 56, 56}), mode));
  }
};

void snippet() {
  const auto sets = data::mnist(arg<Path>("data", "fashion-mnist", "the folder with the four IDX files"));
  const auto training = data::split(sets.train, arg<int64_t>("images", 6400, "how many images to train on")).first;
  const auto test = data::split(sets.test, arg<int64_t>("tests", 2000, "how many images to test on")).first;
  manualSeed(arg<int64_t>("seed", 1, "the random seed"));

  const Net net;
  for (const char* early : {"conv1.", "bn1.", "layer1."}) nn::freeze(net.backbone.parameters(early));
  optim::Adam adam(net, {.lr = arg<double>("lr", 1e-3, "the learning rate")});
  const auto loss = [](const Net& model, const Rep<Tensor>& images, const Rep<Tensor>& labels) {
    return crossEntropy(model(images, nn::train), labels);
  };
  for (const auto& [images, labels] : progress(data::batches(training, 32, {.shuffle = true, .dropLast = true})))
    adam.step(grad(loss)(net, images.transferToGPU(), labels.transferToGPU()));

  Var<Tensor> correct = Tensor::zeros({}, int64);
  for (const auto& [images, labels] : data::batches(test, 32))
    correct += sum(argmax(net(images.transferToGPU(), nn::eval), 1) == labels.transferToGPU());
  print("test accuracy {:.2f}%", 100.0 * item<int64_t>(correct) / data::size(test));

  const auto path = arg<Path>("save", "", "a safetensors file for the weights");
  cond(!isEmpty(path), [&] { saveWeights(net, path); });
}
