#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/loss.hpp>
#include <wick/tensor/ops/softmax.hpp>

namespace wick::core::onnx::ops {
namespace {

Rep<Tensor> labelLoss(const Op& op, const Rep<Tensor>& logProbabilities) {
  ClassLossOptions options{.weight = optionalInput(op, 2)};
  if (op.hasAttribute("ignore_index")) options.ignoreIndex = op.integer("ignore_index");
  const std::string reduction = choice(op, "reduction", {"mean", "sum", "none"});
  if (reduction != "mean") options.reduction = reduction == "sum" ? Reduction::sum : Reduction::none;
  return nllLoss(logProbabilities, op[1], options);
}

Outputs convertNegativeLogLikelihoodLoss(const Op& op) { return {labelLoss(op, ranked(op, 0, 2))}; }

Outputs convertSoftmaxCrossEntropyLoss(const Op& op) {
  const Rep<Tensor> logProbabilities = logSoftmax(op[0], 1);
  return {labelLoss(op, logProbabilities), logProbabilities};
}

const Converter lossConverters[]{
    {"NegativeLogLikelihoodLoss", convertNegativeLogLikelihoodLoss},
    {"SoftmaxCrossEntropyLoss", convertSoftmaxCrossEntropyLoss},
};

}  // namespace
}  // namespace wick::core::onnx::ops
