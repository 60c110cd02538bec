#pragma once

#include <cstdint>

#include <wick/runtime/cpu/matmul.hpp>

namespace wick::rt {

/// A product with no more rows and terms than this, and a few panels, is over before a plan for it would have paid.
inline constexpr int64_t smallSide = 32;

/// `matmul` for a product that may be small. If it is, and b's rows are contiguous and a vector long, the tiles read
/// the operands where they lie. It is inlined, so that nothing is decided at run time that the sizes' bounds can
/// settle.
template <class T>
[[gnu::always_inline]] inline void matmulSmallFirst(int64_t batch, int64_t m, int64_t n, int64_t k, Matrix<const T> a,
                                                    Matrix<const T> b, Matrix<T> c, Epilogue epilogue = {}) {
  const bool small = batch == 1 && lesser(m, k) > 0 && greater(m, k) <= smallSide && n <= 4 * smallSide;
  if (!small || n < lanes<T> || b.columnStride != 1) return matmul(batch, m, n, k, a, b, c, epilogue);
  int64_t aOffsets[smallSide];
  int64_t bOffsets[smallSide];
  for (int64_t i = 0; i < k; ++i) aOffsets[i] = i * a.columnStride, bOffsets[i] = i * b.rowStride;
  for (int64_t j = 0; j < n; j += panelWidth<T>) {
    const int64_t first = lesser(j, n - lanes<T>);  // a narrow last panel steps back
    const Panel<T> panel{b.data + first, bOffsets, lesser(n - first, panelWidth<T>)};
    const auto tiles = [&](int64_t top, int64_t count, int64_t height) __attribute__((always_inline)) {
      outerTileTable<T>[(height - 1) * tileVectors + piecesOf(panel.width, lanes<T>) - 1](
          count, k, {&a(top, 0), a.rowStride, aOffsets}, panel, &c(top, first), c.rowStride, false);
    };
    const int64_t tall = (m - 1) / tileRows;
    if (tall > 0) tiles(0, tall, tileRows);
    tiles(tall * tileRows, 1, m - tall * tileRows);
  }
  epilogue({{0, m}, {0, n}});
}

}  // namespace wick::rt
