#pragma once

#include <wick/staging/graph/attributes.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// What an ONNX file holds, as plain data. The names are those of onnx.proto.

namespace wick::core::onnx::proto {

/// The most levels of subgraphs and calls of local functions, one inside another.
inline constexpr size_t mostLevels = 32;
inline constexpr size_t mostAxes = 64;

/// One of ONNX's element types, by its number there. Wick has six of them.
struct ElementType {
  int64_t code = 0;

  static ElementType of(DType dtype);
  std::optional<DType> dtype() const;
  /// "float16", for messages.
  std::string name() const;
};

/// An array of numbers.
struct Tensor {
  std::string name = {};
  ElementType type = {};
  Integers shape = {};
  std::shared_ptr<const std::string> bytes = {};  ///< Row-major. It is null unless the type is one of Wick's.

  /// The number of elements. It is an Error if a size is negative, or the bytes could not be counted in 64 bits.
  int64_t count() const;
  Literal operator[](int64_t position) const;
};

/// An input or an output of a graph.
struct ValueInfo {
  /// A constant, or the name of a size. The empty name says nothing of it.
  using Extent = std::variant<int64_t, std::string>;

  std::string name = {};
  ElementType type = {};                          ///< Zero if it is not declared, or not a tensor.
  std::optional<std::vector<Extent>> shape = {};  ///< Nothing if not even the rank is declared.
  std::string container = {};                     ///< "sequence", "map" and so on; empty for a tensor.
};

struct Graph;

/// In a function's body, stands for the attribute of this name at the call.
struct Reference {
  std::string name;
};

/// Kinds that no operator of Wick's reads are `std::monostate`.
using Attribute = std::variant<std::monostate, int64_t, double, std::string, Integers, std::vector<double>,
                               std::vector<std::string>, Tensor, std::shared_ptr<Graph>, Reference>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// One use of an operator or a local function. An empty name stands for an input or an output that is left out.
struct Node {
  std::string type = {};
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  Attributes attributes = {};
  std::string name = {};
  std::string domain = {};  ///< Empty for ONNX's own operators.
  std::string overload = {};
  uint32_t number = 0;  ///< Its position among all the nodes of the file that it was read from, counted from 1.
};

struct Graph {
  std::string name = {};
  std::vector<ValueInfo> inputs = {};
  std::vector<ValueInfo> outputs = {};
  std::vector<Tensor> initializers = {};
  std::vector<Node> nodes = {};
};

/// A graph that nodes call by its domain, name and overload.
struct Function {
  std::string domain = {};
  std::string overload = {};
  Graph body = {};
  Attributes defaults = {};
  int64_t opset = 0;
};

struct Model {
  Graph graph = {};
  int64_t opset = 0;  ///< The version of ONNX's own operators. Zero if it uses none.
  std::vector<Function> functions = {};
};

}  // namespace wick::core::onnx::proto
