#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include <wick/runtime/cpu/epilogue.hpp>
#include <wick/runtime/cpu/outer_tile.hpp>
#include <wick/runtime/cpu/pack.hpp>

// Products with weights that never change, as in inference. The weights are packed once, as [panel][term][column]. A
// small batch uses each of them only a few times, so the tiles fetch the next panel from memory while they work.
namespace wick::rt {

/// The most terms that one pass over a packed panel takes.
inline constexpr int64_t packedDepth = 384;

/// The columns of each panel. There must be 16 columns at least.
template <class T>
EvenSplit panelsOf(int64_t columns) {
  return EvenSplit::atMost(panelWidth<T>, columns, lanes<T>);
}

/// Packs b[some, columns] as the first terms of panels that have `terms` in all.
template <class T>
void packTerms(int64_t some, int64_t terms, int64_t columns, Matrix<const T> b, T* packed) {
  const EvenSplit panels = panelsOf<T>(columns);
  for (int64_t panel = 0; panel < panels.parts(); ++panel)
    packBlock(some, panels[panel].size(), b.from(0, panels[panel].begin), packed + panel * terms * panelWidth<T>,
              panelWidth<T>);
}

/// Some terms of a product, for rows that may lie anywhere: row i starts at `a[from[i]]`, and its result at `c[to[i]]`.
/// The terms come in runs, each of which is contiguous in both operands.
template <class T>
struct PackedPass {
  int64_t rows;
  const int64_t *from, *to;
  const T *a, *b;
  T* c;
  bool add;
  int64_t depth, runs = 1, aStep = 0, bStep = 0;
};

/// The memory that tiles fetch as they go, so many bytes for each term.
struct Lookahead {
  const char* next;
  int64_t step;
};

/// Computes `count` tiles of one panel, from the row `top` down. The last vector ends with the panel.
template <class T, int Height, int Vectors>
[[gnu::noinline]] void packedTiles(int64_t top, int64_t count, int64_t width, const PackedPass<T>& p,
                                   Lookahead& ahead) {
  const int64_t last = width - lanes<T>, step = ahead.step;
  const auto column = [last](int v) { return v == Vectors - 1 ? last : v * lanes<T>; };
  const char* next = ahead.next;
  for (const int64_t end = top + count * Height; top < end; top += Height) {
    Vector<T> sums[Height][Vectors] = {};
#pragma GCC unroll 24
    for (int i = 0; i < Height * Vectors; ++i)
      __builtin_prefetch(p.c + p.to[top + i / Vectors] + column(i % Vectors), 1);
    for (int64_t run = 0; run < p.runs; ++run) {
      const T* left[Height];
#pragma GCC unroll 8
      for (int i = 0; i < Height; ++i) left[i] = inRegister(p.a + p.from[top + i] + run * p.aStep + p.depth);
      const T* right = p.b + run * p.bStep;
      for (int64_t k = -p.depth; k != 0; ++k, right += panelWidth<T>, next += step) {
        __builtin_prefetch(next, 0, 2);
        Vector<T> row[Vectors];
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) row[v] = loadVector(right + column(v));
#pragma GCC unroll 24
        for (int i = 0; i < Height * Vectors; ++i)
          sums[i / Vectors][i % Vectors] += left[i / Vectors][k] * row[i % Vectors];
      }
    }
    const bool add = p.add;
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
      T* const c = p.c + p.to[top + i];
      if (add) {  // the whole row is read before any of it is written, or the overlap would be added twice
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) sums[i][v] += loadVector(c + column(v));
      }
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) storeVector(c + column(v), sums[i][v]);
    }
  }
  ahead.next = next;
}

/// Makes a pass over some panels, of `terms` terms each. `pass.b` is its first term in panel 0. What follows its terms
/// is taken to come next.
template <class T>
void multiplyPacked(const PackedPass<T>& pass, int64_t terms, const EvenSplit& panels, Interval some) {
  static constexpr auto tiles = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{&packedTiles<T, I / tileVectors + 1, I % tileVectors + 1>...};
  }(std::make_integer_sequence<int, tileRows * tileVectors>{});
  if (pass.rows == 0) return;
  const int64_t count = piecesOf(pass.rows, tileRows), height = piecesOf(pass.rows, count);
  const int64_t low = count * height - pass.rows, pitch = terms * panelWidth<T>;
  const int64_t step = piecesOf(panelWidth<T> * sizeof(T), count);
  for (int64_t panel = some.begin; panel < some.end; ++panel) {
    PackedPass<T> p = pass;
    p.b += panel * pitch;
    p.c += panels[panel].begin;
    const T* next = panel + 1 < some.end ? p.b + pitch : pass.b + some.begin * pitch + p.depth * panelWidth<T>;
    Lookahead ahead{reinterpret_cast<const char*>(next), step};
    const int64_t width = panels[panel].size();
    const auto* tile = &tiles[(height - 1) * tileVectors + piecesOf(width, lanes<T>) - 1];
    tile[0](0, count - low, width, p, ahead);
    if (low > 0) tile[-tileVectors]((count - low) * height, low, width, p, ahead);
  }
}

/// Shares a result among threads in rectangles, and calls `body(thread, lines, panels)` for each. A line is `rowsEach`
/// rows. Of the cuts that balance best, it takes the one that has each thread read the least.
template <class T, class Body>
void shareRectangles(int64_t threads, int64_t lines, int64_t rowsEach, int64_t panels, const Body& body) {
  const auto cost = [&](int64_t bands) {
    const int64_t rows = piecesOf(lines, bands) * rowsEach, columns = piecesOf(panels, threads / bands) * panelWidth<T>;
    return rows * columns + 8 * (rows + columns);
  };
  int64_t bands = 1;
  for (int64_t each = 2; each <= threads; ++each)
    if (threads % each == 0 && cost(each) < cost(bands)) bands = each;
  onThreads(threads, [&](int64_t thread) {
    const Interval down = EvenSplit(lines, bands)[thread % bands];
    const Interval across = EvenSplit(panels, threads / bands)[thread / bands];
    if (down.size() > 0 && across.size() > 0) body(thread, down, across);
  });
}

}  // namespace wick::rt
