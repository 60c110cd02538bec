#pragma once

#include <map>
#include <wick/backends/jit/loaded_library.hpp>
#include <wick/codegen/toolchain/cache.hpp>
#include <wick/staging/entry_point.hpp>
#include <wick/tensor/onnx/proto/messages.hpp>
#include <wick/tools/command_line.hpp>

namespace wick::core::tools {

using Array = onnx::proto::Tensor;

/// An entry point of the source's library, loaded into the command. So `verify` and `bench` judge what would be
/// shipped.
class EntryCall {
 public:
  EntryCall(const Invocation& invocation, const Reply& library, const Cache& cache);

  const detail::EntrySignature& signature() const { return signature_; }
  /// The arrays of `--input`, by the position of their input.
  std::map<size_t, Array> readInputs(const std::vector<std::string>& pairs) const;

  /// Gives all the inputs, and makes room for the outputs.
  void prepare(std::vector<Array> inputs);
  void call();
  /// Those of the last call.
  std::vector<Array> outputs() const;

 private:
  rt::Status tryCall();

  detail::EntrySignature signature_;
  LoadedLibrary library_;
  std::vector<Array> inputs_;
  std::vector<std::string> room_;
  std::vector<rt::InputTensor> passed_;
  std::vector<rt::OutputTensor> returned_;
  rt::Message message_{};
};

/// "float32[2, 3]".
std::string typeText(const Array& array);

}  // namespace wick::core::tools
