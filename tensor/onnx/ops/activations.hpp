#pragma once

#include <wick/tensor/onnx/ops/common.hpp>

namespace wick::core::onnx::ops {

/// An activation with up to two constants. Recurrent operators name these too.
struct Activation {
  std::string_view name;
  Rep<Tensor> (*function)(const Rep<Tensor>& x, double alpha, double beta);
  std::optional<double> alpha = {}, beta = {};  ///< The default of each constant that it takes.

  Rep<Tensor> operator()(const Rep<Tensor>& x) const { return function(x, alpha.value_or(0), beta.value_or(0)); }
};

/// The activation of that name. If there is none, the node is refused.
Activation activationNamed(std::string_view name);

}  // namespace wick::core::onnx::ops
