#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include <wick/runtime/cpu/conv_axis.hpp>
#include <wick/runtime/cpu/conv_shape.hpp>
#include <wick/runtime/cpu/packed_tile.hpp>

// A convolution for inference, of one group. Images are in [batch][row][column][channel] order, so the filters fill the
// vector lanes however small the batch is. A pixel is a row of a product, whose terms are its taps' channels.
namespace wick::rt {

/// Packs w[filters][channels][taps] for `packedConv2d`, which needs room for the filters rounded up to 64.
template <class T>
void packFilters(int64_t filters, int64_t channels, int64_t taps, const T* w, T* packed) {
  for (int64_t tap = 0; tap < taps; ++tap)
    packTerms<T>(channels, taps * channels, filters, {w + tap, taps, channels * taps},
                 packed + tap * channels * panelWidth<T>);
}

/// A convolution cut into rectangles of pixels, each with the taps that it uses, so that padding is never read.
template <class T>
class PackedConv {
 public:
  PackedConv(const ConvShape& s, const T* x, const T* packed, T* y) : s_(s), x_(x), packed_(packed), y_(y) {
    cut({s.height, s.outH(), s.kernelH, s.strideH, s.padH, s.dilationH}, spans_->rows);
    cut({s.width, s.outW(), s.kernelW, s.strideW, s.padW, s.dilationW}, spans_->columns);
  }

  /// Computes some panels of some lines, which are counted through the batch. The tables have room for their pixels.
  void compute(Interval lines, Interval panels, int64_t* from, int64_t* to) const {
    const Interval filters = filtersOf(panels);
    for (int64_t pixel = lines.begin * outW_; byTap_ && pixel < lines.end * outW_; ++pixel)
      std::memset(y_ + pixel * s_.filters + filters.begin, 0, filters.size() * sizeof(T));
    const EvenSplit blocks = EvenSplit::atMost(byTap_ ? packedDepth : s_.channels, s_.channels);
    for (const ConvSpan& down : spans_->rows) {
      for (const ConvSpan& across : spans_->columns) {
        const int64_t pixels = listPixels(lines, down, across, from, to);
        const int64_t firstTerm = (down.taps.first * s_.kernelW + across.taps.first) * s_.channels;
        for (int64_t block = 0; block < blocks.parts(); ++block) {
          const Interval channels = blocks[block];
          multiplyPacked<T>(
              {pixels, from, to, x_ + channels.begin, packed_ + (firstTerm + channels.begin) * panelWidth<T>, y_,
               byTap_, across.taps.count * channels.size(), down.taps.count, down.reach * s_.width * s_.channels,
               s_.kernelW * s_.channels * panelWidth<T>},
              terms_, panels_, panels);
        }
      }
    }
  }

  /// The filters in some panels.
  [[nodiscard]] Interval filtersOf(Interval panels) const {
    return {panels_[panels.begin].begin, panels_[panels.end - 1].end};
  }

 private:
  struct Spans {
    std::vector<ConvSpan> rows, columns;
  };

  void cut(const ConvAxis& axis, std::vector<ConvSpan>& spans) const {
    if (!byTap_) return axis.cut(ConvDirection::forward, spans);
    spans.clear();
    for (int64_t tap = 0; tap < axis.kernel; ++tap) spans.push_back(axis.spanUsing(tap));
  }

  int64_t listPixels(Interval lines, const ConvSpan& down, const ConvSpan& across, int64_t* from, int64_t* to) const {
    int64_t count = 0;
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      const int64_t p = line % outH_ - down.targets.first;
      if (p < 0 || p >= down.targets.count) continue;
      const int64_t source = line / outH_ * s_.height + down.sources[p];
      for (int64_t q = 0; q < across.targets.count; ++q, ++count) {
        from[count] = (source * s_.width + across.sources[q]) * s_.channels;
        to[count] = (line * outW_ + across.targets[q]) * s_.filters;
      }
    }
    return count;
  }

  const ConvShape& s_;
  const T *x_, *packed_;
  T* y_;
  int64_t outH_ = s_.outH(), outW_ = s_.outW(), terms_ = s_.channels * s_.kernelH * s_.kernelW;
  // A short sum is made at once, by pixels that have the same taps. A long one goes tap by tap, over all that have it.
  bool byTap_ = terms_ > 2 * packedDepth || s_.dilationW != 1;
  EvenSplit panels_ = panelsOf<T>(s_.filters);
  Spans* spans_ = scratchOf<Spans>(1);
};

/// y = the cross-correlation of x with packed filters. The epilogue sees y as a matrix with a row for each pixel.
template <class T>
void packedConv2d(const ConvShape& s, int64_t batch, const T* x, const T* packed, T* y, Epilogue epilogue = {}) {
  constexpr int64_t cachedPixels = 224;
  const int64_t width = s.outW(), lines = batch * s.outH();
  if (lines == 0 || width == 0) return;
  const int64_t mostLines = greater(cachedPixels / width, 1), table = mostLines * width + 8;
  const int64_t threads = threadsFor(static_cast<double>(lines * width) *
                                     static_cast<double>(s.filters * s.channels * s.kernelH * s.kernelW) / lanes<T>);
  int64_t* tables = scratchOf<int64_t>(2 * threads * table);
  const PackedConv<T> conv(s, x, packed, y);
  const auto computeShare = [&](int64_t thread, Interval down, Interval panels) {
    const EvenSplit bands = EvenSplit::atMost(mostLines, down.size());
    for (int64_t band = 0; band < bands.parts(); ++band) {
      const Interval some = shifted(bands[band], down.begin);
      conv.compute(some, panels, tables + 2 * thread * table, tables + (2 * thread + 1) * table);
      epilogue({{some.begin * width, some.end * width}, conv.filtersOf(panels)});
    }
  };
  shareRectangles<T>(threads, lines, width, panelsOf<T>(s.filters).parts(), computeShare);
}

}  // namespace wick::rt
