#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

// The microkernel of products and convolutions: a tile of sums stays in registers while outer products are added to
// it. Term k of each operand is found through a table of offsets, so it may be a column, a row or a filter tap.
namespace wick::rt {

// The largest tile. It leaves registers for one row of the panel and one broadcast element.
inline constexpr int tileRows = 6;
inline constexpr int tileVectors = vectorRegisters == 32 ? 4 : 2;

/// The most columns in a panel.
template <class T>
inline constexpr int64_t panelWidth = tileVectors * lanes<T>;

/// Packing a panel pays when more rows than this read it.
inline constexpr int64_t rowsWorthPacking = 4 * tileRows;

/// The most terms that are summed in registers before they are added to the result.
inline constexpr int64_t blockDepth = 256;

/// The most rows of a result that are summed at once. They stay in the second-level cache.
inline constexpr int64_t blockRows = 264;

/// A left operand: element (i, k) is `data[i * stride + offsets[k]]`.
template <class T>
struct Rows {
  const T* data;
  int64_t stride;
  const int64_t* offsets;
};

/// A right operand: element (k, j) is `data[offsets[k] + j]`. The width is from one vector to `panelWidth`.
template <class T>
struct Panel {
  const T* data;
  const int64_t* offsets;
  int64_t width;
};

/// The offsets of a block of terms that lie `Step` elements apart.
template <int64_t Step>
inline constexpr std::array<int64_t, blockDepth> evenOffsets = [] {
  std::array<int64_t, blockDepth> offsets{};
  for (int64_t k = 0; k < blockDepth; ++k) offsets[k] = k * Step;
  return offsets;
}();

/// c = a b, or c += a b, for `count` tiles, one below the other. The last vector ends with the panel and may overlap
/// the one before it, so any width works without masks. Inlined into its callers, the loop would lose registers.
template <class T, int Height, int Vectors>
[[gnu::noinline]] void outerTiles(int64_t count, int64_t depth, const Rows<T>& a, const Panel<T>& b, T* c,
                                  int64_t cStride, bool add) {
  // One vector a row is too few sums to keep the adders busy, so then odd and even terms have their own.
  constexpr int chains = Vectors == 1 ? 2 : 1;
  const int64_t last = b.width - lanes<T>;
  const auto column = [last](int v) {
    return Vectors > tileVectors ? lesser(v * lanes<T>, last) : v == Vectors - 1 ? last : v * lanes<T>;
  };
  const T *right = b.data, *rightmost = inRegister(right + last);
  const int64_t *aOffsets = inRegister(a.offsets + depth), *bOffsets = inRegister(b.offsets + depth);
  for (int64_t top = 0; top < count * Height; top += Height, c += Height * cStride) {
    Vector<T> sums[chains][Height][Vectors] = {};
    // With a pointer for each row, and an index that counts up to zero, the loop is just loads and multiply-adds.
    const T* left[Height];
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) left[i] = inRegister(a.data + (top + i) * a.stride);
    for (int i = 0; add && i < Height; ++i)  // the sums so far arrive while the tile works
      for (int v = 0; v < Vectors; ++v) __builtin_prefetch(c + i * cStride + column(v), 1);
    const auto addTerm = [&](int chain, int64_t k) __attribute__((always_inline)) {
      Vector<T> row[Vectors];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v)
        row[v] = loadVector((v == Vectors - 1 ? rightmost : right + column(v)) + bOffsets[k]);
#pragma GCC unroll 24
      for (int i = 0; i < Height * Vectors; ++i)
        sums[chain][i / Vectors][i % Vectors] += left[i / Vectors][aOffsets[k]] * row[i % Vectors];
    };
    if (depth % chains != 0) addTerm(chains - 1, -depth);
    for (int64_t k = depth % chains - depth; k != 0; k += chains) {
      addTerm(0, k);
      if constexpr (chains == 2) addTerm(1, k + 1);
    }
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
      if constexpr (chains == 2) sums[0][i][0] += sums[1][i][0];
      if (add) {  // the whole row is read before any of it is written, or the overlap would be added twice
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) sums[0][i][v] += loadVector(c + i * cStride + column(v));
      }
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) storeVector(c + i * cStride + column(v), sums[0][i][v]);
    }
  }
}

/// The tiles of every size, by height and then by width.
template <class T>
inline constexpr auto outerTileTable = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{&outerTiles<T, I / tileVectors + 1, I % tileVectors + 1>...};
}(std::make_integer_sequence<int, tileRows * tileVectors>{});

/// c = a b, or c += a b, for one panel and one or more rows, in tiles whose heights differ by one at most.
template <class T>
void multiplyPanel(int64_t rows, int64_t depth, Rows<T> a, const Panel<T>& b, T* c, int64_t cStride, bool add) {
  const int64_t count = piecesOf(rows, tileRows), height = count == 1 ? rows : piecesOf(rows, count);
  const int64_t low = count * height - rows, done = (count - low) * height;
  const auto* tile = &outerTileTable<T>[(height - 1) * tileVectors + piecesOf(b.width, lanes<T>) - 1];
  tile[0](count - low, depth, a, b, c, cStride, add);
  a.data += low > 0 ? done * a.stride : 0;
  if (low > 0) tile[-tileVectors](low, depth, a, b, c + done * cStride, cStride, add);
}

}  // namespace wick::rt
