#pragma once

#include <wick/tensor/import/file_function.hpp>

#include <map>

namespace wick::core::onnx {

/// What the command line says about the call of a model.
struct CallOptions {
  /// Files for the inputs, npy or ONNX's own `.pb`, by the input's name. One is read while staging only if the model
  /// does not declare its rank, or if its elements decide a rank or an axis. The function then accepts no others.
  std::map<std::string, std::string> inputs = {};
  /// The inputs and initializers whose gradients are further results, as for `withGradients`.
  std::vector<std::string> gradients = {};
};

/// Reads a model as a function of its inputs. One that has an initializer is a parameter only if it is given a file.
FileFunction readFunction(const std::string& path, const CallOptions& options = {});

/// The inputs that have no initializer, in order.
std::vector<std::string> inputNamesOf(const std::string& path);

}  // namespace wick::core::onnx
