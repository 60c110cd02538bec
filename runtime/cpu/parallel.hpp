#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <wick/runtime/cpu/workers.hpp>
#include <wick/runtime/per_thread.hpp>

namespace wick::rt {

// These two spare every program the time it takes to compile <algorithm>.
/// The smaller of two sizes.
constexpr int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
/// The larger of two sizes.
constexpr int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

/// How many pieces of `size` cover `count`; none if `count` is negative.
constexpr int64_t piecesOf(int64_t count, int64_t size) { return count > 0 ? (count + size - 1) / size : 0; }

/// The indices from `begin` up to, but not including, `end`.
struct Interval {
  int64_t begin, end;
  [[nodiscard]] constexpr int64_t size() const { return end - begin; }
};

/// `count` indices in nearly equal parts, cut at multiples of `unit`. No part has more units than the last one.
/// Finding a part takes no division, which is slow beside a small tile.
class EvenSplit {
 public:
  constexpr EvenSplit(int64_t count, int64_t parts, int64_t unit = 1)
      : count_(count),
        parts_(parts),
        unit_(unit),
        base_(piecesOf(count, unit) / parts),
        shortParts_(parts - piecesOf(count, unit) % parts) {}

  /// The fewest parts, but at least one, that have at most `most` indices each. `most` is a multiple of `unit`.
  static constexpr EvenSplit atMost(int64_t most, int64_t count, int64_t unit = 1) {
    return {count, greater(piecesOf(count, most), 1), unit};
  }

  [[nodiscard]] constexpr int64_t parts() const { return parts_; }
  constexpr Interval operator[](int64_t part) const { return {start(part), lesser(start(part + 1), count_)}; }

 private:
  [[nodiscard]] constexpr int64_t start(int64_t part) const {
    return (part * base_ + greater(part - shortParts_, 0)) * unit_;
  }

  int64_t count_, parts_, unit_, base_, shortParts_;  // short parts have `base_` units, and the rest one more
};

/// How many threads to give to work that costs as much as `cost` vector multiply-adds.
inline int64_t threadsFor([[maybe_unused]] double cost) {
#ifdef _OPENMP
  constexpr double leastPerThread = 16384;  // a few microseconds, which is several times the price of a region
  if (cost >= 2 * leastPerThread && omp_in_parallel() == 0) {
    const int64_t most = omp_get_max_threads();
    return cost >= leastPerThread * static_cast<double>(most) ? most : static_cast<int64_t>(cost / leastPerThread);
  }
#endif
  return 1;
}

/// Calls `body(0)` to `body(threads - 1)` side by side. The body must not throw.
template <class Body>
void onThreads(int64_t threads, const Body& body) {
  if (threads == 1) return body(0);
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(workers())
#endif
  for (int64_t thread = 0; thread < threads; ++thread) body(thread);
}

/// At least `count` elements that belong to the calling thread until it next asks for the same type. Ask before
/// `onThreads`, because growing can throw.
template <class T>
T* scratchOf(int64_t count) {
  auto& memory = perThread<std::vector<T>>();
  if (memory.size() < static_cast<size_t>(count)) memory = std::vector<T>(static_cast<size_t>(count));
  return memory.data();
}

}  // namespace wick::rt
