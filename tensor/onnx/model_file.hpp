#pragma once

#include <wick/staging/graph/graph.hpp>
#include <wick/tensor/onnx/proto/messages.hpp>

#include <tuple>

namespace wick::core::onnx {

/// A model that is ready to be staged: every operator is known, every name is defined once, nodes come after those that
/// they need, and nothing is nested or expands beyond the limits.
class ModelFile {
 public:
  /// The most nodes of a model once its local functions are written out.
  static constexpr int64_t mostNodes = 1'000'000;

  /// Reads and checks a file. Any `outputs`, which name values or nodes, replace the model's own, and what they do not
  /// need is dropped.
  explicit ModelFile(const std::string& path, const std::vector<std::string>& outputs = {});
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile() = default;

  const proto::Model& model() const { return model_; }
  const proto::Graph& graph() const { return model_.graph; }
  /// The main graph's initializer of this name, or null.
  const proto::Tensor* initializer(std::string_view name) const;
  /// The local function that a node calls, or null.
  const proto::Function* callee(const proto::Node& node) const;

  /// The file as a whole, and one node of it, as messages and comments cite them.
  Line line() const { return line_; }
  Origin origin(const proto::Node& node) const;

 private:
  Line line_;
  proto::Model model_;
  std::map<std::string_view, const proto::Tensor*> initializers_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const proto::Function*> functions_;
};

/// A name from a file, with what could disturb a terminal or a message escaped.
std::string printable(std::string_view name);

/// `Gemm "/fc/Gemm"`, or for a node without a name `Gemm giving "y"`.
std::string describe(const proto::Node& node);

/// The subgraphs in a node's attributes.
std::vector<proto::Graph*> subgraphsOf(const proto::Node& node);

}  // namespace wick::core::onnx
