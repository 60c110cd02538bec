#pragma once

#include <wick/staging/primitive/primitive.hpp>

#include <memory>
#include <string>

// Tensors whose elements are known while staging, but are too many for the source: an imported model's weights.

namespace wick::core {

namespace prim {
/// The host tensor that the program's file of weights holds under "name", with a "dtype" and a "shape".
extern const Primitive stored;
}  // namespace prim

/// Records a host tensor of a constant shape, whose elements go to `Source::weights`. They are row-major, in the
/// machine's byte order. If the name is taken by other bytes, a number is added to it.
Value storeTensor(std::string name, DType dtype, const Shape& shape, std::shared_ptr<const std::string> bytes);

}  // namespace wick::core
