#include <wick/tensor/onnx/ops/sliding.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::onnx::ops {
namespace {

constexpr int64_t largestInWindow = 1 << 24;  // so that no product of two overflows

/// [windows, taps]: the position along the axis of each tap of each window.
Rep<Tensor> tapPositions(const Dim& windows, const Slide& slide) {
  const Rep<Tensor> starts = unsqueeze(Tensor::arange(windows) * slide.stride, 1);
  return starts + Tensor::arange(slide.kernel) * slide.dilation;
}

}  // namespace

Integers perAxis(const Op& op, std::string_view name, size_t count, int64_t least) {
  Integers values = op.integersOr(name, Integers(count, least));
  if (values.size() != count || std::ranges::any_of(values, [&](auto n) { return n < least || n > largestInWindow; }))
    op.refuse(fmt::format("the attribute {} must be {} numbers from {} to 2^24", name, count, least));
  return values;
}

Slides slidesOf(const Op& op, const Shape& kernel) {
  const size_t count = kernel.size();
  const Integers strides = perAxis(op, "strides", count, 1);
  const Integers dilations = perAxis(op, "dilations", count, 1);
  const Integers pads = perAxis(op, "pads", 2 * count, 0);
  Slides slides;
  for (size_t d = 0; d < count; ++d) {
    const auto size = kernel[d].constant();
    if (!size || *size < 1 || *size > largestInWindow)
      op.refuse("the kernel's sizes must be constants from 1 to 2^24, not " + toString(kernel));
    slides.push_back({*size, strides[d], dilations[d], pads[d], pads[count + d]});
  }
  return slides;
}

std::string autoPad(const Op& op) { return choice(op, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}); }

void splitPadding(Slide& slide, const Dim& total, std::string_view autoPad) {
  const Dim half = Dim::floorDiv(total, 2);
  slide.before = autoPad == "SAME_UPPER" ? half : total - half;
  slide.after = total - slide.before;
}

Slides slidesOver(const Op& op, const Rep<Tensor>& x, const Shape& kernel) {
  if (kernel.empty() || std::ssize(kernel) != x.rank() - 2)
    op.refuse(fmt::format("the kernel {} does not suit the input {}", toString(kernel), toString(x.shape())));
  Slides slides = slidesOf(op, kernel);
  const std::string mode = autoPad(op);
  if (mode == "NOTSET") return slides;
  for (size_t d = 0; d < slides.size(); ++d) {
    Slide& slide = slides[d];
    const Dim size = x.shape()[2 + d];
    const Dim covered = (Dim::ceilDiv(size, slide.stride) - 1) * slide.stride + slide.span();
    splitPadding(slide, mode == "VALID" ? 0 : Dim::max(covered - size, 0), mode);
  }
  return slides;
}

Window asWindow(const Slides& slides) {
  const Slide rows = slides.size() == 2 ? slides[0] : Slide{1};
  const Slide& columns = slides.back();
  return {{rows.kernel, columns.kernel},
          {rows.stride, columns.stride},
          {rows.before.constantTerm(), columns.before.constantTerm()},
          {rows.dilation, columns.dilation}};
}

Rep<Tensor> asImage(const Rep<Tensor>& x, const std::function<Rep<Tensor>(const Rep<Tensor>&)>& op2d) {
  return x.rank() == 4 ? op2d(x) : squeeze(op2d(unsqueeze(x, 2)), 2);
}

Rep<Tensor> takePadding(Rep<Tensor> x, Slides& slides, const Tensor::Scalar& value) {
  int64_t axis = x.rank() - std::ssize(slides);
  for (Slide& slide : slides)
    x = padAxis(x, axis++, std::exchange(slide.before, 0), std::exchange(slide.after, 0), value);
  return x;
}

Rep<Tensor> windowsAlong(const Rep<Tensor>& x, int64_t axis, const Slide& slide) {
  const Dim size = x.shape()[axis];
  requireAtMost(slide.span(), size, "a window that spans $a does not fit in a padded axis of size $b");
  return take(x, tapPositions(Dim::floorDiv(size - slide.span(), slide.stride) + 1, slide), axis);
}

Rep<Tensor> overlapAdd(const Rep<Tensor>& windows, int64_t axis, const Slide& slide, const Dim& length) {
  const Rep<Tensor> taps = flatten(windows, axis, axis + 1);
  Shape shape = taps.shape();
  shape[axis] = length;
  const Rep<Tensor> positions = flatten(tapPositions(windows.shape()[axis], slide));
  return indexAdd(Tensor::zeros(shape, taps.dtype()), axis, positions, taps);
}

}  // namespace wick::core::onnx::ops
