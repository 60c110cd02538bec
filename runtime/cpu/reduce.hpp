#pragma once

#include <wick/runtime/cpu/vector.hpp>
#include <wick/runtime/portable.hpp>

#include <cmath>
#include <cstdint>

namespace wick::rt {

/// Joins `term(first)` to `term(end - 1)` in `Width` lanes. The last vector steps back and leaves out the terms that it
/// has seen, so a short row has no scalar remainder.
template <class T, int Width = lanes<T>, class Term, class Join>
WICK_INLINE T reduceInLanes(int64_t first, int64_t end, T identity, Term term, Join join) {
  if constexpr (Width > 1)
    if (end - first < Width) return reduceInLanes<T, (Width > 8 ? 8 : 1)>(first, end, identity, term, join);
  T parts[Width];
  for (T& part : parts) part = identity;
  for (int64_t i = first; i < end; i += Width) {
    const int seen = static_cast<int>(i + Width > end ? i + Width - end : 0);
#pragma omp simd
    for (int lane = 0; lane < Width; ++lane) {
      const T value = term(i - seen + lane);
      parts[lane] = join(parts[lane], lane < seen ? identity : value);
    }
  }
#pragma GCC unroll 4
  for (int half = Width / 2; half > 0; half /= 2) {
#pragma omp simd
    for (int lane = 0; lane < half; ++lane) parts[lane] = join(parts[lane], parts[lane + half]);
  }
  return parts[0];
}

/// The sum of `term(0)` to `term(count - 1)`. A long one is taken in blocks, which are added in double precision.
template <class T, class Term>
WICK_INLINE T sumOf(int64_t count, Term term) {
  const int64_t block = count > 4096 ? 1024 : count;
  double total = 0;
  for (int64_t first = 0; first < count; first += block) {
    const T part =
        reduceInLanes<T>(first, first + block < count ? first + block : count, 0, term, [](T a, T b) { return a + b; });
    if (block == count) return part;
    total += part;
  }
  return static_cast<T>(total);
}

/// The largest term, or NaN if any is.
template <class T, class Term>
WICK_INLINE T maximumOf(int64_t count, Term term) {
  return reduceInLanes<T>(0, count, -INFINITY, term, [](T a, T b) { return (b > a) | std::isnan(b) ? b : a; });
}

/// The same for the smallest.
template <class T, class Term>
WICK_INLINE T minimumOf(int64_t count, Term term) {
  return -maximumOf<T>(count, [=](int64_t i) { return -term(i); });
}

}  // namespace wick::rt
