#pragma once

#include <wick/staging/record/checks.hpp>
#include <wick/staging/var.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/clamp.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/onnx/op.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/pad.hpp>
#include <wick/tensor/ops/reduce.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>

#include <initializer_list>
#include <limits>
#include <optional>

// What the converters of all families share. A model is not trusted, so whatever a converter is about to index, such as
// a shape or a list of strides, it first checks through these.

namespace wick::core::onnx::ops {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An attribute that is 0 or 1.
bool flag(const Op& op, std::string_view name, bool usual = false);
/// A text attribute, which must be one of the choices. The first is its default.
std::string choice(const Op& op, std::string_view name, std::initializer_list<std::string_view> choices);
/// An attribute that counts something, and so is at least 1.
int64_t positive(const Op& op, std::string_view name, std::optional<int64_t> usual = {});
/// Accepts an attribute that makes no difference here.
void ignore(const Op& op, std::string_view integerName);

std::optional<Rep<Tensor>> optionalInput(const Op& op, size_t input);
/// An input, which must have a rank from `least` to `most`.
Rep<Tensor> ranked(const Op& op, size_t input, int64_t least, int64_t most = INT64_MAX);
/// An input of one element, as a tensor of rank 0.
Rep<Tensor> single(const Op& op, size_t input);
/// The same as a size, and as a number that must be known while staging.
Dim singleSize(const Op& op, size_t input);
int64_t singleInteger(const Op& op, size_t input);

/// An axis of x, counted from the front.
int64_t axisIn(const Rep<Tensor>& x, int64_t axis);
/// The axes of x from `first` on, and their sizes.
Integers axesFrom(const Rep<Tensor>& x, int64_t first);
Shape sizesFrom(const Rep<Tensor>& x, int64_t first);
Shape joined(Shape front, const Shape& back);

/// A vector, shaped to broadcast along one axis of a tensor of that rank.
Rep<Tensor> alongAxis(const Rep<Tensor>& vector, int64_t axis, int64_t rank);
/// `pad` for one axis. A negative width cuts.
Rep<Tensor> padAxis(const Rep<Tensor>& x, int64_t axis, const Dim& before, const Dim& after,
                    const Tensor::Scalar& value = 0, PadMode mode = PadMode::constant);
/// x in `dtype`. If that holds integers, x is rounded, and held to their range.
Rep<Tensor> saturated(const Rep<Tensor>& x, DType dtype);
/// The least or the greatest value of a dtype, over a shape.
Rep<Tensor> extremes(const Shape& shape, DType dtype, bool greatest);
/// The positions at which a bool vector is true. Their number comes from the data.
Rep<Tensor> truePositions(const Rep<Tensor>& mask);

}  // namespace wick::core::onnx::ops
