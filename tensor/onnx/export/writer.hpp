#pragma once

#include <wick/staging/graph/graph.hpp>
#include <wick/tensor/onnx/proto/messages.hpp>

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

// Writing a graph's nodes as ONNX's. A primitive is exported by a *translation*, which spells it in ONNX's operators.

namespace wick::core::onnx::exporting {

/// The version of ONNX's operators that is written.
inline constexpr int64_t writtenOpset = 18;

/// The name of a value in the ONNX graph.
using Name = std::string;

class Writer;

/// One node that is being translated, and the writer to do it with.
struct Site {
  Writer& w;
  const Node& node;

  const Name& operator[](size_t input) const;
  const Type& type(size_t input) const;
  const Type& result() const;
  template <class T>
  const T& get(std::string_view name) const {
    return node.attributes.get<T>(name);
  }
};

/// Defining one is all it takes for a primitive to be exported. The function gives the name of the node's output.
struct Translation {
  Translation(std::string_view primitive, std::function<Name(const Site&)> translate);
};

/// Builds the ONNX graph. It writes every node, needed or not: `finish` drops the rest, and only then is it known
/// whether one that has no translation matters.
class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph) {}

  const Graph& graph() const { return graph_; }
  const Name& operator[](Value value) const { return names_.at(value); }
  void bind(Value value, Name name) { names_[value] = std::move(name); }
  /// `wanted`, with a number added if it is taken.
  Name fresh(const std::string& wanted);

  /// Appends a node with one output.
  Name op(std::string_view type, std::vector<Name> inputs, proto::Attributes attributes = {});
  Name constant(DType dtype, const Integers& shape, const std::vector<Literal>& values);
  Name scalar(const Literal& value, DType dtype = int64) { return constant(dtype, {}, {value}); }
  Name integers(const Integers& values);
  /// A size as an int64 of rank 0, and a list of them as a vector.
  Name size(const Dim& dim);
  Name sizes(const Shape& shape);

  Name cast(const Name& x, DType from, DType to);
  Name reshape(const Name& x, const Shape& shape);
  /// 0, 1, ..., count - 1, shaped to broadcast along an axis that has `after` axes after it.
  Name positions(const Dim& count, size_t after = 0);

  /// Translates the nodes of a region, whose parameters are bound.
  void write(RegionId region);
  /// Gives `model` the nodes that its outputs need, and drops the initializers that they do not. The outputs are the
  /// root's results.
  void finish(proto::Graph& model);

 private:
  /// An ONNX graph that is being written.
  struct Block {
    std::vector<proto::Node> nodes;
    std::map<std::string, Name> sizes;  ///< Those that it has computed, by their text.
  };

  Name atom(const Dim::Atom& atom);
  proto::ValueInfo described(Name name, const Type& type) const;
  /// The graph that `fill` writes. It gives the names and the types of the results.
  std::shared_ptr<proto::Graph> subgraph(const std::function<std::vector<std::pair<Name, Type>>()>& fill);
  std::vector<std::pair<Name, Type>> results(const std::vector<Value>& values) const;
  std::vector<Name> outputsOf(const std::vector<Value>& values);
  void writeBranch(const Node& node);
  void writeLoop(const Node& node);
  void writeNode(const Node& node);

  const Graph& graph_;
  std::unordered_map<Value, Name> names_;
  std::unordered_map<std::string, int64_t> taken_;
  std::vector<Block> blocks_{1};
  std::vector<proto::Node> constants_;
  std::map<std::tuple<int64_t, Integers, std::string>, Name> knownConstants_;
  std::vector<std::pair<const Node*, std::vector<Name>>> untranslated_;
};

/// The dtype to compute in where ONNX's operators, or ONNX Runtime's, take no bools and bytes.
inline DType widened(DType dtype) { return dtype.bytes() == 1 ? int32 : dtype; }

}  // namespace wick::core::onnx::exporting
