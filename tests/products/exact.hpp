// Small multiples of a power of two, for which every order of summing gives the same bits.
#pragma once

#include <wick/wick.hpp>

namespace wick::test {

inline Rep<Tensor> smallIntegers(const Shape& shape, int64_t step) {
  const Rep<Tensor> positions = reshape(Tensor::arange(numel(shape), int64), shape);
  return cast(positions * positions * step % 11 % 5 - 2, float32);
}

inline void showSum(const Rep<Tensor>& x) {
  const Rep<Tensor> positions = reshape(Tensor::arange(numel(x.shape()), int64), x.shape());
  print("{}", item<double>(sum(cast(x, float64) * cast(positions % 97 + 1, float64))));
}

}  // namespace wick::test
