#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::check;

// 1. The n by n differences are read once, by the sum, so they fuse into it and are never stored.
Rep<double> spread(Rep<Tensor> x) { return item<double>(sum(square(unsqueeze(x, 1) - unsqueeze(x, 0)))); }

// 2. The old table is dead once the new one exists, so the two share an array, and a trip writes one element.
Rep<Tensor> triangular(int64_t n) {
  Var<Tensor> table = Tensor::zeros({n}, float64);
  for (const auto& i : range(1, n)) table = selectScatter(table, table[i - 1] + i, 0, i);
  return table;
}

// 3. Forward, a layer's input is dead after the layer. Backward needs each of them again, so all stay alive.
Rep<double> deep(Rep<double> scale, int depth) {
  Rep<Tensor> w = Tensor::eye(16, float64) * scale;
  Rep<Tensor> x = Tensor::ones({16, 16}, float64);
  for (int layer = 0; layer < depth; ++layer) x = matmul(x, w);
  return item<double>(mean(x));
}

void snippet() {
  // `--set only=N` stages one part, so that `wick opt --stats` shows its cost alone.
  const int only = setting<int>("only", 0), depth = setting<int>("depth", 4);
  const auto wanted = [&](int part) { return only == 0 || only == part; };
  Rep<double> s = arg<double>("s", 1.1);
  const double n = 1000;
  if (wanted(1)) check("1. all pairs", spread(Tensor::arange(1000, float64) * s), s * s * n * n * (n * n - 1) / 6);
  if (wanted(2)) check("2. the table", item<double>(triangular(1000)[-1]), n * (n - 1) / 2);
  if (wanted(3) && setting<bool>("backward", true)) {
    check("3. the gradient", grad(deep)(s, depth), depth * pow(s, depth - 1.0));
  } else if (wanted(3)) {
    check("3. the value", deep(s, depth), pow(s, 1.0 * depth));
  }
}
