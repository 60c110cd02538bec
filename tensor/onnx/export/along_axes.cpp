// The translations of primitives that combine elements along axes: reductions, windows, and the steps of sums and
// sorts.
#include <wick/tensor/onnx/export/writer.hpp>
#include <wick/tensor/ops/window.hpp>

#include <algorithm>

namespace wick::core::onnx::exporting {
namespace {

Name widenedInput(const Site& in) { return in.w.cast(in[0], in.type(0).dtype, widened(in.type(0).dtype)); }

Name reduced(const Site& in, std::string_view type) {
  const auto& axes = in.get<Integers>("axes");
  if (axes.empty()) return in[0];
  const Name y = in.w.op(type, {widenedInput(in), in.w.integers(axes)}, {{"keepdims", 0}});
  return in.w.cast(y, widened(in.result().dtype), in.result().dtype);
}

/// ONNX takes one axis, so several are moved to the end and merged.
Name extremePosition(const Site& in, std::string_view type) {
  Writer& w = in.w;
  const auto& axes = in.get<Integers>("axes");
  if (axes.size() == 1) return w.op(type, {widenedInput(in)}, {{"axis", axes[0]}, {"keepdims", 0}});
  Integers order;
  for (int64_t axis = 0; axis < std::ssize(in.type(0).shape); ++axis)
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  Shape rows = in.result().shape;
  Dim& length = rows.emplace_back(1);
  for (const int64_t axis : axes) length = length * in.type(0).shape[order.emplace_back(axis)];
  const Name x =
      std::ranges::is_sorted(order) ? widenedInput(in) : w.op("Transpose", {widenedInput(in)}, {{"perm", order}});
  return w.op(type, {w.reshape(x, rows)}, {{"axis", -1}, {"keepdims", 0}});
}

Name alongOneAxis(const Site& in, std::string_view type) {
  return in.w.op(type, {in[0]}, {{"axis", in.get<int64_t>("axis")}});
}

/// The attributes that all of ONNX's windows have, with `more`.
proto::Attributes windowAttributes(const Site& in, proto::Attributes more) {
  const Size2d padding = Window::of(in.node.attributes).padding;
  more.insert({{"kernel_shape", in.get<Integers>("kernel")},
               {"strides", in.get<Integers>("stride")},
               {"pads", Integers{padding[0], padding[1], padding[0], padding[1]}}});
  return more;
}

proto::Attributes convolutionAttributes(const Site& in) {
  return windowAttributes(in, {{"dilations", in.get<Integers>("dilation")}, {"group", in.get<int64_t>("groups")}});
}

/// A transposed convolution. How much of its end is cut off may depend on the sizes, and ONNX's attribute cannot.
Name translateConvInputGrad(const Site& in) {
  Writer& w = in.w;
  const Window window = Window::of(in.node.attributes);
  Shape widths(8, 0);
  for (size_t d = 0; d < 2; ++d) {
    const Dim whole =
        (in.type(0).shape[2 + d] - 1) * window.stride[d] + (window.kernel[d] - 1) * window.dilation[d] + 1;
    widths[2 + d] = -window.padding[d];
    widths[6 + d] = in.result().shape[2 + d] + window.padding[d] - whole;
  }
  proto::Attributes attributes = convolutionAttributes(in);
  if (widths[2] == widths[6] && widths[3] == widths[7]) return w.op("ConvTranspose", {in[0], in[1]}, attributes);
  attributes.erase("pads");
  return w.op("Pad", {w.op("ConvTranspose", {in[0], in[1]}, attributes), w.sizes(widths)});
}

/// Before opset 22, ONNX keeps an overhanging window even if it starts in the padding. Such a one is cut off.
Name pooled(const Site& in, std::string_view type, const Name& x, proto::Attributes more) {
  Writer& w = in.w;
  more["ceil_mode"] = in.get<int64_t>("ceil");
  Name y = w.op(type, {x}, windowAttributes(in, std::move(more)));
  if (in.get<int64_t>("ceil") == 0) return y;
  const Shape& shape = in.result().shape;
  return w.op("Slice", {y, w.integers({0, 0}), w.sizes({shape[2], shape[3]}), w.integers({2, 3})});
}

Name translateMaxPool(const Site& in) {
  const DType dtype = in.result().dtype;
  const DType real = dtype.isFloating() ? dtype : float64;
  const Name y = pooled(in, "MaxPool", in.w.cast(in[0], dtype, real), {{"dilations", in.get<Integers>("dilation")}});
  return in.w.cast(y, real, dtype);
}

Name translateAvgPool(const Site& in) {
  return pooled(in, "AveragePool", in[0], {{"count_include_pad", in.get<int64_t>("count_padding")}});
}

/// One pass of `cumsum`.
Name translateStridedSum(const Site& in) {
  constexpr int64_t terms = 4;
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  const Dim& length = in.result().shape[axis];
  Shape column(in.result().rank() - axis, 1);
  column[0] = length;
  Name total = in[0];
  for (int64_t term = 1; term < terms; ++term) {
    const Name at = w.op("Sub", {w.positions(length), w.size(in.get<Dim>("stride") * term)});
    const Name held = w.op("Max", {w.op("Min", {at, w.size(length - 1)}), w.scalar(0)});
    const Name exists = w.reshape(w.op("Equal", {at, held}), column);
    const Name others = w.op("Gather", {in[0], held}, {{"axis", axis}});
    total = w.op("Add", {total, w.op("Where", {exists, others, w.scalar(0, in.result().dtype)})});
  }
  return total;
}

/// One step of `argsort`: (x, order) gives the next order.
Name translateSortStep(const Site& in) {
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  const Dim& length = in.result().shape[axis];
  const Name self = w.positions(length);
  const Name mirrored = w.op("BitwiseXor", {self, w.size(in.get<Dim>("mask"))});
  const Name partner = w.op("Where", {w.op("Less", {mirrored, w.size(length)}), mirrored, self});
  const Name theirs = w.op("Gather", {in[1], partner}, {{"axis", axis}});
  Name a = w.op("GatherElements", {widenedInput(in), in[1]}, {{"axis", axis}});
  Name b = w.op("Gather", {a, partner}, {{"axis", axis}});
  if (in.get<int64_t>("descending") != 0) std::swap(a, b);
  const auto notAfter = [&](const Name& x, const Name& y) {
    Name atMost = w.op("LessOrEqual", {x, y});
    return in.type(0).dtype.isFloating() ? w.op("Or", {atMost, w.op("IsNaN", {y})}) : atMost;
  };
  const Name winsTie = w.op("And", {notAfter(b, a), w.op("Less", {theirs, in[1]})});
  const Name theirsIsEarlier = w.op("Or", {w.op("Not", {notAfter(a, b)}), winsTie});
  Shape column(in.result().rank() - axis, 1);
  column[0] = length;
  const Name isLower = w.reshape(w.op("Less", {self, partner}), column);
  return w.op("Where", {w.op("Xor", {theirsIsEarlier, isLower}), in[1], theirs});
}

const Translation axisTranslations[]{
    {"argmax", +[](const Site& in) { return extremePosition(in, "ArgMax"); }},
    {"argmin", +[](const Site& in) { return extremePosition(in, "ArgMin"); }},
    {"max", +[](const Site& in) { return reduced(in, "ReduceMax"); }},
    {"min", +[](const Site& in) { return reduced(in, "ReduceMin"); }},
    {"sum", +[](const Site& in) { return reduced(in, "ReduceSum"); }},
    {"softmax", +[](const Site& in) { return alongOneAxis(in, "Softmax"); }},
    {"log_softmax", +[](const Site& in) { return alongOneAxis(in, "LogSoftmax"); }},

    {"avg_pool2d", translateAvgPool},
    {"conv2d",
     +[](const Site& in) {
       return in.w.op("Conv", {in[0], in[1]}, convolutionAttributes(in));
     }},
    {"conv2d_input_grad", translateConvInputGrad},
    {"max_pool2d", translateMaxPool},

    {"sort_step", translateSortStep},
    {"strided_sum", translateStridedSum},
};

}  // namespace
}  // namespace wick::core::onnx::exporting
