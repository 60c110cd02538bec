#pragma once

#include <wick/tensor/onnx/equal_sizes.hpp>
#include <wick/tensor/onnx/model_file.hpp>

#include <functional>
#include <unordered_map>

// Staging a model: its nodes are converted one by one, and subgraphs and local functions where they are used.

namespace wick::core::onnx {

class Step;

/// What staging a Loop's body has shown about it.
struct LoopPlan {
  bool stopsEarly = false;
  std::set<std::pair<size_t, size_t>> varying = {};  ///< Each is a carried value, and an axis of it.

  friend bool operator==(const LoopPlan&, const LoopPlan&) = default;
};

/// What one staging of a model keeps throughout.
struct Import {
  const ModelFile& file;
  /// If there is one, it is offered each node first, and may give the results itself.
  std::function<std::optional<Data>(const Step&)> intercept = {};
  EqualSizes equalSizes = {};
  std::map<const proto::Node*, LoopPlan> loopPlans = {};
};

using NamedData = std::unordered_map<std::string_view, Datum>;
using BoundAttributes = std::map<std::string_view, const proto::Attribute*>;

/// The names that a graph's nodes see.
class Scope {
 public:
  /// Stages the main graph and returns its outputs. `given` has its inputs, and may replace initializers.
  static std::vector<Rep<Tensor>> stageModel(Import& import, NamedData given);
  /// Stages a subgraph of one of this scope's nodes.
  Data stageSubgraph(const proto::Graph& graph, const Data& arguments) const;

  Import& import() const { return import_; }
  int64_t opset() const { return opset_; }
  Datum operator[](std::string_view name) const;
  /// An attribute, or what it refers to at the call of the function. Null if the call leaves that out.
  const proto::Attribute* resolve(const proto::Attribute& attribute) const;

 private:
  Scope(Import& import, int64_t opset, const Scope* outer, BoundAttributes attributes)
      : import_(import), opset_(opset), outer_(outer), attributes_(std::move(attributes)) {}

  void bind(const proto::Graph& graph, const Data& arguments);
  Data stageNodes(const proto::Graph& graph);
  void stageNode(const proto::Node& node);
  Data resultsOf(const Step& step) const;

  Import& import_;
  int64_t opset_;
  const Scope* outer_;
  BoundAttributes attributes_;
  NamedData names_;
};

}  // namespace wick::core::onnx
