#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/proto/messages.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace wick::core::onnx::proto {
namespace {

/// In the order of their numbers. Wick's own have its names.
constexpr std::array elementTypeNames{
    "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
    "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
    "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};

template <class T>
T elementAt(const std::string& bytes, int64_t position) {
  T element{};
  std::memcpy(&element, bytes.data() + position * sizeof(T), sizeof(T));
  return element;
}

}  // namespace

ElementType ElementType::of(DType dtype) {
  const auto* found = std::ranges::find(elementTypeNames, dtype.name());
  if (found == elementTypeNames.end()) throw Error(fmt::format("ONNX has no element type {}", dtype.name()));
  return {found - elementTypeNames.begin()};
}

std::optional<DType> ElementType::dtype() const {
  for (const DType dtype : {float32, int64, boolean, int32, float64, uint8})
    if (of(dtype).code == code) return dtype;
  return std::nullopt;
}

std::string ElementType::name() const {
  return code >= 0 && code < std::ssize(elementTypeNames) ? elementTypeNames[code] : fmt::format("type {}", code);
}

int64_t Tensor::count() const {
  if (shape.size() > mostAxes) throw Error(fmt::format("the tensor {} has more than {} axes", quote(name), mostAxes));
  int64_t product = 1;  // without the zeros, since strides must not overflow either
  for (const int64_t size : shape) {
    if (size < 0 || size > (INT64_MAX >> 5) / product)
      throw Error(fmt::format("the tensor {} has the impossible shape [{}]", quote(name), fmt::join(shape, ", ")));
    product *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

Literal Tensor::operator[](int64_t position) const {
  const DType dtype = type.dtype().value();
  if (dtype == float32) return double{elementAt<float>(*bytes, position)};
  if (dtype == float64) return elementAt<double>(*bytes, position);
  if (dtype == int64) return elementAt<int64_t>(*bytes, position);
  if (dtype == int32) return int64_t{elementAt<int32_t>(*bytes, position)};
  return int64_t{elementAt<uint8_t>(*bytes, position)};
}

}  // namespace wick::core::onnx::proto
