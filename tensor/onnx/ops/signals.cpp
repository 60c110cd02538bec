#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/matmul.hpp>

#include <numbers>

// Fourier transforms and their windows, computed in float64. A complex tensor has a last axis of 2, and a real one
// of 1.

namespace wick::core::onnx::ops {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

DType signalType(const Op& op) { return op.hasAttribute("output_datatype") ? op.dtype("output_datatype") : float32; }

/// a - b cos(t) + c cos(2t), over one turn.
Outputs cosineWindow(const Op& op, double a, double b, double c) {
  const Dim size = singleSize(op, 0);
  const Rep<int64_t> period = flag(op, "periodic", true) ? size : size - 1;
  const Rep<Tensor> t = Tensor::arange(size, float64) * fullTurn / period;
  const Rep<Tensor> first = a - b * cos(t);
  return {cast(first + c * cos(2 * t), signalType(op))};
}

/// The first `count` terms of the Fourier sum of period `length`, along the last axis but one, as a product with its
/// matrix. The terms that x lacks are zero.
Rep<Tensor> fourierSum(const Rep<Tensor>& x, const Dim& length, const Dim& count, double sign) {
  requireAtMost(1, length, "the transform's length must be positive, not $b");
  const Dim parts = x.shape().back();
  if (parts != 1 && parts != 2) reject("the last axis must have the size 1 for reals or 2 for complex numbers");
  const Rep<Tensor> terms = cast(slice(x, -2, 0, length), float64);
  const Rep<int64_t> period = length;
  const Rep<Tensor> frequencies = Tensor::arange(count);
  const Rep<Tensor> phase = unsqueeze(Tensor::arange(terms.size(-2)), 1) * frequencies % period;
  const Rep<Tensor> angle = cast(phase, float64) * (sign * fullTurn) / period;
  const Rep<Tensor> cosine = cos(angle);
  const Rep<Tensor> sine = sin(angle);
  const auto times = [&](int64_t part, const Rep<Tensor>& real, const Rep<Tensor>& imaginary) {
    const Rep<Tensor> own = select(terms, -1, part);
    return stack({matmul(own, real), matmul(own, imaginary)}, -1);
  };
  const Rep<Tensor> y = times(0, cosine, sine);
  return parts == 1 ? y : y + times(1, -sine, cosine);
}

Dim halfSpectrum(const Dim& length) { return Dim::floorDiv(length, 2) + 1; }

Outputs convertDFT(const Op& op) {
  const Rep<Tensor> given = ranked(op, 0, 2);
  const int64_t axis = axisIn(given, op.opset() < 20 ? op.integerOr("axis", 1) : op.has(2) ? singleInteger(op, 2) : -2);
  if (axis == given.rank() - 1) op.refuse("the last axis holds the real and imaginary parts");
  const bool inverse = flag(op, "inverse");
  const bool onesided = flag(op, "onesided");
  const Rep<Tensor> x = transpose(given, axis, -2);
  const Dim size = given.shape()[axis];
  const Dim length = op.has(1) ? singleSize(op, 1) : inverse && onesided ? (size - 1) * 2 : size;
  Rep<Tensor> y;
  if (!inverse) {
    y = fourierSum(x, length, onesided ? halfSpectrum(length) : length, -1);
  } else if (!onesided) {
    y = fourierSum(x, length, length, 1) / Rep<int64_t>(length);
  } else {
    // Each frequency also stands for its mirror image, unless it is that itself.
    const Rep<Tensor> half = slice(x, -2, 0, halfSpectrum(length));
    const Rep<Tensor> alone = unsqueeze(Tensor::arange(half.size(-2)) * 2 % Rep<int64_t>(length) == 0, 1);
    y = narrow(fourierSum(where(alone, half, 2 * half), length, length, 1), -1, 0, 1) / Rep<int64_t>(length);
  }
  return {cast(transpose(y, axis, -2), given.dtype())};
}

Outputs convertSTFT(const Op& op) {
  const Rep<Tensor> signal = op[0].rank() == 2 ? unsqueeze(op[0], 2) : ranked(op, 0, 3, 3);
  const Dim samples = signal.shape()[1];
  const Dim step = singleSize(op, 1);
  const Dim length = op.has(2) ? ranked(op, 2, 1, 1).shape()[0] : op.has(3) ? singleSize(op, 3) : samples;
  requireAtMost(1, step, "the frame step must be positive, not $b");
  requireAtMost(length, samples, "a frame of $a does not fit in a signal of $b");
  const Rep<Tensor> starts = Tensor::arange(Dim::floorDiv(samples - length, step) + 1) * Rep<int64_t>(step);
  const Rep<Tensor> offsets = Tensor::arange(length);
  Rep<Tensor> frames = take(signal, unsqueeze(starts, 1) + offsets, 1);
  if (op.has(2)) frames = frames * unsqueeze(op[2], 1);
  const Dim count = flag(op, "onesided", true) ? halfSpectrum(length) : length;
  return {cast(fourierSum(frames, length, count, -1), signal.dtype())};
}

/// A triangle for each band, between edges that are evenly spaced in mels and rounded down to frequencies.
Outputs convertMelWeightMatrix(const Op& op) {
  const Dim bands = singleSize(op, 0);
  const Dim length = singleSize(op, 1);
  const auto mels = [&](size_t input) { return log1p(cast(single(op, input), float64) / 700); };
  const Rep<Tensor> low = mels(3);
  const Rep<Tensor> gap = (mels(4) - low) / Rep<int64_t>(bands + 2);
  const Rep<Tensor> hertz = 700 * expm1(low + Tensor::arange(bands + 2, float64) * gap);
  const Rep<Tensor> scaled = hertz * Rep<int64_t>(length + 1);
  const Rep<Tensor> edges = floor(scaled / single(op, 2));
  const Rep<Tensor> peak = narrow(edges, 0, 1, bands);
  const Rep<Tensor> offset = unsqueeze(Tensor::arange(halfSpectrum(length), float64), 1) - peak;
  const Rep<Tensor> before = narrow(edges, 0, 0, bands);
  const Rep<Tensor> after = narrow(edges, 0, 2, bands);
  const Rep<Tensor> slope = offset / (where(offset < 0, before, after) - peak);
  return {cast(where(offset == 0, 1, relu(1 - abs(slope))), signalType(op))};
}

constexpr std::string_view byProduct = "A matrix product, so its time grows with the square of the length.";

const Converter signalConverters[]{
    {"BlackmanWindow", +[](const Op& op) { return cosineWindow(op, 0.42, 0.5, 0.08); }},
    {"HammingWindow", +[](const Op& op) { return cosineWindow(op, 25.0 / 46, 21.0 / 46, 0); }},
    {"HannWindow", +[](const Op& op) { return cosineWindow(op, 0.5, 0.5, 0); }},
    {"DFT", convertDFT, byProduct},
    {"MelWeightMatrix", convertMelWeightMatrix},
    {"STFT", convertSTFT, byProduct},
};

}  // namespace
}  // namespace wick::core::onnx::ops
