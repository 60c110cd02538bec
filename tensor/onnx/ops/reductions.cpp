#include <wick/staging/record/trace.hpp>
#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/cumsum.hpp>
#include <wick/tensor/ops/statistics.hpp>

// Reductions, running totals, and the positions of extremes.

namespace wick::core::onnx::ops {
namespace {

using Reducer = Rep<Tensor> (*)(const TensorArg& x, const Axes& axes, bool keepDims);

/// The axes were an attribute at first, and became an input.
Integers listedAxes(const Op& op) {
  if (!op.has(1)) return op.integersOr("axes", {});
  return numel(op[1].shape()) == 0 ? Integers() : op.knownIntegers(1);
}

Converter reductionConverter(std::string_view name, Reducer reduce) {
  return {name, [reduce](const Op& op) -> Outputs {
            const Rep<Tensor> x = op[0];
            const Integers axes = listedAxes(op);
            const bool keepDims = flag(op, "keepdims", true);
            // Over no axis, each element is a reduction of its own, and is still squared or whatever the operator does.
            if ((flag(op, "noop_with_empty_axes") && axes.empty()) || x.rank() == 0)
              return {cast(reduce(unsqueeze(x, 0), 0, false), x.dtype())};
            return {cast(reduce(x, axes.empty() ? Axes() : Axes(axes), keepDims), x.dtype())};
          }};
}

/// Wick's extremes refuse an empty axis, where ONNX's give the value that loses to all others.
Rep<Tensor> withEmptyFilled(Rep<Tensor> x, const Axes& axes, bool greatest) {
  for (const int64_t axis : axes.of(typeOf(x.read()))) {
    Shape shape = x.shape();
    if (std::exchange(shape[axis], 1) == 0) x = extremes(shape, x.dtype(), greatest);
  }
  return x;
}

Rep<Tensor> greatestOf(const TensorArg& x, const Axes& axes, bool keepDims) {
  return max(withEmptyFilled(x, axes, false), axes, keepDims);
}

Rep<Tensor> leastOf(const TensorArg& x, const Axes& axes, bool keepDims) {
  return min(withEmptyFilled(x, axes, true), axes, keepDims);
}

/// Integers in float64, since Wick would take float32 and lose digits.
Rep<Tensor> asReal(const Rep<Tensor>& x) { return x.dtype().isFloating() ? x : cast(x, float64); }

Rep<Tensor> meanOf(const TensorArg& x, const Axes& axes, bool keepDims) { return mean(asReal(x), axes, keepDims); }

Rep<Tensor> sumOfMagnitudes(const TensorArg& x, const Axes& axes, bool keepDims) { return sum(abs(x), axes, keepDims); }

Rep<Tensor> sumOfSquares(const TensorArg& x, const Axes& axes, bool keepDims) { return sum(square(x), axes, keepDims); }

Rep<Tensor> lengthOf(const TensorArg& x, const Axes& axes, bool keepDims) { return norm(asReal(x), 2, axes, keepDims); }

Rep<Tensor> logOfSum(const TensorArg& x, const Axes& axes, bool keepDims) {
  return log(sum(asReal(x), axes, keepDims));
}

Rep<Tensor> logOfSumOfExps(const TensorArg& x, const Axes& axes, bool keepDims) {
  return logsumexp(withEmptyFilled(asReal(x), axes, false), axes, keepDims);
}

Outputs extremePosition(const Op& op, Rep<Tensor> (*first)(const TensorArg&, std::optional<int64_t>, bool)) {
  const Rep<Tensor> x = op[0];
  const int64_t axis = op.integerOr("axis", 0);
  const bool keepDims = flag(op, "keepdims", true);
  if (!flag(op, "select_last_index")) return {first(x, axis, keepDims)};
  const Rep<int64_t> last = x.size(axis) - 1;
  return {last - first(flip(x, axis), axis, keepDims)};
}

Outputs runningTotals(const Op& op, Rep<Tensor> (*totals)(const TensorArg&, int64_t), int neutral) {
  const int64_t axis = singleInteger(op, 1);
  const bool reverse = flag(op, "reverse");
  Rep<Tensor> x = reverse ? flip(op[0], axis) : op[0];
  if (flag(op, "exclusive")) x = padAxis(x, axis, 1, -1, neutral);
  const Rep<Tensor> y = cast(totals(x, axis), x.dtype());
  return {reverse ? flip(y, axis) : y};
}

const Converter reductionConverters[]{
    reductionConverter("ReduceL1", sumOfMagnitudes),
    reductionConverter("ReduceL2", lengthOf),
    reductionConverter("ReduceLogSum", logOfSum),
    reductionConverter("ReduceLogSumExp", logOfSumOfExps),
    reductionConverter("ReduceMax", greatestOf),
    reductionConverter("ReduceMean", meanOf),
    reductionConverter("ReduceMin", leastOf),
    reductionConverter("ReduceProd", prod),
    reductionConverter("ReduceSum", sum),
    reductionConverter("ReduceSumSquare", sumOfSquares),
    {"ArgMax", +[](const Op& op) { return extremePosition(op, argmax); }},
    {"ArgMin", +[](const Op& op) { return extremePosition(op, argmin); }},
    {"CumProd", +[](const Op& op) { return runningTotals(op, cumprod, 1); }},
    {"CumSum", +[](const Op& op) { return runningTotals(op, cumsum, 0); }},
};

}  // namespace
}  // namespace wick::core::onnx::ops
