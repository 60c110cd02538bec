#include <wick/tensor/comprehension/indices.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace wick::core::tc {
namespace {

// Longer sizes are computed as any other integers are. Multiplying them out could take any time.
constexpr size_t mostIndexLeaves = 256;

template <class T>
Literal numberFrom(const Source& source, size_t at, std::string_view text) {
  T value{};
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
    source.fail(at, "this number is out of range");
  return value;
}

size_t leavesOfIndex(const Dim& index) {
  size_t count = 1;
  index.forEachLeaf([&](const Dim::Atom&) { ++count; });
  return count;
}

}  // namespace

std::optional<Dim> combinedIndex(const std::string& sign, const Dim& a, const Dim& b) {
  if (leavesOfIndex(a) + leavesOfIndex(b) > mostIndexLeaves) return std::nullopt;
  if (sign == "+") return a + b;
  if (sign == "-") return a - b;
  if (sign == "min") return Dim::min(a, b);
  if (sign == "max") return Dim::max(a, b);
  if (leavesOfIndex(a) * leavesOfIndex(b) > mostIndexLeaves) return std::nullopt;
  if (sign == "*" && !(mentionsAxis(a) && mentionsAxis(b))) return a * b;
  // A size may be 0, as an index variable's range may be empty. Dividing by it then gives 0.
  if (mentionsAxis(b) || b.bounds().low < 0 || b == 0) return std::nullopt;
  if (sign == "/") return Dim::floorDiv(a, b);
  if (sign == "%") return a - Dim::floorDiv(a, b) * b;
  return std::nullopt;
}

std::optional<Literal> literalIn(const Source& source, const Expression& expression) {
  const bool negative = expression.is("-") && expression.operands.size() == 1;
  const Expression& bare = negative ? expression.operands[0] : expression;
  if (bare.kind == Expression::Kind::name && (bare.text == "inf" || bare.text == "INFINITY"))
    return negative ? -HUGE_VAL : HUGE_VAL;
  if (bare.kind == Expression::Kind::name && (bare.text == "nan" || bare.text == "NAN")) return std::nan("");
  if (expression.kind == Expression::Kind::name && (bare.text == "true" || bare.text == "false"))
    return int64_t{bare.text == "true" ? 1 : 0};
  if (bare.kind != Expression::Kind::number) return std::nullopt;
  const std::string text = (negative ? "-" : "") + bare.text;
  return text.find_first_of(".eE") == std::string::npos ? numberFrom<int64_t>(source, bare.at, text)
                                                        : numberFrom<double>(source, bare.at, text);
}

std::optional<Dim> indexIn(const Source& source, const Expression& expression, const IndexNames& names) {
  using Kind = Expression::Kind;
  if (expression.kind == Kind::name || expression.kind == Kind::extent) return names(expression);
  if (const auto literal = literalIn(source, expression))
    return literal->index() == 0 ? std::optional<Dim>(std::get<int64_t>(*literal)) : std::nullopt;
  const bool negates = expression.is("-") && expression.operands.size() == 1;
  if (!negates && expression.operands.size() != 2) return std::nullopt;
  const std::optional<Dim> a = negates ? Dim(0) : indexIn(source, expression.operands[0], names);
  const std::optional<Dim> b = a ? indexIn(source, expression.operands.back(), names) : std::nullopt;
  try {
    return a && b ? combinedIndex(expression.text, *a, *b) : std::nullopt;
  } catch (const Error& overflow) {
    source.fail(expression.at, overflow.what());
  }
}

bool mentionsAxis(const Dim& index, std::optional<uint32_t> id) {
  bool found = false;
  index.forEachLeaf([&](const Dim::Atom& atom) {
    found = found || (atom.kind == Dim::Atom::Kind::axis && id.value_or(atom.id) == atom.id);
  });
  return found;
}

std::optional<Reach> reachOf(const Dim& index, const std::vector<Axis>& axes) {
  Reach reach{index, index};
  for (const Axis& axis : axes) {
    const std::optional<Dim> slope = index.slope(axis.id);
    if (!slope) return std::nullopt;
    const Dim last = axis.extent - 1;
    reach.low = reach.low - *slope * axis.index() + Dim::min(*slope, 0) * last;
    reach.high = reach.high - *slope * axis.index() + Dim::max(*slope, 0) * last;
  }
  return reach;
}

Dim oneUnlessEmpty(const std::vector<Axis>& axes) {
  Dim least = 1;
  for (const Axis& axis : axes) least = Dim::min(least, axis.extent);
  return least;
}

}  // namespace wick::core::tc
