#pragma once

#include <wick/staging/graph/graph.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wick::core {

class SourceFile;
struct Kernel;

/// The order of a tensor's dimensions in memory, outermost first. Empty means row-major.
using Layout = std::vector<size_t>;

/// The distance in elements between neighbours along each dimension of a dense tensor.
Shape denseStrides(const Shape& shape, const Layout& layout = {});

/// A claimed node, once its tensors have their places in memory.
struct LibraryCall {
  struct Operand {
    std::string pointer;  ///< An expression for the first element; for an input that is a host scalar, for its value.
    Type type;
    Shape strides;  ///< In elements. That of a dimension of size 1 means nothing.
  };

  const Node& node;
  std::vector<Operand> inputs;
  Operand output;  ///< It overlaps no input.
  /// A size as an expression that is valid at the call.
  std::function<std::string(const Dim&)> text;
  /// All the outputs of a `JointClaim`, starting with `output`. The others are row-major.
  std::vector<Operand> outputs = {};
  /// If the claim has `blocks`, perhaps a kernel that the call must run once on each finished element of `output`. Its
  /// one nest has two axes, the row and the column. `defineHostEpilogue` writes it for the host.
  const Kernel* epilogue = nullptr;
};

/// A backend's offer to compute a node itself.
struct Claim {
  /// A call that copies one input into an order of the backend's own, as a flat tensor.
  struct Packing {
    Dim elements;
    std::function<void(SourceFile&, const LibraryCall&)> emit;
  };

  /// How the backend wants an input. The compiler copies it if it does not lie that way.
  struct Input {
    Layout layout = {};
    /// If set, the input may instead be any view (a transpose, a slice, a broadcast) whose strides this accepts.
    std::function<bool(const Shape& shape, const Shape& strides)> acceptsStrides = {};
    /// If set, the call updates this input in place: the output of this number starts as it, and only that is touched.
    std::optional<size_t> becomes = {};
    /// If set, the input goes to this, and the call gets its result. That is kept for as long as the input is the same.
    std::shared_ptr<const Packing> packing = {};
  };

  /// The output's memory as one row-major matrix.
  struct Blocks {
    Dim rows, columns;
  };

  std::vector<Input> inputs;
  Layout output;
  std::function<void(SourceFile&, const LibraryCall&)> emit;
  /// If set, the call finishes its output in rectangles of this matrix, and takes an epilogue to run on each.
  std::optional<Blocks> blocks = {};
};

/// An offer to compute several values of the graph in one call, or one value from others than its node takes.
struct JointClaim {
  /// What the call reads, as `claim.inputs` describes it. All come before the first output.
  std::vector<Value> inputs;
  /// What it gives. The first one's node lends the call its primitive, attributes and origin. Another that the program
  /// needs before the inputs are there keeps its own node, and the call's copy of it goes unread.
  std::vector<Value> outputs;
  Claim claim;
};

}  // namespace wick::core
