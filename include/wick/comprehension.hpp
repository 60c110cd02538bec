#pragma once

// New ops from a line of maths, and sparse tensors.

#include <wick/tensor/comprehension/comprehension.hpp>

// NOLINTBEGIN(misc-unused-using-decls)
namespace wick {

using core::Comprehension, core::SparseFormat, core::SparseTensor;
using core::matmul, core::mttkrp, core::sampledMatmul, core::transpose;

}  // namespace wick
// NOLINTEND(misc-unused-using-decls)
