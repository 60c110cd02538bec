#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/scope.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::tc {

Type Scope::Variable::type() const {
  Type own = typeOf(value);
  if (pattern) own.shape = pattern->shape;
  return own;
}

Value Scope::Variable::dense() const {
  return pattern ? detail::SparsePattern::tensor(pattern, Rep<Tensor>::wrap(value)).toDense().read() : value;
}

std::optional<Dim> Scope::size(const Expression& name) const {
  if (name.kind == Expression::Kind::name)
    return sizes.contains(name.text) ? std::optional(sizes.at(name.text)) : std::nullopt;
  if (!tensors.contains(name.text)) source.fail(name.at, "there is no tensor " + name.text);
  const Shape shape = tensors.at(name.text).type().shape;
  const Literal axis = literalIn(source, name.operands[0]).value();
  if (axis.index() != 0 || std::get<int64_t>(axis) >= std::ssize(shape))
    source.fail(name.operands[0].at, fmt::format("{} has {} axes, which count from 0", name.text, shape.size()));
  return shape[std::get<int64_t>(axis)];
}

Dim Scope::sizeIn(const Expression& expression) const {
  const std::optional<Dim> found = indexIn(source, expression, [&](const Expression& name) { return size(name); });
  if (!found)
    source.fail(expression.at, "expected a size", "use integers, size variables, integer parameters and T.0, T.1, ...");
  return *found;
}

std::optional<Shape> Scope::shapeAt(const Expression& access) const {
  if (!tensors.contains(access.text) && !declared.contains(access.text)) return std::nullopt;
  const Type type = tensors.contains(access.text) ? tensors.at(access.text).type() : declared.at(access.text);
  if (type.rank() != access.operands.size())
    source.fail(access.at, fmt::format("{} is {}, and so takes {} subscript{}, not {}", access.text, type.str(),
                                       type.rank(), type.rank() == 1 ? "" : "s", access.operands.size()));
  return type.shape;
}

void Scope::demandAtMost(size_t at, const Dim& a, const Dim& b, const std::string& cause) const {
  if (!provablyAtMost(b + 1, a)) return requireAtMost(a, b, fmt::format("{}: {}", source.place(at), cause));
  std::string text = cause;
  for (const auto& [mark, dim] : {std::pair("$a", a), std::pair("$b", b)})
    if (const size_t found = text.find(mark); found != std::string::npos)
      text.replace(found, 2, dim.constant() ? std::to_string(dim.constantTerm()) : "?");
  source.fail(at, text);
}

std::optional<Dim> Iteration::index(const Scope& scope, const Expression& expression) const {
  return indexIn(scope.source, expression, [&](const Expression& name) {
    const bool isVariable = name.kind == Expression::Kind::name && variables.contains(name.text);
    return isVariable ? variables.at(name.text) : scope.size(name);
  });
}

bool isPadding(const Scope& scope, const Expression& expression) {
  return expression.kind == Expression::Kind::call && expression.text == "pad" && !scope.tensors.contains("pad");
}

bool mentionsName(const Expression& expression, const std::string& name) {
  return (expression.kind == Expression::Kind::name && expression.text == name) ||
         std::ranges::any_of(expression.operands,
                             [&](const Expression& operand) { return mentionsName(operand, name); });
}

}  // namespace wick::core::tc
