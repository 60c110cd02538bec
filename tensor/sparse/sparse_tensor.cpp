#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <algorithm>

namespace wick::core {
namespace {

using detail::SparsePattern;

SparseTensor withEachArray(const SparseTensor& tensor, const std::function<Rep<Tensor>(const Rep<Tensor>&)>& change) {
  SparsePattern pattern = *SparsePattern::of(tensor);
  for (SparsePattern::Level& level : pattern.levels)
    for (Value* array : {&level.starts, &level.coordinates})
      if (*array) *array = change(Rep<Tensor>::wrap(*array)).read();
  return SparsePattern::tensor(std::make_shared<const SparsePattern>(std::move(pattern)), change(tensor.values()));
}

}  // namespace

SparseFormat SparseFormat::csr() { return {{Level::dense, Level::compressed}}; }
SparseFormat SparseFormat::csc() { return {{Level::dense, Level::compressed}, {1, 0}}; }
SparseFormat SparseFormat::dcsr() { return csf(2); }
SparseFormat SparseFormat::csf(int64_t rank) {
  return {std::vector(std::clamp<int64_t>(rank, 0, 64), Level::compressed)};
}

SparsePattern::Walk detail::SparsePattern::walkIn(tc::Statement& statement) const {
  Walk walk{tc::Places(shape.size()), 0};
  auto next = statement.axes.begin();
  for (const Level& level : levels) {
    const Axis axis = Axis::fresh(level.starts ? level.count : shape[level.dimension]);
    next = statement.axes.insert(next, axis) + 1;
    if (!level.starts) {
      walk.coordinates[level.dimension] = {axis.index()};
      walk.position = walk.position * axis.extent + axis.index();
      continue;
    }
    const auto starts = Rep<Tensor>::wrap(level.starts);
    statement.spans.push_back(
        {axis.id, statement.load(starts, {{walk.position}}), statement.load(starts, {{walk.position + 1}})});
    walk.position = axis.index();
    walk.coordinates[level.dimension] = {0, statement.load(Rep<Tensor>::wrap(level.coordinates), {{walk.position}})};
  }
  return walk;
}

Shape SparseTensor::shape() const { return pattern_->shape; }

SparseFormat SparseTensor::format() const {
  SparseFormat format;
  for (const SparsePattern::Level& level : pattern_->levels) {
    format.levels.push_back(level.starts ? SparseFormat::Level::compressed : SparseFormat::Level::dense);
    format.order.push_back(level.dimension);
  }
  return format;
}

Rep<Tensor> SparseTensor::coordinates(Here here) const {
  const OpScope scope("coordinates", here);
  tc::Statement statement;
  const SparsePattern::Walk walk = pattern_->walkIn(statement);
  statement.target = {{walk.position}};
  std::vector<Rep<Tensor>> rows;
  for (const tc::Place& place : walk.coordinates) {
    statement.value = place.data ? *place.data : statement.index(place.index);
    rows.push_back(stageStatement(statement, {pattern_->count()}, {}, typeOf(values_.read()).placement));
  }
  return stack(rows, 0);
}

SparseTensor SparseTensor::withValues(const TensorArg& values) const {
  const OpScope scope("withValues", values.here);
  const std::string cause = "expected a vector with a value for each stored entry, not " + typeOf(values.read()).str();
  if (values.rank() != 1) reject(cause);
  requireEqual(values.shape()[0], pattern_->count(), cause);
  return {pattern_, Rep<Tensor>::wrap(withShape(values.read(), {pattern_->count()}))};
}

Rep<Tensor> SparseTensor::toDense(Here here) const {
  const OpScope scope("toDense", here);
  tc::Statement statement;
  const SparsePattern::Walk walk = pattern_->walkIn(statement);
  statement.target = walk.coordinates;
  statement.combine = Combine::add;
  statement.value = statement.load(values_, {{walk.position}});
  return stageStatement(statement, shape(), {}, typeOf(values_.read()).placement);
}

SparseTensor SparseTensor::transferToGPU(Here here) const {
  return withEachArray(*this, [&](const Rep<Tensor>& array) { return array.transferToGPU(here); });
}

SparseTensor SparseTensor::transferToCPU(Here here) const {
  return withEachArray(*this, [&](const Rep<Tensor>& array) { return array.transferToCPU(here); });
}

SparseTensor transpose(const SparseTensor& matrix, Here here) {
  const OpScope scope("transpose", here);
  SparsePattern pattern = *SparsePattern::of(matrix);
  if (pattern.shape.size() != 2) reject("expected a matrix, not " + toString(pattern.shape));
  std::swap(pattern.shape[0], pattern.shape[1]);
  for (SparsePattern::Level& level : pattern.levels) level.dimension = 1 - level.dimension;
  return SparsePattern::tensor(std::make_shared<const SparsePattern>(std::move(pattern)), matrix.values());
}

}  // namespace wick::core
