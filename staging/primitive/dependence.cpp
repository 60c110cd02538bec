#include <wick/staging/primitive/dependence.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <isl/options.h>
#include <isl/set.h>

#include <algorithm>

namespace wick::core {
namespace {

// Where isl would take longer than this, the points are taken to meet.
constexpr unsigned long mostIslOperations = 1'000'000;
// Each `min` and `max` may double the pieces of a set.
constexpr size_t mostPiecewiseAtoms = 8;

isl_ctx* islContext() {
  thread_local const std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context(isl_ctx_alloc(), isl_ctx_free);
  isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context.get(), mostIslOperations);
  isl_ctx_reset_operations(context.get());
  return context.get();
}

bool variesWithAxes(const Dim& index) {
  bool found = false;
  index.forEachLeaf([&](const Dim::Atom& atom) { found = found || atom.kind == Dim::Atom::Kind::axis; });
  return found;
}

Dim dimOfAtom(const Dim::Atom& atom) {
  if (atom.kind == Dim::Atom::Kind::symbol) return Dim::symbol(Value{atom.id}, atom.bounds);
  if (atom.kind == Dim::Atom::Kind::axis) return Dim::axis(atom.id, INT64_MAX);
  const auto& [a, b] = *atom.operands;
  return atom.kind == Dim::Atom::Kind::floorDiv ? Dim::floorDiv(a, b)
         : atom.kind == Dim::Atom::Kind::min    ? Dim::min(a, b)
                                                : Dim::max(a, b);
}

std::vector<std::string> numberedNames(char letter, size_t count) {
  std::vector<std::string> names;
  names.reserve(count);
  while (names.size() < count) names.push_back(fmt::format("{}{}", letter, names.size()));
  return names;
}

}  // namespace

// The first point's axes are a0, a1, ..., the second's b0, b1, ..., and the sizes p0, p1, ...
Dependence::Dependence(std::vector<Axis> axes, const Subscripts& first, const Subscripts& second)
    : axes_(std::move(axes)) {
  std::vector<std::string> all{"0 = 0"};
  for (size_t i = 0; i < axes_.size(); ++i)
    all.push_back(fmt::format("0 <= a{0} < {1} and 0 <= b{0} < {1}", i, affine(axes_[i].extent, 'a').value()));
  for (size_t d = 0; d < first.size(); ++d) {
    const std::optional<std::string> a = first[d] ? affine(*first[d], 'a') : std::nullopt;
    const std::optional<std::string> b = second[d] ? affine(*second[d], 'b') : std::nullopt;
    const std::string equation = a && b ? fmt::format("{} = {}", *a, *b) : "";
    const bool understood = a && b && std::cmp_less_equal(std::ranges::count(equation, ','), mostPiecewiseAtoms);
    if (understood) all.push_back(equation);
    exact_ = exact_ && understood;
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const auto [low, high] = parameters_[i].bounds();
    if (low != INT64_MIN) all.push_back(fmt::format("p{} >= {}", i, low));
    if (high != INT64_MAX) all.push_back(fmt::format("p{} <= {}", i, high));
  }
  constraints_ = fmt::format("{}", fmt::join(all, " and "));
}

std::string Dependence::parameterFor(const Dim& size) {
  const size_t number = std::ranges::find(parameters_, size) - parameters_.begin();
  if (number == parameters_.size()) parameters_.push_back(size);
  return fmt::format("p{}", number);
}

std::optional<std::string> Dependence::affine(const Dim& index, char point) {
  std::string text = std::to_string(index.constantTerm());
  for (const Dim::Term& term : index.terms()) {
    Dim product = 1;
    for (const Dim::Atom& factor : term.factors) product = product * dimOfAtom(factor);
    const Dim::Atom& atom = term.factors[0];
    std::string part;
    if (!variesWithAxes(product)) {
      part = parameterFor(product);
    } else if (term.factors.size() > 1) {
      return std::nullopt;
    } else if (atom.kind == Dim::Atom::Kind::axis) {
      part = fmt::format("{}{}", point, positionOf(atom.id));
    } else {
      const auto a = affine(atom.operands->first, point), b = affine(atom.operands->second, point);
      const bool divides = atom.kind == Dim::Atom::Kind::floorDiv;
      if (!a || !b || (divides && !(atom.operands->second.constant() > 0))) return std::nullopt;
      part = divides ? fmt::format("floor(({})/{})", *a, *b)
                     : fmt::format("{}({}, {})", atom.kind == Dim::Atom::Kind::min ? "min" : "max", *a, *b);
    }
    text += fmt::format(" + {}*({})", term.coefficient, part);
  }
  return text;
}

size_t Dependence::positionOf(uint32_t axis) const { return std::ranges::find(axes_, axis, &Axis::id) - axes_.begin(); }

bool Dependence::possible(const std::string& condition) const {
  const std::string text =
      fmt::format("[{}] -> {{ [{}, {}] : {} and {} }}", fmt::join(numberedNames('p', parameters_.size()), ", "),
                  fmt::join(numberedNames('a', axes_.size()), ", "), fmt::join(numberedNames('b', axes_.size()), ", "),
                  constraints_, condition);
  isl_ctx* const context = islContext();
  isl_set* const pairs = isl_set_read_from_str(context, text.c_str());
  const isl_bool empty = isl_set_is_empty(pairs);
  isl_set_free(pairs);
  return empty != isl_bool_true;
}

bool Dependence::exists() const {
  return std::ranges::any_of(axes_, [&](const Axis& axis) { return crosses(axis.id); });
}

bool Dependence::crosses(uint32_t axis) const {
  return possible(fmt::format("(a{0} < b{0} or a{0} > b{0})", positionOf(axis)));
}

bool Dependence::runsAlong(uint32_t axis) const {
  std::string condition = fmt::format("(a{0} < b{0} or a{0} > b{0})", positionOf(axis));
  for (size_t i = 0; i < axes_.size(); ++i)
    if (axes_[i].id != axis) condition += fmt::format(" and a{0} = b{0}", i);
  return possible(condition);
}

}  // namespace wick::core
