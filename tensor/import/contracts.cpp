#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/statement/primitives.hpp>
#include <wick/tensor/formats/primitives.hpp>
#include <wick/tensor/import/contracts.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/window.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace wick::core {
namespace contract {
namespace {

using Literals = std::vector<Literal>;

/// The alternatives of `Attribute`, in its order.
enum Kind : uint8_t { integer, string, dtype, placement, size, sizes, integers, literals };
constexpr std::array kindNames{"an integer",
                               "a string",
                               "a dtype",
                               "host or device",
                               "a size",
                               "a list of sizes",
                               "a list of integers",
                               "a list of numbers or strings"};

struct Wanted {
  std::string_view name;
  Kind kind;
  bool optional = false;
};

/// The node under test.
struct Subject : Signature {
  explicit Subject(Node& tested)
      : Signature(Trace::current().graph(), tested.inputs, tested.attributes), node(tested) {}

  void demand(bool holds, std::string_view cause, std::string_view hint = {}) const {
    if (!holds) fail(cause, hint);
  }
  bool is(std::string_view name) const { return node.primitive->name == name; }
  void set(std::string_view name, Attribute value) const {
    node.attributes = node.attributes.with(name, std::move(value));
  }

  Node& node;
};

void axisInRange(const Subject& in, int64_t axis) {
  if (axis < 0 || axis >= static_cast<int64_t>(in[0].rank()))
    in.fail(fmt::format("axis {} is out of range", axis), "axes count from 0 here");
}

void oneAxis(const Subject& in) { axisInRange(in, in.get<int64_t>("axis")); }

void oneDtype(const Subject& in) {
  for (size_t i = 1; i < in.size(); ++i) in.demand(in[i].dtype == in[0].dtype, "dtypes differ");
}

void floatingAlike(const Subject& in) {
  in.demand(in[0].dtype.isFloating(), "needs a floating dtype");
  oneDtype(in);
}

void sameShape(const Subject& in, const Shape& given, const Shape& wanted, std::string_view what) {
  const std::string cause = fmt::format("{} must have the shape {}", what, toString(wanted));
  in.demand(given.size() == wanted.size(), cause);
  for (size_t d = 0; d < given.size(); ++d) in.same(given[d], wanted[d], cause);
}

void numericResult(const Subject& in) {
  in.demand(in.get<DType>("dtype").bytes() > 0, "the dtype must be a number or bool");
}

void literalsOfDtype(const Subject& in, std::string_view name) {
  Literals values = in.get<Literals>(name);
  for (Literal& value : values) value = checkedLiteral(value, in.get<DType>("dtype"));
  in.set(name, std::move(values));
}

void constant(const Subject& in) {
  in.demand(in.get<Literals>("value").size() == 1, "takes one value", "from_data takes one for each element");
  literalsOfDtype(in, "value");
}

void stored(const Subject& in) {
  numericResult(in);
  const auto* where = in.attributes().find<Placement>("placement");
  in.demand(where == nullptr || *where == Placement::host, "gives a host tensor", "transfer its result");
}

void fromData(const Subject& in) {
  stored(in);
  in.demand(!in.get<Shape>("shape").empty(), "needs at least one axis", "constant gives a scalar");
  literalsOfDtype(in, "values");
}

void draw(const Subject& in) {
  in.demand(in[0] == Type{int64}, "the counter must be a host int64");
  const DType result = in.get<DType>("dtype");
  in.demand(in.is("permutation") ? result == int64 : result.isFloating(), "cannot give that dtype");
}

void texts(const Subject& in) {
  for (size_t i = 0; i < in.size(); ++i) in.demand(in[i].dtype == detail::text, "needs text");
}

void customOp(const Subject& in) { in.demand(in.size() >= 2, "takes its value, the random counter and its arguments"); }

void wholeNumbers(const Subject& in) { in.demand(in[0].dtype.isInteger(), "needs integers"); }

/// The node that computes a value's elements, looking through those that only move them about.
const Node* sourceOf(Value value) {
  const Graph& graph = Trace::current().graph();
  constexpr std::array<std::string_view, 6> views{"reshape", "broadcast", "permute", "slice", "transfer", "with_shape"};
  for (int depth = 0; graph[value].node; ++depth) {
    const Node& node = graph[graph[value].node];
    if (depth == 8 || std::ranges::count(views, node.primitive->name) == 0) return &node;
    value = node.inputs[0];
  }
  return nullptr;
}

void division(const Subject& in) {
  wholeNumbers(in);
  Trace& trace = Trace::current();
  const Node* source = sourceOf(in.node.inputs[1]);
  const bool checked =
      source != nullptr &&
      (source->primitive->name == "check_divisor" ||
       (source->primitive == &prim::constant && source->attributes.get<Literals>("value")[0] != Literal(int64_t{0})));
  if (!checked && !trace.trusting && in[1].dtype.isInteger())
    in.node.inputs[1] = trace.apply(*findPrimitive("check_divisor"), {in.node.inputs[1]});
}

/// Input 1 holds positions from 0 up to `extent`.
void positionsBelow(const Subject& in, const Dim& extent) {
  in.demand(in[1].dtype == int64, "the indices must be int64");
  if (Trace::current().trusting) return;
  if (const Node* source = sourceOf(in.node.inputs[1]); source != nullptr && source->primitive->name == "check_index") {
    const Dim& end = source->attributes.get<Dim>("extent");
    if (provablyAtMost(0 - end, source->attributes.get<Dim>("low")) && provablyAtMost(end, extent)) return;
  }
  in.node.inputs[1] = detail::checkedRange(Rep<Tensor>::wrap(in.node.inputs[1]), "index", 0, extent).read();
}

void indexed(const Subject& in) {
  const int64_t axis = in.get<int64_t>("axis");
  if (axis != -1) axisInRange(in, axis);
  in.demand(in[0].rank() > 0, "needs at least one axis");
  positionsBelow(in, axis == -1 ? numel(in[0].shape) : in[0].shape[axis]);
}

void sortStep(const Subject& in) {
  oneAxis(in);
  sameShape(in, in[1].shape, in[0].shape, "the order");
  in.atMost(0, in.get<Dim>("mask"), "the mask cannot be negative");
  positionsBelow(in, in[0].shape[in.get<int64_t>("axis")]);
}

void slice(const Subject& in) {
  oneAxis(in);
  oneDtype(in);
  Shape part = in[0].shape;
  Dim& along = part[in.get<int64_t>("axis")];
  const Dim extent = std::exchange(along, in.get<Dim>("length"));
  const int64_t step = in.get<int64_t>("step");
  in.demand(step != 0, "the step cannot be 0");
  in.atMost(0, along, "the length cannot be negative");
  const auto& first = in.get<Dim>("start");
  // Where the length is not known, the checks below wait for the run, and lowering would overflow before that.
  double offset = along == 0 ? 0 : std::abs(static_cast<double>(first.constantTerm()));
  for (const Dim& size : part) offset *= &size == &along ? 1 : static_cast<double>(size.constant().value_or(1));
  in.demand(offset <= 0x1p63, "the slice starts at a position that does not fit in 64 bits");
  const Dim last = first + (along - 1) * step;
  const Dim any = Dim::min(along, 1);  // an empty slice may start anywhere
  in.atMost(0, any * (step > 0 ? first : last), "the slice starts before its axis");
  in.atMost(any * ((step > 0 ? last : first) + 1), extent, "the slice ends past its axis");
  if (in.size() == 2) sameShape(in, in[1].shape, part, "the part");
}

void reduction(const Subject& in) {
  if (in.attributes().find<Integers>("axes") == nullptr) {
    Integers all(in[0].rank());
    std::iota(all.begin(), all.end(), 0);
    in.set("axes", all);
  }
  const auto& axes = in.get<Integers>("axes");
  for (const int64_t axis : axes) axisInRange(in, axis);
  in.demand(std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end(), "the axes must be in rising order");
  in.demand(!in.is("sum") || in[0].dtype.isFloating() || in[0].dtype == int64, "needs int64 or a floating dtype");
}

void permutation(const Subject& in) {
  Integers all(in[0].rank());
  std::iota(all.begin(), all.end(), 0);
  in.demand(std::ranges::is_permutation(in.get<Integers>("order"), all), "the order must list each axis once, from 0");
}

void product(const Subject& in) {
  oneDtype(in);
  in.demand(in[0].dtype != boolean, "not defined for bools");
}

Window checkedWindow(const Subject& in) {
  oneDtype(in);
  const auto* declared = in.attributes().find<Shape>("shape");
  for (size_t i = 0; i < in.size(); ++i) in.demand(in[i].rank() == 4, "needs tensors of four axes");
  in.demand(declared == nullptr || declared->size() == 4, "the shape must have four axes");
  for (const std::string_view name : {"kernel", "stride", "padding", "dilation"}) {
    const auto& pair = in.get<Integers>(name);
    in.demand(pair.size() == 2 && std::max(pair[0], pair[1]) < 1 << 24,
              fmt::format("the {} must be two numbers below 2^24", name));
  }
  const Window window = Window::of(in.attributes());
  window.attributes();  // refuses numbers that are too small
  return window;
}

void convolution(const Subject& in) {
  floatingAlike(in);
  const Window window = checkedWindow(in);
  const bool forward = in.is("conv2d");
  const bool ofInput = in.is("conv2d_input_grad");
  const Shape& x = ofInput ? in.get<Shape>("shape") : in[0].shape;
  const Shape& w = forward || ofInput ? in[1].shape : in.get<Shape>("shape");
  const int64_t groups = in.get<int64_t>("groups");
  in.demand(groups >= 1 && !window.ceilMode, "needs at least 1 group, and ceil = 0");
  in.demand(w[2] == window.kernel[0] && w[3] == window.kernel[1], "the kernel is not the weight's height and width");
  in.same(x[1], w[1] * groups, "the input's channels are not the weight's");
  in.same(w[0], Dim::floorDiv(w[0], groups) * groups, "the filters do not divide into the groups");
  if (!forward) sameShape(in, in[ofInput ? 0 : 1].shape, window.outputShape(in, x, w[0]), "the output's adjoint");
}

void pooling(const Subject& in) {
  const Window window = checkedWindow(in);
  const bool averages = in.node.primitive->name.starts_with("avg");
  if (!in.is("max_pool2d")) floatingAlike(in);
  for (size_t d = 0; d < 2; ++d) {
    in.demand(2 * window.padding[d] <= window.kernel[d], "the padding can be at most half of the kernel");
    in.demand(!averages || window.dilation[d] == 1, "an average has no dilation");
  }
  const Shape& x = in.is("avg_pool2d_grad") ? in.get<Shape>("shape") : in[0].shape;
  if (in.is("max_pool2d_select")) sameShape(in, in[1].shape, x, "the second input");
  if (in.node.primitive->name.ends_with("_grad"))
    sameShape(in, in[in.size() - 1].shape, window.outputShape(in, x, x[1]), "the output's adjoint");
}

void normalization(const Subject& in) {
  floatingAlike(in);
  for (const std::string_view name : {"eps", "momentum"}) {
    const auto* values = in.attributes().find<Literals>(name);
    if (values == nullptr) continue;
    in.demand(values->size() == 1, fmt::format("{} takes one number", name));
    in.set(name, Literals{checkedLiteral(values->front(), float64)});
  }
  const auto* axes = in.attributes().find<Integers>("axes");
  if (axes == nullptr) return;
  size_t rank = 0;
  for (size_t i = 0; i < in.size(); ++i) rank = std::max(rank, in[i].rank());
  in.demand(!axes->empty() && axes->front() >= -static_cast<int64_t>(rank) && axes->back() < 0 &&
                std::ranges::adjacent_find(*axes, std::greater_equal()) == axes->end(),
            "the axes must count from the end, in rising order");
}

void markedAttention(const Subject& in) {
  floatingAlike(in);
  const bool forward = in.is("attention");
  const size_t first = forward ? 2 : 1;
  const size_t rank = in[first].rank();
  const bool interleaved = in.get<int64_t>("interleaved") != 0;
  in.demand(rank >= (interleaved ? 3U : 2U) && in[first + 2].rank() == rank, "too few axes in the queries or values");
  const auto endingIn = [&](const Dim& rows, const Dim& columns) {
    Shape shape = in[first].shape;
    shape[rank - 2] = rows;
    shape[rank - 1] = columns;
    return shape;
  };
  const Shape& q = in[first].shape;
  const Shape& v = in[first + 2].shape;
  sameShape(in, in[first + 1].shape, endingIn(v[rank - 2], q.back()), "the keys");
  sameShape(in, v, endingIn(v[rank - 2], v.back()), "the values");
  Shape y = endingIn(q[rank - 2], v.back());
  if (interleaved) std::swap(y[rank - 3], y[rank - 2]);
  sameShape(in, in[forward ? 0 : 4].shape, y, forward ? "the result" : "the result's adjoint");
  if (forward) {
    sameShape(in, in[1].shape, endingIn(q[rank - 2], v[rank - 2]), "the weights");
  } else {
    const int64_t of = in.get<int64_t>("of");
    in.demand(of >= 0 && of < 3, "of must be 0, 1 or 2");
    sameShape(in, in[0].shape, in[first + static_cast<size_t>(of)].shape, "the adjoint");
  }
  const auto& scale = in.get<Literals>("scale");
  in.demand(scale.size() <= 1, "scale takes at most one number");
  if (!scale.empty()) in.set("scale", Literals{checkedLiteral(scale[0], float64)});
}

constexpr int anyCount = -1;
constexpr int someCount = -2;

struct Terms {
  std::vector<std::string_view> primitives;
  int inputs;
  std::vector<Wanted> attributes = {};
  void (*check)(const Subject&) = nullptr;
  bool takesText = false;
};

std::vector<Terms> allTerms() {
  const auto windowAnd = [](std::vector<Wanted> more) {
    more.insert(
        more.end(),
        {{"kernel", integers}, {"stride", integers}, {"padding", integers}, {"dilation", integers}, {"ceil", integer}});
    return more;
  };
  const Wanted axis{"axis", integer};
  const Wanted shape{"shape", sizes};
  const Wanted result{"dtype", dtype};
  const Wanted eps{"eps", literals, true};
  const std::vector<Wanted> positions{axis, {"start", size}, {"length", size}, {"step", integer}};
  const std::vector<Wanted> statement{{"code", string}, {"extents", sizes}, {"sizes", sizes}, result};
  const std::vector<Wanted> statistics{{"axes", integers}, {"centres", integer}, eps};
  return {
      {{"branch"}, 1},
      {{"loop", "call"}, someCount},
      {{"recursive"}, anyCount},
      {{"checkpoint"}, 0},
      {{"arg"}, 0, {{"name", string}, {"default", literals}, {"help", string, true}}},
      {{"require"}, 0, {{"relation", string}, {"a", size}, {"b", size}, {"message", string}}},
      {{"print", "fail"}, anyCount, {{"format", string}}},
      {{"new_tape"}, 0, {result, {"placement", placement}}, numericResult},
      {{"new_cursor", "tape_size"}, 1},
      {{"push", "pop", "read_tape"}, 2},
      {{"add_to_tape"}, 3},
      {{"write_tape"}, 2, {{"offset", size}}},
      {{"constant"}, 0, {{"value", literals}, result, shape}, constant},
      {{"from_data"}, 0, {{"values", literals}, result, shape}, fromData},
      {{"stored"}, 0, {{"name", string}, result, shape}, stored},
      {{"iota"}, 0, {{"count", size}, result}, numericResult},
      {{"uniform", "normal", "permutation"}, 1, {result, shape}, draw},
      {{"size", "extent"}, 0, {{"value", size}}},
      {{"cast"}, 1, {result}, numericResult},
      {{"to_format"}, someCount, {result}},
      {{"from_format"}, 1, {{"backward", integer, true}}},
      {{"format_call"}, someCount, {{"name", string}}},
      {{"same_bits"}, 1, {result}},
      {{"round_sum"}, 1},
      {{"transfer"}, 1, {{"placement", placement}}},
      {{"stop_gradient"}, 1, {}, nullptr, true},
      {{"custom"}, someCount, {}, customOp, true},
      {{"is_empty"}, 1, {}, texts, true},
      {{"join_path"}, 2, {}, texts, true},
      {{"where"}, 3, {}, [](const Subject& in) { in.demand(in[1].dtype == in[2].dtype, "dtypes differ"); }},
      {{"check_divisor", "scatter_seed"}, 1, {}, wholeNumbers},
      {{"integer_pow", "bitwise_and", "bitwise_or", "bitwise_xor"}, 2, {}, wholeNumbers},
      {{"quotient", "modulo", "remainder"}, 2, {}, division},
      {{"with_shape", "reshape", "broadcast"}, 1, {shape}},
      {{"permute"}, 1, {{"order", integers}}, permutation},
      {{"concat"},
       someCount,
       {axis},
       [](const Subject& in) {
         oneAxis(in);
         oneDtype(in);
       }},
      {{"slice"}, 1, positions, slice},
      {{"slice_add", "slice_set"}, 2, positions, slice},
      {{"check_index"}, 1, {{"what", string}, {"low", size}, {"extent", size}}},
      {{"gather"}, 2, {axis}, indexed},
      {{"scatter", "scatter_add"}, 3, {axis}, indexed},
      {{"sort_step"}, 2, {axis, {"mask", size}, {"descending", integer}}, sortStep},
      {{"sum", "max", "min", "argmax", "argmin"}, 1, {{"axes", integers, true}}, reduction},
      {{"softmax", "log_softmax"}, 1, {axis}, oneAxis},
      {{"strided_sum"},
       1,
       {axis, {"stride", size}},
       [](const Subject& in) {
         oneAxis(in);
         product(in);
       }},
      {{"statement"}, anyCount, statement, [](const Subject& in) { tc::checkDataSubscripts(in.node); }},
      {{"statement_add", "statement_update"},
       someCount,
       statement,
       [](const Subject& in) { tc::checkDataSubscripts(in.node); }},
      {{"matmul"}, 2, {}, product},
      {{"conv2d"}, 2, windowAnd({{"groups", integer}}), convolution},
      {{"conv2d_input_grad", "conv2d_weight_grad"}, 2, windowAnd({{"groups", integer}, shape}), convolution},
      {{"max_pool2d"}, 1, windowAnd({}), pooling},
      {{"max_pool2d_grad", "max_pool2d_select"}, 2, windowAnd({}), pooling},
      {{"avg_pool2d"}, 1, windowAnd({{"count_padding", integer}}), pooling},
      {{"avg_pool2d_grad"}, 1, windowAnd({{"count_padding", integer}, shape}), pooling},
      {{"normalize"}, 5, statistics, normalization},
      {{"normalize_grad"}, 8, statistics, normalization},
      {{"normalize_fixed"}, 5, {{"centres", integer}, eps}, normalization},
      {{"running_statistic"}, 2, {{"momentum", literals}}, normalization},
      {{"attention"}, 5, {{"scale", literals}, {"causal", integer}, {"interleaved", integer}}, markedAttention},
      {{"attention_grad"},
       5,
       {{"scale", literals}, {"causal", integer}, {"interleaved", integer}, {"of", integer}},
       markedAttention},
  };
}

const Terms* termsOf(const Primitive& primitive) {
  static const Terms method{
      {}, anyCount, {{"object", integer}, {"reads", sizes, true}, {"writes", sizes, true}, {"updates", sizes, true}}};
  static const auto byName = [] {
    std::unordered_map<std::string_view, Terms> all;
    for (const Terms& terms : allTerms())
      for (const std::string_view name : terms.primitives) all.emplace(name, terms);
    return all;
  }();
  if (primitive.runtimeCall) return &method;
  const auto found = byName.find(primitive.name);
  return found == byName.end() ? nullptr : &found->second;
}

void checkAttributes(const Node& node, const std::vector<Wanted>& wanted) {
  const std::vector<Attributes::Entry>& given = node.attributes.entries();
  for (const Attributes::Entry& entry : given) {
    const auto found = std::ranges::find(wanted, entry.name, &Wanted::name);
    if (found != wanted.end() && found->kind != entry.value.index())
      reject(fmt::format("the attribute {} must be {}", entry.name, kindNames.at(found->kind)));
    if (found != wanted.end() || (entry.name == "placement" && node.primitive->shape)) continue;
    std::vector<std::string_view> names(wanted.size());
    std::ranges::transform(wanted, names.begin(), &Wanted::name);
    reject(fmt::format("takes no attribute {}", entry.name),
           names.empty() ? "" : fmt::format("it takes {}", fmt::join(names, ", ")));
  }
  for (const Wanted& each : wanted)
    if (!each.optional && std::ranges::count(given, each.name, &Attributes::Entry::name) == 0)
      reject(fmt::format("needs the attribute {}, {}", each.name, kindNames.at(each.kind)));
}

}  // namespace
}  // namespace contract

void enforceContract(Node& node) {
  if (node.primitive == &prim::accumulate) {
    Node inner{&accumulatedBy(node.attributes), node.inputs,
               node.attributes.without("of").without("in").without("scatters")};
    enforceContract(inner);
    for (const Attributes::Entry& entry : inner.attributes.entries())
      node.attributes = node.attributes.with(entry.name, entry.value);
    return;
  }
  const contract::Subject in(node);
  const contract::Terms* terms = contract::termsOf(*node.primitive);
  for (size_t i = 0; i < in.size() && node.primitive->shape; ++i) {
    const bool allowedText = in[i].dtype == detail::text && terms != nullptr && terms->takesText;
    in.demand(in[i].dtype.bytes() > 0 || allowedText, "takes only numbers and bools");
  }
  if (terms == nullptr) return;
  if (terms->inputs == contract::someCount && node.inputs.empty()) reject("needs an input");
  if (terms->inputs >= 0 && std::ssize(node.inputs) != terms->inputs)
    reject(fmt::format("takes {} input{}, not {}", terms->inputs, terms->inputs == 1 ? "" : "s", node.inputs.size()));
  contract::checkAttributes(node, terms->attributes);
  if (terms->check != nullptr) terms->check(in);
}

Literal checkedLiteral(const Literal& literal, DType dtype) {
  const auto* text = std::get_if<std::string>(&literal);
  if (text != nullptr && dtype == detail::text) return literal;
  const auto* real = std::get_if<double>(&literal);
  if (text == nullptr && dtype.bytes() > 0) {
    Literal stored = convert(literal, dtype);
    const bool kept = dtype.isFloating() ? real == nullptr || std::isinf(*real) == std::isinf(std::get<double>(stored))
                      : real != nullptr  ? convert(stored, float64) == literal
                                         : stored == literal;
    if (kept) return stored;
  }
  reject(fmt::format("{} is not a value of {}",
                     text != nullptr   ? quote(*text)
                     : real != nullptr ? fmt::format("{}", *real)
                                       : std::to_string(std::get<int64_t>(literal)),
                     dtype.name()));
}

}  // namespace wick::core
