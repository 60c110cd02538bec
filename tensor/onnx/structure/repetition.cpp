#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/regions.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/onnx/structure/repetition.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::onnx {
namespace {

Shape withRows(const Dim& count, Shape row) {
  row.insert(row.begin(), count);
  return row;
}

/// Puts a row into a new variable from outside the loop, which is the region after the first `depth`.
///
/// If the number of trips or a size of the row is not known beforehand, the stack starts empty and grows when it is
/// full.
std::shared_ptr<Variable> stackOfRows(const Rep<Tensor>& row, const Dim& trip, const std::optional<Dim>& count,
                                      size_t depth) {
  Trace& trace = Trace::current();
  Shape start = withRows(count.value_or(0), row.shape());
  std::vector<size_t> inner;
  for (size_t axis = 1; axis < start.size(); ++axis) {
    bool isInner = false;
    forEachSymbol(start[axis], [&](Value size) { isInner = isInner || trace.graph()[size].region == trace.region(); });
    if (isInner) inner.push_back(axis);
  }
  std::vector<size_t> varying = inner;
  if (!count || !inner.empty()) varying.insert(varying.begin(), 0);
  for (const size_t axis : varying) start[axis] = 0;
  auto variable = declareOutside(
      depth, [&] { return Tensor::zeros(start, row.dtype()).read(); }, varying);

  auto stack = Rep<Tensor>::wrap(variable->read({}));
  for (const size_t axis : inner)
    requireAtMost(Dim::min(trip, 1), oneIfEqual(stack.shape()[axis], row.shape()[axis - 1]),
                  "a result that is stacked changes its shape from trip to trip");
  const Override inRange(trace.trusting, true);
  if (!varying.empty()) {
    const Dim capacity = stack.shape()[0];
    const Rep<Tensor> held = reshape(stack, withRows(capacity, row.shape()));
    const Body grown = [&] {
      const Shape more = withRows(count.value_or(capacity + 1), row.shape());
      // Under a name of its own, the new size is not seen to differ from the other arm's.
      const Shape longer = withRows(nameExtent(capacity + more[0], "capacity"), row.shape());
      return std::vector{withShape(concat({held, Tensor::zeros(more, row.dtype())}).read(), longer)};
    };
    const Rep<bool> full = Rep<int64_t>(trip) == Rep<int64_t>(capacity);
    stack = Rep<Tensor>::wrap(recordBranch(full.read(), grown, [&] { return std::vector{held.read()}; })[0]);
  }
  variable->assign(selectScatter(stack, row, 0, trip).read(), {});
  return variable;
}

/// Adds to the plan the axes along which a carried value has changed.
void noteVarying(const Datum& before, const Datum& after, size_t position, LoopPlan& plan) {
  if (after.kind != Datum::Kind::tensor || after.dtype != before.dtype || after.rank() != before.rank())
    reject(fmt::format("a carried value must keep its dtype and rank, but {} becomes {}", before.type().str(),
                       after.kind == Datum::Kind::tensor ? after.type().str() : "something else"));
  for (size_t axis = 0; axis < before.shape.size(); ++axis)
    if (after.shape[axis] != before.shape[axis]) plan.varying.emplace(position, axis);
}

/// Nothing if the body changed the plan. Its region is then left behind, and no node holds it.
std::optional<Data> attemptLoop(const Step& step, LoopPlan& plan, const Trips& trips, const Data& initial,
                                const TripBody& body) {
  Trace& trace = Trace::current();
  const LoopPlan assumed = plan;
  std::vector<std::shared_ptr<Variable>> variables;
  for (size_t i = 0; i < initial.size(); ++i) {
    std::vector<size_t> varying;
    for (size_t axis = 0; axis < initial[i].shape.size(); ++axis)
      if (plan.varying.contains({i, axis})) varying.push_back(axis);
    variables.push_back(std::make_shared<Variable>(crossingValue(initial[i]), varying));
  }
  const auto goesOn = [&](const Datum& condition, const Dim& made) {
    const auto wanted = Rep<bool>::wrap(condition.scalar(boolean));
    return (trips.most ? wanted && Rep<int64_t>(made) < Rep<int64_t>(*trips.most) : wanted).read();
  };
  std::optional<Dim> count;
  if (trips.most && !(plan.stopsEarly && trips.condition)) {
    const Dim starts = trips.condition ? dimOf(trips.condition->scalar(int64)) : 1;
    count = Dim::max(*trips.most * starts, 0);
    if (count != *trips.most) count = nameExtent(*count, "trips");
  }

  const size_t depth = trace.frames().size();
  EqualSizes& equalSizes = step.scope().import().equalSizes;
  const Override inBody(equalSizes, equalSizes);
  LoopRecorder loop(count ? valueOf(*count) : goesOn(trips.condition.value(), 0));
  const Dim trip = trace.graph().symbol(loop.trip());
  Data carried;
  for (const auto& variable : variables) carried.emplace_back(Rep<Tensor>::wrap(variable->read({})));
  Data results = body(trip, carried);
  Datum again;
  if (results.size() < carried.size() + (trips.condition ? 1 : 0)) reject("the body has too few outputs");
  if (trips.condition) {
    again = results[0];
    results.erase(results.begin());
    if (again.kind != Datum::Kind::tensor) reject("the body's condition must be a tensor");
    if (!again.elements || again.dtype != boolean || again.sizes() != Shape{1}) plan.stopsEarly = true;
    if (!plan.stopsEarly && (!trips.most || trips.most->constant() == INT64_MAX) && trips.condition->isConstant() &&
        trips.condition->sizes() == Shape{1})
      reject("the loop never ends");
  }
  for (size_t i = 0; i < carried.size(); ++i) noteVarying(equalSizes(carried[i]), results[i], i, plan);
  if (plan != assumed) return std::nullopt;

  for (size_t i = 0; i < results.size(); ++i) {
    const Value value = crossingValue(results[i]);
    if (i < carried.size()) {
      variables[i]->assign(value, {});
    } else {
      variables.push_back(stackOfRows(Rep<Tensor>::wrap(value), trip, count, depth));
    }
  }
  const Value made = loop.close(count ? Value() : goesOn(again, trip + 1));
  const Override inRange(trace.trusting, true);
  Data outputs;
  for (const auto& variable : variables) {
    const auto last = Rep<Tensor>::wrap(variable->read({}));
    const bool hasSpareRows = outputs.size() >= carried.size() && !variable->varying().empty();
    outputs.emplace_back(hasSpareRows ? narrow(last, 0, 0, count.value_or(dimOf(made))) : last);
  }
  return outputs;
}

}  // namespace

Data repeated(const Step& step, LoopPlan& plan, const Trips& trips, const Data& initial, const TripBody& body) {
  std::optional<Data> outputs;
  while (!outputs) outputs = attemptLoop(step, plan, trips, initial, body);
  return std::move(*outputs);
}

Value crossingValue(const Datum& datum) {
  if (datum.kind != Datum::Kind::tensor)
    reject("only tensors can pass through a branch or a loop at run time, and not sequences or optionals");
  return datum.staged().read();
}

}  // namespace wick::core::onnx
