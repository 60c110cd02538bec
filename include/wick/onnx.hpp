#pragma once

// ONNX models as modules.

#include <wick/tensor/onnx/model.hpp>

// NOLINTBEGIN(misc-unused-alias-decls)
namespace wick {

namespace onnx = core::onnx;

}  // namespace wick
// NOLINTEND(misc-unused-alias-decls)
