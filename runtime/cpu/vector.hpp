#pragma once

#include <cstdint>
#include <utility>

namespace wick::rt {

// The size of the target's vector registers, and how many it has.
#if defined(__AVX512F__)
inline constexpr int vectorBytes = 64, vectorRegisters = 32;
#elif defined(__AVX__)
inline constexpr int vectorBytes = 32, vectorRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int vectorBytes = 16, vectorRegisters = 32;
#else
inline constexpr int vectorBytes = 16, vectorRegisters = 16;
#endif

/// How many elements one vector holds.
template <class T>
inline constexpr int64_t lanes = vectorBytes / sizeof(T);

/// Carries the vector attribute, which an alias template would lose.
template <class T>
struct VectorOf {
  using Type [[gnu::vector_size(vectorBytes)]] = T;
};

/// One register of elements. Arithmetic works lane by lane, and a scalar operand goes to every lane.
template <class T>
using Vector = typename VectorOf<T>::Type;

/// Reads a vector from an address of any alignment.
template <class T>
[[gnu::always_inline]] inline Vector<T> loadVector(const T* from) {
  Vector<T> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

/// Writes a vector to an address of any alignment.
template <class T>
[[gnu::always_inline]] inline void storeVector(T* to, Vector<T> value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// Adds a vector to the elements at an address, and clears it.
template <class T>
[[gnu::always_inline]] inline void drain(Vector<T>& sum, T* into) {
  storeVector(into, loadVector(into) + std::exchange(sum, Vector<T>{}));
}

/// Calls `body` for each vector of a row of `Width` elements, with its number as a constant. It too must be inlined.
template <class T, int64_t Width, int64_t Number = 0, class Body>
[[gnu::always_inline]] inline void forEachVector(const Body& body) {
  body(std::integral_constant<int64_t, Number>());
  if constexpr (Number + 1 < Width / lanes<T>) forEachVector<T, Width, Number + 1>(body);
}

/// Returns its argument. When registers are short, GCC would otherwise load the value again for every use.
template <class V>
[[gnu::always_inline]] inline V inRegister(V value) {
#ifdef __AVX__
  asm("" : "+v"(value));
#endif
  return value;
}

/// The same for a pointer, which GCC would otherwise work out again from its neighbour.
template <class T>
[[gnu::always_inline]] inline T* inRegister(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

/// The even (Parity 0) or odd (Parity 1) lanes of `low`, followed by those of `high`. It may take `Unit` lanes as one,
/// and treat each `Span` of lanes as a vector of its own.
template <int Parity, int Unit = 1, int Span = 0, class V>
[[gnu::always_inline]] inline V alternateLanes(V low, V high) {
  constexpr int count = sizeof(V) / sizeof(low[0]), span = Span == 0 ? count : Span;
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(
        low, high,
        (2 * Lane / span % 2 * count + Lane / span * span + (Lane / Unit * 2 + Parity) * Unit % span + Lane % Unit)...);
  }(std::make_integer_sequence<int, count>{});
}

}  // namespace wick::rt
