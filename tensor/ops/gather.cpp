#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/staging/primitive/rule.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/ops/beside.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/lanes.hpp>
#include <wick/tensor/ops/mask.hpp>
#include <wick/tensor/ops/reduce.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/tensor.hpp>

#include <fmt/core.h>

namespace wick::core {
namespace {

// Checking is a primitive of its own, so that it is done once for the forward and the backward pass, and the loops that
// use the indices can be threaded.
const Primitive checkIndexOp{
    .name = "check_index",
    .shape =
        [](const Signature& in) {
          if (!in[0].dtype.isInteger())
            in.fail(fmt::format("each {} must be an integer", in.get<std::string>("what")), "cast to int64");
          return Type{int64, in[0].shape};
        },
    .loops =
        [](LoopBuilder& out) {
          static constexpr ScalarFunction check{"rt::checkedIndex($0, $1, $2, $3)", ScalarFunction::Syntax::call, 2,
                                                "runtime/checked.hpp", true};
          const std::string what =
              fmt::format("{}: {}: {}", out.origin().line.str(), out.origin().op, out.get<std::string>("what"));
          out.define([&](const Index& i) {
            return expr::call(check,
                              {out.load(0, i), expr::index(out.get<Dim>("low")), expr::index(out.get<Dim>("extent")),
                               expr::constant(what, detail::text)},
                              int64);
          });
        },
    .batch = batching::elementwise,
};

Rep<Tensor> checkedIndices(const Rep<Tensor>& indices, const Dim& extent) {
  return detail::checkedRange(indices, "index", 0 - extent, extent);
}

// With this "axis", an index is a row-major position in the whole tensor. Flattening first would do the same, but its
// adjoint would cost the whole tensor on each trip of a loop.
constexpr int64_t allAxes = -1;

/// Checks that input 1 can index input 0.
void checkFit(const Signature& in) {
  if (in.get<int64_t>("axis") == allAxes) return;
  if (in[0].rank() != in[1].rank()) in.fail("the indices must have the tensor's rank");
  for (size_t d = 0; d < in[0].rank(); ++d)
    if (static_cast<int64_t>(d) != in.get<int64_t>("axis"))
      in.atMost(in[1].shape[d], in[0].shape[d], "the indices are larger than the tensor off the indexed axis");
}

/// Position i, with the index that input 1 has there in place of its "axis".
std::vector<Subscript> indexed(const LoopBuilder& out, const Index& i) {
  const Expr index = out.load(1, i);
  std::vector<Subscript> at(i.begin(), i.end());
  if (const int64_t axis = out.get<int64_t>("axis"); axis != allAxes) {
    at[axis] = index;
    return at;
  }
  static constexpr ScalarFunction digit{"$0 / $1 % $2", ScalarFunction::Syntax::product, 40};
  const Shape& shape = out.input(0).shape;
  at.clear();
  for (auto size = shape.begin(); size != shape.end(); ++size) {
    const Dim stride = Dim::max(numel({size + 1, shape.end()}), 1);  // an empty tensor has no index to divide
    at.emplace_back(expr::call(digit, {index, expr::index(stride), expr::index(Dim::max(*size, 1))}, int64));
  }
  return at;
}

/// With no lanes of its own in its positions, an index into the whole tensor goes lane by lane.
Value alongIndexedAxis(const Lanes& in) {
  return in.get<int64_t>("axis") == allAxes ? Value() : batching::alongAxis(in);
}

/// If the lanes share the tensor, as they do an embedding table, their indices become one longer list.
Value gatherLanes(const Lanes& in) {
  if (in.isMapped(0)) return alongIndexedAxis(in);
  const int64_t axis = in.get<int64_t>("axis");
  if (axis == allAxes) return in.forward().read();
  Rep<Tensor> indices = in[1];
  for (int64_t d = 0; d < axis; ++d) indices = transpose(indices, d, d + 1);
  Rep<Tensor> gathered =
      reshape(in.applyTo({in[0], flatten(indices, axis, axis + 1)}, in.attributes()), indices.shape());
  for (int64_t d = axis; d > 0; --d) gathered = transpose(gathered, d - 1, d);
  return gathered.read();
}

extern const Primitive scatterAddOp;

const Primitive gatherOp{
    .name = "gather",
    .shape =
        [](const Signature& in) {
          checkFit(in);
          return Type{in[0].dtype, in[1].shape};
        },
    .loops = [](LoopBuilder& out) { out.define([&](const Index& i) { return out.load(0, indexed(out, i)); }); },
    .rule = [](Call call) -> Rule {
      auto dy = co_yield call.forward();
      const std::vector<Rep<Tensor>> inputs{zerosLike(call[0]), call[1], dy};
      co_return {apply(scatterAddOp, inputs, call.attributes()), noAdjoint};
    },
    .batch = gatherLanes,
};

Type scatteredType(const Signature& in) {
  checkFit(in);
  const char* cause = "the source must have the tensor's dtype and the indices' shape";
  if (in[2].dtype != in[0].dtype || in[2].rank() != in[1].rank()) in.fail(cause);
  for (size_t d = 0; d < in[1].rank(); ++d) in.same(in[1].shape[d], in[2].shape[d], cause);
  return in[0];
}

void storeIndexed(LoopBuilder& out, Combine combine) {
  const Domain source(out.input(1).shape);
  out.startAs(0);
  out.store(source, indexed(out, source.index), combine, out.load(2, source.index));
}

const Primitive scatterAddOp{
    .name = "scatter_add",
    .shape = scatteredType,
    .loops = [](LoopBuilder& out) { storeIndexed(out, Combine::add); },
    .rule = [](Call call) -> Rule {
      auto dy = co_yield call.forward();
      const std::vector<Rep<Tensor>> inputs{dy, call[1]};
      co_return {dy, noAdjoint, apply(gatherOp, inputs, call.attributes())};
    },
    .batch = alongIndexedAxis,
    .accumulates = true,
};

Rule scatterRule(Call call);

// Stores that may hit one element are made in order on every backend, as those of `scatter_add` are.
const Primitive scatterOp{
    .name = "scatter",
    .shape = scatteredType,
    .loops = [](LoopBuilder& out) { storeIndexed(out, Combine::assign); },
    .rule = scatterRule,
    .batch = alongIndexedAxis,
};

Rule scatterRule(Call call) {
  auto dy = co_yield call.forward();
  const auto indices = call[1];
  const auto put = [&](const Rep<Tensor>& x, const Rep<Tensor>& source) {
    return apply(scatterOp, {x, indices, source}, call.attributes());
  };
  const auto get = [&](const Rep<Tensor>& x) { return apply(gatherOp, {x, indices}, call.attributes()); };
  // An element of the source was overwritten if scattering the positions does not bring its own back.
  const auto positions = broadcastTo(detail::positionsAlong(indices, call.get<int64_t>("axis")), indices.shape());
  const auto survived = get(put(detail::constantBeside(indices, int64_t{0}, dy.shape()), positions)) == positions;
  const auto dSource = where(survived, get(dy), 0);
  co_return {put(dy, zerosLike(dSource)), noAdjoint, dSource};
}

int64_t axisOf(const Rep<Tensor>& x, int64_t axis) { return Axes(axis).of(typeOf(x.read()))[0]; }

}  // namespace

Rep<Tensor> take(const TensorArg& x, const TensorArg& indices, int64_t axis) {
  const OpScope scope("take", x.here);
  const int64_t along = axisOf(x, axis);
  Shape shape = x.shape();
  const Rep<Tensor> rows = detail::scalarBeside(x, checkedIndices(indices, shape[along]));

  // One list of indices, repeated along the other axes, is a gather.
  Shape list(shape.size(), 1);
  shape[along] = list[along] = numel(indices.shape());
  const Rep<Tensor> taken = apply(gatherOp, {x, broadcastTo(reshape(rows, list), shape)}, {{"axis", along}});
  const Shape own = indices.shape();
  shape.insert(shape.erase(shape.begin() + along), own.begin(), own.end());
  return reshape(taken, shape);
}

Rep<Tensor> take(const TensorArg& x, const TensorArg& indices) {
  const OpScope scope("take", x.here);
  if (x.rank() < 2) return take(flatten(x), indices, 0);
  return apply(gatherOp, {x, detail::scalarBeside(x, checkedIndices(indices, numel(x.shape())))}, {{"axis", allAxes}});
}

Rep<Tensor> gather(const TensorArg& x, int64_t axis, const TensorArg& indices) {
  const OpScope scope("gather", x.here);
  const int64_t along = axisOf(x, axis);
  return apply(gatherOp, {x, checkedIndices(indices, x.shape()[along])}, {{"axis", along}});
}

Rep<Tensor> scatterAdd(const TensorArg& x, int64_t axis, const TensorArg& indices, const TensorArg& source) {
  const OpScope scope("scatterAdd", x.here);
  const int64_t along = axisOf(x, axis);
  return apply(scatterAddOp, {x, checkedIndices(indices, x.shape()[along]), source}, {{"axis", along}});
}

Rep<Tensor> scatter(const TensorArg& x, int64_t axis, const TensorArg& indices, const detail::Operand& source) {
  const OpScope scope("scatter", x.here);
  const int64_t along = axisOf(x, axis);
  const bool single = !source.value || typeOf(source.value).rank() == 0;
  const Rep<Tensor> values = single
                                 ? broadcastTo(detail::scalarBeside(x, detail::fillerFor(x, source)), indices.shape())
                                 : Rep<Tensor>::wrap(source.value);
  return apply(scatterOp, {x, checkedIndices(indices, x.shape()[along]), values}, {{"axis", along}});
}

Rep<Tensor> indexAdd(const TensorArg& x, int64_t axis, const TensorArg& indices, const TensorArg& source) {
  const OpScope scope("indexAdd", x.here);
  const int64_t along = axisOf(x, axis);
  if (indices.rank() > 1) reject("the indices must be a vector, not " + typeOf(indices.read()).str());
  Shape shape = x.shape();
  const Rep<Tensor> rows = detail::scalarBeside(x, checkedIndices(indices, shape[along]));
  Shape list(shape.size(), 1);
  shape[along] = list[along] = numel(indices.shape());
  const std::string cause =
      fmt::format("the source must be {}, not {}", Type{x.dtype(), shape}.str(), typeOf(source.read()).str());
  if (source.rank() != x.rank() || source.dtype() != x.dtype()) reject(cause);
  for (size_t d = 0; d < shape.size(); ++d) requireEqual(shape[d], source.shape()[d], cause);
  return apply(scatterAddOp, {x, broadcastTo(reshape(rows, list), shape), source}, {{"axis", along}});
}

Rep<Tensor> diagonal(const TensorArg& x, const Dim& offset, int64_t rowAxis, int64_t columnAxis) {
  const OpScope scope("diagonal", x.here);
  const Type type = typeOf(x.read());
  const Integers both = Axes({rowAxis, columnAxis}).of(type);
  Integers order = Axes().of(type);
  std::erase_if(order, [&](int64_t axis) { return axis == both[0] || axis == both[1]; });
  order.insert(order.end(), {rowAxis, columnAxis});
  const Rep<Tensor> matrices = permute(x, order);

  const Dim columns = matrices.size(-1);
  const Dim row = Dim::max(0 - offset, 0);
  const Dim column = Dim::max(offset, 0);
  const Dim length = Dim::max(Dim::min(Dim(matrices.size(-2)) - row, columns - column), 0);
  const Rep<Tensor> steps = detail::arangeBeside(x, length) * Rep<int64_t>(columns + 1);
  return take(flatten(matrices, -2), steps + Rep<int64_t>(row * columns + column), -1);
}

Rep<Tensor> detail::checkedRange(const Rep<Tensor>& values, const std::string& what, const Dim& low, const Dim& end) {
  return apply(checkIndexOp, {values}, {{"what", what}, {"low", low}, {"extent", end}});
}

Rep<Tensor> detail::unlessAny(const Rep<Tensor>& broken, const std::string& rule, const Rep<Tensor>& x) {
  // A range check needs no transfer from the device. The result must use it, or it would be dropped.
  return maskedFill(x, checkedRange(sum(broken), rule + "; the number of violations", 0, 1) != 0, 0);
}

Rep<Tensor> detail::gatherLabels(const Rep<Tensor>& x, int64_t axis, const Rep<Tensor>& labels) {
  return apply(gatherOp, {x, checkedRange(labels, "label", 0, x.shape()[axis])}, {{"axis", axis}});
}

}  // namespace wick::core
