#pragma once

#include <wick/staging/rep.hpp>

#include <memory>
#include <vector>

namespace wick::core {

namespace detail {
struct SparsePattern;
}

/// How a sparse tensor is stored: a level for each dimension, outermost first.
struct SparseFormat {
  /// A dense level has every coordinate, and a compressed one lists those that lead to an entry.
  enum class Level : uint8_t { dense, compressed };

  std::vector<Level> levels;
  Integers order = {};  ///< The dimension of each level. By default they are in order.

  static SparseFormat csr();
  static SparseFormat csc();
  static SparseFormat dcsr();
  /// Compressed at every level.
  static SparseFormat csf(int64_t rank);
};

/// A tensor of which only some entries are stored, and the rest are zero. Its values are an ordinary vector.
class SparseTensor {
 public:
  /// `coordinates` is [rank, entries] and `values` [entries], in any order. Entries at one place are added.
  static SparseTensor fromCoordinates(const TensorArg& coordinates, const TensorArg& values, const Shape& shape,
                                      const SparseFormat& format);
  /// Reads a `.mtx` file when the program runs, on the host.
  static SparseTensor fromMatrixMarket(const Arg<Path>& path, const SparseFormat& format = SparseFormat::csr(),
                                       DType dtype = float32);

  Shape shape() const;
  DType dtype() const { return values_.dtype(); }
  SparseFormat format() const;
  /// The stored values, in the order of the levels.
  Rep<Tensor> values() const { return values_; }
  /// Their coordinates, as int64 [rank, entries].
  Rep<Tensor> coordinates(Here here = Here::current()) const;
  /// The same entries with other values. This is how to differentiate with respect to them, or to train them.
  SparseTensor withValues(const TensorArg& values) const;

  Rep<Tensor> toDense(Here here = Here::current()) const;
  SparseTensor toFormat(const SparseFormat& format, Here here = Here::current()) const;
  SparseTensor transferToGPU(Here here = Here::current()) const;
  SparseTensor transferToCPU(Here here = Here::current()) const;

 private:
  friend detail::SparsePattern;

  SparseTensor(std::shared_ptr<const detail::SparsePattern> pattern, const Rep<Tensor>& values)
      : pattern_(std::move(pattern)), values_(values) {}

  std::shared_ptr<const detail::SparsePattern> pattern_;
  Rep<Tensor> values_;
};

/// A sparse matrix times a vector or a matrix, and the other way round.
Rep<Tensor> matmul(const SparseTensor& a, const TensorArg& b);
Rep<Tensor> matmul(const TensorArg& a, const SparseTensor& b);
/// The product of two sparse matrices, in CSR.
SparseTensor matmul(const SparseTensor& a, const SparseTensor& b, Here here = Here::current());
/// `mask * matmul(a, b)`, computed only at the mask's entries.
SparseTensor sampledMatmul(const SparseTensor& mask, const TensorArg& a, const TensorArg& b);
/// `y[i, r]` is the sum of `x[i, j, k] * b[j, r] * c[k, r]`.
Rep<Tensor> mttkrp(const SparseTensor& x, const TensorArg& b, const TensorArg& c);
/// It moves nothing: the transpose of CSR is CSC.
SparseTensor transpose(const SparseTensor& matrix, Here here = Here::current());

/// Element by element, in the format of the first. A sum has the entries of either, and a product those of both.
SparseTensor operator+(const SparseTensor& a, const SparseTensor& b);
SparseTensor operator-(const SparseTensor& a, const SparseTensor& b);
SparseTensor operator*(const SparseTensor& a, const SparseTensor& b);

}  // namespace wick::core
