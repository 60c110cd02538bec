#pragma once

#include <cstdint>
#include <vector>

namespace wick::core {

/// In bytes. Every planned array starts at a multiple of it.
inline constexpr int64_t cacheLine = 64;

/// A need for memory from one step to another, both included.
struct Tenancy {
  int64_t first, last, bytes;
};

/// An offset for each tenancy, and the size of the whole.
struct Packing {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives aligned offsets such that tenancies that overlap in time do not overlap in memory.
Packing packArena(const std::vector<Tenancy>& tenancies, int64_t alignment = cacheLine);

}  // namespace wick::core
