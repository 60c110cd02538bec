#include <wick/backends/cpu/window_calls.hpp>
#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/kernel/host_epilogue.hpp>
#include <wick/tensor/ops/window.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/core.h>

namespace wick::core {
namespace {

// The pooling kernel unrolls its window, and fills its vectors from the innermost dimension alone.
constexpr int64_t mostPoolingTaps = 16;
constexpr int64_t leastPoolingLanes = 8;

/// The batch goes last, and so into the vector lanes: every lane does the same work however few the channels are.
Layout batchLast() { return {1, 2, 3, 0}; }

/// A row for each channel.
Claim::Blocks channelRows(const Shape& image) { return {image[1], image[2] * image[3] * image[0]}; }

/// One of a convolution's three sums. `roles` says what its two inputs and its output are: x, w or y.
Claim claimConvolution(const Shape& result, std::string_view function, std::string_view piece, std::string_view roles) {
  const auto layout = [&](size_t i) { return roles[i] == 'w' ? Layout() : batchLast(); };
  const auto emit = [=](SourceFile& file, const LibraryCall& call) {
    const auto shapeOf = [&](char role) {
      return (roles[2] == role ? call.output : call.inputs[roles.find(role)]).type.shape;
    };
    const Shape x = shapeOf('x');
    file.use(piece);
    callWithEpilogue(
        file, call, fmt::format("rt::{}<{}>", function, call.output.type.dtype.cType()),
        {spellConvShape(call, x, shapeOf('w')[0]), call.text(x[0]), call.inputs[0].pointer, call.inputs[1].pointer});
  };
  const Claim::Blocks blocks =
      roles[2] == 'w' ? Claim::Blocks{result[0], result[1] * result[2] * result[3]} : channelRows(result);
  return {{{layout(0)}, {layout(1)}}, layout(2), emit, blocks};
}

/// `outer` and `inner` are the dimensions that lie before and after the pixels.
void emitMaxPooling(SourceFile& file, const LibraryCall& call, size_t outer, size_t inner) {
  const bool gradient = call.inputs.size() == 2;
  const Shape& x = call.inputs[0].type.shape;
  const Shape& y = (gradient ? call.inputs[1] : call.output).type.shape;
  const Window window = Window::of(call.node.attributes);
  const auto axis = [&](size_t d) {
    return fmt::format("{{{}, {}, {}, {}}}", call.text(x[2 + d]), call.text(y[2 + d]), window.stride[d],
                       window.padding[d]);
  };
  file.use("runtime/cpu/max_pool.hpp");
  callWithEpilogue(
      file, call,
      fmt::format("rt::maxPool2d<{}, {}, {}>", call.output.type.dtype.cType(), window.kernel[0], window.kernel[1]),
      {call.text(x[outer]), axis(0), axis(1), call.text(x[inner]), call.inputs[0].pointer,
       gradient ? call.inputs[1].pointer : "nullptr"});
}

}  // namespace

std::string spellConvShape(const LibraryCall& call, const Shape& x, const Dim& filters) {
  const Window window = Window::of(call.node.attributes);
  std::string text =
      fmt::format("{{{}, {}, {}, {}", call.text(x[1]), call.text(x[2]), call.text(x[3]), call.text(filters));
  for (const Size2d& size : {window.kernel, window.stride, window.padding, window.dilation})
    text += fmt::format(", {}, {}", size[0], size[1]);
  return fmt::format("{}, {}}}", text, call.node.attributes.get<int64_t>("groups"));
}

void callWithEpilogue(SourceFile& file, const LibraryCall& call, const std::string& function,
                      std::vector<std::string> arguments) {
  arguments.push_back(call.output.pointer);
  if (call.epilogue != nullptr) arguments.push_back(defineHostEpilogue(file, *call.epilogue));
  file.main.call(function, arguments);
}

// Compilers vectorise a loop form badly where a window leaves the image, or where a gradient adds to a pixel twice.
// Elsewhere the loop form is as fast, and fuses with its neighbours.
std::optional<Claim> claimMaxPooling(const Graph& graph, const Node& node, const Layout& layout) {
  const size_t outer = layout.front();
  const size_t inner = layout.back();
  const bool gradient = node.primitive == &prim::maxPool2dGrad;
  const Shape& x = graph.type(node.inputs[0]).shape;
  const Shape& y = graph.type(gradient ? node.inputs[1] : node.outputs[0]).shape;
  const Window window = Window::of(node.attributes);
  bool awkward = false;
  for (size_t d = 0; d < 2; ++d) {
    if (window.dilation[d] != 1 || window.kernel[d] > mostPoolingTaps || !provablyAtMost(1, x[2 + d]))
      return std::nullopt;
    const bool overhangs =
        window.ceilMode && !provablyAtMost(window.source(d, y[2 + d] - 1, window.kernel[d]), x[2 + d]);
    awkward = awkward || window.padding[d] > 0 || overhangs || (gradient && window.stride[d] < window.kernel[d]);
  }
  if (!awkward || window.kernel[0] * window.kernel[1] > mostPoolingTaps || x[inner].bounds().high < leastPoolingLanes)
    return std::nullopt;
  const Shape& result = gradient ? x : y;
  return Claim{std::vector(node.inputs.size(), Claim::Input{layout}), layout,
               [=](SourceFile& file, const LibraryCall& call) { emitMaxPooling(file, call, outer, inner); },
               Claim::Blocks{result[outer], result[2] * result[3] * result[inner]}};
}

std::optional<Claim> claimSlidingWindow(const Graph& graph, const Node& node) {
  const Primitive* primitive = node.primitive;
  const Shape& result = graph.type(node.outputs[0]).shape;
  if (primitive == &prim::conv2d) return claimConvolution(result, "conv2d", "runtime/cpu/conv.hpp", "xwy");
  if (primitive == &prim::conv2dInputGrad)
    return claimConvolution(result, "conv2dInputGrad", "runtime/cpu/conv.hpp", "ywx");
  if (primitive == &prim::conv2dWeightGrad)
    return claimConvolution(result, "conv2dWeightGrad", "runtime/cpu/conv_weight_grad.hpp", "xyw");
  if (primitive == &prim::maxPool2d || primitive == &prim::maxPool2dGrad)
    return claimMaxPooling(graph, node, batchLast());
  return std::nullopt;
}

}  // namespace wick::core
