// Sparse tensors whose entries are new. The classes of runtime/sparse/ work those out on the host, from integers alone.
// The values then follow through ordinary statements, which is what gives them derivatives.
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/runtime_object.hpp>
#include <wick/staging/text/scanner.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/pad.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace wick::core {
namespace {

using detail::SparsePattern;

/// One of those classes, with the methods that they all have.
struct LevelsClass {
  LevelsClass(std::string_view prefix, std::string_view header, std::string_view name)
      : prefix_(prefix),
        header_(header),
        name_(name),
        addLevel(method("add_level", "addLevel")),
        count(method("count", "count")),
        starts(method("starts", "readStarts")),
        coordinates(method("coordinates", "readCoordinates")) {}

  Primitive method(std::string_view primitive, std::string_view own) const {
    return runtimeMethod(syntax::lasting(fmt::format("sparse_{}_{}", prefix_, primitive)), {header_, name_, own});
  }

 private:
  std::string_view prefix_, header_, name_;

 public:
  Primitive addLevel, count, starts, coordinates;
};

const LevelsClass builderClass("build", "runtime/sparse/builder.hpp", "SparseBuilder");
const Primitive sparseBuildOp = builderClass.method("run", "build"),
                sparseSlotsOp = builderClass.method("slots", "readSlots");
const LevelsClass mergerClass("merge", "runtime/sparse/merger.hpp", "SparseMerger");
const Primitive sparseMergeOp = mergerClass.method("run", "merge"),
                sparseSourcesOp = mergerClass.method("sources", "readSources");
const LevelsClass multiplierClass("multiply", "runtime/sparse/multiplier.hpp", "SparseMultiplier");
const Primitive sparseMultiplyOp = multiplierClass.method("run", "multiply"),
                sparsePairsOp = multiplierClass.method("pairs", "readPairs");

Primitive marketMethod(std::string_view name, std::string_view method) {
  return runtimeMethod(name, {"runtime/io/matrix_market.hpp", "MatrixMarketReader", method});
}

const Primitive marketOpenOp = marketMethod("matrix_market_open", "open"),
                marketExtentOp = marketMethod("matrix_market_extent", "extent");
const Primitive marketCoordinatesOp = marketMethod("matrix_market_coordinates", "readCoordinates");
const Primitive marketValuesOp = marketMethod("matrix_market_values", "readValues");

/// With its order filled in.
SparseFormat checkedFormat(SparseFormat format, const Shape& shape) {
  Integers dimensions(shape.size());
  std::iota(dimensions.begin(), dimensions.end(), 0);
  if (shape.empty() || format.levels.size() != shape.size())
    reject(fmt::format("the format has {} levels, and the shape is {}", format.levels.size(), toString(shape)),
           "a format has a level for each dimension");
  if (format.order.empty()) format.order = dimensions;
  if (!std::ranges::is_permutation(format.order, dimensions))
    reject("the format's order must name each dimension once");
  return format;
}

void requireOnHost(const Rep<Tensor>& tensor) {
  if (typeOf(tensor.read()).placement != Placement::host)
    Trace::current().misplaced(
        "a sparse tensor's entries are worked out on the host, and this operand is on the device",
        "do this before transferToGPU(), or add .transferToCPU()");
}

/// A runtime object that has been told which levels to build.
class LevelsObject : public RuntimeObject {
 public:
  LevelsObject(const LevelsClass& own, Shape shape, SparseFormat format)
      : class_(own), shape_(std::move(shape)), format_(std::move(format)) {
    for (size_t level = 0; level < shape_.size(); ++level)
      call(own.addLevel,
           {valueOf(level), valueOf(shape_[format_.order[level]]), Rep<bool>(isCompressed(level)).read()});
  }

  std::shared_ptr<const SparsePattern> takePattern() const {
    SparsePattern pattern{shape_, {}};
    Dim parents = 1;
    for (size_t level = 0; level < shape_.size(); ++level) {
      SparsePattern::Level& own = pattern.levels.emplace_back(
          SparsePattern::Level{format_.order[level], parents * shape_[format_.order[level]]});
      if (isCompressed(level)) {
        own.count = size(class_.count, {valueOf(level)}, "entries");
        own.starts = read(class_.starts, {valueOf(level)}, int64, {parents + 1});
        own.coordinates = read(class_.coordinates, {valueOf(level)}, int64, {own.count});
        Trace::current().graph()[own.starts].name = "starts";
        Trace::current().graph()[own.coordinates].name = "coordinates";
      }
      parents = own.count;
    }
    return std::make_shared<const SparsePattern>(std::move(pattern));
  }

  Rep<Tensor> takeList(const Primitive& method, std::vector<Value> arguments, const Dim& count) const {
    return Rep<Tensor>::wrap(read(method, std::move(arguments), int64, {count}));
  }

 private:
  bool isCompressed(size_t level) const { return format_.levels[level] == SparseFormat::Level::compressed; }

  const LevelsClass& class_;
  Shape shape_;
  SparseFormat format_;
};

/// A statement over the elements of some lists of positions, which are known to be in range.
struct OverLists : tc::Statement {
  explicit OverLists(const Dim& count) {
    axes = {Axis::fresh(count)};
    target = tc::placesOf(axes);
  }

  tc::Places at(const Rep<Tensor>& list) { return {{0, load(list, tc::placesOf(axes))}}; }

  Rep<Tensor> addedInto(const Rep<Tensor>& slots, const Dim& count, tc::TermId each) {
    target = at(slots);
    combine = Combine::add;
    value = each;
    return stageStatement(*this, {count}, {}, Placement::host);
  }
};

/// `values` at a list of positions. With `padded`, the one past their end gives zero.
Rep<Tensor> valuesAt(const Rep<Tensor>& values, const Rep<Tensor>& list, bool padded) {
  OverLists picks(list.shape()[0]);
  picks.value = picks.load(padded ? pad(values, {0, 1}) : values, picks.at(list));
  return stageStatement(picks, list.shape(), {}, Placement::host);
}

bool hasSameEntries(const SparsePattern& a, const SparsePattern& b) {
  return a.shape == b.shape && std::ranges::equal(a.levels, b.levels, [](const auto& x, const auto& y) {
           return x.dimension == y.dimension && x.starts == y.starts && x.coordinates == y.coordinates;
         });
}

}  // namespace

SparseTensor SparseTensor::fromCoordinates(const TensorArg& coordinates, const TensorArg& values, const Shape& shape,
                                           const SparseFormat& format) {
  const OpScope scope("fromCoordinates", coordinates.here);
  const SparseFormat whole = checkedFormat(format, shape);
  for (const Dim& size : shape) requireAtMost(0, size, "a size cannot be negative, but one is $b");
  const std::string cause = fmt::format("expected integers [{}, entries] and numbers [entries], but got {} and {}",
                                        shape.size(), typeOf(coordinates.read()).str(), typeOf(values.read()).str());
  if (coordinates.rank() != 2 || values.rank() != 1 || !coordinates.dtype().isInteger() || values.dtype() == boolean)
    reject(cause);
  requireEqual(coordinates.shape()[0], shape.size(), cause);
  const Dim count = values.shape()[0];
  requireEqual(coordinates.shape()[1], count, cause);
  requireOnHost(coordinates);
  requireOnHost(values);

  std::vector<Rep<Tensor>> rows;
  rows.reserve(shape.size());
  for (const int64_t dimension : whole.order)
    rows.push_back(detail::checkedRange(select(coordinates, 0, dimension), "coordinate", 0, shape[dimension]));
  const LevelsObject builder(builderClass, shape, whole);
  builder.call(sparseBuildOp, {valueOf(count), stack(rows, 0).read()});
  const auto pattern = builder.takePattern();
  OverLists given(count);
  const tc::TermId value = given.load(Rep<Tensor>::wrap(moveTo(values.read(), Placement::host)), given.target);
  return {pattern, given.addedInto(builder.takeList(sparseSlotsOp, {}, count), pattern->count(), value)};
}

SparseTensor SparseTensor::fromMatrixMarket(const Arg<Path>& path, const SparseFormat& format, DType dtype) {
  const OpScope scope("fromMatrixMarket", path.here);
  if (!dtype.isFloating()) reject("the dtype must be floating");
  const RuntimeObject reader;
  const Dim count = reader.size(marketOpenOp, {path.read()}, "listed");
  const Shape shape{reader.size(marketExtentOp, {valueOf(0)}, "rows"),
                    reader.size(marketExtentOp, {valueOf(1)}, "columns")};
  const auto coordinates = Rep<Tensor>::wrap(reader.read(marketCoordinatesOp, {}, int64, {2, count}));
  return fromCoordinates(coordinates, Rep<Tensor>::wrap(reader.read(marketValuesOp, {}, dtype, {count})), shape,
                         format);
}

SparseTensor SparseTensor::toFormat(const SparseFormat& format, Here here) const {
  const OpScope scope("toFormat", here);
  const SparseFormat own = this->format(), wanted = checkedFormat(format, shape());
  return own.levels == wanted.levels && own.order == wanted.order
             ? *this
             : fromCoordinates(coordinates(), values_, shape(), wanted);
}

detail::Aligned detail::align(const SparseTensor& first, const SparseTensor& second, bool unites) {
  const std::string cause =
      fmt::format("the sparse tensors' shapes differ: {} and {}", toString(first.shape()), toString(second.shape()));
  if (first.shape().size() != second.shape().size()) reject(cause);
  for (size_t d = 0; d < first.shape().size(); ++d) requireEqual(first.shape()[d], second.shape()[d], cause);
  const SparsePattern& a = *SparsePattern::of(first);
  if (hasSameEntries(a, *SparsePattern::of(second)))
    return {SparsePattern::of(first), std::identity(), second.values()};
  requireOnHost(first.values());
  requireOnHost(second.values());

  const SparseTensor alike = second.toFormat(first.format());
  const SparsePattern& b = *SparsePattern::of(alike);
  std::vector<Value> arguments{Rep<bool>(unites).read(), valueOf(a.count()), valueOf(b.count())};
  for (size_t level = 0; level < a.levels.size(); ++level)
    if (a.levels[level].starts)
      arguments.insert(arguments.end(), {a.levels[level].starts, a.levels[level].coordinates, b.levels[level].starts,
                                         b.levels[level].coordinates});
  const LevelsObject merger(mergerClass, a.shape, first.format());
  merger.call(sparseMergeOp, arguments);
  const auto pattern = merger.takePattern();
  const Rep<Tensor> left = merger.takeList(sparseSourcesOp, {valueOf(0)}, pattern->count());
  const Rep<Tensor> right = merger.takeList(sparseSourcesOp, {valueOf(1)}, pattern->count());
  return {pattern, [=](const Rep<Tensor>& values) { return valuesAt(values, left, unites); },
          valuesAt(alike.values(), right, unites)};
}

SparseTensor matmul(const SparseTensor& a, const SparseTensor& b, Here here) {
  const OpScope scope("matmul", here);
  const std::string shapes =
      fmt::format("{} and {}", Type{a.dtype(), a.shape()}.str(), Type{b.dtype(), b.shape()}.str());
  if (a.shape().size() != 2 || b.shape().size() != 2 || a.dtype() != b.dtype())
    reject("expected two matrices of one dtype: " + shapes);
  requireEqual(a.shape()[1], b.shape()[0], "inner sizes differ: " + shapes);
  requireOnHost(a.values());
  requireOnHost(b.values());
  const SparseTensor left = a.toFormat(SparseFormat::csr()), right = b.toFormat(SparseFormat::csr());
  const SparsePattern::Level &x = SparsePattern::of(left)->levels[1], &y = SparsePattern::of(right)->levels[1];
  const LevelsObject multiplier(multiplierClass, {a.shape()[0], b.shape()[1]}, left.format());
  const Dim count = multiplier.size(sparseMultiplyOp, {x.starts, x.coordinates, y.starts, y.coordinates}, "pairs");
  const auto pattern = multiplier.takePattern();
  const Rep<Tensor> starts = multiplier.takeList(sparsePairsOp, {valueOf(0)}, x.count + 1);

  // A point for each left entry, and each of its pairs.
  tc::Statement pairs;
  pairs.axes = {Axis::fresh(x.count), Axis::fresh(count)};
  const auto listed = [&](int64_t list) -> tc::Places {
    return {{0, pairs.load(multiplier.takeList(sparsePairsOp, {valueOf(list)}, count), {{pairs.axes[1].index()}})}};
  };
  const tc::Places first{{pairs.axes[0].index()}}, second = listed(1);
  pairs.spans = {{pairs.axes[1].id, pairs.load(starts, first), pairs.load(starts, {{first[0].index + 1}})}};
  pairs.target = listed(2);
  pairs.combine = Combine::add;
  pairs.value = pairs.compute({pairs.load(left.values(), first), pairs.load(right.values(), second)},
                              [](const tc::Scalars& each) { return each[0] * each[1]; });
  return SparsePattern::tensor(pattern, stageStatement(pairs, {pattern->count()}, {}, Placement::host));
}

}  // namespace wick::core
