#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/autodiff/custom.hpp>
#include <wick/tensor/onnx/ops/interpolation.hpp>
#include <wick/tensor/ops/op_loop.hpp>

// The operators of object detectors, which work on boxes.

namespace wick::core::onnx::ops {
namespace {

/// Boxes as their least and greatest corners, each [..., 2].
struct Boxes {
  Rep<Tensor> low, high;

  Boxes(const Rep<Tensor>& boxes, bool centred) {
    const Rep<Tensor> a = narrow(boxes, -1, 0, 2);
    const Rep<Tensor> b = narrow(boxes, -1, 2, 2);
    low = centred ? a - b / 2 : minimum(a, b);
    high = centred ? a + b / 2 : maximum(a, b);
  }
};

Rep<Tensor> areaBetween(const Rep<Tensor>& low, const Rep<Tensor>& high) {
  const Rep<Tensor> sides = relu(high - low);
  const Rep<Tensor> first = select(sides, -1, 0);
  return first * select(sides, -1, 1);
}

Rep<Tensor> intersectionOverUnion(const Boxes& a, const Boxes& b) {
  const Rep<Tensor> start = maximum(a.low, b.low);
  const Rep<Tensor> shared = areaBetween(start, minimum(a.high, b.high));
  const Rep<Tensor> own = areaBetween(a.low, a.high);
  return shared / (own + areaBetween(b.low, b.high) - shared);
}

/// Each round picks the best box that is left, for every example and class at once.
Outputs convertNonMaxSuppression(const Op& op) {
  const bool centred = flag(op, "center_point_box");
  const Rep<Tensor> scores = stopGradient(ranked(op, 1, 3, 3));
  const Shape shape = scores.shape();
  const Rep<Tensor> boxes = unsqueeze(stopGradient(ranked(op, 0, 3, 3)), 1);
  const Rep<Tensor> everyClass = broadcastTo(boxes, joined(shape, {4}));
  const Dim rounds = nameExtent(Dim::min(Dim::max(op.has(2) ? singleSize(op, 2) : 0, 0), shape[2]), "rounds");
  const Rep<Tensor> overlap = op.has(3) ? single(op, 3) : Tensor::zeros({});
  const Rep<Tensor> positions = Tensor::arange(shape[2]);

  Var<Tensor> left = op.has(4) ? scores > single(op, 4) : scores > -infinity;
  Var<Tensor> picks = Tensor::fill({shape[0], shape[1], rounds}, -1, int64);
  Var<int64_t> made = 0;
  const auto pick = [&] {
    const Rep<Tensor> best = argmax(where(left, scores, -infinity), 2, true);
    picks = selectScatter(picks, where(any(left, 2), squeeze(best, 2), -1), 2, made);
    const Boxes chosen(gather(everyClass, 2, broadcastTo(unsqueeze(best, 3), {shape[0], shape[1], 1, 4})), centred);
    const Rep<Tensor> covered = intersectionOverUnion(chosen, {boxes, centred}) > overlap;
    left = left && !(covered || positions == best);
    made += 1;
  };
  detail::whileInOp([&] { return made < Rep<int64_t>(rounds) && item<bool>(any(left)); }, pick);

  const Rep<Tensor> places = truePositions(flatten(picks) >= 0);
  const Rep<Tensor> row = truncDivide(places, Rep<int64_t>(Dim::max(rounds, 1)));
  const Rep<int64_t> classes = Dim::max(shape[1], 1);
  return {stack({truncDivide(row, classes), row % classes, take(picks, places)}, 1)};
}

/// Along one axis, the indices and weights [regions, bins, taps] that sample each bin of each region.
Taps binTaps(const Op& op, int64_t axis, int64_t bins, bool averages) {
  const Dim size = op[0].shape()[axis];
  const bool halfPixel = op.opset() >= 16 && choice(op, "coordinate_transformation_mode",
                                                    {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Rep<Tensor> corners = ranked(op, 1, 2, 2) * op.realOr("spatial_scale", 1) - (halfPixel ? 0.5 : 0);
  const Rep<Tensor> start = alongAxis(select(corners, 1, 3 - axis), 0, 3);
  const Rep<Tensor> length = alongAxis(select(corners, 1, 5 - axis), 0, 3) - start;
  const Rep<Tensor> bin = (halfPixel ? length : clampMin(length, 1)) / bins;

  // Without a ratio, each region has its own number of samples. Those that it has no use for repeat its last.
  const int64_t ratio = op.integerOr("sampling_ratio", 0);
  const Rep<Tensor> count = ratio > 0 ? Tensor::fill({1, 1, 1}, ratio, bin.dtype()) : ceil(bin);
  const Dim most = ratio > 0 ? ratio : Dim(item<int64_t>(max(padAxis(flatten(count), 0, 0, 1, 1))));
  const Rep<Tensor> sample = Tensor::arange(Dim::max(most, 1), bin.dtype());
  const Rep<Tensor> parts = clampMin(count, 1);
  const Rep<Tensor> withinBin = (minimum(sample, parts - 1) + 0.5) / parts;
  const Rep<Tensor> at = start + (unsqueeze(Tensor::arange(bins, bin.dtype()), 1) + withinBin) * bin;

  const Rep<Tensor> share = averages ? (sample < count) / parts : cast(count > 0, bin.dtype());
  const Rep<Tensor> counted = where(liesWithin(at + 1, size + 2), share, 0);
  const Taps taps = Filter().around(clamp(at, 0, Rep<int64_t>(size - 1)));
  return {flatten(nearestWithin(taps.positions, size), 2), flatten(taps.weights * unsqueeze(counted, 3), 2)};
}

Outputs convertRoiAlign(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 4, 4);
  const bool averages = choice(op, "mode", {"avg", "max"}) == "avg";
  const Taps rows = binTaps(op, 2, positive(op, "output_height", 1), averages);
  const Taps columns = binTaps(op, 3, positive(op, "output_width", 1), averages);
  // [regions, rows, their taps, columns, their taps]
  const auto down = [](const Rep<Tensor>& t) { return reshape(t, joined(t.shape(), {1, 1})); };
  const auto across = [](const Rep<Tensor>& t) { return unsqueeze(unsqueeze(t, 1), 1); };
  const Rep<Tensor> top = alongAxis(op[2], 0, 5) * x.size(2);
  const Rep<Tensor> lines = (top + down(rows.positions)) * x.size(3);
  const Rep<Tensor> pixels = lines + across(columns.positions);
  const Rep<Tensor> rowWeights = down(rows.weights);
  const Rep<Tensor> weights = unsqueeze(rowWeights * across(columns.weights), -1);
  const Rep<Tensor> terms = take(flatten(permute(x, {0, 2, 3, 1}), 0, 2), pixels, 0) * weights;
  return {permute(averages ? sum(terms, {2, 4}) : max(terms, {2, 4}), {0, 3, 1, 2})};
}

const Converter detectionConverters[]{
    {"NonMaxSuppression", convertNonMaxSuppression},
    {"RoiAlign", convertRoiAlign},
};

}  // namespace
}  // namespace wick::core::onnx::ops
