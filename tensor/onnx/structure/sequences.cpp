// Sequences and optionals exist only while staging, as lists of tensors. So their lengths must be known then.
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>
#include <wick/tensor/onnx/structure/moves.hpp>

#include <fmt/core.h>

namespace wick::core::onnx {
namespace {

constexpr int64_t mostItems = 10'000;
constexpr std::string_view knownPosition = "The position must be known while staging";

/// A position among `count`, where a negative one counts from the end of the sequence. By default it is the last.
int64_t positionInSequence(const Step& step, size_t input, int64_t count) {
  const Integers given = step.has(input) ? step.knownIntegers(input) : Integers{count - 1};
  const int64_t length = std::ssize(step.items(0));
  if (given.size() != 1 || given[0] < -length || given[0] >= count)
    step.refuse(fmt::format("the position is out of range for a sequence of {}", length));
  return given[0] < 0 ? given[0] + length : given[0];
}

const Structural sequenceEmptyOperator("SequenceEmpty", [](const Step& step) {
  step.ignore({"dtype"});
  return Data{Datum::sequence({})};
});

const Structural sequenceConstructOperator("SequenceConstruct", [](const Step& step) {
  for (size_t i = 0; i < step.inputCount(); ++i) step.tensor(i);
  return Data{Datum::sequence(step.inputs())};
});

const Structural sequenceLengthOperator("SequenceLength", [](const Step& step) {
  return Data{Datum::followed(int64, {}, {Dim(step.items(0).size())})};
});

const Structural sequenceAtOperator(
    "SequenceAt",
    [](const Step& step) { return Data{step.items(0)[positionInSequence(step, 1, std::ssize(step.items(0)))]}; },
    knownPosition);

const Structural sequenceInsertOperator(
    "SequenceInsert",
    [](const Step& step) {
      Data items = step.items(0);
      if (std::ssize(items) >= mostItems) step.refuse(fmt::format("a sequence holds at most {} tensors", mostItems));
      items.insert(items.begin() + positionInSequence(step, 2, std::ssize(items) + 1), step.tensor(1));
      return Data{Datum::sequence(std::move(items))};
    },
    knownPosition);

const Structural sequenceEraseOperator(
    "SequenceErase",
    [](const Step& step) {
      Data items = step.items(0);
      items.erase(items.begin() + positionInSequence(step, 1, std::ssize(items)));
      return Data{Datum::sequence(std::move(items))};
    },
    knownPosition);

const Structural splitToSequenceOperator(
    "SplitToSequence",
    [](const Step& step) {
      const Datum& x = step.tensor(0);
      const size_t axis = axisIn(x, step.integerOr("axis", 0));
      const bool dropsAxis = step.integerOr("keepdims", 1) == 0 && !step.has(1);
      if (step.has(1) && step.tensor(1).rank() > 0) return Data{Datum::sequence(cutUp(x, axis, step.sizes(1)))};
      const Dim size = step.has(1) ? step.sizes(1)[0] : 1;
      if (size.bounds().high < 1) step.refuse("the size of a part must be at least 1");
      const auto count = x.shape[axis].dividedExactly(size).value_or(Dim::ceilDiv(x.shape[axis], size)).constant();
      if (!count && x.shape[axis].constant()) step.demand(1);
      if (!count || *count > mostItems)
        step.refuse(fmt::format("the number of parts must be known while staging, and at most {}", mostItems));
      Data parts;
      for (int64_t i = 0; i < *count; ++i)
        parts.push_back(dropsAxis ? selected(x, axis, i)
                                  : narrowed(x, axis, size * i, Dim::min(size, x.shape[axis] - size * i)));
      return Data{Datum::sequence(std::move(parts))};
    },
    "The number of parts must be known while staging");

const Structural concatFromSequenceOperator("ConcatFromSequence", [](const Step& step) {
  Data parts = step.items(0);
  if (parts.empty()) step.refuse("the sequence is empty");
  const bool stacks = step.integerOr("new_axis", 0) != 0;
  for (Datum& part : parts) {
    if (!stacks) break;
    Shape shape = part.shape;
    shape.insert(
        shape.begin() + static_cast<std::ptrdiff_t>(checkedAxis(step.integer("axis"), shape.size() + 1, part.type())),
        1);
    part = reshaped(part, shape);
  }
  return Data{joined(parts, axisIn(parts[0], step.integer("axis")))};
});

const Structural optionalOperator("Optional", [](const Step& step) {
  step.ignore({"type"});
  return Data{step.has(0) ? step.datum(0) : Datum()};
});

const Structural optionalHasElementOperator("OptionalHasElement", [](const Step& step) {
  return Data{Datum::followed(boolean, {}, {Dim(step.has(0) ? 1 : 0)})};
});

const Structural optionalGetElementOperator("OptionalGetElement", [](const Step& step) { return Data{step.datum(0)}; });

}  // namespace
}  // namespace wick::core::onnx
