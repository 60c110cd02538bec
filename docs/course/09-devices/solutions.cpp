#include <wick/wick.hpp>

#include "../check.hpp"
using namespace wick;
using course::check;

// 1. The table and its gradient stay on the host. Two rows go up, and their adjoints come down.
Rep<Tensor> lookUp(Rep<Tensor> table, Rep<Tensor> rows) {
  return withGPU(take(table, rows, 0), [](Rep<Tensor> found) { return sum(found * found); });
}

// 2. `item` in the loop would wait for the device on every trip. A tensor of rank 0 adds up where the terms are.
Rep<double> total(Rep<Tensor> x, Rep<int64_t> trips) {
  Var<Tensor> sums = Tensor::zeros({}, float64);
  for (const auto& i : range(trips)) sums += sum(x * i);
  return item<double>(sums);
}

void snippet() {
  const int only = setting<int>("only", 0);  // `--set only=N` stages one part
  if (only != 2) {
    Rep<Tensor> table = reshape(Tensor::arange(3000, float64), {1000, 3}).transferToCPU();
    Rep<Tensor> rows = Tensor::fromData({2}, {7, 7}, int64).transferToCPU();
    Rep<Tensor> gradient = grad(lookUp)(table, rows);
    check("1. row 7, read twice", item<double>(gradient[7][1]), 2 * 2 * 22);
    check("1. all the rows", item<double>(sum(gradient)), 2 * 2 * (21 + 22 + 23));
  }
  if (only != 1) {
    Rep<int64_t> n = arg<int64_t>("trips", 100);
    check("2. the total", total(Tensor::arange(10, float64), n), 45.0 * n * (n - 1) / 2);
  }
}
