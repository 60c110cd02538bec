#pragma once

#include <wick/codegen/kernel/kernel.hpp>
#include <wick/codegen/lower/program.hpp>

#include <optional>
#include <span>

namespace wick::core {

/// A nest as it would run alone, and as it would in one row of a larger kernel.
struct NestInRow {
  FlatNest alone, inRow;
};

/// What a backend thinks of fusing by rows.
struct RowPolicy {
  Placement placement;
  /// How well these nests would run as that many rows, where more is better. Nothing if they are better off apart.
  std::function<std::optional<double>(const Dim& rows, std::span<const NestInRow> nests)> merit;
  /// Whether kernels from one line of the snippet may join though neither reads the other.
  bool joinsUnrelated = false;
  /// A quick first test, by a nest's axes alone. `merit` is asked only of nests that pass it.
  std::function<bool(const Dim& rows, const std::vector<Axis>& axes)> mayRun = {};
};

/// Groups neighbouring kernels in which each row depends only on the same row of the others, such as the mean, the
/// variance and the result of a layer norm. Each row then passes through them all in one kernel. Nodes that are in a
/// group already are left alone.
void fuseRows(Program& program, const RowPolicy& policy);

}  // namespace wick::core
