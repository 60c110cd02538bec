#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/autodiff/as_written.hpp>
#include <wick/tensor/autodiff/jacobian.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/tensor.hpp>
#include <wick/tensor/vmap/vmap.hpp>

namespace wick::core {
namespace {

/// Every tensor of a type that has a single 1 among zeros, stacked.
Value basisOf(const Type& type) {
  const Override place(Trace::current().defaultPlacement, type.placement);
  const Rep<Tensor> positions = Tensor::arange(numel(type.shape));
  Shape shape = type.shape;
  shape.insert(shape.begin(), numel(type.shape));
  return reshape(cast(unsqueeze(positions, 1) == positions, type.dtype), shape).read();
}

}  // namespace

// One forward pass, and its pullback mapped over a basis of each result.
std::vector<Value> detail::stageJacobian(const std::vector<Leaf>& leaves, const ValueFunction& body, Line line) {
  const OpScope scope("jacobian", line);
  const WrittenTransform written("jacobian");
  const WithPullback linear = stageVjp(leaves, body, line);
  std::vector<Value> blocks;
  for (size_t output = 0; output < linear.value.size(); ++output) {
    const Type& type = typeOf(linear.value[output]);
    if (!type.dtype.isFloating()) reject("the function must return floating values, not " + type.str());
    const ValueFunction row = [&](const std::vector<Value>& cotangent) {
      const OpScope rowScope("jacobian", line);
      std::vector<Value> cotangents;
      cotangents.reserve(linear.value.size());
      for (const Value value : linear.value) cotangents.push_back(constantOf(int64_t{0}, typeOf(value)));
      cotangents[output] = cotangent[0];
      return linear.pullback(cotangents, line);
    };
    if (type.rank() == 0) {
      std::ranges::copy(row({constantOf(int64_t{1}, type)}), std::back_inserter(blocks));
      continue;
    }
    for (const Value rows : stageVmap(row, {basisOf(type)}, {std::nullopt}, line)) {
      Shape shape = type.shape;
      shape.insert(shape.end(), typeOf(rows).shape.begin() + 1, typeOf(rows).shape.end());
      blocks.push_back(reshape(Rep<Tensor>::wrap(rows), shape).read());
    }
  }
  written.finish({blocks});
  return blocks;
}

}  // namespace wick::core
