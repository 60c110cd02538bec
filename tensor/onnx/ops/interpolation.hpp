#pragma once

#include <wick/tensor/onnx/ops/common.hpp>

// Reading an axis between its elements. The value at a coordinate is a weighted sum of the elements around it.

namespace wick::core::onnx::ops {

/// Elements of one axis and their weights, along a last axis of taps. The positions are whole numbers in a floating
/// dtype, and may lie outside the axis.
struct Taps {
  Rep<Tensor> positions, weights;
};

/// The weight of an element by its distance: a triangle, or Keys's cubic with the constant `a`.
struct Filter {
  bool cubic = false;
  double a = -0.75;

  /// The distance from which the weight is zero.
  int64_t radius() const { return cubic ? 2 : 1; }
  Rep<Tensor> operator()(const Rep<Tensor>& distance) const;
  /// The taps for each coordinate: `reach` elements on either side, whose distances count `narrowing` times.
  Taps around(const Rep<Tensor>& coordinates, const Dim& reach, const Rep<double>& narrowing) const;
  Taps around(const Rep<Tensor>& coordinates) const { return around(coordinates, radius(), 1.0); }
};

/// Whether each position lies in an axis of that size, and the index of the nearest that does.
Rep<Tensor> liesWithin(const Rep<Tensor>& positions, const Dim& size);
Rep<Tensor> nearestWithin(const Rep<Tensor>& positions, const Dim& size);

}  // namespace wick::core::onnx::ops
