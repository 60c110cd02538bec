// The network of mnist_cnn.cpp as a library, for a product that classifies images and may go on learning.
//
//     wick build examples/library/cnn.cpp --library --no-blas -o libcnn.so
//     wick build examples/library/cnn.cpp --library --no-blas --set train=true -o libtrainer.so
//
// train.py trains through the second and saves the weights. It and classify.c use them through the first.
#include <wick/wick.hpp>

using namespace wick;

struct Net {
  nn::Conv2d conv1{1, 16, 5};
  nn::Conv2d conv2{16, 32, 5};
  nn::Linear fc1{32 * 4 * 4, 128};
  nn::Linear fc2{128, 10};
  WICK_MODULE(Net, conv1, conv2, fc1, fc2);

  Rep<Tensor> operator()(const Rep<Tensor>& images, nn::Mode mode) const {
    auto x = images / 255.0;
    x = relu(maxPool2d(conv1(x), 2));
    x = relu(maxPool2d(conv2(x), 2));
    x = relu(fc1(flatten(x, 1)));
    return fc2(dropout(x, 0.25, mode));
  }
};

void snippet() {
  const Net net;
  libraryWeights(net);
  const Input images{"images", uint8, {"batch", 1, 28, 28}};
  entryPoint("predict", {images}, {"scores"}, [&](const Rep<Tensor>& x) { return net(x, nn::eval); });
  if (!setting<bool>("train", false)) return;

  optim::Adam adam(net, {.lr = 2e-3});
  const auto loss = [](const Net& model, const Rep<Tensor>& x, const Rep<Tensor>& y) {
    return crossEntropy(model(x, nn::train), y);
  };
  const Input labels{"labels", int64, {"batch"}};
  entryPoint("train_step", {images, labels}, {"loss"}, [&](const Rep<Tensor>& x, const Rep<Tensor>& y) {
    const auto [value, gradient] = valueAndGrad(loss)(net, x, y);
    adam.step(gradient);
    return value;
  });
}
