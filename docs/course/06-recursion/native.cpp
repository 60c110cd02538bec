// encode.cpp, as a C++ function that calls itself.
#include <wick/wick.hpp>

#include "tree.hpp"
using namespace wick;
using course::Tree;

Rep<double> encode(Rep<double> w, const Tree& tree, Rep<int64_t> node) {
  if (tree.left(node) < 0) return tree.number(node);
  Rep<double> left = encode(w, tree, tree.left(node));
  Rep<double> right = encode(w, tree, tree.right(node));
  return sin(w * left + right);
}

void snippet() {
  const Tree tree;
  Rep<double> w = arg<double>("w", 2.0);
  auto [value, slope] = valueAndGrad(encode)(w, tree, arg<int64_t>("root", 0));
  print("f = {:.6f}, df/dw = {:.6f}", value, slope);
}
