#pragma once

#include <wick/staging/rep.hpp>

namespace wick::core {

/// The running sums along an axis, in O(n log n). Integers and bools give int64. Reals are added up in float64.
Rep<Tensor> cumsum(const TensorArg& x, int64_t axis);

/// The running products, in the same way. The derivative is right at a zero too.
Rep<Tensor> cumprod(const TensorArg& x, int64_t axis);

}  // namespace wick::core
