// The translations of elementwise primitives.
#include <wick/tensor/onnx/export/writer.hpp>

namespace wick::core::onnx::exporting {
namespace {

using Translate = std::function<Name(const Site&)>;
/// Spells a function of one operand or two, which have that dtype.
using Formula = Name (*)(Writer& w, const Name& a, const Name& b, DType dtype);

/// An operator that takes the node's operands as they are.
Translate directly(std::string_view type) {
  return [type](const Site& in) {
    return in.w.op(type, in.node.inputs.size() == 1 ? std::vector{in[0]} : std::vector{in[0], in[1]});
  };
}

std::vector<Name> widenedOperands(const Site& in, size_t first = 0) {
  std::vector<Name> operands;
  for (size_t i = first; i < in.node.inputs.size(); ++i)
    operands.push_back(in.w.cast(in[i], in.type(i).dtype, widened(in.type(i).dtype)));
  return operands;
}

Name narrowedResult(const Site& in, const Name& y) {
  return in.w.cast(y, widened(in.result().dtype), in.result().dtype);
}

Translate numeric(std::string_view type) {
  return [type](const Site& in) { return narrowedResult(in, in.w.op(type, widenedOperands(in))); };
}

Translate comparison(std::string_view type) {
  return [type](const Site& in) { return in.w.op(type, widenedOperands(in)); };
}

Translate formula(Formula spell) {
  return [spell](const Site& in) {
    const std::vector<Name> operands = widenedOperands(in);
    return narrowedResult(in, spell(in.w, operands[0], operands.back(), widened(in.result().dtype)));
  };
}

/// A test that only reals can pass.
Name ofReals(const Site& in, std::string_view type) {
  return in.w.op(type,
                 {in.w.cast(in[0], in.type(0).dtype, in.type(0).dtype.isFloating() ? in.type(0).dtype : float32)});
}

Name spellRelu(Writer& w, const Name& x, const Name& /*b*/, DType dtype) {
  return dtype.isFloating() ? w.op("Relu", {x}) : w.op("Max", {x, w.scalar(0, dtype)});
}

Name spellTrunc(Writer& w, const Name& x, const Name& /*b*/, DType dtype) {
  return w.op("Where", {w.op("Less", {x, w.scalar(0, dtype)}), w.op("Ceil", {x}), w.op("Floor", {x})});
}

// ONNX has neither expm1 nor log1p. These formulas keep their digits near 0.

Name spellExpm1(Writer& w, const Name& x, const Name& /*b*/, DType dtype) {
  const Name half = w.op("Tanh", {w.op("Mul", {x, w.scalar(0.5, dtype)})});
  return w.op("Mul", {half, w.op("Add", {w.op("Exp", {x}), w.scalar(1, dtype)})});
}

Name spellLog1p(Writer& w, const Name& x, const Name& /*b*/, DType dtype) {
  const Name sum = w.op("Add", {x, w.scalar(1, dtype)});
  const Name seen = w.op("Sub", {sum, w.scalar(1, dtype)});  // what the rounded sum has of x
  const Name correction = w.op("Where", {w.op("Equal", {seen, x}), w.scalar(1, dtype), w.op("Div", {x, seen})});
  return w.op("Where", {w.op("Equal", {seen, w.scalar(0, dtype)}), x, w.op("Mul", {w.op("Log", {sum}), correction})});
}

/// ONNX Runtime's Mod with "fmod" goes through float64, which would lose the last digits of an int64.
Name spellModulo(Writer& w, const Name& a, const Name& b, DType /*dtype*/) {
  return w.op("Sub", {a, w.op("Mul", {w.op("Div", {a, b}), b})});
}

Name translateWhere(const Site& in) {
  const std::vector<Name> choices = widenedOperands(in, 1);
  return narrowedResult(in, in.w.op("Where", {in[0], choices[0], choices[1]}));
}

Name translateIsFinite(const Site& in) {
  return in.w.op("Not", {in.w.op("Or", {ofReals(in, "IsNaN"), ofReals(in, "IsInf")})});
}

/// (x, mean, scale, weight, bias), in the order of operations of the primitive.
Name translateNormalize(const Site& in) {
  Writer& w = in.w;
  const Name centred = in.get<int64_t>("centres") != 0 ? w.op("Sub", {in[0], in[1]}) : in[0];
  return w.op("Add", {w.op("Mul", {w.op("Mul", {centred, in[2]}), in[3]}), in[4]});
}

/// The same as one product and one sum with constants, which runtimes fold into the convolution before it.
Name translateNormalizeFixed(const Site& in) {
  Writer& w = in.w;
  const Name factor = w.op("Mul", {in[2], in[3]});
  const Name shift = in.get<int64_t>("centres") != 0 ? w.op("Sub", {in[4], w.op("Mul", {in[1], factor})}) : in[4];
  return w.op("Add", {w.op("Mul", {in[0], factor}), shift});
}

const Translation arithmeticTranslations[]{
    {"acos", directly("Acos")},
    {"acosh", directly("Acosh")},
    {"asin", directly("Asin")},
    {"asinh", directly("Asinh")},
    {"atan", directly("Atan")},
    {"atanh", directly("Atanh")},
    {"bitwise_and", directly("BitwiseAnd")},
    {"bitwise_or", directly("BitwiseOr")},
    {"bitwise_xor", directly("BitwiseXor")},
    {"ceil", directly("Ceil")},
    {"cos", directly("Cos")},
    {"cosh", directly("Cosh")},
    {"divide", directly("Div")},
    {"erf", directly("Erf")},
    {"exp", directly("Exp")},
    {"floor", directly("Floor")},
    {"log", directly("Log")},
    {"logical_and", directly("And")},
    {"logical_not", directly("Not")},
    {"logical_or", directly("Or")},
    {"pow", directly("Pow")},
    {"round", directly("Round")},
    {"sigmoid", directly("Sigmoid")},
    {"sin", directly("Sin")},
    {"sinh", directly("Sinh")},
    {"softplus", directly("Softplus")},
    {"sqrt", directly("Sqrt")},
    {"tan", directly("Tan")},
    {"tanh", directly("Tanh")},

    {"abs", numeric("Abs")},
    {"add", numeric("Add")},
    {"integer_pow", numeric("Pow")},
    {"matmul", numeric("MatMul")},
    {"maximum", numeric("Max")},
    {"minimum", numeric("Min")},
    {"multiply", numeric("Mul")},
    {"negate", numeric("Neg")},
    {"quotient", numeric("Div")},
    {"remainder", numeric("Mod")},
    {"sign", numeric("Sign")},
    {"subtract", numeric("Sub")},

    {"equal", comparison("Equal")},
    {"greater", comparison("Greater")},
    {"greater_equal", comparison("GreaterOrEqual")},
    {"less", comparison("Less")},
    {"less_equal", comparison("LessOrEqual")},
    {"not_equal", +[](const Site& in) { return in.w.op("Not", {in.w.op("Equal", widenedOperands(in))}); }},
    {"isnan", +[](const Site& in) { return ofReals(in, "IsNaN"); }},
    {"isinf", +[](const Site& in) { return ofReals(in, "IsInf"); }},
    {"isfinite", translateIsFinite},

    {"expm1", formula(spellExpm1)},
    {"log1p", formula(spellLog1p)},
    {"modulo", formula(spellModulo)},
    {"relu", formula(spellRelu)},
    {"trunc", formula(spellTrunc)},
    {"fmod",
     +[](const Site& in) {
       return in.w.op("Mod", {in[0], in[1]}, {{"fmod", 1}});
     }},
    {"cast", +[](const Site& in) { return in.w.cast(in[0], in.type(0).dtype, in.result().dtype); }},
    {"where", translateWhere},
    {"normalize", translateNormalize},
    {"normalize_fixed", translateNormalizeFixed},
};

}  // namespace
}  // namespace wick::core::onnx::exporting
