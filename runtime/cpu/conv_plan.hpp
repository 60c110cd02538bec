#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <wick/runtime/cpu/conv_axis.hpp>
#include <wick/runtime/cpu/conv_shape.hpp>
#include <wick/runtime/cpu/outer_tile.hpp>
#include <wick/runtime/cpu/parallel.hpp>

// A convolution as a few matrix products. Each pixel of the *target* is a weighted sum of pixels of the *source*:
// y of x in the forward pass, and dx of dy in the backward pass. The target is cut into regions whose pixels all use
// the same taps of the kernel, so padding is never read, and nothing inside a region needs a bounds check.
namespace wick::rt {

/// Where the elements of a region lie within one channel: on lines, each of which has runs of consecutive elements.
struct RegionLayout {
  int64_t first, lineStep, runStep;
  [[nodiscard]] int64_t at(int64_t line, int64_t run) const { return first + line * lineStep + run * runStep; }
};

/// Target pixels that use the same taps, with the whole batch.
struct ConvRegion {
  int64_t lines, runs, length;  // lines, runs on a line, elements in a run
  RegionLayout target, source;
  int64_t terms;  // in the sum for one element: channels times taps
  ConvSpan rows, columns;

  /// The number of elements in one channel.
  [[nodiscard]] int64_t size() const { return lines * runs * length; }

  /// Writes the offsets of some elements, counted through all runs, in the target and in the source.
  void locate(Interval elements, int64_t* targetOffsets, int64_t* sourceOffsets) const {
    int64_t line = elements.begin / length / runs;
    int64_t run = elements.begin / length % runs;
    for (int64_t i = 0, along = elements.begin % length; i < elements.size(); ++i) {
      targetOffsets[i] = target.at(line, run) + along;
      sourceOffsets[i] = source.at(line, run) + along;
      if (++along < length) continue;
      along = 0;
      if (++run < runs) continue;
      run = 0;
      ++line;
    }
  }
};

/// The source or the target of a convolution. Strides count elements.
struct ConvSide {
  int64_t channels;  // in one group
  int64_t rowStride, channelStride;
  int64_t weightStride, termStride;  // in the weights: between these channels, and between the other side's
  [[nodiscard]] int64_t start(int64_t group) const { return group * channels * channelStride; }
};

/// For each term of a region's sums, its offset in the weights and in the source.
struct ConvTerms {
  int64_t *weights, *sources;
};

/// The memory that one thread packs a convolution's operands in. The strip fills under half of a second-level cache.
template <class T>
struct alignas(64) ConvSpace {
  static constexpr int64_t stripSize = 208 * 1024 / sizeof(T), tileSize = blockDepth * tileRows + 16;
  T strip[stripSize];
  T rows[8 * tileSize];
};

/// The regions of a convolution and the strides to read them with. A thread has one plan at a time.
class ConvPlan {
 public:
  ConvPlan(const ConvShape& s, int64_t batch, ConvDirection direction)
      : down_{s.height, s.outH(), s.kernelH, s.strideH, s.padH, s.dilationH},
        across_{s.width, s.outW(), s.kernelW, s.strideW, s.padW, s.dilationW},
        batch_(batch),
        groups_(s.groups) {
    const int64_t filter = s.channels / s.groups * taps_;
    const ConvSide x{s.channels / s.groups, s.width * batch, s.height * s.width * batch, taps_, filter};
    const ConvSide y{s.filters / s.groups, s.outW() * batch, s.outH() * s.outW() * batch, filter, taps_};
    source_ = direction == ConvDirection::forward ? x : y;
    target_ = direction == ConvDirection::forward ? y : x;
    down_.cut(direction, spans_->rows);
    across_.cut(direction, spans_->columns);
    for (int64_t i = 0; i < regionCount(); ++i) cost_ += costOf(region(i));
  }

  /// The side that is read, and the side whose pixels are sums.
  [[nodiscard]] const ConvSide& source() const { return source_; }
  [[nodiscard]] const ConvSide& target() const { return target_; }

  /// The number of weights in one group.
  [[nodiscard]] int64_t groupWeights() const { return source_.channels * target_.channels * taps_; }

  /// The number of regions in one group.
  [[nodiscard]] int64_t regionCount() const {
    return batch_ == 0 ? 0 : static_cast<int64_t>(spans_->rows.size() * spans_->columns.size());
  }

  /// In a forward plan, the pixels that use one tap.
  [[nodiscard]] ConvRegion regionUsing(int64_t tap) const {
    return region(down_.spanUsing(tap / across_.kernel), across_.spanUsing(tap % across_.kernel));
  }

  /// About how many scalar multiply-adds the convolution costs.
  [[nodiscard]] double cost() const { return static_cast<double>(cost_) * static_cast<double>(target_.channels + 2); }

  /// Cuts each region of each group into `piecesIn(region)` pieces, gives the threads consecutive shares of equal
  /// cost, and calls `visit(thread, region, terms, group, pieces)` with each interval of pieces.
  template <class PiecesIn, class Visit>
  void forEachPiece(int64_t threads, const PiecesIn& piecesIn, const Visit& visit) const {
    const int64_t mostTerms = source_.channels * taps_ + 8;  // with a cache line between the threads
    int64_t* tables = scratchOf<int64_t>(threads * 2 * mostTerms);
    onThreads(threads, [&](int64_t thread) {
      const ConvTerms terms{tables + 2 * thread * mostTerms, tables + (2 * thread + 1) * mostTerms};
      const Interval share = EvenSplit(cost_, threads)[thread];
      for (int64_t i = 0, spent = 0; i < regionCount() && spent < share.end; ++i) {
        const ConvRegion r = region(i);
        const int64_t pieces = piecesIn(r);
        const int64_t costEach = costOf(r) / (groups_ * pieces);
        const int64_t begin = piecesOf(share.begin - spent, costEach);
        const int64_t end = lesser(piecesOf(share.end - spent, costEach), groups_ * pieces);
        if (begin < end) listTerms(r, terms);
        for (int64_t task = begin; task < end;) {
          const Interval some{task % pieces, lesser(task % pieces + end - task, pieces)};
          visit(thread, r, terms, task / pieces, some);
          task += some.size();
        }
        spent += costOf(r);
      }
    });
  }

 private:
  struct Spans {
    std::vector<ConvSpan> rows, columns;
  };

  [[nodiscard]] int64_t costOf(const ConvRegion& r) const { return groups_ * r.size() * (r.terms + 4); }

  [[nodiscard]] ConvRegion region(int64_t index) const {
    return region(spans_->rows[index / spans_->columns.size()], spans_->columns[index % spans_->columns.size()]);
  }

  [[nodiscard]] ConvRegion region(const ConvSpan& rows, const ConvSpan& columns) const {
    const auto layout = [&](const ConvSide& side, Progression down, Progression across) {
      return RegionLayout{down.first * side.rowStride + across.first * batch_, down.step * side.rowStride,
                          across.step * batch_};
    };
    const RegionLayout to = layout(target_, rows.targets, columns.targets),
                       from = layout(source_, rows.sources, columns.sources);
    const int64_t terms = source_.channels * rows.taps.count * columns.taps.count;
    ConvRegion r{rows.targets.count, columns.targets.count, batch_, to, from, terms, rows, columns};
    if (to.runStep == batch_ && from.runStep == batch_) r.length *= std::exchange(r.runs, 1);  // pixels join into runs
    if (r.runs == 1 && to.lineStep == r.length && from.lineStep == r.length) r.length *= std::exchange(r.lines, 1);
    return r;
  }

  // Lists the first channel's taps, then repeats them for the other channels.
  void listTerms(const ConvRegion& r, ConvTerms terms) const {
    const int64_t across = r.columns.taps.count;
    const int64_t taps = r.rows.taps.count * across;
    for (int64_t k = 0; k < lesser(taps, r.terms); ++k) {
      terms.weights[k] = r.rows.taps[k / across] * across_.kernel + r.columns.taps[k % across];
      terms.sources[k] = k / across * r.rows.reach * source_.rowStride + k % across * r.columns.reach * batch_;
    }
    const ConvSide side = source_;
    for (int64_t k = taps; k < r.terms; ++k) {
      terms.weights[k] = terms.weights[k - taps] + side.weightStride;
      terms.sources[k] = terms.sources[k - taps] + side.channelStride;
    }
  }

  ConvAxis down_, across_;
  int64_t batch_, groups_, taps_ = down_.kernel * across_.kernel;
  Spans* spans_ = scratchOf<Spans>(1);
  ConvSide source_{}, target_{};
  int64_t cost_ = 0;  // for one target channel of every group
};

}  // namespace wick::rt
