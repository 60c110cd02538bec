// A graph convolutional network (Kipf and Welling, 2017). It is told the classes of a few nodes, and finds the rest
// from the edges. By default those are the two leaders of Zachary's karate club.
//
//     cd examples/comprehensions && wick run graph_network.cpp
#include <wick/wick.hpp>

using namespace wick;

// Both statements walk only the stored entries.
const Comprehension normalised(R"(
  def normalised(float(N, N) edges) -> (mixing) {
    degree(i) +=! edges(i, j)
    mixing(i, j) = edges(i, j) * rsqrt(degree(i) * degree(j))
  })");

struct Net {
  Parameter embeddings;
  nn::Linear head;
  WICK_MODULE(Net, embeddings, head);

  Rep<Tensor> operator()(const SparseTensor& mixing) const {
    return matmul(mixing, head(relu(matmul(mixing, embeddings))));
  }
};

void snippet() {
  const auto edges = SparseTensor::fromMatrixMarket(arg<Path>("edges", "karate_club.mtx", "nodes by nodes"));
  const auto classes = SparseTensor::fromMatrixMarket(arg<Path>("classes", "karate_sides.mtx", "nodes by classes"));
  const Dim nodes = edges.shape()[0];
  const auto each = Tensor::arange(nodes).transferToCPU();
  const auto loops = SparseTensor::fromCoordinates(stack({each, each}, 0), Tensor::ones({nodes}).transferToCPU(),
                                                   edges.shape(), SparseFormat::csr());
  const auto mixing = normalised.runSparse({edges + loops}).transferToGPU();
  const auto labels = argmax(classes.toDense(), 1).transferToGPU();
  const auto every = arg<int64_t>("every", 33, "one node in so many has its class told");
  const auto known = every * Tensor::arange((Rep<int64_t>(nodes) + every - 1) / every);

  const Net net{Parameter(0.1 * Tensor::randn({nodes, 16})), nn::Linear(16, classes.shape()[1])};
  optim::Adam adam(net, {.lr = 0.01, .weightDecay = 5e-4});
  const auto loss = [&](const Net& model) {
    return crossEntropy(take(model(mixing), known, 0), take(labels, known, 0));
  };
  for ([[maybe_unused]] const auto& step : range(arg<int64_t>("steps", 200))) adam.step(grad(loss)(net));
  print("{} of {} nodes are right", item<int64_t>(sum(argmax(net(mixing), 1) == labels)), nodes);
}
