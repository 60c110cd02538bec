#include <wick/backends/gpu/device_rows.hpp>
#include <wick/backends/gpu/mapping.hpp>
#include <wick/codegen/lower/expr_walk.hpp>

#include <algorithm>

namespace wick::core {
namespace {

// A thread runs about this many iterations in the time that another launch would take.
constexpr double mostStepsInARow = 32;
// With so many rows the device is full however long each is.
constexpr double plentyOfRows = 128;
// So few elements come from the cache, in whatever order they are read.
constexpr double mostScatteredTerms = 8192;

/// A failed check goes on with index 0, which an empty axis does not have. The host must stop before that is used.
bool mayGiveBadIndex(const ExprNode& expr) {
  return mayFail(expr) && expr.args.size() > 2 && expr.args[2]->kind == ExprNode::Kind::index &&
         !provablyAtMost(1, expr.args[2]->index);
}

/// Whether a nest that reduces still reads memory in a good order.
bool staysCoalesced(const NestInRow& nest, const Dim& rows) {
  double terms = 0;
  for (const Expr& reduction : outermostReductions(nest.alone)) terms = std::max(terms, estimate(reduction->axes));
  return terms * estimate(nest.alone.axes) <= mostScatteredTerms || rows == 1 ||
         (reducesAsTeam(nest.inRow) && mappingFor(nest.alone).kind == Mapping::Kind::rows);
}

/// Whether a nest takes no longer in a row of a larger kernel than it would with a launch of its own.
bool isQuick(const FlatNest& nest, const Dim& rows, int team) {
  if (reducesAsTeam(nest) && nest.axes.empty()) return true;  // alone, it would have the same one team
  if (estimate(rows) >= plentyOfRows &&
      std::ranges::all_of(nest.axes, [&](const Axis& axis) { return nest.independent.contains(axis.id); }))
    return true;
  return stepsInRow(nest, team) <= mostStepsInARow &&
         std::ranges::all_of(nest.axes, [](const Axis& axis) { return axis.extent.bounds().high < INT64_MAX; });
}

/// Few rows are never quick if one of them may be of any length.
bool mayBeQuick(const Dim& rows, const std::vector<Axis>& axes) {
  return estimate(rows) >= plentyOfRows ||
         std::ranges::all_of(axes, [](const Axis& axis) { return axis.extent.bounds().high < INT64_MAX; });
}

std::optional<double> meritOnDevice(const Dim& rows, std::span<const NestInRow> nests) {
  std::vector<FlatNest> inRow;
  inRow.reserve(nests.size());
  for (const NestInRow& nest : nests) inRow.push_back(nest.inRow);
  const int team = teamFor(rows, inRow);
  const bool suits = std::ranges::all_of(nests, [&](const NestInRow& nest) {
    return !anyExpr(rootsOf(nest.alone), mayGiveBadIndex) && staysCoalesced(nest, rows) &&
           isQuick(nest.inRow, rows, team);
  });
  return suits ? std::optional(estimate(rows)) : std::nullopt;
}

}  // namespace

RowPolicy deviceRows() { return {Placement::device, meritOnDevice, true, mayBeQuick}; }

}  // namespace wick::core
