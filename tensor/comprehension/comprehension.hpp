#pragma once

#include <wick/tensor/elementwise/operand.hpp>
#include <wick/tensor/sparse/sparse_tensor.hpp>

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace wick::core {

namespace tc {
class Definitions;
}

/// An op that is written in the Tensor Comprehensions language:
///
///     const Comprehension product("def f(float(M,K) A, float(K,N) B) -> (C) { C(m,n) +=! A(m,k) * B(k,n) }");
///
/// It has derivatives of every order, and runs on every backend.
class Comprehension {
 public:
  /// A tensor, a staged scalar, a number or a sparse tensor.
  using Argument = std::variant<detail::Operand, SparseTensor>;

  /// Parses some definitions. `entry` chooses among them, if there are several.
  explicit Comprehension(const std::string& text, const std::string& entry = {}, Here here = Here::current());
  /// The same for a `.tc` file, which is read while staging.
  static Comprehension fromFile(const std::string& path, const std::string& entry = {}, Here here = Here::current());

  /// The first result.
  template <class... X>
  Rep<Tensor> operator()(const X&... arguments) const {
    return run({Argument(arguments)...})[0];
  }
  /// All results. One that is sparse is made dense, if it is used.
  std::vector<Rep<Tensor>> run(const std::vector<Argument>& arguments) const;
  /// The first result, which must be sparse: its statement gave it the subscripts of a sparse operand.
  SparseTensor runSparse(const std::vector<Argument>& arguments) const;

  /// In the order of `run`.
  std::vector<std::string> inputNames() const;
  std::vector<std::string> outputNames() const;

 private:
  explicit Comprehension(std::shared_ptr<const tc::Definitions> definitions) : definitions_(std::move(definitions)) {}

  std::shared_ptr<const tc::Definitions> definitions_;
};

}  // namespace wick::core
