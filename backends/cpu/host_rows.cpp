#include <wick/backends/cpu/host_rows.hpp>
#include <wick/codegen/kernel/flatten.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/schedule/host_model.hpp>

#include <algorithm>
#include <cmath>

namespace wick::core {
namespace {

// In elements of one tensor. A smaller one stays in the cache anyway, and a larger row would not.
constexpr double leastWorthRows = 8192, longestCachedRow = 65536, bestRowLength = 2048;
constexpr double leastRowsToShare = 8, shortestVectorRow = 16;

/// How many elements a nest goes through, in its loops or in its longest reduction.
double elementsOf(const FlatNest& nest) {
  double terms = 1;
  forEachExpr(rootsOf(nest), [&](const ExprNode& expr) { terms = std::max(terms, estimate(expr.axes)); });
  const std::vector<Axis> outer(nest.axes.begin(), nest.axes.begin() + static_cast<std::ptrdiff_t>(nest.outerCount));
  return std::max(estimate(nest.axes), estimate(outer) * terms);
}

/// Whether the loop that fills the vectors when a nest runs alone is still there inside a row.
bool keepsItsVectors(const NestInRow& nest, double longest) {
  const double elements = elementsOf(nest.inRow);
  if (!anyExpr(rootsOf(nest.alone), isReduction)) return elements >= shortestVectorRow || elements < longest;
  return nest.inRow.outerCount > 0 ? estimate(nest.inRow.axes) >= shortestVectorRow : !reducesAcross(nest.alone);
}

std::optional<double> meritOnHost(const Dim& rows, std::span<const NestInRow> nests) {
  double longest = 1;
  for (const NestInRow& nest : nests) longest = std::max(longest, elementsOf(nest.inRow));
  const bool suits = std::ranges::all_of(nests, [&](const NestInRow& nest) {
    return !anyExpr(rootsOf(nest.alone), mayFail) && keepsItsVectors(nest, longest);
  });
  if (!suits || longest > longestCachedRow || estimate(rows) * longest < leastWorthRows) return std::nullopt;
  Kernel newest;
  newest.nests = {nests.back().alone};
  if (usualHostSchedule(newest).isTiled()) return std::nullopt;  // which gains more than rows do
  return -std::abs(std::log(longest / bestRowLength));
}

}  // namespace

RowPolicy hostRows() {
  return {Placement::host, meritOnHost, false,
          [](const Dim& rows, const std::vector<Axis>&) { return estimate(rows) >= leastRowsToShare; }};
}

}  // namespace wick::core
