#pragma once

#include <wick/staging/rep.hpp>
#include <wick/tensor/onnx/proto/messages.hpp>

#include <optional>
#include <set>
#include <string_view>
#include <variant>
#include <vector>

// ONNX computes its shapes with tensors: Shape, then Gather, Concat and arithmetic, then Reshape. So that they cost
// nothing when the program runs, and so that equal sizes are seen to be equal, the importer *follows* the elements of
// short tensors while staging. Such a tensor enters the graph only if an operator needs it there.

namespace wick::core::onnx {

/// One followed element. Integers and bools are expressions over the program's sizes, and reals are constants.
using Element = std::variant<Dim, double>;
using Elements = std::vector<Element>;

/// The most elements of a tensor that is followed.
inline constexpr int64_t mostFollowed = 64;

/// What one name of a model stands for while it is being staged.
struct Datum {
  enum class Kind : uint8_t { absent, tensor, sequence };

  Kind kind = Kind::absent;
  DType dtype = float32;
  Shape shape = {};
  std::optional<Elements> elements = {};  ///< If it is followed.
  Value value = {};                       ///< If it is not.
  const proto::Tensor* source = nullptr;  ///< If it is too long to follow, but comes straight from the file.
  std::vector<Datum> items = {};          ///< Of a sequence.
  /// The model's inputs that it is computed from, among those that could be bound to their files.
  std::set<std::string_view> causes = {};

  Datum() = default;
  /// A tensor of the graph, moved to where constructors allocate.
  Datum(const Rep<Tensor>& tensor);
  static Datum followed(DType dtype, Shape shape, Elements elements);
  /// A tensor of the file, followed if it has at most `most` elements. By default that leaves weights out.
  static Datum fromFile(const proto::Tensor& tensor, const std::string& name, std::optional<int64_t> most = {});
  static Datum sequence(std::vector<Datum> items);

  int64_t rank() const { return std::ssize(shape); }
  Type type() const { return {dtype, shape}; }
  /// The tensor in the graph.
  Rep<Tensor> staged() const;
  bool isConstant() const;
  /// The elements, if it `isConstant`.
  std::vector<Literal> literals() const;
  /// The elements of a short tensor of integers or bools. If they are not followed, the program reads them.
  Shape sizes() const;
  /// Its only element, as a scalar on the host.
  Value scalar(DType as) const;
};

using Data = std::vector<Datum>;

/// The number of elements of this shape, if a tensor of it can be followed.
std::optional<int64_t> followedCount(const Shape& shape);

/// Tests on sizes that give the size 1 or 0, so that their results can be followed too.
Dim oneIfLess(const Dim& a, const Dim& b);
Dim oneIfEqual(const Dim& a, const Dim& b);

}  // namespace wick::core::onnx
