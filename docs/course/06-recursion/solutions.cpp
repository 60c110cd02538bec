#include <wick/wick.hpp>

#include "../check.hpp"
#include "tree.hpp"
using namespace wick;
using course::check, course::Tree;

// 1. The weight of a node goes down as an argument, so its adjoint comes up as a result.
Rep<double> discounted(Rep<double> w, const Tree& tree) {
  auto visit = recursive<Rep<double>(Rep<int64_t>, Rep<double>)>([&](auto self, Rep<int64_t> node, Rep<double> weight) {
    const auto leaf = [&] { return weight * tree.number(node); };
    const auto inner = [&] { return self(tree.left(node), weight * w) + self(tree.right(node), weight * w); };
    return cond(tree.left(node) < 0, leaf, inner);
  });
  return visit(0, 1.0);
}

// 2. The tensor is captured. It has one adjoint, and each leaf adds to one element of that.
Rep<double> product(Rep<Tensor> numbers, const Tree& tree) {
  auto visit = recursive<Rep<double>(Rep<int64_t>)>([&](auto self, Rep<int64_t> node) {
    const auto leaf = [&] { return item<double>(numbers[node]); };
    const auto inner = [&] { return self(tree.left(node)) * self(tree.right(node)); };
    return cond(tree.left(node) < 0, leaf, inner);
  });
  return visit(0);
}

// 3. A million frames would overflow the usual native stack of 8 MiB. These are on the heap.
Rep<double> compound(Rep<double> x, Rep<int64_t> n) {
  auto grow = recursive<Rep<double>(Rep<int64_t>)>([&](auto self, Rep<int64_t> left) {
    const auto done = [] { return 1.0; };
    const auto more = [&] { return (1 + x / n) * self(left - 1); };
    return cond(left == 0, done, more);
  });
  return grow(n);
}

void snippet() {
  const Tree tree;
  Rep<double> w = arg<double>("w", 0.9);
  Rep<int64_t> n = arg<int64_t>("n", 1000000);
  check("1. the discounted sum", grad(discounted)(w, tree), 0.5 + 2 * w * (0.2 + 0.3));
  Rep<Tensor> gradient = grad(product)(tree.numbers, tree);
  check("2. leaf 2", item<double>(gradient[2]), 0.2 * 0.3);
  check("2. leaf 3", item<double>(gradient[3]), 0.5 * 0.3);
  check("2. leaf 4", item<double>(gradient[4]), 0.5 * 0.2);
  check("3. a million deep", grad(compound)(w, n), pow(1 + w / n, Rep<double>(n - 1)));
}
