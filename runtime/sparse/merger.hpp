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
    levels_.back().coordinates.restart(most);
    for (PositionList& list : sources_) list.restart(unites ? 0 : most);
    sides_.resize(unites ? most : 0);
    entries_ = 0;
    walk(0, 0, 0, 0, all.data());
    finish();
  }

  /// For each entry, its position in one of the two trees. Where that has none, it is the count of its entries.
  void readSources(int64_t side, Shape /*shape*/, int64_t* into) const {
    if (!unites_) return (void)std::copy_n(sources_[side].data(), entries_, into);
    const Sides* const sides = sides_.data();
    for (int64_t entry = 0, end = entries_, position = 0, absent = absent_[side]; entry < end; ++entry) {
      const int64_t has = static_cast<int64_t>(sides[entry]) >> side & 1;
      into[entry] = absent + has * (position - absent);
      position += has;
    }
  }

 private:
  /// A bit for each tree that has an entry. A union leaves none out, so that tells its positions.
  enum class Sides : uint8_t {};

  /// Goes through what lies under a position of each tree. A negative one stands for a tree that has nothing here.
  void walk(size_t depth, int64_t own, int64_t left, int64_t right, const int64_t* const* arrays) {
    Level& level = levels_[depth];
    const bool isLast = depth + 1 == levels_.size();
    const auto visit = [&](int64_t coordinate, int64_t a, int64_t b) {
      const int64_t position = append(level, own, coordinate);
      if (!isLast) return walk(depth + 1, position, a, b, arrays + (level.compressed ? 4 : 0));
      if (unites_) {
        sides_[entries_++] = Sides((a >= 0 ? 1 : 0) + (b >= 0 ? 2 : 0));
      } else {
        sources_[0].data()[entries_] = a, sources_[1].data()[entries_++] = b;
      }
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
      unites_ ? mergeLeaves<true>(arrays[1], a, aEnd, arrays[3], b, bEnd)
              : mergeLeaves<false>(arrays[1], a, aEnd, arrays[3], b, bEnd);
    }
    while (unites_ ? a < aEnd || b < bEnd : a < aEnd && b < bEnd) {
      const int64_t i = a < aEnd ? arrays[1][a] : INT64_MAX, j = b < bEnd ? arrays[3][b] : INT64_MAX;
      if (unites_ || i == j) visit(std::min(i, j), i <= j ? a : -1, j <= i ? b : -1);
      a += i <= j ? 1 : 0;
      b += j <= i ? 1 : 0;
    }
  }

  /// Most of the work, until one side ends. It compares by sign bits, since GCC would branch on a comparison.
  template <bool Unites>
  void mergeLeaves(const int64_t* left, int64_t& first, int64_t aEnd, const int64_t* right, int64_t& second,
                   int64_t bEnd) {
    PositionList& merged = levels_.back().coordinates;
    [[maybe_unused]] int64_t *const coordinates = merged.data(), *const fromLeft = sources_[0].data(),
                                    *const fromRight = sources_[1].data();
    [[maybe_unused]] Sides* const sides = sides_.data();
    int64_t a = first, b = second, count = entries_;
    while (a < aEnd && b < bEnd) {
      const int64_t i = left[a], j = right[b], takesLeft = 1 + ((j - i) >> 63), takesRight = 1 + ((i - j) >> 63);
      coordinates[count] = j + takesLeft * (i - j);
      if constexpr (Unites) {
        sides[count++] = Sides(takesLeft + 2 * takesRight);
      } else {
        fromLeft[count] = a, fromRight[count] = b;
        count += takesLeft & takesRight;
      }
      a += takesLeft, b += takesRight;
    }
    first = a, second = b;
    merged.size = entries_ = count;
  }

  bool unites_ = false;
  std::array<int64_t, 2> absent_{};
  int64_t entries_ = 0;
  std::vector<Sides> sides_;             // of a union
  std::array<PositionList, 2> sources_;  // of an intersection
};

}  // namespace wick::rt
