#pragma once

#include <wick/staging/error.hpp>
#include <wick/staging/graph/id.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace wick::core {

/// What is known of an integer at staging time. The extremes of int64 stand for "no bound".
struct Bounds {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  friend bool operator==(Bounds, Bounds) = default;
};

class Dim;

/// The expression that a staged int64 is known to equal; at worst, a symbol for it.
Dim dimOf(Value value);

/// An integer expression: a size in a type, or an index in a loop form.
///
/// It is a polynomial over atoms, kept in a normal form, so `==` means "provably equal" and `!=` only "not known to
/// be".
class Dim {
 public:
  /// A factor that arithmetic cannot take apart.
  struct Atom {
    enum class Kind : uint8_t { symbol, axis, floorDiv, min, max };

    Kind kind;
    uint32_t id;  ///< A symbol's staged value, or the number of a loop axis.
    Bounds bounds;
    std::shared_ptr<const std::pair<Dim, Dim>> operands;  ///< Of floorDiv, min and max.
  };

  /// A coefficient times a sorted product of atoms.
  struct Term {
    int64_t coefficient;
    std::vector<Atom> factors;
  };

  Dim() = default;
  template <std::integral I>
  Dim(I constant) : constant_(static_cast<int64_t>(constant)) {}
  /// From a `Rep<int64_t>` or a `Var<int64_t>`, so that shapes can be written `{n, 3}`.
  template <class S>
    requires std::same_as<typename S::Staged, int64_t>
  Dim(const S& staged, Here here = Here::current()) : Dim(dimOf(staged.read(here))) {}

  static Dim symbol(Value value, Bounds bounds);
  static Dim axis(uint32_t id, const Dim& extent);
  /// Rounds towards minus infinity. Division by zero gives zero.
  static Dim floorDiv(const Dim& a, const Dim& b);
  /// Rounds up. The divisor is positive.
  static Dim ceilDiv(const Dim& a, const Dim& b);
  static Dim min(const Dim& a, const Dim& b);
  static Dim max(const Dim& a, const Dim& b);

  /// The value, if it is known at staging time.
  std::optional<int64_t> constant() const { return terms_ ? std::nullopt : std::optional(constant_); }
  int64_t constantTerm() const { return constant_; }
  std::span<const Term> terms() const { return terms_ ? std::span<const Term>(*terms_) : std::span<const Term>(); }
  /// The atom, if the expression is exactly one.
  const Atom* asAtom() const;
  Bounds bounds() const;

  /// The quotient, if `divisor` is visibly a factor.
  std::optional<Dim> dividedExactly(const Dim& divisor) const;
  /// Visits every symbol and axis, at any depth.
  void forEachLeaf(const std::function<void(const Atom&)>& visit) const;
  /// Replaces the symbols and axes for which `replacement` gives something.
  Dim substitute(const std::function<std::optional<Dim>(const Atom&)>& replacement) const;
  /// How much the value grows for each step along an axis; nothing if it is not linear in that axis alone.
  std::optional<Dim> slope(uint32_t axisId) const;

  friend Dim operator+(const Dim& a, const Dim& b) { return a.plus(b); }
  friend Dim operator-(const Dim& a, const Dim& b) { return a.plus(b.times(-1)); }
  friend Dim operator*(const Dim& a, const Dim& b) { return a.times(b); }
  friend bool operator==(const Dim& a, const Dim& b) {
    return a.constant_ == b.constant_ && (a.terms_ == b.terms_ || a.compare(b) == 0);
  }
  /// A total order on normal forms, for sorting and maps. It says nothing of the values.
  std::strong_ordering compare(const Dim& other) const;

 private:
  explicit Dim(Atom atom);
  static Dim compound(Atom::Kind kind, const Dim& a, const Dim& b, Bounds bounds);
  Dim plus(const Dim& other) const;
  Dim times(const Dim& other) const;
  void add(Term term);
  void add(const Dim& other, int64_t multiple);

  int64_t constant_ = 0;
  std::shared_ptr<std::vector<Term>> terms_;  // null if there are none; shared by copies until one of them changes
};

/// Whether a <= b whatever the symbols turn out to be.
bool provablyAtMost(const Dim& a, const Dim& b);

/// Whether a and b differ whatever the symbols turn out to be.
bool provablyDiffer(const Dim& a, const Dim& b);

/// Writes the expression in C's syntax. `spell` writes each atom, and must bracket what binds looser than `*`.
std::string toString(const Dim& dim, const std::function<std::string(const Dim::Atom&)>& spell);

}  // namespace wick::core
