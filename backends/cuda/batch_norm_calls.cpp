#include <wick/backends/cuda/batch_norm_calls.hpp>
#include <wick/backends/cuda/cudnn_calls.hpp>
#include <wick/backends/cuda/library_calls.hpp>
#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/emit/spelling.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/tensor/autodiff/activity.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

// A batch norm stays several nodes until now, so that its statistics are ordinary values to `grad` and `vmap`. What
// tensor/primitives.hpp promises of those nodes lets one call stand for them. Whatever is not recognised here, such as
// a batch norm with lanes, runs as generated kernels.

namespace wick::core {
namespace {

// cuDNN fails on larger batches. runtime/cuda/batch_norm.hpp tests the same at run time.
constexpr int64_t mostExamplesToNormalize = 880801;

/// An input of the node that defines a value, if that node is the op of this name.
std::optional<Value> inputOfOp(const Graph& graph, std::optional<Value> value, std::string_view op, size_t input = 0) {
  if (!value || !graph[*value].node) return std::nullopt;
  const Node& node = graph[graph[*value].node];
  return node.primitive->name == op ? std::optional(node.inputs[input]) : std::nullopt;
}

Value beforeReshapes(const Graph& graph, Value value) {
  while (const auto source = inputOfOp(graph, value, "reshape")) value = *source;
  return value;
}

/// The variance in `1 / sqrt(variance + eps)`.
std::optional<Value> varianceOfScale(const Graph& graph, Value scale) {
  const auto deviation = inputOfOp(graph, beforeReshapes(graph, scale), "divide", 1);
  return inputOfOp(graph, inputOfOp(graph, deviation, "sqrt"), "add");
}

/// The batch's own mean or variance, behind what a running statistic moves towards.
Value statisticBehind(const Graph& graph, const Node& update) {
  const Value target = update.inputs[1];
  const auto biased = inputOfOp(graph, inputOfOp(graph, target, "divide"), "multiply");
  return inputOfOp(graph, biased.value_or(target), prim::stopGradient.name).value_or(Value());
}

const Literal& realOf(const Node& node, std::string_view name) {
  return node.attributes.get<std::vector<Literal>>(name)[0];
}

/// [batch, channels, height, width] for a tensor of any rank from 2.
Shape asImages(const Shape& x) {
  if (x.size() < 4) return {x[0], x[1], x.size() == 3 ? x[2] : 1, 1};
  return {x[0], x[1], numel({x.begin() + 2, x.end() - 1}), x.back()};
}

/// Whether cuDNN can take all of x in one call. Images of unknown size are presumed to fit, as for a convolution. Rows
/// of unknown number may well be a million.
bool fitsOneCall(const Shape& x) {
  if (x.size() >= 4) return x[0].bounds().low <= mostExamplesToNormalize && !exceedsCudnn(x);
  Shape most(x.size());
  std::ranges::transform(x, most.begin(), [](const Dim& size) { return size.bounds().high; });
  return x[0].bounds().high <= mostExamplesToNormalize && !exceedsCudnn(most);
}

/// Whether a node normalises each channel of its x, and not lanes of `vmap`. The operands from `first` to `last` have
/// one number for each channel, or are absent.
bool isPlainBatchNorm(const Graph& graph, const Node& node, size_t first, size_t last) {
  const Type& y = graph.type(node.outputs[0]);
  if (node.attributes.find<std::vector<Literal>>("eps") == nullptr || !suitsLibraries(y)) return false;
  const auto* axes = node.attributes.find<Integers>("axes");
  if (axes != nullptr && axes->size() + 1 != y.rank()) return false;
  for (size_t i = 0; i <= last; ++i) {
    const Type& type = graph.type(node.inputs[i]);
    if (type.isHostScalar() && i >= first + 2) continue;
    Shape expected = y.shape;
    if (i >= first) {
      if (type.rank() + 1 < y.rank()) return false;
      expected.assign(type.rank(), 1);
      expected[type.rank() + 1 - y.rank()] = y.shape[1];
    }
    if (type.shape != expected || type.placement != Placement::device) return false;
  }
  return true;
}

/// Calls a method with the shape, the numbers, the inputs that are not updated, and the outputs.
Claim batchNormClaim(std::string_view method, size_t inputs, const std::vector<Literal>& numbers) {
  return {std::vector(inputs, denseInput()), {}, [=](SourceFile& file, const LibraryCall& call) {
            const std::string name =
                declareCudnnObject(file, "runtime/cuda/batch_norm.hpp", "batch_norm",
                                   fmt::format("rt::BatchNorm<{}>", call.output.type.dtype.cType()));
            const Shape shape = asImages(call.output.type.shape);
            if (const auto full = shapeToPlanAhead(shape)) planAhead(file, name, spellExtents(call, *full));
            std::vector<std::string> arguments{spellExtents(call, shape)};
            for (size_t i = 0; i < inputs; ++i)
              arguments.push_back(call.inputs[i].type.isHostScalar() ? "nullptr" : call.inputs[i].pointer);
            for (const LibraryCall::Operand& output : call.outputs) arguments.push_back(output.pointer);
            for (const Literal& number : numbers) arguments.push_back(spellLiteral(number, float64));
            file.main.call(fmt::format("{}.{}", name, method), arguments);
          }};
}

class BatchNormFinder {
 public:
  explicit BatchNormFinder(const Graph& graph) : graph_(graph) {}

  std::vector<JointClaim> run() {
    forEachNode(graph_, Graph::root(), [&](const Node& node) {
      if (node.primitive == &prim::runningStatistic) updates_[statisticBehind(graph_, node)] = &node;
      if (node.primitive == &prim::normalize) findTraining(node);
      if (node.primitive == &prim::normalizeGrad) findGradient(node);
      if (node.primitive == &prim::normalizeFixed) findInference(node);
    });
    return std::move(claims_);
  }

 private:
  /// The update of a running statistic that comes with this batch norm, if there is one.
  const Node* takeUpdate(const Node& norm, std::optional<Value> statistic) {
    const auto found = statistic ? updates_.find(*statistic) : updates_.end();
    if (found == updates_.end()) return nullptr;
    const Node* update = updates_.extract(found).mapped();
    const ValueInfo& result = graph_[update->outputs[0]];
    return result.region == graph_[norm.outputs[0]].region && result.type.rank() == 1 ? update : nullptr;
  }

  void findTraining(const Node& node) {
    const std::vector<Value>& in = node.inputs;
    if (!isPlainBatchNorm(graph_, node, 1, 4) || !fitsOneCall(graph_.type(in[0]).shape)) return;
    const Value mean = beforeReshapes(graph_, in[1]);
    JointClaim joint{{in[0], in[3], in[4]}, {node.outputs[0], mean, beforeReshapes(graph_, in[2])}, {}};
    const Node* ofMean = takeUpdate(node, mean);
    const Node* ofVariance = takeUpdate(node, varianceOfScale(graph_, in[2]));
    if (ofMean == nullptr || ofVariance == nullptr || realOf(*ofMean, "momentum") != realOf(*ofVariance, "momentum")) {
      joint.claim = batchNormClaim("train", 3, {realOf(node, "eps")});
    } else {
      joint.claim = batchNormClaim("train", 3, {realOf(node, "eps"), realOf(*ofMean, "momentum")});
      for (const Node* update : {ofMean, ofVariance}) {
        joint.claim.inputs.push_back({.becomes = joint.outputs.size()});
        joint.inputs.push_back(update->inputs[0]);
        joint.outputs.push_back(update->outputs[0]);
      }
    }
    claims_.push_back(std::move(joint));
  }

  void findGradient(const Node& node) {
    const std::vector<Value>& in = node.inputs;
    if (!isPlainBatchNorm(graph_, node, 2, 6) || !fitsOneCall(graph_.type(in[1]).shape)) return;
    claims_.push_back({{in[1], in[4], in[2], in[3], in[0]},
                       {node.outputs[0], beforeReshapes(graph_, in[6]), beforeReshapes(graph_, in[5])},
                       batchNormClaim("backward", 5, {realOf(node, "eps")})});
  }

  void findInference(const Node& node) {
    const std::vector<Value>& in = node.inputs;
    const auto variance = varianceOfScale(graph_, in[2]);
    const Shape& x = graph_.type(in[0]).shape;
    if (!variance || !isPlainBatchNorm(graph_, node, 1, 4) || exceedsCudnn({x.begin() + 1, x.end()})) return;
    claims_.push_back(
        {{in[0], in[3], in[4], in[1], *variance}, node.outputs, batchNormClaim("infer", 5, {realOf(node, "eps")})});
  }

  const Graph& graph_;
  std::unordered_map<Value, const Node*> updates_;  // the latest for each statistic
  std::vector<JointClaim> claims_;
};

}  // namespace

std::vector<JointClaim> claimBatchNorms(const Graph& graph) { return BatchNormFinder(graph).run(); }

}  // namespace wick::core
