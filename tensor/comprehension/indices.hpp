#pragma once

#include <wick/staging/graph/attributes.hpp>
#include <wick/staging/primitive/loop_form.hpp>
#include <wick/tensor/comprehension/syntax.hpp>

#include <functional>

// Expressions whose value is known from sizes and index variables alone.

namespace wick::core::tc {

/// The value of a number, with or without a minus sign, and of `inf`, `nan`, `true` and `false`.
std::optional<Literal> literalIn(const Source& source, const Expression& expression);

/// Gives the value of a name or of an extent, if it is such an integer.
using IndexNames = std::function<std::optional<Dim>(const Expression&)>;

/// The expression as an index, if it is made of integers, those names, `+ - * / %`, `min` and `max`, no two index
/// variables are multiplied, and its divisors are positive.
std::optional<Dim> indexIn(const Source& source, const Expression& expression, const IndexNames& names);

/// One step of that: `a sign b`, or `sign(a, b)`.
std::optional<Dim> combinedIndex(const std::string& sign, const Dim& a, const Dim& b);

bool mentionsAxis(const Dim& index, std::optional<uint32_t> id = {});

/// The least and the greatest value of an index.
struct Reach {
  Dim low, high;
};

/// The reach over a box of axes, if the index is linear in them. Other axes stay in it.
std::optional<Reach> reachOf(const Dim& index, const std::vector<Axis>& axes);

/// 1 if the box has any point, and else 0.
Dim oneUnlessEmpty(const std::vector<Axis>& axes);

}  // namespace wick::core::tc
