#include <wick/staging/graph/dim.hpp>

#include <algorithm>

namespace wick::core {
namespace {

using Atom = Dim::Atom;
using Factors = std::vector<Atom>;

std::strong_ordering compareAtoms(const Atom& a, const Atom& b) {
  if (auto order = std::pair(a.kind, a.id) <=> std::pair(b.kind, b.id); order != 0 || !a.operands) return order;
  if (auto order = a.operands->first.compare(b.operands->first); order != 0) return order;
  return a.operands->second.compare(b.operands->second);
}

bool atomBefore(const Atom& a, const Atom& b) { return compareAtoms(a, b) < 0; }

std::strong_ordering compareFactors(const Factors& a, const Factors& b) {
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), compareAtoms);
}

[[noreturn]] void overflow() { throw Error("a size does not fit in 64 bits"); }

int64_t checkedSum(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) overflow();
  return result;
}

int64_t checkedProduct(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) overflow();
  return result;
}

int64_t floorQuotient(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

// Interval arithmetic, in which the extremes of int64 act as infinities.

bool infinite(int64_t bound) { return bound == INT64_MIN || bound == INT64_MAX; }

int64_t boundSum(int64_t a, int64_t b, int64_t unbounded) {
  int64_t result = 0;
  return infinite(a) || infinite(b) || __builtin_add_overflow(a, b, &result) ? unbounded : result;
}

int64_t boundProduct(int64_t a, int64_t b) {
  int64_t result = 0;
  if (a == 0 || b == 0) return 0;
  if (!infinite(a) && !infinite(b) && !__builtin_mul_overflow(a, b, &result)) return result;
  return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

Bounds productBounds(Bounds a, Bounds b) {
  const auto [low, high] = std::minmax({boundProduct(a.low, b.low), boundProduct(a.low, b.high),
                                        boundProduct(a.high, b.low), boundProduct(a.high, b.high)});
  return {low, high};
}

Bounds quotientBounds(Bounds a, Bounds b) {
  if (b.low == b.high && b.low > 0) {
    const auto divide = [&](int64_t bound) { return infinite(bound) ? bound : floorQuotient(bound, b.low); };
    return {divide(a.low), divide(a.high)};
  }
  return a.low >= 0 && b.low >= 0 ? Bounds{0, a.high} : Bounds{};
}

}  // namespace

Dim::Dim(Atom atom) {
  if (atom.kind != Atom::Kind::axis && atom.bounds.low == atom.bounds.high) {
    constant_ = atom.bounds.low;
  } else {
    terms_ = std::make_shared<std::vector<Term>>(1, Term{1, {}});
    terms_->front().factors.push_back(std::move(atom));
  }
}

Dim Dim::symbol(Value value, Bounds bounds) { return Dim(Atom{Atom::Kind::symbol, value.index, bounds, nullptr}); }

Dim Dim::axis(uint32_t id, const Dim& extent) {
  const int64_t last = boundSum(extent.bounds().high, -1, INT64_MAX);
  return Dim(Atom{Atom::Kind::axis, id, {0, std::max<int64_t>(last, 0)}, nullptr});
}

Dim Dim::compound(Atom::Kind kind, const Dim& a, const Dim& b, Bounds bounds) {
  const bool swap = kind != Atom::Kind::floorDiv && b.compare(a) < 0;
  return Dim(Atom{kind, 0, bounds, std::make_shared<const std::pair<Dim, Dim>>(swap ? b : a, swap ? a : b)});
}

Dim Dim::floorDiv(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  if (b == -1) return 0 - a;
  if (a.constant() && b.constant()) return floorQuotient(a.constant_, b.constant_);
  if (const auto divisor = b.constant(); divisor && *divisor > 0) {
    // Whole multiples of the divisor come out: (4n + 5) / 2 is 2n + 2 + 1 / 2.
    Dim whole = floorQuotient(a.constant_, *divisor);
    for (const Term& term : a.terms())
      if (term.coefficient % *divisor == 0) whole.add({term.coefficient / *divisor, term.factors});
    const Dim rest = a - whole * b;
    return whole + compound(Atom::Kind::floorDiv, rest, b, quotientBounds(rest.bounds(), b.bounds()));
  }
  return compound(Atom::Kind::floorDiv, a, b, quotientBounds(a.bounds(), b.bounds()));
}

Dim Dim::ceilDiv(const Dim& a, const Dim& b) {
  // The first form reads best in emitted code, but a large divisor would make it overflow.
  return b.bounds().high <= INT32_MAX ? floorDiv(a + b - 1, b) : 0 - floorDiv(0 - a, b);
}

std::optional<Dim> Dim::dividedExactly(const Dim& divisor) const {
  if (*this == divisor) return 1;
  if (divisor == 0 || divisor.terms().size() + (divisor.constant_ != 0 ? 1 : 0) != 1) return std::nullopt;
  const Term by = divisor.terms_ ? divisor.terms_->front() : Term{divisor.constant_, {}};
  std::vector<Term> all(terms().begin(), terms().end());
  if (constant_ != 0) all.push_back({constant_, {}});
  Dim quotient;
  for (const Term& term : all) {
    if (term.coefficient % by.coefficient != 0 || !std::ranges::includes(term.factors, by.factors, atomBefore))
      return std::nullopt;
    Term part{term.coefficient / by.coefficient, {}};
    std::ranges::set_difference(term.factors, by.factors, std::back_inserter(part.factors), atomBefore);
    quotient.add(std::move(part));
  }
  return quotient;
}

Dim Dim::min(const Dim& a, const Dim& b) {
  if (provablyAtMost(a, b)) return a;
  if (provablyAtMost(b, a)) return b;
  const Bounds x = a.bounds();
  const Bounds y = b.bounds();
  return compound(Atom::Kind::min, a, b, {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Dim Dim::max(const Dim& a, const Dim& b) {
  if (provablyAtMost(b, a)) return a;
  if (provablyAtMost(a, b)) return b;
  const Bounds x = a.bounds();
  const Bounds y = b.bounds();
  return compound(Atom::Kind::max, a, b, {std::max(x.low, y.low), std::max(x.high, y.high)});
}

const Atom* Dim::asAtom() const {
  const bool single = constant_ == 0 && terms().size() == 1 && terms()[0].coefficient == 1;
  return single && terms()[0].factors.size() == 1 ? terms()[0].factors.data() : nullptr;
}

Bounds Dim::bounds() const {
  Bounds total{constant_, constant_};
  for (const Term& term : terms()) {
    Bounds product{term.coefficient, term.coefficient};
    for (const Atom& atom : term.factors) product = productBounds(product, atom.bounds);
    total = {boundSum(total.low, product.low, INT64_MIN), boundSum(total.high, product.high, INT64_MAX)};
  }
  return total;
}

void Dim::forEachLeaf(const std::function<void(const Atom&)>& visit) const {
  for (const Term& term : terms()) {
    for (const Atom& atom : term.factors) {
      if (atom.operands) {
        atom.operands->first.forEachLeaf(visit);
        atom.operands->second.forEachLeaf(visit);
      } else {
        visit(atom);
      }
    }
  }
}

Dim Dim::substitute(const std::function<std::optional<Dim>(const Atom&)>& replacement) const {
  const auto replace = [&](const Atom& atom) {
    if (!atom.operands) {
      std::optional<Dim> other = replacement(atom);
      return other ? std::move(*other) : asAtom() == &atom ? *this : Dim(atom);
    }
    const auto combine = atom.kind == Atom::Kind::floorDiv ? floorDiv : atom.kind == Atom::Kind::min ? min : max;
    return combine(atom.operands->first.substitute(replacement), atom.operands->second.substitute(replacement));
  };
  Dim total = constant_;
  for (const Term& term : terms()) {
    Dim product = replace(term.factors[0]);
    for (size_t i = 1; i < term.factors.size(); ++i) product = product * replace(term.factors[i]);
    total.add(product, term.coefficient);
  }
  return total;
}

std::optional<Dim> Dim::slope(uint32_t axisId) const {
  Dim result;
  for (const Term& term : terms()) {
    int occurrences = 0;
    int axes = 0;
    Term rest{term.coefficient, {}};
    for (const Atom& atom : term.factors) {
      const auto count = [&](const Atom& leaf) {
        axes += leaf.kind == Atom::Kind::axis ? 1 : 0;
        occurrences += leaf.kind == Atom::Kind::axis && leaf.id == axisId ? 1 : 0;
      };
      if (atom.operands) {
        atom.operands->first.forEachLeaf(count);
        atom.operands->second.forEachLeaf(count);
      } else {
        count(atom);
      }
      if (atom.kind != Atom::Kind::axis) rest.factors.push_back(atom);
    }
    if (occurrences == 0) continue;
    if (axes > 1 || rest.factors.size() == term.factors.size()) return std::nullopt;
    result.add(std::move(rest));
  }
  return result;
}

std::strong_ordering Dim::compare(const Dim& other) const {
  if (auto order = constant_ <=> other.constant_; order != 0) return order;
  if (terms_ == other.terms_) return std::strong_ordering::equal;
  return std::lexicographical_compare_three_way(terms().begin(), terms().end(), other.terms().begin(),
                                                other.terms().end(), [](const Term& a, const Term& b) {
                                                  const auto order = compareFactors(a.factors, b.factors);
                                                  return order != 0 ? order : a.coefficient <=> b.coefficient;
                                                });
}

void Dim::add(Term term) {
  if (term.factors.empty()) {
    constant_ = checkedSum(constant_, term.coefficient);
    return;
  }
  if (terms_.use_count() != 1) terms_ = std::make_shared<std::vector<Term>>(terms().begin(), terms().end());
  const auto place =
      std::ranges::find_if(*terms_, [&](const Term& t) { return compareFactors(t.factors, term.factors) >= 0; });
  if (place != terms_->end() && compareFactors(place->factors, term.factors) == 0) {
    place->coefficient = checkedSum(place->coefficient, term.coefficient);
    if (place->coefficient == 0) terms_->erase(place);
  } else if (term.coefficient != 0) {
    terms_->insert(place, std::move(term));
  }
  if (terms_->empty()) terms_.reset();
}

void Dim::add(const Dim& other, int64_t multiple) {
  constant_ = checkedSum(constant_, checkedProduct(other.constant_, multiple));
  if (!terms_ && multiple == 1) {
    terms_ = other.terms_;
  } else if (multiple != 0) {
    for (const Term& term : other.terms()) add({checkedProduct(term.coefficient, multiple), term.factors});
  }
}

Dim Dim::plus(const Dim& other) const {
  Dim result = *this;
  result.add(other, 1);
  return result;
}

Dim Dim::times(const Dim& other) const {
  if (!terms_ && other.terms_) return other.times(*this);
  Dim result;
  result.add(*this, other.constant_);
  for (const Term& b : other.terms()) {
    if (constant_ != 0) result.add({checkedProduct(constant_, b.coefficient), b.factors});
    for (const Term& a : terms()) {
      Term product{checkedProduct(a.coefficient, b.coefficient), {}};
      std::ranges::merge(a.factors, b.factors, std::back_inserter(product.factors), atomBefore);
      result.add(std::move(product));
    }
  }
  return result;
}

bool provablyAtMost(const Dim& a, const Dim& b) {
  if (a.bounds().high <= b.bounds().low) return true;
  // Constants near the extremes, such as a slice's "to the end", would overflow the difference.
  const auto extreme = [](const Dim& d) {
    return d.constantTerm() > INT64_MAX / 2 || d.constantTerm() < INT64_MIN / 2;
  };
  return !extreme(a) && !extreme(b) && (b - a).bounds().low >= 0;
}

bool provablyDiffer(const Dim& a, const Dim& b) {
  if (a.constant() && b.constant()) return a != b;
  const Bounds difference = (a - b).bounds();
  return difference.low > 0 || difference.high < 0;
}

std::string toString(const Dim& dim, const std::function<std::string(const Dim::Atom&)>& spell) {
  std::vector<Dim::Term> terms(dim.terms().begin(), dim.terms().end());
  if (dim.constantTerm() != 0 || terms.empty()) terms.push_back({dim.constantTerm(), {}});
  std::ranges::stable_partition(terms, [](const Dim::Term& term) { return term.coefficient > 0; });
  std::string text;
  for (const Dim::Term& term : terms) {
    const bool least = term.coefficient == INT64_MIN;  // its magnitude is not an int64
    const bool negative = term.coefficient < 0 && !least;
    text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    const std::string magnitude = least ? "(-9223372036854775807 - 1)" : std::to_string(std::abs(term.coefficient));
    std::string product = magnitude == "1" && !term.factors.empty() ? "" : magnitude;
    for (const Atom& atom : term.factors) product += (product.empty() ? "" : " * ") + spell(atom);
    text += product;
  }
  return text;
}

}  // namespace wick::core
