#pragma once

#include <wick/staging/primitive/loop_form.hpp>
#include <wick/staging/rep.hpp>

#include <functional>
#include <map>
#include <optional>

// A statement is `out[f(i)] op= e(in[g(i)])` for every point i of a box, as one node of the graph. Its expression is
// made of the ordinary elementwise primitives, so it has their meanings and their rules. The adjoint of each of its
// loads is again a statement, with the subscripts of that load on the left. So derivatives go on to any order, and
// never hold a tensor as large as the box.

namespace wick::core::tc {

/// The position of a term among its statement's.
using TermId = size_t;

/// A subscript. One that comes from data is the load of an int64 that has been checked.
struct Place {
  Dim index;
  std::optional<TermId> data = {};

  friend bool operator==(const Place&, const Place&) = default;
};
using Places = std::vector<Place>;

/// One scalar of the expression. The kind says which of the fields apply.
struct Term {
  enum class Kind : uint8_t { constant, index, load, call };

  Kind kind;
  DType dtype;
  Literal constant = {};
  Dim index = {};
  Value tensor = {};
  Places at = {};
  std::optional<size_t> input = {};  ///< In a node's statement, the one that is loaded. Two may hold the same tensor.
  const Primitive* function = nullptr;  ///< An elementwise primitive, or `cast`.
  std::vector<TermId> operands = {};

  /// Its operands, or the subscripts that come from data.
  std::vector<TermId> needs() const;
};

/// An axis that runs only from one term up to another, which are loads of int64 and depend on earlier axes alone.
struct Span {
  uint32_t axis;
  TermId begin, end;
};

using Scalars = std::vector<Rep<Tensor>>;

class Statement {
 public:
  std::vector<Axis> axes;
  std::vector<Span> spans;  ///< Those whose axis is not among the axes mean nothing.
  Places target;
  Combine combine = Combine::assign;
  TermId value = 0;

  /// Each comes after those that it needs. Those that neither the value nor the target needs mean nothing.
  const std::vector<Term>& terms() const { return terms_; }
  const Term& operator[](TermId id) const { return terms_[id]; }
  /// The terms that these need, at any depth and with themselves, in order.
  std::vector<TermId> under(const std::vector<TermId>& roots) const;
  /// Those that the value, the target and the spans need.
  std::vector<TermId> used() const;
  /// The axes that these places, and the terms under them and under `roots`, mention, with those that their spans do.
  std::vector<Axis> axesIn(const Places& places, std::vector<TermId> roots = {}) const;
  const Span* spanOf(const Axis& axis) const;
  /// Whether the target is just some of the axes, and so gives each element of this shape once.
  bool definesAll(const Shape& shape) const;

  /// These give the term that is there already, if there is one.
  TermId add(Term term);
  TermId constant(const Literal& literal, DType dtype);
  TermId index(const Dim& index);
  TermId load(const Rep<Tensor>& tensor, Places at);
  /// Stages a function of some terms, as if they were tensors of rank 0, and makes terms of the ops that it records.
  std::vector<TermId> computeAll(const std::vector<TermId>& operands,
                                 const std::function<Scalars(const Scalars&)>& function);
  TermId compute(const std::vector<TermId>& operands, const std::function<Rep<Tensor>(const Scalars&)>& function);
  TermId cast(TermId term, DType dtype);

 private:
  std::vector<Term> terms_;
  std::multimap<size_t, TermId> byHash_;
};

/// Each axis as a subscript.
Places placesOf(const std::vector<Axis>& axes);
Shape extentsOf(const std::vector<Axis>& axes);

/// The axis that a place is, if it is just that.
const Axis* bareAxis(const Place& place, const std::vector<Axis>& axes);

/// Whether the places are distinct axes, each as long as its dimension.
bool coversExactly(const Places& places, const Shape& shape, const std::vector<Axis>& axes);

/// Records a statement whose subscripts are known to be in range. Its result starts as `start`, or with none as the
/// reduction's identity. One that reads no tensor gives a result at `placement`.
Rep<Tensor> stageStatement(const Statement& statement, const Shape& shape, const Rep<Tensor>& start,
                           Placement placement);

/// Records a tensor that has a term's value at each point of these axes, and gives the load of that.
TermId stored(Statement& statement, TermId term, const std::vector<Axis>& axes, Placement placement,
              const std::function<Rep<Tensor>(const Rep<Tensor>&)>& then = {});

}  // namespace wick::core::tc
