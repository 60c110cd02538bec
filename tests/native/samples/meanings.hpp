// Functions whose C++ meaning the rewriter must keep. The test compiles them as they stand on plain numbers, and
// through the command on staged ones.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#define SAMPLE_LIMIT 1.5
#define SAMPLE_HALVE(v) v = (v) / 2

namespace samples {

using std::cos, std::sin;

template <class Real, class Int>
Real branches(Real x, Int n) {
  Real y;
  if (x > SAMPLE_LIMIT)
    SAMPLE_HALVE(x);
  else if (n) {
    x = x * 3;
  } else {
    x = -x;
  }
  if (const Real z = sin(x); z < 0.5)
    y = z;
  else
    y = x > 1 ? x : z * z;
  const auto sign = y > 0.2 ? 1.0 : -1.0;
  if (sign < 0) y = y + 10;
  return y * sign;
}

template <class Real, class Int>
Real conditionsWithEffects(Real x, Int n) {
  Int tests = 0;
  const auto below = [&](const Real& limit) {
    tests += 1;
    return x < limit;
  };
  while (below(20.0) && (x += 1.0, n > 0)) {
    x = x * 2 + 3;
    if (x > 12 || below(0.0)) n -= 1;
    if (n == 2) break;
  }
  const auto divides = n != 0 && 12 / n == 4;
  return x + 100 * tests + (divides ? 1000 : 0);
}

template <class Real, class Int>
Real nestedJumps(Real x, Int n) {
  Real total = 0.0;
  for (int i = 0; i < n; ++i) {
    if (i == 1) continue;
    for (int j = 0; j < 3; ++j) {
      if (j == 2 && x < 0) break;
      Real v = x + i + j;
      while (true) {
        v = v * 0.6;
        if (v < 1) break;
        if (total > 9) return total * x;
        total += v;
      }
      total += sin(v);
    }
    total += 0.25;
  }
  return total;
}

template <class Real, class Int>
Real shadowedNames(Real x, Int n) {
  Real y = x;
  for (Int i = 0; i < n; ++i) {
    Real x = y + 1;
    if (x > 2) {
      Real y = x * x;
      for (Int i = 0; i < 2; ++i) y = cos(y);
      x = y;
    }
    y = x + i;
  }
  return x * y;
}

template <class Real, class Int>
Real otherLoops(Real x, Int n) {
  Real step;
  do {
    step = cos(x) - x;
    x += step / 2;
    if (n == 0) continue;
    x += step / 8;
  } while (step * step > 1e-6);
  for (double t = 0; t < x && t < 0.5; t += 0.2) x = x + t * step;
  for (int k = 0;; k += 2) {
    if (k > n) break;
    x = x * 1.1;
  }
  for (const double factor : {2.0, 0.5, 3.0}) {
    if (x > 1.6) break;
    x = x * factor;
  }
  return x;
}

template <class Real>
struct Pair {
  Real first, second;

  void order() {
    if (first <= second) return;
    std::swap(first, second);
  }
};

template <class Real>
std::vector<Real> rotated(const std::vector<Real>& items) {
  return {items[1], items[2] * 0.5, items[0] + 1};
}

template <class Real, class Int>
Real containers(Real x, Int n) {
  Pair<Real> pair{x, 1.0};
  std::vector<Real> items{x, x * x, 2.0};
  for (Int i = 0; i < n; ++i) {
    pair.order();
    pair = Pair<Real>{pair.second * 1.5, pair.first + items[0]};
    items = rotated(items);
    for (Real& item : items)
      if (item > 2) item = item - 1;
  }
  for (size_t i = 0; i < items.size(); ++i)
    if (i > 0 && items.at(i - 1) > 1) pair.first += items.at(i - 1);
  for (Real* out : {static_cast<Real*>(nullptr), &pair.second})
    if (x > 0.5 && out != nullptr) {
      if (out != nullptr) *out += x;
    }
  return pair.first + 2 * pair.second + 3 * items[0] + 5 * items[2];
}

template <class Real, class Int>
Real power(Real x, Int n, const double& scale) {
  if (n <= 0) return scale;
  if (n % 2 == 1) return x * power<Real, Int>(x, n - 1, scale);
  return power<Real, Int>(x * x, n / 2, scale);
}

template <class Real, class Int>
Real recursions(Real x, Int n) {
  const auto fibonacci = [&](const auto& self, Int k) -> Real {
    return k < 2 ? x : self(self, k - 1) + self(self, k - 2);
  };
  const auto firstAbove = [](auto v, double limit) {
    int calls = 0;
    for (int i = 0; i < 3; ++i) {
      if (v > limit) return v;
      v = v * 2;
      ++calls;
    }
    return v * calls;
  };
  return power<Real, Int>(x, n, 0.5) + fibonacci(fibonacci, n) + firstAbove(x, 2.5) + firstAbove(0.5, 1.5);
}

template <class Real>
struct Sum {
  Real total = 0.0;
};

template <class Real>
struct Tracker : Sum<Real> {
  Real low, high;

  explicit Tracker(Real x) : low(x > 0 ? x : -x), high(x * x) {}
  void add(Real value) {
    this->total += value;
    std::swap(low, high);
  }
};

template <class Real>
void addHalves(int depth, Real x, Real& total) {
  total += x;
  if (depth == 0) {
    if (x > 1) return;
    total += 1;
    return;
  }
  if (x > 0.3) addHalves(depth - 1, x / 2, total);
}

template <class Real, class Int>
Real helpers(Real x, Int n) {
  Tracker<Real> tracker(x);
  std::vector<Real> items{x, x * 3, 0.4};
  const auto grow = [](auto& item) { item = item * 1.25; };
  for (Int i = 0; i < n; ++i) {
    tracker.add(items[0]);
    std::ranges::reverse(items);
    if (i > 0) std::for_each(items.begin(), items.end(), grow);
  }
  addHalves(2, x, tracker.total);
  return tracker.total + 2 * tracker.low + 3 * tracker.high;
}

template <class Real>
auto activation(Real x, int kind) {
  if (kind == 0) return x;
  if (kind == 1) {
    if (x > 0) return x * 2;
    return x * 3;
  }
  if (x > 1) return sin(x);
  return cos(x);
}

template <class Real, class Int>
Real spellings(Real x, Int n) {
  Real total = activation(x, 1) + activation(x, 2);
  Real previous;
  for (int i = 0; i < 2; ++i) {
    if (i > 0 && x > previous) total += 1;
    previous = x * x;
  }
  const std::array<Real, 3> items{x, x * 2, x * 3};
  for (Real taken = 0.0; Real item : items) {
    item = item + taken;
    if (item > 4) break;
    taken += item;
    total += taken;
  }
  for (size_t i = 0; i < 5; ++i) {
    if (items.at(i) > 6) break;
    total += items.at(i);
    if (i + 1 == items.size()) break;
  }
  // clang-format off
  for (int i = 0; i < 2; ++i) if (total > 9 + i) return(total);
  return(n > 2) ? total : -total;
  // clang-format on
}

template <class Real, class Int>
using Sample = Real (*)(Real, Int);

template <class Real, class Int>
std::array<Sample<Real, Int>, 9> all() {
  return {branches<Real, Int>,    conditionsWithEffects<Real, Int>,
          nestedJumps<Real, Int>, shadowedNames<Real, Int>,
          otherLoops<Real, Int>,  containers<Real, Int>,
          recursions<Real, Int>,  helpers<Real, Int>,
          spellings<Real, Int>};
}

}  // namespace samples
