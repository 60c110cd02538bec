#pragma once

#include <wick/tensor/elementwise/operand.hpp>

// Logic on each bit of integers in two's complement, or of bools, with broadcasting.

namespace wick::core {

/// The bits that are set in both, in either, and in just one. The second operand may be a plain number.
Rep<Tensor> bitwiseAnd(const TensorArg& a, const detail::Operand& b);
Rep<Tensor> bitwiseOr(const TensorArg& a, const detail::Operand& b);
Rep<Tensor> bitwiseXor(const TensorArg& a, const detail::Operand& b);

/// Every bit flipped.
Rep<Tensor> bitwiseNot(const TensorArg& x);

}  // namespace wick::core
