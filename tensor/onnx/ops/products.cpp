#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/einsum.hpp>
#include <wick/tensor/ops/matmul.hpp>
#include <wick/tensor/ops/op_loop.hpp>

// Linear algebra.

namespace wick::core::onnx::ops {
namespace {

Outputs convertMatMul(const Op& op) { return {matmul(op[0], op[1])}; }

Outputs convertGemm(const Op& op) {
  ignore(op, "broadcast");
  const auto matrix = [&](size_t input, std::string_view transposed) {
    const Rep<Tensor> x = ranked(op, input, 2, 2);
    return flag(op, transposed) ? transpose(x) : x;
  };
  const auto scaled = [](const Rep<Tensor>& x, double factor) { return factor == 1 ? x : x * factor; };
  const Rep<Tensor> a = matrix(0, "transA");
  Rep<Tensor> y = scaled(matmul(a, matrix(1, "transB")), op.realOr("alpha", 1));
  if (const double beta = op.realOr("beta", 1); op.has(2) && beta != 0) y = y + scaled(ranked(op, 2, 0, 2), beta);
  return {cast(y, a.dtype())};
}

Outputs convertEinsum(const Op& op) {
  Outputs operands;
  for (size_t i = 0; i < op.inputCount(); ++i) operands.push_back(op[i]);
  return {cast(einsum(op.text("equation"), operands), op[0].dtype())};
}

/// Gaussian elimination with partial pivoting, on all the matrices at once.
Outputs convertDet(const Op& op) {
  Var<Tensor> a = ranked(op, 0, 2);
  Shape batch = a.shape();
  const Dim size = requireEqual(batch.end()[-2], batch.back(), "the matrices must be square");
  batch.resize(batch.size() - 2);
  const Rep<Tensor> rows = unsqueeze(Tensor::arange(size), 1);
  Var<Tensor> product = Tensor::ones(joined(batch, {1, 1}), a.dtype());
  Var<int64_t> k = 0;
  const auto eliminate = [&] {
    const Rep<Tensor> best = argmax(where(rows >= k, abs(narrow(a, -1, k, 1)), -1), -2, true);
    const Rep<Tensor> pivotRow = gather(a, -2, broadcastTo(best, joined(batch, {1, size})));
    const Rep<Tensor> pivot = narrow(pivotRow, -1, k, 1);
    // Row k is not read again, so only the other half of the swap is made.
    const Rep<Tensor> swapped = where(rows == best, narrow(a, -2, k, 1), a);
    a = swapped - narrow(swapped, -1, k, 1) / where(pivot == 0, 1, pivot) * pivotRow;
    product *= where(best == k, pivot, -pivot);
    k += 1;
  };
  detail::whileInOp([&] { return k < Rep<int64_t>(size); }, eliminate);
  return {reshape(product, batch)};
}

const Converter productConverters[]{
    {"Det", convertDet, "The gradient is for matrices that have an inverse."},
    {"Einsum", convertEinsum},
    {"Gemm", convertGemm},
    {"MatMul", convertMatMul},
};

}  // namespace
}  // namespace wick::core::onnx::ops
