#pragma once

#include <wick/tensor/onnx/datum.hpp>
#include <wick/tensor/onnx/op.hpp>
#include <wick/tensor/onnx/scope.hpp>

namespace wick::core::onnx {

/// A node needs elements while staging, and they come from these inputs of the model.
struct Undecided : Error {
  Undecided(const Error& error, const std::set<std::string_view>& causes)
      : Error(error), inputs(causes.begin(), causes.end()) {}

  std::vector<std::string> inputs;
};

/// A node with its inputs and attributes looked up. Structural operators see all of it, and converters the `Op`.
class Step final : public Op {
 public:
  Step(const Scope& scope, const proto::Node& node);

  const Scope& scope() const { return scope_; }
  const proto::Node& node() const { return node_; }
  const Data& inputs() const { return inputs_; }
  /// An input of any kind, one that must be a tensor, and the items of one that must be a sequence.
  const Datum& datum(size_t input) const;
  const Datum& tensor(size_t input) const;
  const Data& items(size_t input) const;
  /// Refuses the node, because an input is not known while staging.
  [[noreturn]] void demand(size_t input) const;

  const proto::Tensor& tensorAttribute(std::string_view name) const;
  const proto::Graph& graph(std::string_view name) const;
  /// All of them, for a call of a local function.
  const BoundAttributes& attributes() const { return attributes_; }
  /// Accepts attributes that make no difference to Wick.
  void ignore(std::initializer_list<std::string_view> names) const;
  /// An attribute that nothing has asked about.
  std::optional<std::string_view> unasked() const;

  int64_t opset() const override { return scope_.opset(); }
  size_t inputCount() const override { return inputs_.size(); }
  bool has(size_t input) const override { return input < inputs_.size() && inputs_[input].kind != Datum::Kind::absent; }
  Rep<Tensor> operator[](size_t input) const override { return tensor(input).staged(); }
  bool isKnown(size_t input) const override { return tensor(input).isConstant(); }
  bool isFollowed(size_t input) const override { return tensor(input).elements.has_value(); }
  std::vector<int64_t> knownIntegers(size_t input) const override;
  std::vector<double> knownReals(size_t input) const override;
  Shape sizes(size_t input) const override;
  size_t outputCount() const override { return node_.outputs.size(); }
  bool wants(size_t output) const override { return output < outputCount() && !node_.outputs[output].empty(); }
  bool hasAttribute(std::string_view name) const override;
  int64_t integer(std::string_view name) const override;
  double real(std::string_view name) const override;
  std::string text(std::string_view name) const override;
  std::vector<int64_t> integers(std::string_view name) const override;
  std::vector<double> reals(std::string_view name) const override;
  std::vector<std::string> texts(std::string_view name) const override;
  DType dtype(std::string_view name) const override;
  [[noreturn]] void refuse(std::string_view cause, std::string_view hint = {}) const override;

 private:
  template <class T>
  const T& attribute(std::string_view name, std::string_view kind) const;
  template <class T>
  std::vector<T> known(size_t input, DType as) const;

  const Scope& scope_;
  const proto::Node& node_;
  Data inputs_;
  BoundAttributes attributes_;
  mutable std::set<std::string_view> asked_;
};

}  // namespace wick::core::onnx
