#pragma once

#include <wick/runtime/sparse/levels.hpp>

#include <numeric>

namespace wick::rt {

/// Builds the levels from a list of coordinates, in any order and with any repeats.
class SparseBuilder : public SparseLevels {
 public:
  /// `coordinates` has a row of `count` for each level. All are within their extents.
  void build(int64_t count, const int64_t* coordinates) {
    slots_.resize(count);
    for (const int64_t entry : sorted(count, coordinates)) {
      int64_t position = 0;
      for (size_t level = 0; level < levels_.size(); ++level)
        position = append(levels_[level], position, coordinates[level * count + entry]);
      slots_[entry] = position;
    }
    finish();
  }

  /// The position of each entry of the list in the last level.
  void readSlots(Shape /*shape*/, int64_t* into) const { std::copy(slots_.begin(), slots_.end(), into); }

 private:
  /// Entries are dealt out by their first coordinate, unless counting those would cost more than sorting.
  [[nodiscard]] std::vector<int64_t> sorted(int64_t count, const int64_t* coordinates) const {
    const int64_t* const end = coordinates + levels_.size() * count;
    const auto before = [=](int64_t a, int64_t b) {
      const int64_t* row = coordinates;
      while (row + count != end && row[a] == row[b]) row += count;
      return row[a] < row[b];
    };
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (std::is_sorted(order.begin(), order.end(), before)) return order;
    if (levels_[0].extent > 4 * count) {
      std::sort(order.begin(), order.end(), before);
      return order;
    }
    std::vector<int64_t> next(levels_[0].extent + 1);
    for (int64_t entry = 0; entry < count; ++entry) ++next[coordinates[entry] + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (int64_t entry = 0; entry < count; ++entry) order[next[coordinates[entry]]++] = entry;
    for (int64_t row = 0; row < levels_[0].extent; ++row)
      std::sort(order.begin() + (row > 0 ? next[row - 1] : 0), order.begin() + next[row], before);
    return order;
  }

  std::vector<int64_t> slots_;
};

}  // namespace wick::rt
