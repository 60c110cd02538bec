#pragma once

#include <wick/runtime/sparse/levels.hpp>

#include <bit>
#include <numeric>
#include <utility>

namespace wick::rt {

/// Builds the levels of a product of two matrices, all three in CSR, and tells where each pair of entries that meet
/// belongs. The program then multiplies their values.
class SparseMultiplier : public SparseLevels {
 public:
  /// Returns the number of pairs.
  int64_t multiply(const int64_t* leftStarts, const int64_t* leftColumns, const int64_t* rightStarts,
                   const int64_t* rightColumns) {
    const int64_t rows = levels_[0].extent;
    int64_t pairs = 0;
    firstPairs_.restart(), firstRights_.restart();
    for (int64_t a = 0; a < leftStarts[rows]; ++a) {
      firstPairs_.push(pairs), firstRights_.push(rightStarts[leftColumns[a]]);
      pairs += rightStarts[leftColumns[a] + 1] - rightStarts[leftColumns[a]];
    }
    firstPairs_.push(pairs);
    const int64_t *const firstPair = firstPairs_.data(), *const firstRight = firstRights_.data();
    slots_.restart(pairs);
    PositionList& columns = levels_[1].coordinates;
    for (int64_t row = 0; row < rows; ++row) {
      met_.restart();
      for (int64_t a = leftStarts[row]; a < leftStarts[row + 1]; ++a) {
        const int64_t first = firstRight[a], count = firstPair[a + 1] - firstPair[a];
        if (a + 8 < leftStarts[rows]) __builtin_prefetch(rightColumns + firstRight[a + 8]);
        met_.makeRoom(count);
        std::copy_n(rightColumns + first, count, met_.data() + std::exchange(met_.size, met_.size + count));
      }
      levels_[1].starts.push(columns.size);
      columns.makeRoom(met_.size);
      int64_t *const kept = columns.data(), *const slots = slots_.data() + slots_.size;
      int64_t last = columns.size - 1, previous = -1;
      for (const auto& [column, pair] : sortedByColumn()) {
        last += column != std::exchange(previous, column) ? 1 : 0;
        kept[last] = column;
        slots[pair] = last;
      }
      columns.size = last + 1;
      slots_.size += met_.size;
    }
    finish();
    return pairs;
  }

  /// List 0 has where the pairs of each left entry start. Lists 1 and 2 have each pair's position in the right matrix
  /// and in the product.
  void readPairs(int64_t list, Shape /*shape*/, int64_t* into) const {
    if (list != 1) return (list == 0 ? firstPairs_ : slots_).copyTo(into);
    for (int64_t a = 0; a < firstRights_.size; ++a)
      std::iota(into + firstPairs_.data()[a], into + firstPairs_.data()[a + 1], firstRights_.data()[a]);
  }

 private:
  using Pair = std::pair<int64_t, int64_t>;  // a column, and the number of its pair within the row

  /// Deals a row's pairs into about twice as many bins by their leading bits, which leaves little to sort.
  const std::vector<Pair>& sortedByColumn() {
    constexpr int mostInBin = 16;
    const int64_t count = met_.size;
    const int64_t* const columns = met_.data();
    const auto bitsOf = [](int64_t number) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(number))); };
    const int shift = std::max(bitsOf(levels_[1].extent) - bitsOf(count) - 1, 0);
    next_.assign((levels_[1].extent >> shift) + 2, 0);
    for (int64_t i = 0; i < count; ++i) ++next_[(columns[i] >> shift) + 1];
    const bool crowded = *std::max_element(next_.begin(), next_.end()) > mostInBin;
    std::partial_sum(next_.begin(), next_.end(), next_.begin());
    sorted_.resize(count);
    for (int64_t i = 0; i < count; ++i) sorted_[next_[columns[i] >> shift]++] = {columns[i], i};
    if (crowded) std::sort(sorted_.begin(), sorted_.end());
    for (int64_t i = 1; i < count; ++i)
      for (int64_t j = i; j > 0 && sorted_[j].first < sorted_[j - 1].first; --j) std::swap(sorted_[j], sorted_[j - 1]);
    return sorted_;
  }

  PositionList firstPairs_, firstRights_, slots_, met_;
  std::vector<int64_t> next_;
  std::vector<Pair> sorted_;
};

}  // namespace wick::rt
