#pragma once

#include <wick/staging/graph/graph.hpp>

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

// The loop form gives a primitive its meaning as statements `out[f(i)] op= e(in[g(i)])`. Fusion substitutes one into
// another, and each backend turns the result into loops.

namespace wick::core {

/// A loop variable that runs from 0 up to its extent.
struct Axis {
  uint32_t id;
  Dim extent;

  /// An axis distinct from all others.
  static Axis fresh(Dim extent);
  Dim index() const { return Dim::axis(id, extent); }
};

/// A function of scalars, with its spelling in C++. The spelling must also be valid in a CUDA kernel.
struct ScalarFunction {
  /// How tightly the spelling binds, from tightest to loosest. A `lazy` one does not evaluate all its operands.
  enum class Syntax : uint8_t { call, prefix, product, sum, comparison, lazy };

  std::string_view pattern;  ///< $0, $1, ... stand for the arguments, and $T for the type of the result.
  Syntax syntax = Syntax::call;
  int cost = 1;                 ///< Roughly, in additions.
  std::string_view piece = {};  ///< The runtime header that it needs, if any.
  bool mayFail = false;         ///< Whether it can stop the program. Such a call stays out of threaded loops.
};

/// How values are merged, along a reduction or into a target. The `arg` forms give the position of the first extreme.
enum class Combine : uint8_t { assign, add, max, min, argmax, argmin };

struct ExprNode;

/// An expression for one element. Nodes may be shared, and a shared node is computed once.
using Expr = std::shared_ptr<ExprNode>;

/// Declared padding: an iteration is skipped unless 0 <= index < extent.
///
/// One with a `begin` and an `end` is a *span*. Its index is an axis, whose loop runs only from the one up to the
/// other, as over a row of a sparse matrix. They come from data, and the axes that they depend on come before that one.
struct Guard {
  Dim index, extent;
  Expr begin = {}, end = {};
};

/// A position along one dimension of a tensor.
struct Subscript {
  Dim index;
  Expr data = {};  ///< Added to the index, when the position comes from data. It must have been checked.

  Subscript(Dim position) : index(std::move(position)) {}
  Subscript(Expr position) : data(std::move(position)) {}
};

/// One element of a tensor, or a scalar.
struct Access {
  Value value;
  std::vector<Subscript> subscripts = {};
  /// Pairs of dimensions (outer, inner) that are read as one, by letting the inner subscript run past its extent. They
  /// must lie next to each other in memory. This is how a reshape merges dimensions without dividing.
  std::vector<std::pair<size_t, size_t>> merged = {};
};

/// A node of an expression. The kind says which of the fields apply.
struct ExprNode {
  enum class Kind : uint8_t { constant, index, load, call, reduce };

  Kind kind;
  DType dtype;
  Literal constant = {};
  Dim index = {};  ///< Also the position that an `arg` reduction reports.
  Access load = {};
  const ScalarFunction* function = nullptr;
  std::vector<Expr> args = {};  ///< Of a call. A reduction has one, its body.
  Combine combine = Combine::assign;
  std::vector<Axis> axes = {};
  std::vector<Guard> guards = {};
};

/// `target op= value`.
struct Store {
  Access target;
  Combine combine;
  Expr value;
};

/// Stores that are made once for each point of the axes. They may be made in any order.
struct Nest {
  std::vector<Axis> axes;
  std::vector<Guard> guards;
  std::vector<Store> stores;
};

/// Nests that run one after another.
struct LoopForm {
  std::vector<Nest> nests;
  /// An input that the output starts as a copy of. The planner spares the copy when the input is not needed again.
  Value startsAs;
};

}  // namespace wick::core
