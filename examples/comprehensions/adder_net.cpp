// A layer that no framework has a kernel for, trained on Fashion-MNIST: each filter measures its distance from a patch,
// where a convolution would multiply. The idea is AdderNet's (Chen and others, 2020).
//
//     wick run examples/comprehensions/adder_net.cpp -- --data /usr/share/datasets/fashion-mnist
#include <wick/wick.hpp>

using namespace wick;

const Comprehension distances(R"(
  def distances(float(N, C, H, W) x, float(F, C, K, K) filters) -> (y) {
    y(n, f, h, w) +=! -fabs(x(n, c, h + i, w + j) - filters(f, c, i, j))
  })");

struct Net {
  Parameter filters{Tensor::rand({16, 1, 5, 5})};
  nn::BatchNorm2d norm{16};
  nn::Linear head{16 * 12 * 12, 10};
  WICK_MODULE(Net, filters, norm, head);

  Rep<Tensor> operator()(const Rep<Tensor>& images, nn::Mode mode) const {
    return head(flatten(relu(maxPool2d(norm(distances(images / 255.0, filters), mode), 2)), 1));
  }
};

void snippet() {
  const auto sets = data::mnist(arg<Path>("data", "fashion-mnist", "the folder with the four IDX files"));
  const Net net;
  optim::Adam adam(net, {.lr = 3e-3});
  const auto loss = [](const Net& model, const Rep<Tensor>& images, const Rep<Tensor>& labels) {
    return crossEntropy(model(images, nn::train), labels);
  };
  for (const auto& epoch : range(arg<int64_t>("epochs", 2, "passes over the data"))) {
    for (const auto& [images, labels] : data::batches(sets.train, 100, {.shuffle = true, .dropLast = true}))
      adam.step(grad(loss)(net, images.transferToGPU(), labels.transferToGPU()));
    Var<Tensor> correct = Tensor::zeros({}, int64);
    for (const auto& [images, labels] : data::batches(sets.test, 100))
      correct += sum(argmax(net(images.transferToGPU(), nn::eval), 1) == labels.transferToGPU());
    print("epoch {}: test accuracy {:.2f}%", epoch + 1, 100.0 * item<int64_t>(correct) / data::size(sets.test));
  }
}
