#pragma once

#include <wick/runtime/sparse/levels.hpp>

#include <array>

namespace wick::rt {

/// Builds the union or the intersection of two trees of one format, by walking both in step.
class SparseMerger : public SparseLevels {
 public:
  /// The counts are those of the two trees' entries. The arrays are, for each compressed level, the first tree's starts
  /// and coordinates and then the second's.
  template <class... Arrays>
  void merge(bool unites, int64_t leftCount, int64_t rightCount, const Arrays*... arrays) {
    const std::array<const int64_t*, sizeof...(Arrays)> all{arrays...};
    unites_ = unites;
    absent_ = {leftCount, rightCount};
    // One more, since a pair that is left out is written first.
    const int64_t most = 1 + (unites ? leftCount + rightCount : std::min(leftCount, rightCount));
    for (PositionList* list : {sources_.data(), &sources_[1], &levels_.back().coordinates}) list->restart(most);
    walk(0, 0, 0, 0, all.data());
    finish();
  }

  /// For each entry, its position in one of the two trees. Where that has none, it is the count of its entries.
  void readSources(int64_t side, Shape /*shape*/, int64_t* into) const { sources_[side].copyTo(into); }

 private:
  /// Goes through what lies under a position of each tree. A negative one stands for a tree that has nothing here.
  void walk(size_t depth, int64_t own, int64_t left, int64_t right, const int64_t* const* arrays) {
    Level& level = levels_[depth];
    const bool isLast = depth + 1 == levels_.size();
    const auto visit = [&](int64_t coordinate, int64_t a, int64_t b) {
      const int64_t position = append(level, own, coordinate);
      if (!isLast) return walk(depth + 1, position, a, b, arrays + (level.compressed ? 4 : 0));
      sources_[0].push(a < 0 ? absent_[0] : a);
      sources_[1].push(b < 0 ? absent_[1] : b);
    };
    if (!level.compressed) {
      for (int64_t j = 0; j < level.extent; ++j)
        visit(j, left < 0 ? -1 : left * level.extent + j, right < 0 ? -1 : right * level.extent + j);
      return;
    }
    int64_t a = left < 0 ? 0 : arrays[0][left], b = right < 0 ? 0 : arrays[2][right];
    const int64_t aEnd = left < 0 ? 0 : arrays[0][left + 1], bEnd = right < 0 ? 0 : arrays[2][right + 1];
    if (isLast) {
      level.starts.fillTo(own + 1, level.coordinates.size);
      mergeLeaves(arrays[1], a, aEnd, arrays[3], b, bEnd);
    }
    while (unites_ ? a < aEnd || b < bEnd : a < aEnd && b < bEnd) {
      const int64_t i = a < aEnd ? arrays[1][a] : INT64_MAX, j = b < bEnd ? arrays[3][b] : INT64_MAX;
      if (unites_ || i == j) visit(std::min(i, j), i <= j ? a : -1, j <= i ? b : -1);
      a += i <= j ? 1 : 0;
      b += j <= i ? 1 : 0;
    }
  }

  /// Most of the work, without a branch that depends on the data. It goes on until one side ends.
  void mergeLeaves(const int64_t* left, int64_t& first, int64_t aEnd, const int64_t* right, int64_t& second,
                   int64_t bEnd) {
    PositionList& merged = levels_.back().coordinates;
    int64_t *const coordinates = merged.data(), *const fromLeft = sources_[0].data(),
                   *const fromRight = sources_[1].data();
    const int64_t noLeft = absent_[0], noRight = absent_[1], always = unites_ ? 1 : 0;
    int64_t a = first, b = second, count = merged.size;
    while (a < aEnd && b < bEnd) {
      const int64_t i = left[a], j = right[b], takesLeft = i <= j ? 1 : 0, takesRight = j <= i ? 1 : 0;
      coordinates[count] = std::min(i, j);
      fromLeft[count] = noLeft + takesLeft * (a - noLeft);
      fromRight[count] = noRight + takesRight * (b - noRight);
      count += always | (takesLeft & takesRight);
      a += takesLeft, b += takesRight;
    }
    first = a, second = b;
    merged.size = sources_[0].size = sources_[1].size = count;
  }

  bool unites_ = false;
  std::array<int64_t, 2> absent_{};
  std::array<PositionList, 2> sources_;
};

}  // namespace wick::rt
