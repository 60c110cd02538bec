// The smallest tree network: one weight, shared by all the inner nodes.
#include <wick/wick.hpp>

#include "tree.hpp"
using namespace wick;
using course::Tree;

Rep<double> encode(Rep<double> w, const Tree& tree, Rep<int64_t> root) {
  auto visit = recursive<Rep<double>(Rep<int64_t>)>([&](auto self, Rep<int64_t> node) {
    const auto leaf = [&] { return tree.number(node); };
    const auto inner = [&] {
      Rep<double> left = self(tree.left(node));
      Rep<double> right = self(tree.right(node));
      return sin(w * left + right);
    };
    return cond(tree.left(node) < 0, leaf, inner);
  });
  return visit(root);
}

void snippet() {
  const Tree tree;
  Rep<double> w = arg<double>("w", 2.0);
  auto [value, slope] = valueAndGrad(encode)(w, tree, arg<int64_t>("root", 0));
  print("f = {:.6f}, df/dw = {:.6f}", value, slope);
}
