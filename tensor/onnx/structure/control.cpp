// If, Loop and Scan.
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/regions.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>
#include <wick/tensor/onnx/structure/repetition.hpp>
#include <wick/tensor/ops/slice.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace wick::core::onnx {
namespace {

/// Wick takes arms whose sizes are sure to differ for a mistake, and ONNX does not. So such a size is given a name.
Value withSizesHidden(Value value, const Shape& other) {
  Trace& trace = Trace::current();
  Shape shape = typeOf(value).shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!provablyDiffer(shape[axis], other[axis])) continue;
    const Value size = trace.apply(prim::extent, {}, {{"value", shape[axis]}});
    trace.graph()[size].bounds = {0, INT64_MAX};
    shape[axis] = trace.graph().symbol(size);
  }
  const Override same(trace.trusting, true);
  return withShape(value, shape);
}

const Structural ifOperator(
    "If",
    [](const Step& step) -> Data {
      const proto::Graph& whenTrue = step.graph("then_branch");
      const proto::Graph& whenFalse = step.graph("else_branch");
      const Value test = step.tensor(0).scalar(boolean);
      if (step.isKnown(0)) return step.scope().stageSubgraph(step.knownReals(0)[0] != 0 ? whenTrue : whenFalse, {});

      EqualSizes& equalSizes = step.scope().import().equalSizes;
      std::vector<Shape> shapes;  // of the first arm's results
      const auto arm = [&](const proto::Graph& graph) {
        const Override inArm(equalSizes, equalSizes);
        std::vector<Value> values;
        for (const Datum& result : step.scope().stageSubgraph(graph, {})) {
          const size_t position = values.size();
          values.push_back(crossingValue(result));
          if (position == shapes.size()) shapes.push_back(result.shape);
          if (result.shape.size() != shapes[position].size()) step.demand(0);
          values.back() = withSizesHidden(values.back(), shapes[position]);
        }
        return values;
      };
      Data outputs;
      for (const Value value : recordBranch(
               test, [&] { return arm(whenTrue); }, [&] { return arm(whenFalse); }))
        outputs.emplace_back(Rep<Tensor>::wrap(value));
      return outputs;
    },
    "Unless the condition is known while staging, both branches give tensors of the same ranks");

const Structural loopOperator(
    "Loop",
    [](const Step& step) {
      const proto::Graph& body = step.graph("body");
      if (!step.has(0) && !step.has(1)) step.refuse("the loop never ends: it has neither a trip count nor a condition");
      Trips trips;
      if (step.has(0)) trips.most = dimOf(step.tensor(0).scalar(int64));
      if (step.has(1)) trips.condition = step.tensor(1);
      const Data initial(step.inputs().begin() + std::min<int64_t>(std::ssize(step.inputs()), 2), step.inputs().end());
      return repeated(
          step, step.scope().import().loopPlans[&step.node()], trips, initial, [&](const Dim& trip, Data carried) {
            const Shape conditionShape = trips.condition ? Shape(trips.condition->shape.size(), 1) : Shape();
            carried.insert(carried.begin(),
                           {Datum::followed(int64, {}, {trip}), Datum::followed(boolean, conditionShape, {Dim(1)})});
            Data results = step.scope().stageSubgraph(body, carried);
            if (!trips.condition && !results.empty()) results.erase(results.begin());
            return results;
          });
    },
    "Carried values are tensors, and keep their ranks");

/// An attribute with one number for each of `count` tensors, which are 0 by default.
Integers oneForEach(const Step& step, std::string_view name, size_t count) {
  Integers values = step.integersOr(name, Integers(count));
  if (values.size() != count) step.refuse(fmt::format("the attribute \"{}\" must have {} entries", name, count));
  return values;
}

/// Runs `body` on the carried values and one slice of each of the other inputs.
Data scanned(const Step& step, LoopPlan& plan, const Data& inputs, const Integers& axes, const Integers& backward,
             const std::function<Data(const Data&)>& body) {
  const auto states = static_cast<std::ptrdiff_t>(inputs.size() - axes.size());
  const Data xs(inputs.begin() + states, inputs.end());
  Dim length = xs[0].shape[axisIn(xs[0], axes[0])];
  for (size_t i = 1; i < xs.size(); ++i)
    length = requireEqual(length, xs[i].shape[axisIn(xs[i], axes[i])], "the scanned inputs differ in length");
  return repeated(
      step, plan, {length}, {inputs.begin(), inputs.begin() + states}, [&](const Dim& trip, Data arguments) {
        for (size_t i = 0; i < xs.size(); ++i) {
          const Override inRange(Trace::current().trusting, true);
          arguments.push_back(selected(xs[i], axisIn(xs[i], axes[i]), backward[i] != 0 ? length - 1 - trip : trip));
        }
        return body(arguments);
      });
}

/// Opset 8 has a batch axis before all others, and scans each example on its own.
Data scannedByExample(const Step& step, const Data& inputs, size_t count,
                      const std::function<Data(const Data&)>& body) {
  if (step.has(0)) step.refuse("sequence_lens is not supported");
  const Integers backward = oneForEach(step, "directions", count);
  const Integers zeros(inputs.size());
  LoopPlan overBatch;
  return scanned(step, overBatch, inputs, zeros, zeros, [&](const Data& example) {
    return scanned(step, step.scope().import().loopPlans[&step.node()], example, Integers(count), backward, body);
  });
}

const Structural scanOperator(
    "Scan",
    [](const Step& step) {
      Data inputs;
      for (size_t i = step.opset() < 9 ? 1 : 0; i < step.inputCount(); ++i) inputs.push_back(step.tensor(i));
      const int64_t count = step.integer("num_scan_inputs");
      if (count < 1 || count > std::ssize(inputs)) step.refuse(fmt::format("num_scan_inputs cannot be {}", count));
      const proto::Graph& graph = step.graph("body");
      const auto body = [&](const Data& arguments) { return step.scope().stageSubgraph(graph, arguments); };
      if (step.opset() < 9) return scannedByExample(step, inputs, count, body);

      Data outputs =
          scanned(step, step.scope().import().loopPlans[&step.node()], inputs,
                  oneForEach(step, "scan_input_axes", count), oneForEach(step, "scan_input_directions", count), body);
      const size_t states = inputs.size() - count;
      const Integers axes = oneForEach(step, "scan_output_axes", outputs.size() - states);
      const Integers backward = oneForEach(step, "scan_output_directions", axes.size());
      for (size_t i = 0; i < axes.size(); ++i) {
        Datum& rows = outputs[states + i];
        Integers order(rows.shape.size() - 1);
        std::iota(order.begin(), order.end(), 1);
        order.insert(order.begin() + static_cast<std::ptrdiff_t>(axisIn(rows, axes[i])), 0);
        rows = permuted(backward[i] != 0 ? Datum(flip(rows.staged(), 0)) : rows, order);
      }
      return outputs;
    },
    "No `sequence_lens` in opset 8");

}  // namespace
}  // namespace wick::core::onnx
