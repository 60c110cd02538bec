#pragma once

#include <wick/tensor/tensor.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What the importer shows a converter, which is the function that spells one ONNX operator in Wick's public ops.

namespace wick::core::onnx {

/// One node of a model, while it is being staged. Asking for what it lacks, or for the wrong kind, refuses the node.
class Op {
 public:
  virtual ~Op() = default;

  /// The version of the default operator set that the node follows.
  virtual int64_t opset() const = 0;

  virtual size_t inputCount() const = 0;
  /// Whether an optional input was given.
  virtual bool has(size_t input) const = 0;
  /// An input. All lie where `Tensor::zeros` allocates, so they may be mixed freely.
  virtual Rep<Tensor> operator[](size_t input) const = 0;
  /// Whether an input's elements are known while staging.
  virtual bool isKnown(size_t input) const = 0;
  /// Whether they are known at least as expressions over the program's sizes.
  virtual bool isFollowed(size_t input) const = 0;
  /// The elements of an input that decides a rank or an axis, and so must be known while staging.
  virtual std::vector<int64_t> knownIntegers(size_t input) const = 0;
  virtual std::vector<double> knownReals(size_t input) const = 0;
  /// The elements of a short integer input, as sizes. Those that are not known are read when the program runs.
  virtual Shape sizes(size_t input) const = 0;

  virtual size_t outputCount() const = 0;
  /// Whether an optional output has a name.
  virtual bool wants(size_t output) const = 0;

  virtual bool hasAttribute(std::string_view name) const = 0;
  /// An attribute that the node must have.
  virtual int64_t integer(std::string_view name) const = 0;
  virtual double real(std::string_view name) const = 0;
  virtual std::string text(std::string_view name) const = 0;
  virtual std::vector<int64_t> integers(std::string_view name) const = 0;
  virtual std::vector<double> reals(std::string_view name) const = 0;
  virtual std::vector<std::string> texts(std::string_view name) const = 0;
  /// An attribute that names an element type, which must be one of Wick's.
  virtual DType dtype(std::string_view name) const = 0;

  /// An attribute that has a default.
  int64_t integerOr(std::string_view name, int64_t usual) const { return hasAttribute(name) ? integer(name) : usual; }
  double realOr(std::string_view name, double usual) const { return hasAttribute(name) ? real(name) : usual; }
  std::string textOr(std::string_view name, const std::string& usual) const {
    return hasAttribute(name) ? text(name) : usual;
  }
  std::vector<int64_t> integersOr(std::string_view name, const std::vector<int64_t>& usual) const {
    return hasAttribute(name) ? integers(name) : usual;
  }

  /// Throws an `Error` that names the file, the node and its operator.
  [[noreturn]] virtual void refuse(std::string_view cause, std::string_view hint = {}) const = 0;
};

/// A node's results in order. Those after the last that it `wants` may be left out.
using Outputs = std::vector<Rep<Tensor>>;

/// Defining one is all it takes for the importer to know an operator.
struct Converter {
  /// `limits` says, for the table in the docs, which forms are refused. A node with an attribute that `convert` never
  /// asked about is refused too, so that a newer model is not misread.
  Converter(std::string_view name, std::function<Outputs(const Op&)> convert, std::string_view limits = {});
};

}  // namespace wick::core::onnx
