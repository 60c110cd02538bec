#pragma once

#include <wick/tensor/comprehension/scope.hpp>

namespace wick::core::tc {

/// Turns the expressions of one statement into terms, and makes sure that every subscript is in range.
class TermBuilder {
 public:
  /// A term that comes from literals alone is weak: it takes the dtype of what it meets.
  struct Typed {
    TermId id;
    bool isWeak = false;
  };
  /// Under `?:`, the test that must hold for a term to count.
  using Condition = std::optional<TermId>;

  TermBuilder(const Scope& scope, const Iteration& iteration) : scope_(scope), iteration_(iteration) {
    statement.axes = iteration.axes;
  }

  Typed term(const Expression& expression, Condition when = {});
  /// The subscripts of an access to a tensor of this shape.
  Places places(const Expression& access, const Shape& shape, Condition when = {});
  /// The dtype that a term has if nothing else decides.
  DType settledType(Typed typed) const;

  Statement statement;

  /// In a walk through sparse tensors: each one's entry, and the index variables that have become coordinates, with the
  /// size that those are below.
  std::map<std::string, TermId> sparseValues;
  std::map<std::string, std::pair<TermId, Dim>> coordinates;

  /// The accesses that have been met, each with its subscripts.
  std::vector<std::pair<const Expression*, Places>> accesses;

 private:
  Place place(const Expression& access, size_t dimension, const Dim& size, Condition when);
  TermId integer(const Expression& subscript, Condition when);
  TermId both(Condition when, TermId test);
  Typed named(const Expression& name);
  Typed access(const Expression& expression, Condition when);
  TermId sparseValue(const Expression& access) const;
  Typed padded(const Expression& expression, Condition when);
  Typed choice(const Expression& expression, Condition when);
  Typed call(const Expression& expression, Condition when);
  /// Brings terms to one dtype, of at least this kind. Says whether that is weak.
  bool unify(std::vector<Typed>& operands, DTypeInfo::Kind least);

  const Scope& scope_;
  const Iteration& iteration_;
};

}  // namespace wick::core::tc
