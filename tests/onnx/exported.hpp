// The functions that are exported: some models, and between them every primitive that has a translation.
#pragma once

#include <functional>
#include <string>
#include <vector>
#include <wick/staging/entry_point.hpp>
#include <wick/wick.hpp>

namespace wick::test {

struct SmallCnn {
  nn::Conv2d conv{1, 4, 3};
  nn::Linear head{4 * 3 * 3, 5};
  WICK_MODULE(SmallCnn, conv, head);

  Rep<Tensor> operator()(const Rep<Tensor>& x) const {
    return logSoftmax(head(dropout(flatten(relu(maxPool2d(conv(x), 2)), 1), 0.25, nn::eval)), 1);
  }
};

struct Perceptron {
  nn::Embedding table{7, 4};
  nn::Linear hidden{4, 6}, out{6, 2};
  WICK_MODULE(Perceptron, table, hidden, out);

  Rep<Tensor> operator()(const Rep<Tensor>& ids) const { return out(tanh(hidden(mean(table(ids), 1)))); }
};

struct ResidualBlock {
  nn::Conv2d conv1{2, 4, 3, {.stride = 2, .padding = 1, .bias = false}}, conv2{4, 4, 3, {.padding = 1, .groups = 2}};
  nn::Conv2d shortcut{2, 4, 1, {.stride = 2}};
  nn::BatchNorm2d bn1{4}, bn2{4};
  WICK_MODULE(ResidualBlock, conv1, conv2, shortcut, bn1, bn2);

  Rep<Tensor> operator()(const Rep<Tensor>& x, nn::Mode mode) const {
    const Rep<Tensor> y = bn2(conv2(relu(bn1(conv1(x), mode))), mode);
    return relu(y + shortcut(x));
  }
};

struct TransformerBlock {
  nn::LayerNorm norm{4};
  nn::MultiheadAttention attention{4, 2, {.batchFirst = true}};
  nn::Linear up{4, 8}, down{8, 4};
  WICK_MODULE(TransformerBlock, norm, attention, up, down);

  Rep<Tensor> operator()(const Rep<Tensor>& x) const {
    const Rep<Tensor> normed = norm(x);
    const Rep<Tensor> y = x + attention(normed, normed, normed, {.causal = true}).output;
    return y + down(gelu(up(y)));
  }
};

struct Models {
  SmallCnn cnn;
  Perceptron mlp;
  ResidualBlock block;
  TransformerBlock transformer;
  nn::GRU gru{4, 3};
  WICK_MODULE(Models, cnn, mlp, block, transformer, gru);
};

using Tensors = std::vector<Rep<Tensor>>;

/// A function of one input, whose sizes may be "n" and "t". Integers lie from 0 to 6, and reals from -1 to 1.
struct Exported {
  std::string name;
  core::Input input;
  Tensors (*body)(const Models&, const Rep<Tensor>&);
  bool slow = false;  ///< Whether only `--all` runs it.
};

const std::vector<Exported>& exportedFunctions();

}  // namespace wick::test
