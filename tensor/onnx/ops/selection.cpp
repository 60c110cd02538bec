#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/cumsum.hpp>
#include <wick/tensor/ops/op_loop.hpp>
#include <wick/tensor/ops/sort.hpp>

// Operators that choose elements by their values. For all but TopK, the size of the result comes from the data.

namespace wick::core::onnx::ops {
namespace {

Outputs convertTopK(const Op& op) {
  ignore(op, "sorted");
  const Dim k = op.opset() < 10 ? op.integer("k") : singleSize(op, 1);
  const Sorted best = topk(op[0], k, op.integerOr("axis", -1), flag(op, "largest", true));
  return {best.values, best.indices};
}

Outputs convertNonZero(const Op& op) {
  const Rep<Tensor> x = op[0];
  Rep<Tensor> positions = truePositions(cast(flatten(x), boolean));
  if (x.rank() == 0) return {Tensor::zeros({0, positions.shape()[0]}, int64)};
  Outputs coordinates(x.rank());
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const Rep<int64_t> size = Dim::max(x.shape()[axis], 1);
    coordinates[axis] = positions % size;
    positions = truncDivide(positions, size);
  }
  return {stack(coordinates)};
}

Outputs convertCompress(const Op& op) {
  const Rep<Tensor> positions = truePositions(ranked(op, 1, 1, 1));
  return {op.hasAttribute("axis") ? take(op[0], positions, op.integer("axis")) : take(op[0], positions)};
}

/// The order that sorts the rows of a matrix as words are. Sorts are stable, so the last column goes first.
Rep<Tensor> rowOrder(const Rep<Tensor>& rows) {
  Var<Tensor> order = Tensor::arange(rows.shape()[0]);
  Var<int64_t> column = rows.size(1);
  const auto sortByColumn = [&] {
    column -= 1;
    order = take(order, argsort(take(select(rows, 1, column), order, 0)), 0);
  };
  detail::whileInOp([&] { return column > 0; }, sortByColumn);
  return order;
}

Outputs convertUnique(const Op& op) {
  const Rep<Tensor> x = op.hasAttribute("axis") ? op[0] : flatten(op[0]);
  const int64_t axis = op.integerOr("axis", 0);
  const Rep<Tensor> rows = flatten(unsqueeze(transpose(x, 0, axis), 1), 1);
  const Rep<Tensor> order = rowOrder(rows);
  const Rep<Tensor> inOrder = take(rows, order, 0);
  const Rep<Tensor> differs = any(inOrder != padAxis(inOrder, 0, 1, -1), 1);
  const Rep<Tensor> starts = differs || Tensor::arange(rows.shape()[0]) == 0;
  Rep<Tensor> firsts = take(order, truePositions(starts), 0);
  Rep<Tensor> groups = scatter(order, 0, order, cumsum(starts, 0) - 1);
  if (!flag(op, "sorted", true)) {
    const Sorted byAppearance = sort(firsts);
    firsts = byAppearance.values;
    groups = take(argsort(byAppearance.indices), groups, 0);
  }
  const Rep<Tensor> ones = onesLike(groups);
  return {take(x, firsts, axis), firsts, groups, scatterAdd(zerosLike(firsts), 0, groups, ones)};
}

const Converter selectionConverters[]{
    {"Compress", convertCompress},
    {"NonZero", convertNonZero},
    {"TopK", convertTopK},
    {"Unique", convertUnique},
};

}  // namespace
}  // namespace wick::core::onnx::ops
