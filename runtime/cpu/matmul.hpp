#pragma once

#include <cstdint>

#include <wick/runtime/cpu/dot_tile.hpp>
#include <wick/runtime/cpu/epilogue.hpp>
#include <wick/runtime/cpu/matrix.hpp>
#include <wick/runtime/cpu/outer_tile.hpp>
#include <wick/runtime/cpu/pack.hpp>
#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

namespace wick::rt {

/// The product c[m, n] = a[m, k] b[k, n].
template <class T>
struct Product {
  int64_t m, n, k;
  Matrix<const T> a, b;
  Matrix<T> c;

  /// The same product, read as c^T = b^T a^T.
  [[nodiscard]] Product transposed() const { return {n, m, k, b.transposed(), a.transposed(), c.transposed()}; }

  /// The product that gives some terms of some rows and columns of one batch entry.
  [[nodiscard]] Product part(Interval rows, Interval columns, Interval terms, int64_t entry = 0) const {
    const Matrix<const T> left = a.from(rows.begin, terms.begin, entry),
                          right = b.from(terms.begin, columns.begin, entry);
    return {rows.size(), columns.size(), terms.size(), left, right, c.from(rows.begin, columns.begin, entry)};
  }

  /// Whether the microkernel can write vectors straight into c.
  [[nodiscard]] bool storesVectors() const { return c.columnStride == 1 && n >= lanes<T>; }

  /// About what `multiplyByPanels` costs, in vector multiply-adds.
  [[nodiscard]] double panelCost() const {
    const bool whole = n >= lanes<T>;
    const int64_t reading = whole && b.columnStride == 1 ? (m > rowsWorthPacking ? 5 : 2)
                            : whole && b.rowStride == 1  ? 7
                                                         : 2 * lesser(n, lanes<T>);
    const int64_t perVector = k * (n > lanes<T> ? m + reading : m * 3 / 2 + reading);
    const int64_t copying = storesVectors() ? 0 : whole && m >= lanes<T> ? 8 : 4 * lesser(n, lanes<T>);
    const int64_t storing = copying * m * (2 * piecesOf(k, blockDepth) - 1);
    return static_cast<double>(perVector + storing) * static_cast<double>(piecesOf(n, lanes<T>));
  }

  /// Whether `multiplyByDots` applies.
  [[nodiscard]] bool allowsDots() const { return a.columnStride == 1 && b.rowStride == 1 && k >= lanes<T>; }

  /// About what `multiplyByDots` costs, in vector multiply-adds.
  [[nodiscard]] double dotCost() const {
    const int64_t perElement = piecesOf(k, lanes<T>) * (lesser(m, n) < dotColumns ? 8 : 5) / 4 + 6;
    return static_cast<double>(m * n) * static_cast<double>(perElement);
  }
};

/// Computes a product as dot products of a's rows and b's columns, which are both contiguous.
template <class T>
void multiplyByDots(const Product<T>& p, Epilogue finish) {
  int64_t bOffsets[dotBlockColumns];
  int64_t cOffsets[dotBlockColumns];
  for (int64_t j = 0; j < lesser(p.n, dotBlockColumns); ++j) {
    bOffsets[j] = j * p.b.columnStride;
    cOffsets[j] = j * p.c.columnStride;
  }
  clearBlock(p.m, p.n, p.c);
  const EvenSplit blocks = EvenSplit::atMost(dotDepth<T>, p.k, lanes<T>);
  for (int64_t j = 0; j < p.n; j += dotBlockColumns) {
    for (int64_t block = 0; block < blocks.parts(); ++block) {
      const Interval terms = blocks[block];
      addDots<T>(
          p.m, lesser(p.n - j, dotBlockColumns), {terms.size()},
          {&p.a(0, terms.begin), p.a.rowStride, &p.b(terms.begin, j), bOffsets, &p.c(0, j), p.c.rowStride, cOffsets});
    }
  }
  finish({{0, p.m}, {0, p.n}});
}

/// The memory that one thread packs a product's operands in. A block of b stays in the second-level cache while groups
/// of a's rows pass it, and each group finishes whole rows of the block's result.
template <class T>
struct alignas(64) ProductSpace {
  static constexpr int64_t groupRows = 8 * tileRows, blockPanels = 4096 / tileVectors / blockDepth;
  T panels[blockPanels * blockDepth * panelWidth<T>];
  T rows[groupRows * blockDepth];
  T result[groupRows * panelWidth<T>];
};

/// Computes, or adds to c, a product of at most `blockDepth` terms whose b fits the space for panels.
template <class T>
void multiplyBlock(const Product<T>& p, bool add, ProductSpace<T>& space, Epilogue finish) {
  constexpr int64_t width = panelWidth<T>;
  const EvenSplit panels = EvenSplit::atMost(width, p.n, lanes<T>);
  // Packing pays when the copy is read many times, or when the original's terms would evict each other from the cache.
  const bool packsA = p.a.columnStride > 2 * width && panels.parts() >= 4;
  const bool packsB = p.b.columnStride != 1 || p.n < lanes<T> || p.m > rowsWorthPacking;
  int64_t aOffsets[blockDepth];
  int64_t bOffsets[blockDepth];
  for (int64_t k = 0; k < p.k; ++k) {
    aOffsets[k] = packsA ? k : k * p.a.columnStride;
    bOffsets[k] = k * (packsB ? width : p.b.rowStride);
  }
  if (p.m == 1 && !packsA && !packsB && p.storesVectors()) {  // one row needs a wide tile to keep the adders busy
    const EvenSplit strips = EvenSplit::atMost(8 * lanes<T>, p.n, lanes<T>);
    for (int64_t j = 0; j < strips.parts(); ++j)
      outerTiles<T, 1, 8>(1, p.k, {p.a.data, 0, aOffsets}, {&p.b(0, strips[j].begin), bOffsets, strips[j].size()},
                          &p.c(0, strips[j].begin), 0, add);
    return finish({{0, 1}, {0, p.n}});
  }

  const int64_t step = p.b.columnStride == 1 && p.b.rowStride > 4 * width ? 8 : p.k;  // read b in the order it lies
  for (int64_t k = 0; packsB && k < p.k; k += step)
    for (int64_t panel = 0; panel < panels.parts(); ++panel)
      packBlock(lesser(p.k - k, step), panels[panel].size(), p.b.from(k, panels[panel].begin),
                space.panels + (panel * p.k + k) * width, width);

  const EvenSplit groups = EvenSplit::atMost(ProductSpace<T>::groupRows, p.m, tileRows);
  for (int64_t group = 0; group < groups.parts(); ++group) {
    const Interval rows = groups[group];
    if (packsA) packBlock(rows.size(), p.k, p.a.from(rows.begin, 0), space.rows, blockDepth);
    const Rows<T> a{packsA ? space.rows : &p.a(rows.begin, 0), packsA ? blockDepth : p.a.rowStride, aOffsets};
    for (int64_t panel = 0; panel < panels.parts(); ++panel) {
      const Interval columns = panels[panel];
      const Panel<T> b{packsB ? space.panels + panel * p.k * width : &p.b(0, columns.begin), bOffsets,
                       greater(columns.size(), lanes<T>)};
      const Matrix<T> c = p.c.from(rows.begin, columns.begin);
      if (p.storesVectors()) {
        multiplyPanel(rows.size(), p.k, a, b, c.data, c.rowStride, add);
        continue;
      }
      if (add) packBlock<T>(rows.size(), columns.size(), {c.data, c.rowStride, c.columnStride}, space.result, width);
      multiplyPanel(rows.size(), p.k, a, b, space.result, width, add);
      storeBlock<T>(rows.size(), columns.size(), {space.result, width, 1}, c);
    }
    finish({rows, {0, p.n}});
  }
}

/// Computes, or adds to c, a product with no extent of zero as outer products, in blocks that fit the caches.
template <class T>
void multiplyByPanels(const Product<T>& p, bool add, ProductSpace<T>& space, Epilogue finish = {}) {
  const EvenSplit termBlocks = EvenSplit::atMost(blockDepth, p.k, lanes<T>);
  const int64_t depth = lesser(piecesOf(p.k, termBlocks.parts() * lanes<T>) * lanes<T>, p.k);
  const int64_t panels = ProductSpace<T>::blockPanels * blockDepth / depth;
  const EvenSplit columnBlocks = EvenSplit::atMost(panels * panelWidth<T>, p.n, lanes<T>);
  for (int64_t j = 0; j < columnBlocks.parts(); ++j) {
    const Interval columns = columnBlocks[j];
    const auto finishRows = [&](Block block) { finish({block.rows, columns}); };
    for (int64_t k = 0; k < termBlocks.parts(); ++k)
      multiplyBlock(p.part({0, p.m}, columns, termBlocks[k]), add || k > 0, space,
                    k + 1 == termBlocks.parts() ? Epilogue(finishRows) : Epilogue());
  }
}

/// For a result [m, n] that is small beside the operands. Each thread sums some of the terms, and so reads only its own
/// rows of b. The sums are then added in a fixed order.
template <class T>
void multiplySharingTerms(const Product<T>& p, int64_t m, int64_t n, int64_t threads, ProductSpace<T>* spaces,
                          Epilogue epilogue) {
  const int64_t pitch = m * n + 64;  // threads share no cache line
  T* sums = scratchOf<T>(threads * pitch);
  onThreads(threads, [&](int64_t thread) {
    Product<T> part = p.part({0, p.m}, {0, p.n}, EvenSplit(p.k, threads)[thread]);
    if (thread > 0) part.c.data = sums + thread * pitch;
    multiplyByPanels(part, false, spaces[thread]);
  });
  const int64_t adders = lesser(m, m * n < 4096 ? 1 : threads);
  onThreads(adders, [&, total = p.c.data](int64_t thread) {
    const Interval rows = EvenSplit(m, adders)[thread];
    for (int64_t other = 1; other < threads; ++other) {
#pragma omp simd
      for (int64_t i = rows.begin * n; i < rows.end * n; ++i) total[i] += sums[other * pitch + i];
    }
    epilogue({rows, {0, n}});
  });
}

/// Into how many bands of rows to cut a result, so that the largest of `parts` rectangles is cheapest. Bands win a near
/// tie, because the loops before and after a product share out rows too.
template <class T>
int64_t rowBandsFor(const Product<T>& p, int64_t parts) {
  const int64_t packing = p.b.columnStride == 1 ? 3 : 6;  // every band packs b again, at the price of this many rows
  const auto cost = [&](int64_t bands) {
    return (piecesOf(p.m, bands) + packing) * greater(piecesOf(p.n, parts / bands * lanes<T>), tileVectors);
  };
  int64_t best = 1;
  for (int64_t bands = 2; bands <= lesser(parts, p.m); ++bands)
    if (parts % bands == 0 && 20 * cost(bands) <= 21 * cost(best)) best = bands;
  return best;
}

/// c[m, n] = a[m, k] b[k, n] for each batch entry. The inputs have any strides; c is dense and row-major. The epilogue
/// sees it as [batch * m, n].
template <class T>
void matmul(int64_t batch, int64_t m, int64_t n, int64_t k, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
            Epilogue epilogue = {}) {
  if (batch == 0 || m == 0 || n == 0) return;
  if (k == 0) {
    for (int64_t entry = 0; entry < batch; ++entry) clearBlock(m, n, c.from(0, 0, entry));
    return epilogue({{0, batch * m}, {0, n}});
  }
  if (m == 1) c.rowStride = 1;  // a stride that is never used may as well be the convenient one
  if (n == 1) c.columnStride = 1;

  Product<T> p{m, n, k, a, b, c};
  const double panelCost = p.panelCost(), flippedCost = p.transposed().panelCost();
  const bool byDots = p.allowsDots() && p.dotCost() < panelCost && p.dotCost() < flippedCost;
  const bool flips = byDots ? m < dotColumns && m < n : flippedCost < panelCost;
  if (flips) p = p.transposed();
  const int64_t threads = threadsFor(static_cast<double>(batch) * (byDots ? p.dotCost() : p.panelCost()));
  ProductSpace<T>* spaces = scratchOf<ProductSpace<T>>(threads);

  // Where the terms are rows of both operands, as in a weight's gradient, each thread then reads only rows that it
  // wrote.
  const bool sharesTerms = p.m > 1 && p.a.rowStride == 1
                               ? m * n <= 131072 && k * (m + n) >= 2 * threads * m * n
                               : m * n <= 16384 && k >= 2 * threads * (p.m == 1 ? 16 : greater(m, n));
  if (threads > 1 && batch == 1 && !byDots && p.b.columnStride == 1 && sharesTerms)
    return multiplySharingTerms(p, m, n, threads, spaces, epilogue);

  // Threads take whole entries of a long batch, and rectangles of the entries of a short one.
  const int64_t parts = batch % threads == 0 || batch >= 8 * threads ? 1 : threads;
  const int64_t bands = rowBandsFor(p, parts);
  onThreads(threads, [&](int64_t thread) {
    const Interval tasks = EvenSplit(batch * parts, threads)[thread];
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const Interval rows = EvenSplit(p.m, bands)[task % bands];
      const Interval columns = EvenSplit(p.n, parts / bands, lanes<T>)[task % parts / bands];
      if (columns.begin == columns.end) continue;
      const auto finish = [&](Block block) {
        block = {shifted(block.rows, rows.begin), shifted(block.columns, columns.begin)};
        epilogue({shifted(flips ? block.columns : block.rows, task / parts * m), flips ? block.rows : block.columns});
      };
      const Product<T> part = p.part(rows, columns, {0, k}, task / parts);
      byDots ? multiplyByDots(part, finish) : multiplyByPanels(part, false, spaces[thread], finish);
    }
  });
}

}  // namespace wick::rt
