#pragma once

#include <wick/tensor/elementwise/operand.hpp>

#include <functional>

// Arithmetic on staged scalars and tensors, with NumPy's broadcasting. At least one operand is staged; the other may be
// a plain number. A scalar never widens a floating tensor.

namespace wick::core {

WICK_ARITHMETIC(operator+, stageAdd)
WICK_ARITHMETIC(operator-, stageSubtract)
WICK_ARITHMETIC(operator*, stageMultiply)
/// True division for tensors, integer ones too. Integer scalars divide as in C++.
WICK_ARITHMETIC(operator/, stageDivide)
/// The sign is the divisor's, as in PyTorch, except that integer scalars follow C++.
WICK_ARITHMETIC(operator%, stageRemainder)
/// The quotient rounded towards zero, in the operands' own dtype, and the remainder that goes with it, which has the
/// sign of the dividend. For integers they are C++'s `/` and `%`.
WICK_ARITHMETIC(truncDivide, stageTruncDivide)
WICK_ARITHMETIC(fmod, stageFmod)
WICK_ARITHMETIC(pow, stagePow)
/// NaN on either side gives NaN. A tie splits the gradient.
WICK_ARITHMETIC(maximum, stageMaximum)
WICK_ARITHMETIC(minimum, stageMinimum)
WICK_UNARY(operator-, stageNegate, int64_t)

namespace detail {
/// Two scalars, of which one may be a plain number.
template <class A, class B>
concept TwoScalars = (kindOf<A>() > kind::tensor) && (kindOf<B>() > kind::tensor) && (StagedValue<A> || StagedValue<B>);
}  // namespace detail

/// `max` and `min` of two scalars. Of a tensor, they are reductions.
template <class A, class B>
  requires detail::TwoScalars<A, B>
auto max(const A& a, const B& b, Here here = Here::current()) {
  return detail::resultAs<typename decltype(a + b)::Staged>(detail::stageMaximum({a, here}, {b, here}), here);
}
template <class A, class B>
  requires detail::TwoScalars<A, B>
auto min(const A& a, const B& b, Here here = Here::current()) {
  return detail::resultAs<typename decltype(a + b)::Staged>(detail::stageMinimum({a, here}, {b, here}), here);
}

/// The same for two of one type, where `std::max` and `std::min` would otherwise win under `using namespace std`.
template <template <class> class S, ScalarType T>
  requires StagedValue<S<T>>
auto max(const S<T>& a, const S<T>& b, Here here = Here::current()) {
  return core::max<S<T>, S<T>>(a, b, here);
}
template <template <class> class S, ScalarType T>
  requires StagedValue<S<T>>
auto min(const S<T>& a, const S<T>& b, Here here = Here::current()) {
  return core::min<S<T>, S<T>>(a, b, here);
}

/// A name inside a folder.
Rep<Path> operator/(const Arg<Path>& folder, const Arg<Path>& name);

/// Whether a path or a text is "", as the flag for an optional file is when it is not given.
Rep<bool> isEmpty(const Arg<Path>& text);

namespace detail {

template <class A>
concept Updatable = StagedValue<A> && !std::is_const_v<A> && kindOf<A>() != 0;

/// What may be added into an A: a scalar cannot take a tensor.
template <class A>
using UpdateOperand = OneOf<kindOf<A>() == kind::tensor ? kind::anything : kind::scalar | kind::literal>;

template <Updatable A>
A& update(A& target, Binary* stage, const Operand& operand) {
  using T = typename A::Staged;
  target = Arg<T>(resultAs<T>(stage({target, operand.here}, operand), operand.here), operand.here);
  return target;
}

/// The operand of `++` or `--`, with the operator's line.
struct Counter {
  template <Updatable A>
    requires(kindOf<A>() == kind::integer)
  Counter(A& target, Here here = Here::current())
      : add([&target, here](int step) {
          update(target, stageAdd, {step, here});
        }) {}

  std::function<void(int)> add;
};

}  // namespace detail

/// `a = a + b` and its kin, for a `Var`, a parameter, or a `Rep` of the current region.
template <detail::Updatable A>
A& operator+=(A& a, const detail::UpdateOperand<A>& b) {
  return detail::update(a, detail::stageAdd, b);
}
template <detail::Updatable A>
A& operator-=(A& a, const detail::UpdateOperand<A>& b) {
  return detail::update(a, detail::stageSubtract, b);
}
template <detail::Updatable A>
A& operator*=(A& a, const detail::UpdateOperand<A>& b) {
  return detail::update(a, detail::stageMultiply, b);
}
template <detail::Updatable A>
A& operator/=(A& a, const detail::UpdateOperand<A>& b) {
  return detail::update(a, detail::stageDivide, b);
}
template <detail::Updatable A>
A& operator%=(A& a, const detail::UpdateOperand<A>& b) {
  return detail::update(a, detail::stageRemainder, b);
}

/// `a += 1` and `a -= 1` for an integer. They are statements, and have no value.
inline void operator++(const detail::Counter& a) { a.add(1); }
inline void operator++(const detail::Counter& a, int) { a.add(1); }
inline void operator--(const detail::Counter& a) { a.add(-1); }
inline void operator--(const detail::Counter& a, int) { a.add(-1); }

}  // namespace wick::core
