#pragma once

#include <wick/codegen/kernel/kernel.hpp>

#include <span>

// How the iterations of a nest are dealt out to the threads of a GPU. Whatever the mapping, one thread stores each
// element and the terms of a sum meet in a fixed order, so there are no atomics and every run gives the same bits.

namespace wick::core {

/// The threads of a block, and of a warp.
inline constexpr int blockThreads = 256, warpThreads = 32;

struct Mapping {
  enum class Kind : uint8_t {
    threads,  ///< A thread takes a point of the independent axes, and loops over the others.
    rows,     ///< Neighbouring threads form a team that shares the reductions of a row, and then its elements.
    columns,  ///< The same for reductions that run across memory. There, neighbours belong to neighbouring teams.
  };

  Kind kind = Kind::threads;
  int team = 1;
  /// For a scatter: each of this many threads goes through all the indices, and stores at those that it owns.
  int owners = 1;
};

/// The mapping for a nest that has a launch to itself. A schedule may say how many threads share its sums.
Mapping mappingFor(const FlatNest& nest, int team = 0);

/// The size of the team that takes each row through these nests.
int teamFor(const Dim& rows, std::span<const FlatNest> nests);

/// Whether a team shares the terms of a nest's reductions, and not just its iterations, in a row of a larger kernel.
bool reducesAsTeam(const FlatNest& nest);

/// Roughly how many iterations each member of a team runs one after another, in one row of a larger kernel.
double stepsInRow(const FlatNest& nest, int team);

}  // namespace wick::core
