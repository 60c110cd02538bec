#pragma once

#include <cstdint>
#include <vector>

#include <wick/runtime/cpu/parallel.hpp>

namespace wick::rt {

/// The indices first, first + step, ..., of which there are `count`.
struct Progression {
  int64_t first, step, count;
  [[nodiscard]] int64_t operator[](int64_t i) const { return first + i * step; }
};

/// Positions on one axis that use the same taps: `targets[p]` reads `sources[p] + t * reach` through `taps[t]`.
struct ConvSpan {
  Progression targets, sources, taps;
  int64_t reach;
};

/// Cuts a span wherever a tap enters or leaves a source of `size` positions, and keeps only the taps inside it.
inline void appendClipped(std::vector<ConvSpan>& spans, const ConvSpan& all, int64_t size) {
  Interval previous{-1, -1};
  for (int64_t p = 0; p < all.targets.count; ++p) {
    const int64_t end = lesser(piecesOf(size - all.sources[p], all.reach), all.taps.count);
    const Interval taps{lesser(piecesOf(-all.sources[p], all.reach), end), end};
    if (taps.begin != previous.begin || taps.end != previous.end) {
      spans.push_back({{all.targets[p], all.targets.step, 0},
                       {all.sources[p] + taps.begin * all.reach, all.sources.step, 0},
                       {all.taps[taps.begin], all.taps.step, taps.size()},
                       all.reach});
    }
    spans.back().sources.count = ++spans.back().targets.count;
    previous = taps;
  }
}

/// Which way a convolution is read: from x to y, or from dy to dx.
enum class ConvDirection { forward, backward };

/// One spatial axis of a convolution. Tap t joins output o to input `o * stride + t * dilation - pad`.
struct ConvAxis {
  int64_t inputs, outputs, kernel, stride, pad, dilation;

  /// The outputs at which one tap is inside the input.
  [[nodiscard]] ConvSpan spanUsing(int64_t tap) const {
    const int64_t before = pad - tap * dilation, end = lesser(piecesOf(inputs + before, stride), outputs);
    const int64_t begin = lesser(piecesOf(before, stride), end);
    return {{begin, 1, end - begin}, {begin * stride - before, stride, end - begin}, {tap, 1, 1}, 0};
  }

  /// Replaces `spans` with spans that cover every target position once.
  void cut(ConvDirection direction, std::vector<ConvSpan>& spans) const {
    spans.clear();
    if (direction == ConvDirection::forward)
      return appendClipped(spans, {{0, 1, outputs}, {-pad, stride, outputs}, {0, 1, kernel}, dilation}, inputs);

    // Inputs that lie a stride apart meet the same taps, which repeat with this period. Later taps meet earlier
    // outputs, so they are listed from the last.
    int64_t period = 1;
    while (period * dilation % stride != 0) ++period;
    for (int64_t phase = 0; phase < lesser(stride, inputs); ++phase) {
      int64_t last = kernel - 1;
      while (last >= 0 && (phase + pad - last * dilation) % stride != 0) --last;
      const int64_t count = piecesOf(inputs - phase, stride);
      const Progression sources{(phase + pad - last * dilation) / stride, 1, count};
      const Progression taps{last, -period, piecesOf(last + 1, period)};
      appendClipped(spans, {{phase, stride, count}, sources, taps, period * dilation / stride}, outputs);
    }
  }
};

}  // namespace wick::rt
