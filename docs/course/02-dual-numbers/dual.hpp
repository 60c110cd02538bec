// Forward mode: a number that carries its derivative along.
#pragma once

#include <cmath>

namespace dual {

/// value + tangent * e, where e * e = 0. T is any type with arithmetic.
template <class T>
struct Dual {
  T value, tangent;
};

template <class T>
Dual<T> operator+(const Dual<T>& a, const Dual<T>& b) {
  return {a.value + b.value, a.tangent + b.tangent};
}

template <class T>
Dual<T> operator*(const Dual<T>& a, const Dual<T>& b) {
  return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
}

template <class T>
Dual<T> sin(const Dual<T>& a) {
  using std::cos, std::sin;  // for a plain T; any other brings its own
  return {sin(a.value), cos(a.value) * a.tangent};
}

}  // namespace dual
