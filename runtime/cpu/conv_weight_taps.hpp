#pragma once

#include <cstdint>
#include <cstring>

#include <wick/runtime/cpu/conv_plan.hpp>
#include <wick/runtime/cpu/epilogue.hpp>
#include <wick/runtime/cpu/matrix.hpp>
#include <wick/runtime/cpu/outer_tile.hpp>
#include <wick/runtime/cpu/pack.hpp>
#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

namespace wick::rt {

/// Copies consecutive elements to places that lie `step` apart.
template <class T>
void scatterRow(const T* from, int64_t count, T* to, int64_t step) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) to[i * step] = from[i];
}

/// Sums one tap of a block of a weight gradient: sums[filter, channel] = dy[filter, element] x[channel, element], over
/// the region's elements. The channels, of which there is at least a vector, go in the lanes.
template <class T>
void sumTap(const ConvRegion& region, int64_t filters, int64_t channels, Matrix<const T> x, Matrix<const T> dy,
            Matrix<T> sums, T* strip) {
  constexpr int64_t width = panelWidth<T>, pitch = (blockDepth + 1) * width;
  const EvenSplit blocks = EvenSplit::atMost(blockDepth, region.size(), lanes<T>);
  const EvenSplit panels = EvenSplit::atMost(width, channels, lanes<T>), tiles = EvenSplit::atMost(tileRows, filters);
  for (int64_t block = 0; block < blocks.parts(); ++block) {
    const int64_t depth = blocks[block].size();
    int64_t dyAt[blockDepth], xAt[blockDepth];
    region.locate(blocks[block], dyAt, xAt);
    for (int64_t k = 0, end = 0; k < depth; k = end) {
      while (end < depth && xAt[end] == xAt[k] + end - k) ++end;
      for (int64_t p = 0; p < panels.parts(); ++p)
        packBlock(end - k, panels[p].size(), x.from(panels[p].begin, xAt[k]).transposed(),
                  strip + p * pitch + k * width, width);
    }
    for (int64_t tile = 0; tile < tiles.parts(); ++tile) {
      const Rows<T> a{&dy(tiles[tile].begin, 0), dy.rowStride, dyAt};
      for (int64_t p = 0; p < panels.parts(); ++p)
        multiplyPanel(tiles[tile].size(), depth, a, {strip + p * pitch, evenOffsets<width>.data(), panels[p].size()},
                      &sums(tiles[tile].begin, panels[p].begin), sums.rowStride, block > 0);
    }
  }
}

/// A weight gradient as a product for each tap. Threads take blocks of it, and finish each while it is in cache.
template <class T>
void weightGradByTaps(const ConvPlan& plan, int64_t groups, int64_t threads, const T* x, const T* dy, T* dw,
                      Epilogue epilogue) {
  const int64_t channels = plan.source().channels, filters = plan.target().channels, taps = plan.source().weightStride;
  const int64_t widest = taps == 1 ? ConvSpace<T>::stripSize / (blockDepth + 1) / panelWidth<T> * panelWidth<T> : 64;
  int64_t across = piecesOf(channels, widest);
  int64_t down = piecesOf(filters, taps == 1 ? blockRows : lesser(blockRows / 2, 4096 / taps + tileRows));
  while (groups * across * down % threads != 0 && groups * across * down < 8 * threads && down < filters)
    ++(channels / (across + 1) >= greater(panelWidth<T>, 32) ? across : down);
  const int64_t tapSize = taps == 1 ? 0 : piecesOf(filters, down) * widest + 16;
  T* allSums = scratchOf<T>(threads * taps * tapSize);
  int64_t* allUsed = scratchOf<int64_t>(threads * (taps + 8));
  ConvSpace<T>* spaces = scratchOf<ConvSpace<T>>(threads);
  onThreads(threads, [&](int64_t thread) {
    T* sums = allSums + thread * taps * tapSize;
    int64_t* used = allUsed + thread * (taps + 8);
    const Interval tasks = EvenSplit(groups * across * down, threads)[thread];
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t group = task / across / down, xStride = plan.source().channelStride,
                    dyStride = plan.target().channelStride;
      const Interval rows = shifted(EvenSplit(filters, down)[task / across % down], group * filters);
      const Interval columns = EvenSplit(channels, across, lanes<T>)[task % across];
      const Matrix<T> out{dw + (rows.begin * channels + columns.begin) * taps, channels * taps, taps};
      int64_t count = 0;
      for (int64_t tap = 0; tap < taps; ++tap) {
        const ConvRegion region = plan.regionUsing(tap);
        if (region.size() == 0) continue;
        sumTap<T>(region, rows.size(), columns.size(), {x + (group * channels + columns.begin) * xStride, xStride, 1},
                  {dy + rows.begin * dyStride, dyStride, 1},
                  taps == 1 ? out : Matrix<T>{sums + count * tapSize, widest, 1}, spaces[thread].strip);
        used[count++] = tap;
      }
      for (int64_t i = 0; i < rows.size() && (taps > 1 || count == 0); ++i) {  // taps are the innermost axis of dw
        if (count < taps) std::memset(&out(i, 0), 0, columns.size() * taps * sizeof(T));
        for (int64_t t = 0; t < count; ++t)
          scatterRow(sums + t * tapSize + i * widest, columns.size(), &out(i, 0) + used[t], taps);
      }
      epilogue({rows, {columns.begin * taps, columns.end * taps}});
    }
  });
}

}  // namespace wick::rt
