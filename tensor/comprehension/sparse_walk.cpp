#include <wick/staging/record/checks.hpp>
#include <wick/tensor/comprehension/sparse_walk.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace wick::core::tc {
namespace {

constexpr std::string_view densifyHint = "toDense() gives an ordinary tensor";

void collectSparseAccesses(const Scope& scope, const Expression& expression, std::vector<const Expression*>& found) {
  const auto tensor = scope.tensors.find(expression.text);
  if (expression.kind == Expression::Kind::call && tensor != scope.tensors.end() && tensor->second.pattern)
    found.push_back(&expression);
  for (const Expression& operand : expression.operands) collectSparseAccesses(scope, operand, found);
}

/// Whether an expression is zero wherever these tensors are. As in other sparse libraries, an absent entry times
/// anything is.
bool vanishesWith(const Scope& scope, const Expression& expression, const std::set<std::string>& absent) {
  static const std::set<std::string> ofFirst{"/",   "abs",   "asin", "asinh", "atan",  "atanh", "cbrt",  "ceil",
                                             "erf", "expm1", "fabs", "floor", "log1p", "relu",  "round", "sign",
                                             "sin", "sinh",  "sqrt", "tan",   "tanh",  "trunc"};
  static const std::set<std::string> ofAll{"+", "-", "fmax", "fmin", "hypot", "max", "min"};
  const std::string& name = expression.text;
  if (scope.tensors.contains(name)) return absent.contains(name) && expression.kind == Expression::Kind::call;
  const auto valueOf = [&](const Expression& each) {
    return std::get<double>(convert(literalIn(scope.source, each).value_or(std::nan("")), float64));
  };
  const std::vector<Expression>& operands = expression.operands;
  if (operands.empty()) return valueOf(expression) == 0;
  const auto vanishes = [&](const Expression& each) { return vanishesWith(scope, each, absent); };
  if (name == "*") return std::ranges::any_of(operands, vanishes);
  if (name == "?") return vanishes(operands[1]) && vanishes(operands[2]);
  if (ofAll.contains(name)) return std::ranges::all_of(operands, vanishes);
  return (ofFirst.contains(name) || typeNamed(name) || (name == "pow" && valueOf(operands.back()) > 0)) &&
         vanishes(operands[0]);
}

void checkSparseStatement(const Scope& scope, const Assignment& statement, const Iteration& iteration,
                          const std::vector<const Expression*>& accesses) {
  const Expression& first = *accesses[0];
  if (statement.reduction != Reduction::none && statement.reduction != Reduction::add)
    scope.source.fail(statement.signAt, first.text + " is sparse, so the statement must have = or +=", densifyHint);
  std::set<std::string> names;
  for (const Expression& subscript : first.operands)
    if (subscript.kind != Expression::Kind::name || !iteration.variables.contains(subscript.text) ||
        !names.insert(subscript.text).second)
      scope.source.fail(subscript.at, "a sparse tensor's subscripts must be distinct index variables", densifyHint);
  names.clear();
  for (const Expression* access : accesses) {
    names.insert(access->text);
    if (!haveSameSubscripts(*access, first))
      scope.source.fail(access->at, "the sparse tensors of one statement must have the same subscripts",
                        "matmul multiplies two sparse matrices");
  }
  if (!vanishesWith(scope, statement.value, names))
    scope.source.fail(
        first.at,
        fmt::format("{} is sparse, but the expression is not plainly zero where that has no entry", first.text),
        densifyHint);
}

}  // namespace

bool haveSameSubscripts(const Expression& a, const Expression& b) {
  return std::ranges::equal(a.operands, b.operands, [](const Expression& x, const Expression& y) {
    return x.kind == Expression::Kind::name && y.kind == Expression::Kind::name && x.text == y.text;
  });
}

std::optional<SparseWalk> walkSparseOperands(const Scope& scope, const Assignment& statement, Iteration& iteration,
                                             TermBuilder& builder) {
  std::vector<const Expression*> accesses;
  collectSparseAccesses(scope, statement.value, accesses);
  if (accesses.empty()) return std::nullopt;
  checkSparseStatement(scope, statement, iteration, accesses);

  // Several are first given the same entries.
  const bool unites = !std::ranges::all_of(
      accesses, [&](const Expression* each) { return vanishesWith(scope, statement.value, {each->text}); });
  const Expression& first = *accesses[0];
  auto pattern = scope.tensors.at(first.text).pattern;
  std::map<std::string, Value> values{{first.text, scope.tensors.at(first.text).value}};
  for (const Expression* access : accesses) {
    if (values.contains(access->text)) continue;
    const Scope::Variable& other = scope.tensors.at(access->text);
    const detail::Aligned both =
        detail::align(detail::SparsePattern::tensor(pattern, Rep<Tensor>::wrap(values[first.text])),
                      detail::SparsePattern::tensor(other.pattern, Rep<Tensor>::wrap(other.value)), unites);
    for (auto& [name, each] : values) each = both.fromFirst(Rep<Tensor>::wrap(each)).read();
    values[access->text] = both.second.read();
    pattern = both.pattern;
  }

  Statement& points = builder.statement;
  for (size_t d = 0; d < first.operands.size(); ++d) {
    const Dim& variable = iteration.variables.at(first.operands[d].text);
    const auto axis =
        std::ranges::find_if(points.axes, [&](const Axis& each) { return mentionsAxis(variable, each.id); });
    const std::string cause =
        fmt::format("{} must run over the whole of {}, which is sparse", first.operands[d].text, first.text);
    if (variable != axis->index() || provablyDiffer(axis->extent, pattern->shape[d]))
      scope.source.fail(first.operands[d].at, cause);
    requireEqual(axis->extent, pattern->shape[d],
                 fmt::format("{}: {}", scope.source.place(first.operands[d].at), cause));
    points.axes.erase(axis);
  }
  const detail::SparsePattern::Walk walk = pattern->walkIn(points);
  for (size_t d = 0; d < first.operands.size(); ++d) {
    const std::string& name = first.operands[d].text;
    iteration.variables.erase(name);
    if (const Place& place = walk.coordinates[d]; place.data) {
      builder.coordinates[name] = {*place.data, pattern->shape[d]};
    } else {
      iteration.variables[name] = place.index;
    }
  }
  for (const auto& [name, each] : values)
    builder.sparseValues[name] = points.load(Rep<Tensor>::wrap(each), {{walk.position}});
  return SparseWalk{&first, pattern, walk.position};
}

}  // namespace wick::core::tc
