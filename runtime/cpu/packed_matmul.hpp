#pragma once

#include <cstdint>

#include <wick/runtime/cpu/packed_tile.hpp>

namespace wick::rt {

/// Packs b[k, n] for `packedMatmul`, which needs room for k rows of n rounded up to 64.
template <class T>
void packMatrix(int64_t k, int64_t n, Matrix<const T> b, T* packed) {
  packTerms(k, k, n, b, packed);
}

/// c[m, n] = a[m, k] b[k, n], for a packed b with k > 0. The rows of a are contiguous, and `stride` apart.
template <class T>
void packedMatmul(int64_t m, int64_t n, int64_t k, const T* a, int64_t stride, const T* packed, T* c,
                  Epilogue epilogue = {}) {
  constexpr int64_t mostRows = 24 * tileRows, cachedResults = 32768;
  const EvenSplit panels = panelsOf<T>(n), blocks = EvenSplit::atMost(packedDepth, k);
  const int64_t threads = threadsFor(static_cast<double>(m + 2) * static_cast<double>(n * k) / lanes<T>);
  shareRectangles<T>(threads, m, 1, panels.parts(), [&](int64_t /*thread*/, Interval down, Interval across) {
    const EvenSplit bands = EvenSplit::atMost(mostRows, down.size(), tileRows);
    for (int64_t band = 0; band < bands.parts(); ++band) {
      const Interval rows = shifted(bands[band], down.begin);
      int64_t from[mostRows], to[mostRows];
      for (int64_t i = 0; i < rows.size(); ++i) from[i] = (rows.begin + i) * stride, to[i] = (rows.begin + i) * n;
      const EvenSplit groups = EvenSplit::atMost(cachedResults / panelWidth<T> / rows.size(), across.size());
      for (int64_t group = 0; group < groups.parts(); ++group) {
        const Interval some = shifted(groups[group], across.begin);
        for (int64_t block = 0; block < blocks.parts(); ++block) {
          const Interval terms = blocks[block];
          multiplyPacked<T>({rows.size(), from, to, a + terms.begin, packed + terms.begin * panelWidth<T>, c, block > 0,
                             terms.size()},
                            k, panels, some);
        }
        epilogue({rows, {panels[some.begin].begin, panels[some.end - 1].end}});
      }
    }
  });
}

}  // namespace wick::rt
