#include <wick/tensor/onnx/ops/sliding.hpp>
#include <wick/tensor/ops/conv.hpp>

#include <algorithm>

// A convolution over more than two axes is brought down to `conv2d` one axis at a time: the positions along that axis
// join the batch, and its taps join the channels.

namespace wick::core::onnx::ops {
namespace {

/// The kernel's sizes are the weight's. The attribute can only repeat them.
Shape kernelOf(const Op& op, const Rep<Tensor>& x, const Rep<Tensor>& weight) {
  if (x.rank() < 3 || weight.rank() != x.rank())
    op.refuse("the input and the weight must have one rank of at least 3, and are " + toString(x.shape()) + " and " +
              toString(weight.shape()));
  Shape kernel = sizesFrom(weight, 2);
  if (const Integers given = op.integersOr("kernel_shape", {}); !given.empty())
    if (Shape(given.begin(), given.end()) != kernel) op.refuse("kernel_shape is not the weight's " + toString(kernel));
  return kernel;
}

Rep<Tensor> asImageKernel(const Rep<Tensor>& weight) { return weight.rank() == 4 ? weight : unsqueeze(weight, 2); }

/// [batch, channels, positions, ...] to [batch * positions, channels, ...], and back.
Rep<Tensor> positionsIntoBatch(const Rep<Tensor>& x) { return flatten(transpose(x, 1, 2), 0, 1); }
Rep<Tensor> positionsOutOfBatch(const Rep<Tensor>& y, const Rep<Tensor>& x) {
  return transpose(unflatten(y, 0, {x.shape()[0], x.shape()[2]}), 1, 2);
}

Rep<Tensor> correlate(Rep<Tensor> x, const Rep<Tensor>& weight, const std::optional<Rep<Tensor>>& bias, Slides slides,
                      int64_t groups) {
  if (slides.size() > 2 || !std::ranges::all_of(slides, &Slide::padsEvenly)) x = takePadding(x, slides, 0);
  if (slides.size() <= 2) {
    const Window w = asWindow(slides);
    return asImage(x, [&](const Rep<Tensor>& image) {
      return conv2d(image, asImageKernel(weight), bias, w.stride, w.padding, w.dilation, groups);
    });
  }
  const Rep<Tensor> stacked = flatten(transpose(windowsAlong(x, 2, slides[0]), 2, 3), 1, 2);
  const Rep<Tensor> planes = positionsIntoBatch(stacked);
  const Slides rest(slides.begin() + 1, slides.end());
  return positionsOutOfBatch(correlate(planes, flatten(weight, 1, 2), bias, rest, groups), stacked);
}

/// The size of a transposed convolution's result before its padding is cut off.
Dim spreadSize(const Dim& size, const Slide& slide) { return (size - 1) * slide.stride + slide.span(); }

/// The transposed convolution. The padding is cut off, and `extra` positions are added at each axis's end.
Rep<Tensor> spread(const Rep<Tensor>& x, const Rep<Tensor>& weight, const Slides& slides, const Integers& extra,
                   int64_t groups) {
  if (slides.size() > 2) {
    const Slide& first = slides[0];
    const Rep<Tensor> planes = positionsIntoBatch(x);
    const Rep<Tensor> stacked = spread(planes, flatten(weight, 1, 2), {slides.begin() + 1, slides.end()},
                                       {extra.begin() + 1, extra.end()}, groups);
    const Rep<Tensor> taps = transpose(unflatten(positionsOutOfBatch(stacked, x), 1, {-1, first.kernel}), 2, 3);
    const Rep<Tensor> whole = overlapAdd(taps, 2, first, spreadSize(x.shape()[2], first));
    return padAxis(whole, 2, 0 - first.before, extra[0] - first.after);
  }
  const bool direct = std::ranges::all_of(slides, &Slide::padsEvenly);
  const Window w = asWindow(slides);
  const Size2d more(extra.size() == 2 ? extra[0] : 0, extra.back());
  Rep<Tensor> y = asImage(x, [&](const Rep<Tensor>& image) {
    return convTranspose2d(image, asImageKernel(weight), {}, w.stride, direct ? w.padding : 0, direct ? more : 0,
                           groups, w.dilation);
  });
  if (!direct)
    for (int64_t d = 0; d < std::ssize(slides); ++d)
      y = padAxis(y, 2 + d, 0 - slides[d].before, extra[d] - slides[d].after);
  return y;
}

Outputs convertConv(const Op& op) { return {convolve(op, op[0], op[1], optionalInput(op, 2))}; }

Outputs convertConvTranspose(const Op& op) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> weight = op[1];
  Slides slides = slidesOf(op, kernelOf(op, x, weight));
  const Integers extra = perAxis(op, "output_padding", slides.size(), 0);
  const std::string mode = autoPad(op);
  const Integers wanted = op.integersOr("output_shape", {});
  if (!wanted.empty() && wanted.size() != slides.size() && wanted.size() != slides.size() + 2)
    op.refuse("output_shape must have a size for each axis after the channels");
  for (size_t d = 0; d < slides.size() && (!wanted.empty() || mode.starts_with("SAME")); ++d) {
    const Dim size = x.shape()[2 + d];
    const Dim target = wanted.empty() ? size * slides[d].stride : wanted[wanted.size() - slides.size() + d];
    const Dim surplus = spreadSize(size, slides[d]) + extra[d] - target;
    // A result that falls short is lengthened at its end.
    splitPadding(slides[d], Dim::max(surplus, 0), mode);
    slides[d].after = surplus - slides[d].before;
  }
  const Rep<Tensor> y = spread(x, weight, slides, extra, positive(op, "group", 1));
  return {op.has(2) ? y + alongAxis(op[2], 1, y.rank()) : y};
}

Outputs convertCol2Im(const Op& op) {
  const Rep<Tensor> columns = ranked(op, 0, 3, 3);
  const Shape image = op.sizes(1);
  const Integers block = op.knownIntegers(2);
  if (block.empty() || block.size() != image.size()) op.refuse("the image and the block must have as many axes");
  const Shape kernel(block.begin(), block.end());
  const Slides slides = slidesOf(op, kernel);
  const int64_t axes = std::ssize(slides);
  Shape counts;
  Integers order{0, 1};
  for (int64_t d = 0; d < axes; ++d) {
    counts.push_back(slides[d].count(image[d]));
    order.insert(order.end(), {2 + axes + d, 2 + d});
  }
  // [batch, channels, windows, taps, windows, taps, ...]
  Rep<Tensor> y = permute(unflatten(unflatten(columns, 2, counts), 1, joined({-1}, kernel)), order);
  for (int64_t d = 0; d < axes; ++d) {
    const Slide& slide = slides[d];
    y = narrow(overlapAdd(y, 2 + d, slide, image[d] + slide.before + slide.after), 2 + d, slide.before, image[d]);
  }
  return {y};
}

const Converter convolutionConverters[]{
    {"Col2Im", convertCol2Im},
    {"Conv", convertConv, "The kernel's sizes are constants."},
    {"ConvTranspose", convertConvTranspose, "The kernel's sizes are constants."},
};

}  // namespace

Rep<Tensor> convolve(const Op& op, const Rep<Tensor>& x, const Rep<Tensor>& weight,
                     const std::optional<Rep<Tensor>>& bias) {
  return correlate(x, weight, bias, slidesOver(op, x, kernelOf(op, x, weight)), positive(op, "group", 1));
}

}  // namespace wick::core::onnx::ops
