#pragma once

#include <wick/runtime/sparse/levels.hpp>

namespace wick::rt {

/// Builds the levels of a product of two matrices, all three in CSR, and lists the pairs of entries that meet in each
/// of its own. The program then multiplies their values.
class SparseMultiplier : public SparseLevels {
 public:
  /// Returns the number of pairs.
  int64_t multiply(const int64_t* leftStarts, const int64_t* leftColumns, const int64_t* rightStarts,
                   const int64_t* rightColumns) {
    int64_t pairs = 0;
    for (int64_t a = 0; a < leftStarts[levels_[0].extent]; ++a)
      pairs += rightStarts[leftColumns[a] + 1] - rightStarts[leftColumns[a]];
    for (std::vector<int64_t>* list : {lists_, &lists_[1], &lists_[2], &levels_[1].coordinates})
      list->clear(), list->reserve(pairs);
    std::vector<std::pair<int64_t, int64_t>> met;  // the columns of one row, each with the number of its pair
    for (int64_t row = 0; row < levels_[0].extent; ++row) {
      met.clear();
      for (int64_t a = leftStarts[row]; a < leftStarts[row + 1]; ++a) {
        for (int64_t b = rightStarts[leftColumns[a]]; b < rightStarts[leftColumns[a] + 1]; ++b) {
          met.emplace_back(rightColumns[b], static_cast<int64_t>(lists_[0].size()));
          lists_[0].push_back(a);
          lists_[1].push_back(b);
        }
      }
      std::sort(met.begin(), met.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
      lists_[2].resize(lists_[0].size());
      for (const auto& [column, pair] : met) lists_[2][pair] = append(levels_[1], row, column);
    }
    finish();
    return pairs;
  }

  /// For each pair, the position in the left matrix, in the right one or in the product: 0, 1 or 2.
  void readPairs(int64_t which, Shape /*shape*/, int64_t* into) { take(lists_[which], into); }

 private:
  std::vector<int64_t> lists_[3];
};

}  // namespace wick::rt
