#pragma once

#include <wick/tensor/onnx/proto/messages.hpp>

#include <string>

// Reading models and lone tensors while staging. Every fault is an Error that starts with the file's name.

namespace wick::core::onnx::proto {

/// Reads a model, with the weights in its sidecar files. Those must lie in or under its own folder.
Model readModel(const std::string& path);

/// Reads a lone TensorProto, as ONNX's test data has them in `.pb` files. Its type must be one of Wick's.
Tensor readTensor(const std::string& path);

/// Reads an npy file as a program would, converted to `dtype`.
Tensor readNpy(const std::string& path, DType dtype);

/// Either of the two, by the name's ending. A TensorProto must have `dtype` already.
Tensor readArray(const std::string& path, DType dtype);

/// Writes an npy file.
void writeNpy(const std::string& path, const Tensor& tensor);

}  // namespace wick::core::onnx::proto
