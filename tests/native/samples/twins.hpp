// Native control flow beside the combinators that it should become.
#pragma once

#include <wick/wick.hpp>

namespace samples {

using namespace wick;

struct Twins {
  Rep<double> (*native)(Rep<double>, Rep<int64_t>);
  Rep<double> (*combinators)(Rep<double>, Rep<int64_t>);
};

inline Rep<double> nativePower(Rep<double> x, Rep<int64_t> n) { return n == 0 ? 1.0 : x * nativePower(x, n - 1); }

inline std::vector<Twins> twins() {
  using Real = Rep<double>;
  using Int = Rep<int64_t>;
  return {{[](Real x, Int) {
             while (x > 1) x *= 0.5;
             return x * x;
           },
           [](Real start, Int) {
             Var<double> x = start;
             whileLoop([&] { return x > 1; }, [&] { x *= 0.5; });
             return x * x;
           }},
          {[](Real x, Int n) {
             Real total = 0.0;
             for (Int i = 0; i < n; ++i) {
               if (i % 2 == 0 && x > 0) {
                 total += x;
               } else {
                 x = sin(x);
               }
             }
             return total;
           },
           [](Real start, Int n) -> Real {
             Var<double> x = start;
             Var<double> total = 0.0;
             forLoop(0, n, [&](Int i) {
               cond(
                   i % 2 == 0 && x > 0, [&] { total += x; }, [&] { x = sin(x); });
             });
             return total;
           }},
          {[](Real x, Int n) {
             if (n != 0 && 6 / n > 1) return sqrt(x);
             return x > 2 ? x : exp(x);
           },
           [](Real x, Int n) {
             const auto test = cond(
                 n != 0, [&] { return 6 / n > 1; }, [] { return false; });
             const auto rest = [&] {
               return cond(
                   x > 2, [&] { return x; }, [&] { return exp(x); });
             };
             return cond(
                 test, [&] { return sqrt(x); }, rest);
           }},
          {[](Real x, Int n) {
             Rep<Tensor> hidden = Tensor::ones({3}, float64) * x;
             for (const auto& i : range(n)) hidden = tanh(hidden + i);
             return item<double>(sum(hidden));
           },
           [](Real x, Int n) {
             Var<Tensor> hidden = Tensor::ones({3}, float64) * x;
             for (const auto& i : range(n)) hidden = tanh(hidden + i);
             return item<double>(sum(hidden));
           }},
          {nativePower, [](Real x, Int n) {
             const auto body = [](auto self, Real y, Int k) {
               return cond(
                   k == 0, [] { return 1.0; }, [&] { return y * self(y, k - 1); });
             };
             return recursive<Real(Real, Int)>(body)(x, n);
           }}};
}

}  // namespace samples
