// Reverse mode with continuations: each operation computes, calls the rest of the program, and then goes backward.
#pragma once

#include <cmath>
#include <functional>

namespace reverse {

/// A value, and the derivative of the final result with respect to it, as far as that is known yet.
struct Num {
  double value;
  double adjoint = 0;
};

/// The rest of the program. When it returns, its argument's adjoint is complete.
using Continuation = std::function<void(Num&)>;

inline void plus(Num& a, Num& b, const Continuation& k) {
  Num y{a.value + b.value};
  k(y);
  a.adjoint += y.adjoint;
  b.adjoint += y.adjoint;
}

inline void times(Num& a, Num& b, const Continuation& k) {
  Num y{a.value * b.value};          // forward
  k(y);                              // the rest of the program
  a.adjoint += y.adjoint * b.value;  // backward
  b.adjoint += y.adjoint * a.value;
}

inline void sine(Num& a, const Continuation& k) {
  Num y{std::sin(a.value)};
  k(y);
  a.adjoint += y.adjoint * std::cos(a.value);
}

/// The last continuation: the result's derivative with respect to itself is 1.
inline void seed(Num& result) { result.adjoint = 1; }

}  // namespace reverse
