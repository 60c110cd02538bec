#pragma once

#include <cstdint>

#include <wick/runtime/cpu/conv_plan.hpp>
#include <wick/runtime/cpu/conv_shape.hpp>
#include <wick/runtime/cpu/epilogue.hpp>
#include <wick/runtime/cpu/outer_tile.hpp>
#include <wick/runtime/cpu/pack.hpp>
#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

namespace wick::rt {

/// One region of one group as a product: target[channel, element] = weights[channel, term] source[term, element].
/// A strip of panels of the source stays in the second-level cache, and each tile of weights crosses it in the first.
template <class T>
struct RegionProduct {
  static constexpr int64_t width = panelWidth<T>, mostPanels = 64, bandRows = 8 * tileRows;
  struct Stretch {
    int64_t to, from, width;  // where a panel lies in a channel of the target and of the source
  };

  const ConvRegion& region;
  const ConvSide& side;  // of the target
  ConvTerms terms;
  const T *weights, *source;
  T* target;
  int64_t firstChannel;  // of the group
  Epilogue epilogue;
  ConvSpace<T>& space;
  EvenSplit blocks = EvenSplit::atMost(blockDepth, region.terms);   // an empty sum has one, which writes its zeros
  int64_t pitch = (blocks[blocks.parts() - 1].size() + 1) * width;  // of packed panels, which must not share cache sets

  /// How many panels cover a region. Runs that fill a vector have their own, and shorter ones are gathered.
  static int64_t panelsIn(const ConvRegion& r) {
    return r.length >= lanes<T> ? r.lines * r.runs * piecesOf(r.length, width) : piecesOf(r.size(), width);
  }

  /// Computes some channels of some of the region's panels.
  void multiply(Interval channels, Interval panels) const {
    if (region.length < lanes<T>) {
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) multiplyGathered(channels, panel);
      return;
    }
    const EvenSplit cuts = EvenSplit::atMost(width, region.length, lanes<T>);
    const EvenSplit strips = EvenSplit::atMost(lesser(ConvSpace<T>::stripSize / pitch, mostPanels), panels.size());
    for (int64_t part = 0; part < strips.parts(); ++part) {
      Stretch strip[mostPanels];
      const int64_t first = panels.begin + strips[part].begin, count = strips[part].size();
      for (int64_t p = 0, run = first / cuts.parts(); p < count; ++run) {
        const int64_t to = region.target.at(run / region.runs, run % region.runs);
        const int64_t from = region.source.at(run / region.runs, run % region.runs);
        for (int64_t cut = first + p - run * cuts.parts(); cut < cuts.parts() && p < count; ++cut)
          strip[p++] = {to + cuts[cut].begin, from + cuts[cut].begin, cuts[cut].size()};
      }
      for (int64_t block = 0; block < blocks.parts(); ++block) multiplyStrip(channels, strip, count, block);
    }
  }

  /// Adds one block of terms to the panels of a strip. With few channels the source is read where it lies.
  void multiplyStrip(Interval channels, const Stretch* strip, int64_t count, int64_t block) const {
    const Interval k = blocks[block];
    const bool packs = channels.size() > rowsWorthPacking;
    const int64_t gap = side.termStride * sizeof(T);  // far apart or at a power of two, weights evict each other
    const bool transposes = packs && side.weightStride < side.termStride && (gap >= 4096 || gap % 512 == 0);
    for (int64_t i = 0; packs && i < k.size(); ++i) {
      const T* row = source + terms.sources[k.begin + i];
      const int64_t later = terms.sources[lesser(k.begin + i + 3, k.end - 1)] - terms.sources[k.begin + i];
      for (int64_t p = 0; p < count; ++p) {
        const T* from = row + strip[p].from;
        const int64_t last = strip[p].width - lanes<T>;
        __builtin_prefetch(from + later);
#pragma GCC unroll 8
        for (int v = 0; v < tileVectors; ++v)
          storeVector(space.strip + p * pitch + i * width + lesser(v * lanes<T>, last),
                      loadVector(from + lesser(v * lanes<T>, last)));
      }
    }
    const EvenSplit bands = EvenSplit::atMost(bandRows, channels.size(), tileRows);
    for (int64_t band = 0; band < bands.parts(); ++band) {
      const Interval rows = shifted(bands[band], channels.begin);
      const EvenSplit tiles = EvenSplit::atMost(tileRows, rows.size());
      if (transposes) packWeights(rows.begin, tiles, k);
      for (int64_t tile = 0; tile < (packs ? tiles.parts() : 1); ++tile) {
        const int64_t row = rows.begin + tiles[tile].begin;
        Rows<T> a{weights + row * side.weightStride, side.weightStride, terms.weights + k.begin};
        if (transposes)
          a = {space.rows + tile * ConvSpace<T>::tileSize + greater(row + tileRows - side.channels, 0), 1,
               evenOffsets<tileRows>.data()};
        const int64_t some = packs ? tiles[tile].size() : rows.size();
        for (int64_t p = 0; p < count; ++p) {
          const Panel<T> b =
              packs ? Panel<T>{space.strip + p * pitch, evenOffsets<width>.data(), strip[p].width}
                    : Panel<T>{source + (k.size() == 0 ? 0 : strip[p].from), terms.sources + k.begin, strip[p].width};
          multiplyPanel(some, k.size(), a, b, target + row * side.channelStride + strip[p].to, side.channelStride,
                        block > 0);
        }
      }
      for (int64_t p = 0; p < count && block == blocks.parts() - 1;) {
        Interval columns{strip[p].to, strip[p].to};
        while (p < count && strip[p].to == columns.end) columns.end += strip[p++].width;
        epilogue({shifted(rows, firstChannel), columns});
      }
    }
  }

  /// The backward pass meets the weights against their grain, so it copies each tile's into the order of reading.
  void packWeights(int64_t first, const EvenSplit& tiles, Interval k) const {
    const int64_t stride = side.weightStride;
    int64_t starts[bandRows / tileRows];  // of whole tiles, which step back to stay inside the weights
    for (int64_t tile = 0; tile < tiles.parts(); ++tile)
      starts[tile] = lesser(first + tiles[tile].begin, side.channels - tileRows) * stride;
    for (int64_t i = 0; i < k.size(); ++i) {
      const T* from = weights + terms.weights[k.begin + i];
      const T* later = weights + terms.weights[lesser(k.begin + i + 8, k.end - 1)];
      for (int64_t j = 0; j < bandRows * stride; j += 64 / sizeof(T)) __builtin_prefetch(later + first * stride + j);
      for (int64_t tile = 0; tile < tiles.parts(); ++tile) {
        T* to = space.rows + tile * ConvSpace<T>::tileSize + i * tileRows;
        const T* tileFrom = from + starts[tile];
        if (stride == 1) {
          __builtin_memcpy(to, tileFrom, tileRows * sizeof(T));
        } else {
#pragma GCC unroll 8
          for (int row = 0; row < tileRows; ++row) to[row] = tileFrom[row * stride];
        }
      }
    }
  }

  /// Computes a panel whose elements are gathered from several runs.
  void multiplyGathered(Interval channels, int64_t panel) const {
    const int64_t count = lesser(region.size() - panel * width, width);
    int64_t to[width], from[width];
    region.locate({panel * width, panel * width + count}, to, from);
    const Panel<T> b{space.strip, evenOffsets<width>.data(), piecesOf(count, lanes<T>) * lanes<T>};
    T* result = space.strip + blockDepth * width;
    for (int64_t first = channels.begin; first < channels.end; first += blockRows) {
      const int64_t rows = lesser(channels.end - first, blockRows);
      for (int64_t block = 0; block < blocks.parts(); ++block) {
        const Interval k = blocks[block];
        for (int64_t i = 0; i < k.size(); ++i)
          gatherRow(source + terms.sources[k.begin + i], from, count, space.strip + i * width);
        const Rows<T> a{weights + first * side.weightStride, side.weightStride, terms.weights + k.begin};
        multiplyPanel(rows, k.size(), a, b, result, width, block > 0);
      }
      for (int64_t i = 0; i < rows; ++i)
        for (int64_t j = 0; j < count; ++j) target[(first + i) * side.channelStride + to[j]] = result[i * width + j];
      for (int64_t j = 0; j < count;) {
        Interval columns{to[j], to[j]};
        for (; j < count && to[j] == columns.end; ++j) ++columns.end;
        epilogue({{firstChannel + first, firstChannel + first + rows}, columns});
      }
    }
  }
};

/// Computes every element of the plan's target.
template <class T>
void convolve(const ConvPlan& plan, const T* source, const T* weights, T* target, Epilogue epilogue) {
  const ConvSide& side = plan.target();
  if (side.channels == 0) return;
  const int64_t threads = threadsFor(plan.cost() / lanes<T>);
  ConvSpace<T>* spaces = scratchOf<ConvSpace<T>>(threads);
  // Where the weights outweigh the pixels, threads divide the channels, so that each reads only its own weights.
  const auto bandsIn = [&](const ConvRegion& r) {
    return lesser(lesser(threads, r.terms + 1), piecesOf(side.channels, greater(r.size() / 2, 32)));
  };
  const auto piecesIn = [&](const ConvRegion& r) { return bandsIn(r) * RegionProduct<T>::panelsIn(r); };
  const auto multiply = [&](int64_t thread, const ConvRegion& region, ConvTerms terms, int64_t group, Interval pieces) {
    const T *w = weights + group * plan.groupWeights(), *from = source + plan.source().start(group);
    T* to = target + side.start(group);
    const RegionProduct<T> product{region, side, terms, w, from, to, group * side.channels, epilogue, spaces[thread]};
    const int64_t panels = RegionProduct<T>::panelsIn(region);
    for (int64_t band = pieces.begin / panels; band * panels < pieces.end; ++band)
      product.multiply(EvenSplit(side.channels, bandsIn(region))[band],
                       {greater(pieces.begin - band * panels, 0), lesser(pieces.end - band * panels, panels)});
  };
  plan.forEachPiece(threads, piecesIn, multiply);
}

/// y = the cross-correlation of x with the filters w. The epilogue sees y as a matrix with a row for each channel.
template <class T>
void conv2d(const ConvShape& s, int64_t batch, const T* x, const T* w, T* y, Epilogue epilogue = {}) {
  convolve(ConvPlan(s, batch, ConvDirection::forward), x, w, y, epilogue);
}

/// dx = the gradient of `conv2d` with respect to x, given the gradient dy of its result.
template <class T>
void conv2dInputGrad(const ConvShape& s, int64_t batch, const T* dy, const T* w, T* dx, Epilogue epilogue = {}) {
  convolve(ConvPlan(s, batch, ConvDirection::backward), dy, w, dx, epilogue);
}

}  // namespace wick::rt
