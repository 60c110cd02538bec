#include <doctest/doctest.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <wick/runtime/cpu/small_matmul.hpp>

#include "products.hpp"

using namespace wick;
using namespace wick::test;

namespace {

/// `rt::matmul`, through an epilogue that must meet each finished element once: it moves them to the real result.
template <class T, bool SmallFirst = false>
void matmulThenMove(int64_t batch, int64_t m, int64_t n, int64_t k, rt::Matrix<const T> a, rt::Matrix<const T> b,
                    rt::Matrix<T> c) {
  Guarded<T> product(batch * m * n);
  std::fill_n(c.data, batch * m * n, T{0});
  const auto move = [&](rt::Block block) {
    for (int64_t i = block.rows.begin; i < block.rows.end; ++i)
      for (int64_t j = block.columns.begin; j < block.columns.end; ++j)
        c.data[i * n + j] += std::exchange(product[i * n + j], T{1000});
  };
  if constexpr (SmallFirst) {
    rt::matmulSmallFirst<T>(batch, m, n, k, a, b, {product.data(), n, 1, m * n}, move);
  } else {
    rt::matmul<T>(batch, m, n, k, a, b, {product.data(), n, 1, m * n}, move);
  }
}

}  // namespace

TEST_SUITE("kernels") {
  TEST_CASE_TEMPLATE("matmul matches plain loops on random shapes and strides", T, float, double) {
    Draws draws(1);
    for (int trial = 0; trial < 1500; ++trial)
      checkProduct<T>(matmulThenMove<T>, randomProduct(draws, Order::repeatedColumn), draws);
  }

  TEST_CASE_TEMPLATE("matmul is right across blocks and threads", T, float, double) {
    constexpr int64_t shapes[][4] = {{1, 277, 70, 261}, {1, 29, 1093, 35}, {1, 1, 701, 530}, {1, 701, 1, 530},
                                     {1, 7, 3, 9001},   {1, 531, 5, 270},  {3, 53, 67, 131}, {41, 19, 33, 45},
                                     {1, 70, 67, 907},  {1, 50, 150, 300}};
    Draws draws(2);
    for (const auto& [batch, m, n, k] : shapes) {
      for (const Order a : {Order::rowMajor, Order::columnMajor}) {
        for (const Order b : {Order::rowMajor, Order::columnMajor}) {
          const ThreadCount threads(draws.between(1, 6));
          checkProduct<T>(matmulThenMove<T>, {batch, m, n, k, a, b}, draws);
        }
      }
    }
  }

  TEST_CASE_TEMPLATE("a small product is right on both sides of every limit", T, float, double) {
    Draws draws(5);
    for (const int64_t m : {0, 1, 6, 7, 32, 33})
      for (const int64_t n : {1, 4, 16, 19, 67, 128, 129})
        for (const int64_t k : {0, 1, 5, 32, 33})
          for (const Order a : {Order::rowMajor, Order::columnMajor})
            checkProduct<T>(matmulThenMove<T, true>, {1, m, n, k, a, Order::rowMajor}, draws);
  }

  TEST_CASE("matmul keeps a sum of a million terms accurate") {
    constexpr int64_t terms = 1'000'003;
    const std::vector<float> tenths(terms, 0.1F);
    const std::vector<float> ones(terms, 1.0F);
    for (const int64_t stride : {0, 1}) {  // by outer products, and by dot products
      float sum = 0;
      rt::matmul<float>(1, 1, 1, terms, {tenths.data(), 0, stride}, {ones.data(), stride, 0}, {&sum, 1, 1});
      CHECK(sum == doctest::Approx(terms * 0.1).epsilon(1e-4));  // one running sum is off by 1e-2
    }
  }

  TEST_CASE("matmul gives the same bits every time") {
    constexpr int64_t n = 203;
    Draws draws(3);
    Guarded<float> a(n * n, draws);
    Guarded<float> first(n * n);
    Guarded<float> second(n * n);
    for (float* c : {first.data(), second.data()})
      rt::matmul<float>(1, n, n, n, {a.data(), n, 1}, {a.data(), 1, n}, {c, n, 1});
    CHECK(std::vector(first.data(), first.data() + n * n) == std::vector(second.data(), second.data() + n * n));
  }
}
