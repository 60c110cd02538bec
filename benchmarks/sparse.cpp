// Wick's side of sparse.py: one product as a library. Its sparse operands are built when it is opened, and their values
// are given to each call.
#include <wick/wick.hpp>

using namespace wick;

void snippet() {
  const auto product = setting<std::string>("product", "vector");
  const auto side = setting<int64_t>("side", 100000), entries = setting<int64_t>("entries", 1000000);
  const auto read = [&](const std::string& name, const SparseFormat& format) {
    const auto rank = std::ssize(format.levels);
    const auto file = setting<std::string>("folder", ".") + "/" + name + ".npy";
    return SparseTensor::fromCoordinates(data::npy(Path(file), int64, {rank, entries}), Tensor::ones({entries}),
                                         Shape(rank, side), format);
  };
  const SparseTensor a = read("a", product == "mttkrp" ? SparseFormat::csf(3) : SparseFormat::csr());
  const Input values{"values", float32, {entries}}, left{"left", float32, {side, 32}},
      right{"right", float32, {side, 32}};
  using T = const Rep<Tensor>&;

  if (product == "vector" || product == "dense") {
    entryPoint("run", {values, product == "dense" ? left : Input{"x", float32, {side}}}, {"y"},
               [&](T v, T x) { return matmul(a.withValues(v), x); });
  } else if (product == "sampled" || product == "mttkrp") {
    entryPoint("run", {values, left, right}, {"y"}, [&](T v, T x, T y) {
      return product == "mttkrp" ? mttkrp(a.withValues(v), x, y)
                                 : sampledMatmul(a.withValues(v), x, transpose(y, 0, 1)).values();
    });
  } else {
    const SparseTensor b = read("b", SparseFormat::csr());
    entryPoint("run", {values, {"others", float32, {entries}}}, {"y"}, [&](T v, T w) {
      const SparseTensor x = a.withValues(v), y = b.withValues(w);
      return (product == "sum" ? x + y : product == "elementwise" ? x * y : matmul(x, y)).values();
    });
  }
}
