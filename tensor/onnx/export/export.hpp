#pragma once

#include <wick/staging/graph/graph.hpp>

#include <string>

namespace wick::core::onnx {

/// What `wick export` is told.
struct ExportOptions {
  std::string entryPoint = {};  ///< It may be left out if there is only one.
  std::string weights = {};     ///< A file of the kinds that `loadWeights` reads.
};

/// The bytes of an ONNX model that computes one entry point of a staged snippet. One Error lists all that the outputs
/// depend on and ONNX cannot express.
std::string exportModel(Graph graph, const ExportOptions& options = {});

}  // namespace wick::core::onnx
