// Each of these is a comprehension, which a user could as well have written.
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/comprehension.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <fmt/format.h>

namespace wick::core {
namespace {

/// `text` has {0} for the dtype.
Comprehension typedFor(const SparseTensor& sparse, std::string_view text, Here here) {
  return Comprehension(fmt::format(fmt::runtime(text), sparse.dtype().name()), {}, here);
}

template <class Combine>
SparseTensor elementByElement(std::string_view name, const SparseTensor& a, const SparseTensor& b, bool unites,
                              const Combine& combine) {
  const OpScope scope(name, Line());
  const detail::Aligned both = detail::align(a, b, unites);
  return detail::SparsePattern::tensor(both.pattern, combine(both.fromFirst(a.values()), both.second));
}

}  // namespace

Rep<Tensor> matmul(const SparseTensor& a, const TensorArg& b) {
  return typedFor(a,
                  b.rank() == 1 ? "def matmul({0}(M,K) a, {0}(K) b) -> matmul {{ matmul(m) +=! a(m,k) * b(k) }}"
                                : "def matmul({0}(M,K) a, {0}(K,N) b) -> matmul {{ matmul(m,n) +=! a(m,k) * b(k,n) }}",
                  b.here)(a, b);
}

Rep<Tensor> matmul(const TensorArg& a, const SparseTensor& b) {
  return typedFor(b,
                  a.rank() == 1 ? "def matmul({0}(K) a, {0}(K,N) b) -> matmul {{ matmul(n) +=! a(k) * b(k,n) }}"
                                : "def matmul({0}(M,K) a, {0}(K,N) b) -> matmul {{ matmul(m,n) +=! a(m,k) * b(k,n) }}",
                  a.here)(a, b);
}

SparseTensor sampledMatmul(const SparseTensor& mask, const TensorArg& a, const TensorArg& b) {
  return typedFor(mask,
                  "def sampledMatmul({0}(M,N) mask, {0}(M,K) a, {0}(K,N) b) -> sampled {{\n  sampled(m,n) +=! "
                  "mask(m,n) * (a(m,k) * b(k,n)) }}",
                  a.here)
      .runSparse({mask, a, b});
}

Rep<Tensor> mttkrp(const SparseTensor& x, const TensorArg& b, const TensorArg& c) {
  return typedFor(
      x,
      "def mttkrp({0}(I,J,K) x, {0}(J,R) b, {0}(K,R) c) -> mttkrp {{\n  mttkrp(i,r) +=! x(i,j,k) * b(j,r) * c(k,r) }}",
      b.here)(x, b, c);
}

SparseTensor operator+(const SparseTensor& a, const SparseTensor& b) {
  return elementByElement("add", a, b, true, std::plus());
}
SparseTensor operator-(const SparseTensor& a, const SparseTensor& b) {
  return elementByElement("subtract", a, b, true, std::minus());
}
SparseTensor operator*(const SparseTensor& a, const SparseTensor& b) {
  return elementByElement("multiply", a, b, false, std::multiplies());
}

}  // namespace wick::core
