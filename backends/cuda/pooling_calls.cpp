#include <wick/backends/cuda/cudnn_calls.hpp>
#include <wick/backends/cuda/library_calls.hpp>
#include <wick/backends/cuda/pooling_calls.hpp>
#include <wick/codegen/emit/source_file.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/ops/window.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/core.h>

#include <map>
#include <utility>

namespace wick::core {
namespace {

// cuDNN 9 has been reported to give wrong maxima for very long windows over large tensors.
constexpr int64_t longestPoolingWindow = 32;

/// Whether cuDNN, which has no dilation and no ceil mode, makes this y of this x.
bool cudnnCanPool(const Window& window, const Shape& x, const Shape& y) {
  for (size_t d = 0; d < 2; ++d) {
    const int64_t kernel = window.kernel[d];
    const int64_t padding = window.padding[d];
    if ((window.dilation[d] != 1 && kernel != 1) || kernel > longestPoolingWindow || window.stride[d] > INT32_MAX)
      return false;
    if (window.ceilMode && y[2 + d] != Dim::floorDiv(x[2 + d] + 2 * padding - kernel, window.stride[d]) + 1)
      return false;
    // Then a window fits even if the image is empty, and holds nothing but padding.
    if (2 * padding == kernel && !provablyAtMost(1, x[2 + d])) return false;
  }
  // The runtime cuts a large batch into slices, so only one example has to fit.
  return !exceedsCudnn({x.begin() + 1, x.end()}) && !exceedsCudnn({y.begin() + 1, y.end()});
}

std::string_view poolingMode(const Attributes& attributes) {
  const auto* countsPadding = attributes.find<int64_t>("count_padding");
  if (countsPadding == nullptr) return "CUDNN_POOLING_MAX_DETERMINISTIC";
  return *countsPadding != 0 ? "CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING"
                             : "CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING";
}

void emitPooling(SourceFile& file, const LibraryCall& call, bool forward) {
  const Attributes& attributes = call.node.attributes;
  const Window window = Window::of(attributes);
  const std::string name = declareCudnnObject(
      file, "runtime/cuda/pooling.hpp", "pooling", fmt::format("rt::Pooling<{}>", call.output.type.dtype.cType()),
      {std::string(poolingMode(attributes)),
       fmt::format("{{.kernel = {{{}, {}}}, .stride = {{{}, {}}}, .padding = {{{}, {}}}}}", window.kernel[0],
                   window.kernel[1], window.stride[0], window.stride[1], window.padding[0], window.padding[1])});
  const Shape& x = (forward ? call.inputs[0] : call.output).type.shape;
  if (const auto full = shapeToPlanAhead(x)) planAhead(file, name, spellExtents(call, *full));
  std::vector<std::string> arguments{spellExtents(call, x)};
  for (const LibraryCall::Operand& input : call.inputs) arguments.push_back(input.pointer);
  arguments.push_back(call.output.pointer);
  file.main.call(name + (forward ? ".forward" : ".backward"), arguments);
}

Claim poolingClaim(size_t inputs, bool forward) {
  return {std::vector(inputs, denseInput()), {}, [=](SourceFile& file, const LibraryCall& call) {
            emitPooling(file, call, forward);
          }};
}

/// The results of the max poolings that have run, by input and window.
using PooledTensors = std::map<std::pair<Value, std::string>, Value>;

void findMaxPoolGradients(const Graph& graph, RegionId region, PooledTensors& pooled, std::vector<JointClaim>& claims) {
  std::vector<PooledTensors::iterator> added;
  for (const NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    for (const RegionId inner : node.regions) findMaxPoolGradients(graph, inner, pooled, claims);
    if (node.primitive == &prim::maxPool2d && suitsLibraries(graph.type(node.outputs[0])) &&
        claimPooling(graph, node)) {
      const auto [entry, isNew] = pooled.try_emplace({node.inputs[0], toText(node.attributes)}, node.outputs[0]);
      if (isNew) added.push_back(entry);
    } else if (node.primitive == &prim::maxPool2dGrad) {
      if (const auto y = pooled.find({node.inputs[0], toText(node.attributes)}); y != pooled.end())
        claims.push_back({{node.inputs[0], y->second, node.inputs[1]}, node.outputs, poolingClaim(3, false)});
    }
  }
  for (const auto entry : added) pooled.erase(entry);
}

}  // namespace

std::optional<Claim> claimPooling(const Graph& graph, const Node& node) {
  const bool forward = node.primitive == &prim::maxPool2d || node.primitive == &prim::avgPool2d;
  if (!forward && node.primitive != &prim::avgPool2dGrad) return std::nullopt;
  const Shape& in = graph.type(node.inputs[0]).shape;
  const Shape& out = graph.type(node.outputs[0]).shape;
  if (!cudnnCanPool(Window::of(node.attributes), forward ? in : out, forward ? out : in)) return std::nullopt;
  return poolingClaim(1, forward);
}

std::vector<JointClaim> claimMaxPoolGradients(const Graph& graph) {
  std::vector<JointClaim> claims;
  PooledTensors pooled;
  findMaxPoolGradients(graph, Graph::root(), pooled, claims);
  return claims;
}

}  // namespace wick::core
