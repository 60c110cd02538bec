#pragma once

#include <wick/runtime/fail.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

// Which entries a sparse tensor stores, as a tree with one level for each dimension. Each node of a level has a
// *position*. Under the position p, a dense level has every coordinate j, at the position p * extent + j. A compressed
// one has the positions from starts[p] up to starts[p + 1], and lists their coordinates in rising order.
namespace wick::rt {

/// A list that keeps its memory, so that a step which is repeated allocates nothing.
class PositionList {
 public:
  /// Empties it, with room for so many.
  void restart(int64_t most = 0) {
    size = 0;
    makeRoom(most);
  }

  void makeRoom(int64_t more) {
    if (size + more <= room_) return;
    room_ = std::max(2 * room_, size + more);
    std::unique_ptr<int64_t[]> larger(new int64_t[room_]);  // NOLINT(*-avoid-c-arrays): a vector would zero it
    std::copy_n(data(), size, larger.get());
    elements_ = std::move(larger);
  }

  void push(int64_t element) { makeRoom(1), data()[size++] = element; }
  /// Lengthens it to at least `count` with copies of an element.
  void fillTo(int64_t count, int64_t element) {
    for (makeRoom(count - size); size < count;) data()[size++] = element;
  }

  [[nodiscard]] int64_t* data() const { return elements_.get(); }
  void copyTo(int64_t* into) const { std::copy_n(data(), size, into); }

  int64_t size = 0;

 private:
  std::unique_ptr<int64_t[]> elements_;  // NOLINT(*-avoid-c-arrays)
  int64_t room_ = 0;
};

/// The arrays of a tree that is being built, and the methods through which a program takes them.
class SparseLevels {
 public:
  using Shape = std::initializer_list<int64_t>;

  /// Describes a level, and empties it.
  void addLevel(int64_t level, int64_t extent, bool compressed) {
    levels_.resize(std::max<size_t>(levels_.size(), level + 1));
    Level& own = levels_[level];
    own.extent = extent, own.compressed = compressed;
    own.starts.restart(), own.coordinates.restart();
  }

  /// How many positions a level has.
  [[nodiscard]] int64_t count(int64_t level) const { return levels_[level].count; }
  void readStarts(int64_t level, Shape /*shape*/, int64_t* into) const { levels_[level].starts.copyTo(into); }
  void readCoordinates(int64_t level, Shape /*shape*/, int64_t* into) const { levels_[level].coordinates.copyTo(into); }

 protected:
  struct Level {
    int64_t extent = 0, count = 0;
    bool compressed = false;
    PositionList starts, coordinates;
  };

  /// Gives the position of a coordinate under a parent. Calls must come in order, and may repeat.
  static int64_t append(Level& level, int64_t parent, int64_t coordinate) {
    if (!level.compressed) return denseCount(parent, level.extent) + coordinate;
    const int64_t size = level.coordinates.size;
    level.starts.fillTo(parent + 1, size);
    if (size > level.starts.data()[parent] && level.coordinates.data()[size - 1] == coordinate) return size - 1;
    level.coordinates.push(coordinate);
    return size;
  }

  /// Counts each level's positions, and ends the ranges of the parents that no entry has reached.
  void finish() {
    int64_t parents = 1;
    for (Level& level : levels_) {
      level.count = level.compressed ? level.coordinates.size : denseCount(parents, level.extent);
      if (level.compressed) level.starts.fillTo(parents + 1, level.count);
      parents = level.count;
    }
  }

  std::vector<Level> levels_;  // NOLINT(readability-identifier-naming)

 private:
  static int64_t denseCount(int64_t parents, int64_t extent) {
    int64_t count = 0;
    if (__builtin_mul_overflow(parents, extent, &count) || count > int64_t{1} << 40)
      fail("a dense level of a sparse tensor would have over 2^40 positions: make it compressed");
    return count;
  }
};

}  // namespace wick::rt
