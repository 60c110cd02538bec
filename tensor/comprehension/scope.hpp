#pragma once

#include <wick/tensor/comprehension/indices.hpp>
#include <wick/tensor/comprehension/statement/statement.hpp>

#include <map>
#include <set>

namespace wick::core::detail {
struct SparsePattern;
}

namespace wick::core::tc {

/// What the names of a definition stand for, at one of its statements.
struct Scope {
  struct Variable {
    Value value;
    std::shared_ptr<const detail::SparsePattern> pattern = {};  ///< If it is sparse. The value then holds its entries.
    bool isInput = false;
    bool isWeak = false;  ///< It holds only literals so far, so a later statement decides its dtype.

    Type type() const;
    /// It as an ordinary tensor.
    Value dense() const;
  };

  const Source& source;
  Placement placement;
  DType real;  ///< What literals with a point become where nothing else decides.
  std::map<std::string, Variable> tensors = {};
  std::map<std::string, Dim> sizes = {};      ///< Also the integer parameters, if they are on the host.
  std::map<std::string, Type> declared = {};  ///< The results that have a type.

  /// A size, or an extent such as `T.1`.
  std::optional<Dim> size(const Expression& name) const;
  /// An expression that must be made of sizes.
  Dim sizeIn(const Expression& expression) const;
  /// The shape of the tensor that an access names, if that is known yet. The number of subscripts must be right.
  std::optional<Shape> shapeAt(const Expression& access) const;
  /// Demands a <= b: now if that can be decided, and else when the program runs. `$a` and `$b` in the cause are the
  /// two.
  void demandAtMost(size_t at, const Dim& a, const Dim& b, const std::string& cause) const;
};

/// The points of a statement.
struct Iteration {
  std::vector<Axis> axes;
  std::map<std::string, Dim> variables;  ///< Each is an axis, plus the start of its range.
  std::set<const Expression*> inRange;   ///< The subscripts that ranges were inferred from.

  /// An expression as an index over the axes, if it is one.
  std::optional<Dim> index(const Scope& scope, const Expression& expression) const;
};

/// Whether this is `pad(T(...), fill)`.
bool isPadding(const Scope& scope, const Expression& expression);

/// Whether an expression holds this name.
bool mentionsName(const Expression& expression, const std::string& name);

}  // namespace wick::core::tc
