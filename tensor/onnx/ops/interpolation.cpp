#include <wick/tensor/onnx/ops/interpolation.hpp>

namespace wick::core::onnx::ops {

Rep<Tensor> Filter::operator()(const Rep<Tensor>& distance) const {
  const Rep<Tensor>& d = distance;
  // Not `abs`: on an element, the slope must be the one towards the next, and not 0.
  if (!cubic) return where(d > 0, clampMin(1 - d, 0), clampMin(1 + d, 0));
  const Rep<Tensor> t = abs(d);
  const Rep<Tensor> inner = ((a + 2) * t - (a + 3)) * t * t + 1;
  const Rep<Tensor> outer = (((t - 5) * t + 8) * t - 4) * a;
  return where(t <= 1, inner, where(t < 2, outer, 0));
}

Taps Filter::around(const Rep<Tensor>& coordinates, const Dim& reach, const Rep<double>& narrowing) const {
  const Rep<Tensor> at = unsqueeze(coordinates, -1);
  const Rep<Tensor> offsets = Tensor::arange(reach * 2, at.dtype()) - Rep<int64_t>(reach - 1);
  const Rep<Tensor> positions = floor(at) + offsets;
  return {positions, (*this)((positions - at) * narrowing)};
}

Rep<Tensor> liesWithin(const Rep<Tensor>& positions, const Dim& size) {
  const Rep<Tensor> fromStart = positions >= 0;
  return fromStart && positions <= Rep<int64_t>(size - 1);
}

Rep<Tensor> nearestWithin(const Rep<Tensor>& positions, const Dim& size) {
  const Rep<Tensor> held = clampMax(positions, Rep<int64_t>(size - 1));
  return cast(where(held > 0, held, 0), int64);  // which also keeps a NaN from the cast
}

}  // namespace wick::core::onnx::ops
