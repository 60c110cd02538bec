#pragma once

#include <wick/runtime/fail.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

// Which entries a sparse tensor stores, as a tree with one level for each dimension. Each node of a level has a
// *position*. Under the position p, a dense level has every coordinate j, at the position p * extent + j. A compressed
// one has the positions from starts[p] up to starts[p + 1], and lists their coordinates in rising order.
namespace wick::rt {

/// The arrays of a tree that is being built, and the methods through which a program takes them.
class SparseLevels {
 public:
  using Shape = std::initializer_list<int64_t>;

  /// Describes the next level. The first one starts afresh.
  void addLevel(int64_t level, int64_t extent, bool compressed) {
    levels_.resize(level);
    levels_.push_back({extent, compressed});
  }

  /// How many positions a level has.
  [[nodiscard]] int64_t count(int64_t level) const { return levels_[level].count; }
  void readStarts(int64_t level, Shape /*shape*/, int64_t* into) { take(levels_[level].starts, into); }
  void readCoordinates(int64_t level, Shape /*shape*/, int64_t* into) { take(levels_[level].coordinates, into); }

 protected:
  struct Level {
    int64_t extent;
    bool compressed;
    std::vector<int64_t> starts{0}, coordinates{};
    int64_t count = 0;
  };

  /// Gives the position of a coordinate under a parent. Calls must come in order, and may repeat.
  static int64_t append(Level& level, int64_t parent, int64_t coordinate) {
    if (!level.compressed) return denseCount(parent, level.extent) + coordinate;
    const auto size = static_cast<int64_t>(level.coordinates.size());
    if (parent >= static_cast<int64_t>(level.starts.size())) level.starts.resize(parent + 1, size);
    if (size > level.starts[parent] && level.coordinates.back() == coordinate) return size - 1;
    level.coordinates.push_back(coordinate);
    return size;
  }

  /// Counts each level's positions, and ends the ranges of the parents that no entry has reached.
  void finish() {
    int64_t parents = 1;
    for (Level& level : levels_) {
      level.count =
          level.compressed ? static_cast<int64_t>(level.coordinates.size()) : denseCount(parents, level.extent);
      if (level.compressed) level.starts.resize(parents + 1, level.count);
      parents = level.count;
    }
  }

  static void take(std::vector<int64_t>& from, int64_t* into) {
    std::copy(from.begin(), from.end(), into);
    from = std::vector<int64_t>();
  }

  std::vector<Level> levels_;

 private:
  static int64_t denseCount(int64_t parents, int64_t extent) {
    int64_t count = 0;
    if (__builtin_mul_overflow(parents, extent, &count) || count > int64_t{1} << 40)
      fail("a dense level of a sparse tensor would have over 2^40 positions: make it compressed");
    return count;
  }
};

}  // namespace wick::rt
