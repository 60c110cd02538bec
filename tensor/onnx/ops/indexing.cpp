#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/op_loop.hpp>

// Gathers and scatters.

namespace wick::core::onnx::ops {
namespace {

Outputs convertGatherElements(const Op& op) { return {gather(op[0], op.integerOr("axis", 0), op[1])}; }

/// `scatter`, with the node's "reduction".
Rep<Tensor> scatterReducing(const Op& op, const Rep<Tensor>& x, int64_t axis, const Rep<Tensor>& indices,
                            const Rep<Tensor>& updates) {
  const std::string how = choice(op, "reduction", {"none", "add", "mul", "max", "min"});
  if (how == "none") return scatter(x, axis, indices, updates);
  if (how == "add") return scatterAdd(x, axis, indices, updates);
  // Within one slice of the indices, no two updates meet.
  Var<Tensor> y = x;
  Var<int64_t> i = 0;
  const auto applySlice = [&] {
    const Rep<Tensor> at = narrow(indices, axis, i, 1);
    const Rep<Tensor> old = gather(y, axis, at);
    const Rep<Tensor> update = narrow(updates, axis, i, 1);
    y = scatter(y, axis, at, how == "mul" ? old * update : how == "max" ? maximum(old, update) : minimum(old, update));
    i += 1;
  };
  detail::whileInOp([&] { return i < indices.size(axis); }, applySlice);
  return y;
}

Outputs convertScatterElements(const Op& op) {
  return {scatterReducing(op, op[0], op.integerOr("axis", 0), op[1], op[2])};
}

/// x as a list of the slices that tuples of indices name, and the position of each tuple in that list.
struct Tuples {
  Rep<Tensor> slices, positions;
};

/// Input 1 has the tuples in its last axis. It shares its first `batchAxes` axes with input 0.
Tuples tuplesOf(const Op& op, int64_t batchAxes) {
  const Rep<Tensor> x = op[0];
  const Rep<Tensor> indices = ranked(op, 1, 1);
  const Shape shape = x.shape();
  const auto depth = indices.shape().back().constant();
  if (batchAxes < 0 || batchAxes >= indices.rank()) op.refuse("batch_dims must be below the rank of the indices");
  if (!depth || *depth < 1 || batchAxes + *depth > x.rank())
    op.refuse("the last size of the indices must be a constant, from 1 to the number of axes to index");
  Shape batch(shape.begin(), shape.begin() + batchAxes);
  batch.resize(indices.rank() - 1, 1);
  Rep<Tensor> positions = reshape(Tensor::arange(numel(batch)), batch);
  for (int64_t d = 0; d < *depth; ++d) {
    const Dim& size = shape[batchAxes + d];
    const Rep<Tensor> index = detail::checkedRange(select(indices, -1, d), "index", 0 - size, size);
    positions = positions * Rep<int64_t>(size) + index;
  }
  return {flatten(x, 0, batchAxes + *depth - 1), positions};
}

Outputs convertGatherND(const Op& op) {
  const auto [slices, positions] = tuplesOf(op, op.integerOr("batch_dims", 0));
  return {take(slices, positions, 0)};
}

Outputs convertScatterND(const Op& op) {
  const auto [slices, positions] = tuplesOf(op, 0);
  const Shape shape = joined({numel(positions.shape())}, sizesFrom(slices, 1));
  const Rep<Tensor> rows = broadcastTo(alongAxis(positions, 0, slices.rank()), shape);
  return {reshape(scatterReducing(op, slices, 0, rows, reshape(op[2], shape)), op[0].shape())};
}

Outputs convertTensorScatter(const Op& op) {
  const Rep<Tensor> cache = ranked(op, 0, 2);
  const Rep<Tensor> update = ranked(op, 1, cache.rank(), cache.rank());
  const int64_t axis = axisIn(cache, op.integerOr("axis", -2));
  Rep<Tensor> positions = alongAxis(Tensor::arange(update.shape()[axis]), axis, cache.rank());
  if (op.has(2)) positions = positions + alongAxis(op[2], 0, cache.rank());
  if (choice(op, "mode", {"linear", "circular"}) == "circular") positions = positions % cache.size(axis);
  return {scatter(cache, axis, broadcastTo(positions, update.shape()), update)};
}

Outputs convertReverseSequence(const Op& op) {
  const Rep<Tensor> x = ranked(op, 0, 2);
  const int64_t time = axisIn(x, op.integerOr("time_axis", 0));
  const Rep<Tensor> lengths = alongAxis(op[1], axisIn(x, op.integerOr("batch_axis", 1)), x.rank());
  const Rep<Tensor> step = alongAxis(Tensor::arange(x.shape()[time]), time, x.rank());
  const Rep<Tensor> mirrored = lengths - 1 - step;
  return {gather(x, time, broadcastTo(where(step < lengths, mirrored, step), x.shape()))};
}

const Converter indexingConverters[]{
    {"GatherElements", convertGatherElements},   {"GatherND", convertGatherND},
    {"ReverseSequence", convertReverseSequence}, {"Scatter", convertScatterElements},
    {"ScatterElements", convertScatterElements}, {"ScatterND", convertScatterND},
    {"TensorScatter", convertTensorScatter},
};

}  // namespace
}  // namespace wick::core::onnx::ops
