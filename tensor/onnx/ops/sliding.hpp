#pragma once

#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/window.hpp>

// Windows that slide over any number of axes, with any padding. Wick's own convolutions and pools take one or two axes
// and even padding, and the rest is built from these parts.

namespace wick::core::onnx::ops {

/// How a window slides along one axis.
struct Slide {
  int64_t kernel, stride = 1, dilation = 1;
  Dim before = 0, after = 0;  ///< The padding.

  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// Whether the padding is one constant at both ends.
  bool padsEvenly() const { return before == after && before.constant() && before.constantTerm() >= 0; }
  /// How many windows fit in an axis of this size, once it is padded.
  Dim count(const Dim& size) const { return Dim::floorDiv(size + before + after - span(), stride) + 1; }
};

/// One for each axis after the batch and the channels.
using Slides = std::vector<Slide>;

/// A list attribute that has `count` numbers of at least `least`, which is also their default.
Integers perAxis(const Op& op, std::string_view name, size_t count, int64_t least);
/// The node's "strides", "dilations" and "pads", for a kernel.
Slides slidesOf(const Op& op, const Shape& kernel);
/// The same with the padding that "auto_pad" gives x.
Slides slidesOver(const Op& op, const Rep<Tensor>& x, const Shape& kernel);
/// The node's "auto_pad", and a total padding split between the two ends as it says.
std::string autoPad(const Op& op);
void splitPadding(Slide& slide, const Dim& total, std::string_view autoPad);

/// The arguments of Wick's 2d ops, for two slides that pad evenly, or for one along an image of height 1.
Window asWindow(const Slides& slides);
/// Applies a 2d op to x, which has one or two axes after its channels.
Rep<Tensor> asImage(const Rep<Tensor>& x, const std::function<Rep<Tensor>(const Rep<Tensor>&)>& op2d);

/// x with the slides' padding, which `slides` then no longer has.
Rep<Tensor> takePadding(Rep<Tensor> x, Slides& slides, const Tensor::Scalar& value);
/// Replaces an axis by two: the windows, and the taps of each. The slide's padding is not applied.
Rep<Tensor> windowsAlong(const Rep<Tensor>& x, int64_t axis, const Slide& slide);
/// Its transpose: adds the windows and their taps, at `axis` and the next, into one axis of that length.
Rep<Tensor> overlapAdd(const Rep<Tensor>& windows, int64_t axis, const Slide& slide, const Dim& length);

/// What a `Conv` node with these operands gives. The quantised convolutions have the same attributes.
Rep<Tensor> convolve(const Op& op, const Rep<Tensor>& x, const Rep<Tensor>& weight,
                     const std::optional<Rep<Tensor>>& bias);

}  // namespace wick::core::onnx::ops
