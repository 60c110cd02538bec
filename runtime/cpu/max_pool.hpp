#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include <wick/runtime/cpu/epilogue.hpp>
#include <wick/runtime/cpu/parallel.hpp>
#include <wick/runtime/cpu/vector.hpp>

namespace wick::rt {

/// One spatial axis of a pooling. Tap t of output o is input `o * stride + t - pad`.
struct PoolAxis {
  int64_t inputs, outputs, stride, pad;
};

/// Pools one window of the examples from `b` on, in ever narrower vectors. With `dy`, it instead adds that to `out`
/// under the first maximum. A NaN beats every number.
template <class T, int Taps, int Bytes = vectorBytes>
void poolWindow(const int64_t* taps, int64_t b, int64_t batch, const T* x, const T* dy, T* out) {
  using V [[gnu::vector_size(Bytes), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
  for (constexpr int64_t width = Bytes / sizeof(T); b + width <= batch; b += width) {
    V values[Taps];
    V best = V{} - INFINITY;
    auto nans = V{} != 0;
#pragma GCC unroll 16
    for (int t = 0; t < Taps; ++t) {
      values[t] = *reinterpret_cast<const V*>(x + taps[t] + b);
      best = values[t] > best ? values[t] : best;
      nans |= values[t] != values[t];  // NOLINT(misc-redundant-expression)
    }
    best = nans ? V{} + NAN : best;
    if (dy == nullptr) {
      *reinterpret_cast<V*>(out + b) = best;
      continue;
    }
    V rest = *reinterpret_cast<const V*>(dy + b);
#pragma GCC unroll 16
    for (int t = 0; t < Taps; ++t) {
      const auto wins = (values[t] == best) | (values[t] != values[t]);  // NOLINT(misc-redundant-expression)
      *reinterpret_cast<V*>(out + taps[t] + b) += wins ? rest : 0;
      rest = wins ? 0 : rest;
    }
  }
  if constexpr (Bytes > sizeof(T))
    if (b < batch) poolWindow<T, Taps, Bytes / 2>(taps, b, batch, x, dy, out);
}

/// out = the maximum of each window of x, or given the gradient dy of that, the gradient of x. Tensors are in
/// [channel][row][column][batch] order, and the epilogue sees a row for each channel. The
/// batch and the channels may trade places. No window is all padding.
template <class T, int KernelH, int KernelW>
void maxPool2d(int64_t channels, PoolAxis down, PoolAxis across, int64_t batch, const T* x, const T* dy, T* out,
               Epilogue epilogue = {}) {
  const int64_t image = down.inputs * across.inputs * batch, pooled = down.outputs * across.outputs * batch;
  const int64_t threads = threadsFor(static_cast<double>(channels * pooled) * 4 * KernelH * KernelW / lanes<T>);
  // A tap on padding reads the nearest pixel again, which changes neither the maximum nor where it first is.
  const auto source = [](const PoolAxis& axis, int64_t output, int64_t tap) {
    return greater(lesser(output * axis.stride + tap - axis.pad, axis.inputs - 1), 0);
  };
  onThreads(threads, [&](int64_t thread) {
    const Interval share = EvenSplit(channels, threads)[thread];
    for (int64_t c = share.begin; c < share.end && batch > 0; ++c) {
      if (dy != nullptr) std::memset(out + c * image, 0, image * sizeof(T));
      for (int64_t i = 0, at = c * pooled; i < down.outputs; ++i) {
        for (int64_t j = 0; j < across.outputs; ++j, at += batch) {
          int64_t taps[KernelH * KernelW];
#pragma GCC unroll 16
          for (int t = 0; t < KernelH * KernelW; ++t)
            taps[t] =
                c * image + (source(down, i, t / KernelW) * across.inputs + source(across, j, t % KernelW)) * batch;
          poolWindow<T, KernelH * KernelW>(taps, 0, batch, x, dy == nullptr ? dy : dy + at,
                                           dy == nullptr ? out + at : out);
        }
      }
      epilogue({{c, c + 1}, {0, dy == nullptr ? pooled : image}});
    }
  });
}

}  // namespace wick::rt
