#include "onnx/exported.hpp"

namespace wick::test {
namespace {

using X = const Rep<Tensor>&;

/// A loop on a condition, with a branch inside, that carries a tensor which grows.
Tensors growing(const Models& /*models*/, X x) {
  Var<Tensor> row = x[0];
  Var<Tensor> rows(unsqueeze(row, 0), {.varying = {0}});
  whileLoop([&] { return item<float>(sum(abs(row))) < 20; },
            [&] {
              row = cond(
                  rows.size(0) % 2 == 0, [&] { return row * 2; }, [&] { return flip(row, 0) + 1; });
              rows = concat({rows, unsqueeze(row, 0)});
            });
  return {rows, rows.size(0)};
}

Tensors reals(const Models& /*models*/, X x) {
  const Rep<Tensor> positive = abs(x) + 1;
  return {stack({asin(x),
                 acos(x),
                 atan(x),
                 sinh(x),
                 cosh(x),
                 asinh(x),
                 acosh(positive + 1),
                 atanh(x / 2),
                 sin(x),
                 cos(x),
                 tan(x),
                 exp(x),
                 log(positive),
                 sigmoid(x),
                 softplus(x),
                 pow(positive, x),
                 -sign(x),
                 floor(3 * x),
                 ceil(3 * x),
                 round(3 * x),
                 trunc(3 * x),
                 x % 0.25,
                 maximum(x, 0.5) - minimum(x, 0)}),
          stack({expm1(x * 1e-6), log1p(x * 1e-6), log1p(x * 1e-9) * 1e3}) * 1e6,
          stack({x <= 0 || x > 0.5, x >= 0 && x != 0.5, isnan(log(x)), isinf(1 / relu(x)), !isfinite(log(x))})};
}

Tensors wholes(const Models& /*models*/, X x) {
  const Rep<Tensor> y = x - 3;
  const Rep<Tensor> bytes = cast(x, uint8);
  return {
      stack({y % 4, fmod(y, 4), truncDivide(y, 2), pow(y, x), relu(y), bitwiseXor(bitwiseAnd(y, 6), bitwiseOr(x, 9))}),
      max(-bytes * 3, 1),
      where(x > 2, x < 5, x == 0),
      any(x > 5, 0),
      matmul(transpose(y), y),
      Tensor::arange(x.size(1) / 2 + 1) * Tensor::fromData({2, 1}, {5, -7}, int64)};
}

Tensors indexing(const Models& /*models*/, X x) {
  const Rep<Tensor> best = argmax(x, 1, true);
  const Sorted top = topk(x, 3, 1);
  return {top.values,
          top.indices,
          argsort(round(x), 0),
          cumsum(x, 1),
          argmin(x),
          min(x, {0, 2}),
          take(x, best - 3),
          scatter(x, 1, best, 9),
          scatterAdd(x, 1, best, gather(x, 1, best)),
          sliceScatter(x, x[0][0], 1, 1, -1, 2),
          pad(x, {1, 2, 2, -1}, PadMode::reflect),
          grad([](X y) { return sum(square(slice(y, 1, 1, 4))); })(x)};
}

Tensors windows(const Models& models, X x) {
  const Rep<Tensor> weight = models.block.conv2.weight;
  const auto strided = [&](X y) { return sum(square(conv2d(y, weight, {}, 2, 1, 1, 2))); };
  return {maxPool2d(x, 2, 2, 1, 1, true),
          avgPool2d(x, 3, 2, 1, true, false),
          adaptiveAvgPool2d(x, 1),
          convTranspose2d(x, weight, {}, 2, 1, 1, 2),
          convTranspose2d(x, weight, {}, 2, 1),
          grad(strided)(x)};
}

}  // namespace

const std::vector<Exported>& exportedFunctions() {
  static const std::vector<Exported> all{
      {"cnn", {"images", float32, {"n", 1, 8, 8}}, [](const Models& m, X x) { return Tensors{m.cnn(x)}; }},
      {"mlp", {"ids", int64, {"n", "t"}}, [](const Models& m, X x) { return Tensors{m.mlp(x)}; }},
      {"block", {"x", float32, {"n", 2, "t", 5}}, [](const Models& m, X x) { return Tensors{m.block(x, nn::eval)}; }},
      {"transformer", {"x", float32, {"n", "t", 4}}, [](const Models& m, X x) { return Tensors{m.transformer(x)}; }},
      {"gru", {"x", float32, {"t", "n", 4}}, [](const Models& m, X x) { return Tensors{m.gru(x).output}; }},
      {"growing", {"x", float32, {"n", "t"}}, growing},
      {"reals", {"x", float32, {"n", "t"}}, reals, true},
      {"wholes", {"x", int64, {"n", "t"}}, wholes, true},
      {"indexing", {"x", float32, {"n", "t", 3}}, indexing, true},
      {"windows", {"x", float32, {"n", 4, "t", 5}}, windows, true},
  };
  return all;
}

}  // namespace wick::test
