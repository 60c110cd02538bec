#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/autodiff/function.hpp>
#include <wick/tensor/autodiff/reverse.hpp>
#include <wick/tensor/comprehension/statement/primitives.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>

#include <algorithm>

namespace wick::core::tc {
namespace {

/// Records the statement's value as ordinary ops, given the terms that are not calls.
Value replayValue(const Statement& statement, std::map<TermId, Value> values) {
  for (const TermId id : statement.under({statement.value})) {
    const Term& term = statement[id];
    if (term.kind != Term::Kind::call) continue;
    std::vector<Value> inputs;
    inputs.reserve(term.operands.size());
    for (const TermId operand : term.operands) inputs.push_back(values.at(operand));
    values[id] =
        term.function == &prim::cast ? castTo(inputs[0], term.dtype) : Trace::current().apply(*term.function, inputs);
  }
  return values.at(statement.value);
}

/// Differentiates the expression as the scalar function that it is. Gives the adjoint of each floating load, when that
/// of the value is `seed`.
std::map<TermId, TermId> adjointsOfLoads(Statement& statement, TermId seed) {
  std::vector<TermId> leaves = statement.under({statement.value});
  std::erase_if(leaves, [&](TermId id) { return statement[id].kind == Term::Kind::call; });
  std::vector<TermId> loads = leaves;
  std::erase_if(loads,
                [&](TermId id) { return statement[id].kind != Term::Kind::load || !statement[id].dtype.isFloating(); });
  leaves.push_back(seed);

  const std::vector<TermId> adjoints = statement.computeAll(leaves, [&](const Scalars& scalars) {
    std::map<TermId, Value> values;
    for (size_t i = 0; i + 1 < leaves.size(); ++i) values[leaves[i]] = scalars[i].read();
    std::vector<Leaf> sources;
    sources.reserve(loads.size());
    for (const TermId load : loads) sources.push_back({values[load]});
    const Function function = recordFunction(sources, [&](const std::vector<Value>& placeholders) {
      for (size_t i = 0; i < loads.size(); ++i) values[loads[i]] = placeholders[i];
      return std::vector{replayValue(statement, values)};
    });
    const Region& region = Trace::current().graph()[function.region];
    ReversePass pass(function.region, function.sources, region.results);
    pass.forward(function.arguments);
    pass.accumulate(region.results[0], scalars.back().read());
    pass.backward();
    Scalars results;
    for (const Value param : region.params) results.push_back(Rep<Tensor>::wrap(pass.adjointOf(param)));
    return results;
  });
  std::map<TermId, TermId> byLoad;
  for (size_t i = 0; i < loads.size(); ++i) byLoad[loads[i]] = adjoints[i];
  return byLoad;
}

/// The statement's points, with another target and value.
Rep<Tensor> restaged(Statement statement, Places target, Combine combine, TermId value, const Rep<Tensor>& like,
                     const Rep<Tensor>& start = {}) {
  statement.target = std::move(target);
  statement.combine = combine;
  statement.value = value;
  return stageStatement(statement, like.shape(), start, typeOf(like.read()).placement);
}

/// How the adjoint of the result is dealt out.
struct Shares {
  Rep<Tensor> ofPoints, ofStart;
  std::optional<TermId> receives = {};  ///< Whether a point gets its share, unless all do.
};

Shares sharesOf(Statement& statement, const Rep<Tensor>& start, const Rep<Tensor>& y, const Rep<Tensor>& dy) {
  if (statement.combine == Combine::add || (statement.combine == Combine::assign && start.empty())) return {dy, dy};
  if (statement.combine == Combine::assign) {
    const TermId zero = statement.constant(0.0, dy.dtype());
    return {dy, restaged(statement, statement.target, Combine::assign, zero, dy, dy)};
  }
  // An extreme's adjoint is shared evenly among all that tie for it.
  const TermId ties = statement.compute({statement.value, statement.load(y, statement.target)},
                                        [](const Scalars& x) { return x[0] == x[1] || (isnan(x[0]) && isnan(x[1])); });
  const Rep<Tensor> startTies = start.empty() ? Rep<Tensor>() : cast(start == y, dy.dtype());
  const Rep<Tensor> share =
      dy /
      maximum(restaged(statement, statement.target, Combine::add, statement.cast(ties, dy.dtype()), y, startTies), 1);
  return {share, start.empty() ? noAdjoint : where(start == y, share, 0), ties};
}

std::vector<Rep<Tensor>> adjointsOfInputs(const Call& call, bool updates, const Rep<Tensor>& y, const Rep<Tensor>& dy) {
  Statement statement = statementOf(call);
  const Shares shares = sharesOf(statement, updates ? call[0] : Rep<Tensor>(), y, dy);
  std::vector<Rep<Tensor>> adjoints(call.size());
  if (updates) adjoints[0] = shares.ofStart;
  for (auto [load, adjoint] : adjointsOfLoads(statement, statement.load(shares.ofPoints, statement.target))) {
    if (shares.receives)
      adjoint = statement.compute({*shares.receives, adjoint}, [](const Scalars& x) { return where(x[0], x[1], 0); });
    const size_t input = statement[load].input.value();
    adjoints[input] = restaged(statement, statement[load].at, Combine::add, adjoint, call[input], adjoints[input]);
  }
  return adjoints;
}

}  // namespace

Rule statementRule(Call call, bool updates) {
  auto y = call.forward();
  auto dy = co_yield y;
  co_return adjointsOfInputs(call, updates, y, dy);
}

}  // namespace wick::core::tc
