#include <wick/backends/cpu/packed_calls.hpp>
#include <wick/backends/cpu/window_calls.hpp>
#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/kernel/host_epilogue.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/stored.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace wick::core {
namespace {

// A vector, and a panel, of the widest processor. See runtime/cpu/packed_tile.hpp.
constexpr int64_t leastPackedColumns = 16, widestPanel = 64;

// With this many examples in the lanes, the kernels of training are as fast, and need no copy of the weights.
constexpr int64_t batchThatFillsTheLanes = 16;

bool isConstantShape(const Shape& shape) {
  return std::ranges::all_of(shape, [](const Dim& size) { return size.constant() > 0; });
}

bool runsForwards(const Shape& strides) {
  return std::ranges::all_of(strides, [](const Dim& stride) { return stride.bounds().low >= 0; });
}

std::shared_ptr<const Claim::Packing> packingOf(const Dim& terms, const Dim& columns,
                                                std::function<void(SourceFile&, const LibraryCall&)> emit) {
  return std::make_shared<const Claim::Packing>(
      Claim::Packing{terms * Dim::ceilDiv(columns, widestPanel) * widestPanel, std::move(emit)});
}

std::string instanceFor(std::string_view function, const LibraryCall& call) {
  return fmt::format("rt::{}<{}>", function, call.output.type.dtype.cType());
}

/// One row is as well multiplied by the weights where they lie.
std::optional<Claim> claimPackedProduct(const Shape& a, const Shape& b) {
  if (b.size() != 2 || !isConstantShape(b) || b[1].constantTerm() < leastPackedColumns || a[0].bounds().high < 2)
    return std::nullopt;
  const auto pack = [](SourceFile& file, const LibraryCall& call) {
    const auto& [pointer, type, strides] = call.inputs[0];
    file.use("runtime/cpu/packed_matmul.hpp");
    file.main.call(
        instanceFor("packMatrix", call),
        {call.text(type.shape[0]), call.text(type.shape[1]),
         fmt::format("{{{}, {}, {}}}", pointer, call.text(strides[0]), call.text(strides[1])), call.output.pointer});
  };
  const auto multiply = [](SourceFile& file, const LibraryCall& call) {
    const auto& [pointer, type, strides] = call.inputs[0];
    file.use("runtime/cpu/packed_matmul.hpp");
    callWithEpilogue(file, call, instanceFor("packedMatmul", call),
                     {call.text(type.shape[0]), call.text(call.output.type.shape[1]), call.text(type.shape[1]), pointer,
                      call.text(strides[0]), call.inputs[1].pointer});
  };
  const Claim::Input rows{.acceptsStrides = [](const Shape& shape, const Shape& strides) {
    return (shape[1] == 1 || strides[1] == 1) && runsForwards(strides);
  }};
  const Claim::Input weights{.acceptsStrides = [](const Shape&, const Shape& strides) { return runsForwards(strides); },
                             .packing = packingOf(b[0], b[1], pack)};
  return Claim{{rows, weights}, {}, multiply, Claim::Blocks{a[0], b[1]}};
}

std::optional<Claim> claimPackedConvolution(const Graph& graph, const Node& node) {
  const Shape& w = graph.type(node.inputs[1]).shape;
  const Shape& y = graph.type(node.outputs[0]).shape;
  if (!isConstantShape(w) || w[0].constantTerm() < leastPackedColumns || node.attributes.get<int64_t>("groups") != 1 ||
      y[0].bounds().low >= batchThatFillsTheLanes)
    return std::nullopt;
  const auto pack = [w](SourceFile& file, const LibraryCall& call) {
    file.use("runtime/cpu/packed_conv.hpp");
    file.main.call(instanceFor("packFilters", call), {call.text(w[0]), call.text(w[1]), call.text(w[2] * w[3]),
                                                      call.inputs[0].pointer, call.output.pointer});
  };
  const auto convolve = [filters = w[0]](SourceFile& file, const LibraryCall& call) {
    const Shape& x = call.inputs[0].type.shape;
    file.use("runtime/cpu/packed_conv.hpp");
    callWithEpilogue(
        file, call, instanceFor("packedConv2d", call),
        {spellConvShape(call, x, filters), call.text(x[0]), call.inputs[0].pointer, call.inputs[1].pointer});
  };
  return Claim{{{channelsLast()}, {.packing = packingOf(w[1] * w[2] * w[3], w[0], pack)}},
               channelsLast(),
               convolve,
               Claim::Blocks{y[0] * y[2] * y[3], y[1]}};
}

}  // namespace

std::vector<JointClaim> claimPackedCalls(const Graph& graph) {
  bool trainsConvolutions = false;
  forEachNode(graph, Graph::root(), [&](const Node& node) {
    trainsConvolutions = trainsConvolutions || node.primitive == &prim::conv2dWeightGrad;
  });
  std::vector<JointClaim> claims;
  std::unordered_set<Value> fixed;     // what follows from stored tensors alone, and from one at least
  std::unordered_set<Value> constant;  // what follows from no stored tensor, and from nothing that varies
  std::unordered_set<Value> images;    // what follows from a packed convolution, and has its rank
  forEachNode(graph, Graph::root(), [&](const Node& node) {
    if (!node.primitive->shape) return;
    const Value output = node.outputs[0];
    const Type& type = graph.type(output);
    const auto reads = [&](const std::unordered_set<Value>& values) {
      return std::ranges::any_of(node.inputs, [&](Value input) { return values.contains(input); });
    };
    bool varies =
        std::ranges::any_of(node.inputs, [&](Value v) { return !fixed.contains(v) && !constant.contains(v); });
    forEachSymbol(graph, node, [&](Value) { varies = true; });
    if (!varies) (node.primitive == &prim::stored || reads(fixed) ? fixed : constant).insert(output);
    if (type.dtype != float32 && type.dtype != float64) return;

    std::optional<Claim> claim;
    if (node.primitive == &prim::matmul && varies && fixed.contains(node.inputs[1]))
      claim = claimPackedProduct(graph.type(node.inputs[0]).shape, graph.type(node.inputs[1]).shape);
    if (node.primitive == &prim::conv2d && !trainsConvolutions) claim = claimPackedConvolution(graph, node);
    if (node.primitive == &prim::maxPool2d && reads(images)) claim = claimMaxPooling(graph, node, channelsLast());
    if (type.rank() == 4 && (node.primitive == &prim::conv2d ? claim.has_value() : reads(images)))
      images.insert(output);
    if (claim) claims.push_back({node.inputs, node.outputs, std::move(*claim)});
  });
  return claims;
}

}  // namespace wick::core
