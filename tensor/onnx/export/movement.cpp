// The translations of primitives that make tensors, or move their elements about.
#include <wick/staging/primitive/primitive.hpp>
#include <wick/tensor/onnx/export/writer.hpp>

namespace wick::core::onnx::exporting {
namespace {

/// For a primitive that only checks, marks or places its first input.
Name unchanged(const Site& in) { return in[0]; }

Name expanded(Writer& w, const Name& x, const Shape& shape) { return w.op("Expand", {x, w.sizes(shape)}); }

Name translateConstant(const Site& in) {
  const Name value = in.w.scalar(in.get<std::vector<Literal>>("value")[0], in.result().dtype);
  return in.result().rank() == 0 ? value : expanded(in.w, value, in.result().shape);
}

Name translateFromData(const Site& in) {
  Integers shape;
  for (const Dim& size : in.result().shape) shape.push_back(size.constantTerm());
  const auto& values = in.get<std::vector<Literal>>("values");
  if (numel(in.result().shape).constant() && !values.empty()) return in.w.constant(in.result().dtype, shape, values);
  return in.w.reshape(in.w.constant(in.result().dtype, {std::ssize(values)}, values), in.result().shape);
}

Name translateIota(const Site& in) { return in.w.cast(in.w.positions(in.get<Dim>("count")), int64, in.result().dtype); }

Name translateSize(const Site& in) { return in.w.size(in.get<Dim>("value")); }

Name translateConcat(const Site& in) {
  std::vector<Name> parts;
  for (size_t i = 0; i < in.node.inputs.size(); ++i) parts.push_back(in[i]);
  return in.w.op("Concat", parts, {{"axis", in.get<int64_t>("axis")}});
}

Name translateSlice(const Site& in) {
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  const int64_t step = in.get<int64_t>("step");
  const auto& start = in.get<Dim>("start");
  // Going backwards, the end may lie before the first element, which only a position from the back can say.
  const Dim end = start + in.get<Dim>("length") * step - (step < 0 ? in.type(0).shape[axis] : 0);
  return w.op("Slice", {in[0], w.sizes({start}), w.sizes({end}), w.integers({axis}), w.integers({step})});
}

/// Puts input 1 into a slice of input 0.
Name intoSlice(const Site& in, const std::string& reduction) {
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  const Shape& part = in.type(1).shape;
  const Name steps = w.op("Mul", {w.positions(part[axis], part.size() - axis - 1), w.scalar(in.get<int64_t>("step"))});
  const Name indices = expanded(w, w.op("Add", {steps, w.size(in.get<Dim>("start"))}), part);
  return w.op("ScatterElements", {in[0], indices, in[1]}, {{"axis", axis}, {"reduction", reduction}});
}

/// The runtime checks the range, where the indices are used.
Name translateCheckIndex(const Site& in) {
  Writer& w = in.w;
  Name index = w.cast(in[0], in.type(0).dtype, int64);
  if (provablyAtMost(0, in.get<Dim>("low"))) return index;
  return w.op("Where",
              {w.op("Less", {index, w.scalar(0)}), w.op("Add", {index, w.size(in.get<Dim>("extent"))}), index});
}

// With the "axis" -1, these index the flattened tensor.

Name translateGather(const Site& in) {
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  const Shape& shape = in.type(0).shape;
  if (axis == -1) return w.op("Gather", {w.reshape(in[0], {numel(shape)}), in[1]});
  // `take` repeats one list along the other axes, and for that ONNX has an operator that copies whole rows.
  const Node* source = w.graph().definedBy(in.node.inputs[1], *findPrimitive("broadcast"));
  const Dim count = in.result().shape[axis];
  Shape list(shape.size(), 1);
  Shape taken = shape;
  list[axis] = taken[axis] = count;
  if (source != nullptr && w.graph().type(source->inputs[0]).shape == list && in.result().shape == taken)
    return w.op("Gather", {in[0], w.reshape(w[source->inputs[0]], {count})}, {{"axis", axis}});
  return w.op("GatherElements", {in[0], in[1]}, {{"axis", axis}});
}

Name scattered(const Site& in, const std::string& reduction) {
  Writer& w = in.w;
  const int64_t axis = in.get<int64_t>("axis");
  if (axis != -1) return w.op("ScatterElements", {in[0], in[1], in[2]}, {{"axis", axis}, {"reduction", reduction}});
  const auto flat = [&](size_t input) { return w.reshape(in[input], {numel(in.type(input).shape)}); };
  return w.reshape(w.op("ScatterElements", {flat(0), flat(1), flat(2)}, {{"reduction", reduction}}), in.result().shape);
}

const Translation movementTranslations[]{
    {"attention", unchanged},
    {"attention_grad", unchanged},
    {"check_divisor", unchanged},
    {"custom", unchanged},
    {"stop_gradient", unchanged},
    {"transfer", unchanged},
    {"with_shape", unchanged},

    {"constant", translateConstant},
    {"extent", translateSize},
    {"from_data", translateFromData},
    {"iota", translateIota},
    {"size", translateSize},

    {"broadcast", +[](const Site& in) { return expanded(in.w, in[0], in.result().shape); }},
    {"concat", translateConcat},
    {"permute",
     +[](const Site& in) {
       return in.w.op("Transpose", {in[0]}, {{"perm", in.get<Integers>("order")}});
     }},
    {"reshape", +[](const Site& in) { return in.w.reshape(in[0], in.result().shape); }},
    {"slice", translateSlice},
    {"slice_add", +[](const Site& in) { return intoSlice(in, "add"); }},
    {"slice_set", +[](const Site& in) { return intoSlice(in, "none"); }},

    {"check_index", translateCheckIndex},
    {"gather", translateGather},
    {"scatter", +[](const Site& in) { return scattered(in, "none"); }},
    {"scatter_add", +[](const Site& in) { return scattered(in, "add"); }},
};

}  // namespace
}  // namespace wick::core::onnx::exporting
