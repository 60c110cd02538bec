// A binary tree as data. Node 0 is the root, and a leaf has -1 for its children.
#pragma once

#include <wick/wick.hpp>

namespace course {

//       0
//     1   2         nodes 2, 3 and 4 are leaves, and hold 0.5, 0.2 and 0.3
//   3   4
struct Tree {
  wick::Rep<wick::Tensor> lefts = wick::Tensor::fromData({5}, {1, 3, -1, -1, -1}, wick::int64);
  wick::Rep<wick::Tensor> rights = wick::Tensor::fromData({5}, {2, 4, -1, -1, -1}, wick::int64);
  wick::Rep<wick::Tensor> numbers = wick::Tensor::fromData({5}, {0, 0, 0.5, 0.2, 0.3}, wick::float64);

  wick::Rep<int64_t> left(wick::Rep<int64_t> node) const { return wick::item<int64_t>(lefts[node]); }
  wick::Rep<int64_t> right(wick::Rep<int64_t> node) const { return wick::item<int64_t>(rights[node]); }
  wick::Rep<double> number(wick::Rep<int64_t> node) const { return wick::item<double>(numbers[node]); }
};

}  // namespace course
