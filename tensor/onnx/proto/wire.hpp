#pragma once

#include <wick/tensor/onnx/proto/messages.hpp>

#include <functional>
#include <string_view>

// Between protobuf's bytes and plain data. An Error says what is wrong, and leaves naming the file to the caller.

namespace wick::core::onnx::proto {

/// Where a tensor's bytes lie, if they are not in the model's own file.
struct Sidecar {
  std::string location;
  int64_t offset, length;
};

using ReadSidecar = std::function<std::shared_ptr<const std::string>(const Sidecar&)>;

Model decodeModel(std::string_view bytes, const ReadSidecar& readSidecar);
Tensor decodeTensor(std::string_view bytes, const ReadSidecar& readSidecar);
std::string encodeModel(const Model& model);

}  // namespace wick::core::onnx::proto
