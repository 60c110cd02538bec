#pragma once

#include <wick/tensor/nn/module.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wick::core::detail {
struct ImportedModel;
}  // namespace wick::core::detail

namespace wick::core::onnx {

/// The options of a `Model`.
struct ModelOptions {
  /// Values or nodes whose results replace the model's outputs. What they do not need is dropped, weights included.
  std::vector<std::string> outputs = {};
  /// Initializers to train although they look like constants, as a learned scalar does.
  std::vector<std::string> trained = {};
};

/// An ONNX file as a module. Its floating initializers are Parameters under their names in the file, but for the
/// statistics of batch norm, which are buffers, and for scalars and settings such as a Resize's scales, which stay
/// constants.
class Model {
 public:
  /// Reads the file while staging. The program gets the initial weights from its own file of weights.
  explicit Model(const std::string& path, const ModelOptions& options = {}, Here here = Here::current());

  /// The first output of a model that has one input. With a mode, BatchNormalization and Dropout follow that and not
  /// the file, and training moves the running statistics.
  Rep<Tensor> operator()(const TensorArg& x, std::optional<nn::Mode> mode = {}) const;
  /// All outputs, given all inputs in the order of `inputNames`.
  std::vector<Rep<Tensor>> run(const std::vector<Rep<Tensor>>& inputs, std::optional<nn::Mode> mode = {},
                               Here here = Here::current()) const;

  std::vector<std::string> inputNames() const;
  std::vector<std::string> outputNames() const;
  /// The parameter or buffer of this name.
  Parameter weight(const std::string& name, Here here = Here::current()) const;
  /// The parameters whose names start so, for `nn::freeze`. There must be one at least.
  std::vector<Parameter> parameters(const std::string& prefix, Here here = Here::current()) const;

  static void forEachChild(auto& self, const auto& visit) {
    for (size_t i = 0; i < self.parameters_.size(); ++i) visit(self.parameterNames_[i], self.parameters_[i]);
    for (size_t i = 0; i < self.buffers_.size(); ++i) visit(self.bufferNames_[i], self.buffers_[i]);
  }

 private:
  std::shared_ptr<const detail::ImportedModel> imported_;
  std::vector<std::string> parameterNames_, bufferNames_;
  std::vector<Parameter> parameters_;
  std::vector<nn::Buffer> buffers_;
};

}  // namespace wick::core::onnx
