#pragma once

#include <wick/tensor/comprehension/statement/statement.hpp>
#include <wick/tensor/sparse/sparse_tensor.hpp>

namespace wick::core::detail {

/// Which entries a sparse tensor stores. runtime/sparse/levels.hpp describes the levels.
struct SparsePattern {
  struct Level {
    int64_t dimension;
    Dim count;                            ///< Of its positions.
    Value starts = {}, coordinates = {};  ///< If it is compressed.
  };

  /// Where the axes of a statement stand in a walk through the entries.
  struct Walk {
    tc::Places coordinates;  ///< For each dimension.
    Dim position;            ///< Among the values.
  };

  Shape shape;
  std::vector<Level> levels;

  const Dim& count() const { return levels.back().count; }
  /// Puts an axis for each level in front of a statement's, so that it has a point for each entry.
  Walk walkIn(tc::Statement& statement) const;

  static const std::shared_ptr<const SparsePattern>& of(const SparseTensor& tensor) { return tensor.pattern_; }
  static SparseTensor tensor(std::shared_ptr<const SparsePattern> pattern, const Rep<Tensor>& values) {
    return {std::move(pattern), values};
  }
};

/// The same entries of two tensors, in the first one's format: those of either, or of both.
struct Aligned {
  std::shared_ptr<const SparsePattern> pattern;
  std::function<Rep<Tensor>(const Rep<Tensor>&)> fromFirst;  ///< Brings any values of the first's pattern there.
  Rep<Tensor> second;
};

Aligned align(const SparseTensor& first, const SparseTensor& second, bool unites);

}  // namespace wick::core::detail
