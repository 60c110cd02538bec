#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/program.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/regions.hpp>
#include <wick/tensor/autodiff/as_written.hpp>
#include <wick/tensor/autodiff/check_grad.hpp>
#include <wick/tensor/autodiff/grad.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/ops/reduce.hpp>
#include <wick/tensor/ranks/collectives.hpp>
#include <wick/tensor/ranks/world.hpp>
#include <wick/tensor/tensor.hpp>

#include <fmt/core.h>

namespace wick::core {
namespace {

using Values = std::vector<Value>;

constexpr int highestOrder = 4;
// A central difference is off by a few roundings of the function's value, over the step.
constexpr double roundings = 1e-14;

/// A recorded function in float64, without its effects and with only its floating results.
ValueFunction inFloat64(const Function& function) {
  Graph& graph = Trace::current().graph();
  Values& results = graph[function.region].results;
  results.resize(function.returned);
  std::erase_if(results, [&](Value value) { return !graph.type(value).dtype.isFloating(); });
  if (results.empty()) reject("the function returns nothing floating");
  silence(graph, function.region);
  widen(graph, function.region);
  Substitution widened(graph);
  for (const Value value : capturedValues(graph, function.region)) {
    if (graph.type(value).dtype == detail::handle)
      reject("the function calls a pullback or a recursion from outside it", "stage that inside the function");
    if (graph.type(value).dtype == float32) widened.replace(value, castTo(value, float64));
  }
  return [region = function.region, widened](const Values& x) { return inlineRegion(region, x, widened); };
}

Values randomLike(const Values& models) {
  Values result;
  for (const Value model : models) {
    const Override place(Trace::current().defaultPlacement, typeOf(model).placement);
    result.push_back(Tensor::randn(typeOf(model).shape, float64).read());
  }
  return result;
}

bool hasCollectives(RegionId region) {
  bool found = false;
  forEachNode(Trace::current().graph(), region, [&](const Node& node) { found = found || isCollective(node); });
  return found;
}

std::vector<Leaf> asLeaves(const Values& values) {
  std::vector<Leaf> leaves;
  for (const Value value : values) leaves.push_back({value});
  return leaves;
}

class Checker {
 public:
  /// The derivative of a function `ofAllRanks` is that of the sum of their results, so they check it together.
  Checker(Values point, bool ofAllRanks, CheckGradOptions options, Line line)
      : point_(std::move(point)), ofAllRanks_(ofAllRanks), options_(options), line_(line) {}

  /// Checks the first derivative of `f`, which is the derivative that `path` describes, and then the higher ones.
  Rep<double> check(const ValueFunction& f, int order, const std::string& path) {
    const Values y = f(point_);
    const Values u = randomLike(y);
    const Values v = randomLike(point_);
    const ValueFunction reverse = [&](const Values& x) {
      return detail::stageVjp(asLeaves(x), f, line_).pullback(u, line_);
    };
    const ValueFunction forward = [&](const Values& x) {
      return detail::stageJvp(asLeaves(x), f, v, line_).derivative;
    };

    const Rep<double> expected =
        (dot(u, f(moved(v, options_.step))) - dot(u, f(moved(v, -options_.step)))) / (2 * options_.step);
    const Rep<double> noise = (total(u, y, true) + 1) * (roundings / options_.step);
    Rep<double> worst = compare(dot(reverse(point_), v), expected, noise, order, "reverse" + path);
    worst = maximum(worst, compare(dot(u, forward(point_)), expected, noise, order, "forward" + path));
    if (order == options_.order) return worst;
    worst = maximum(worst, check(reverse, order + 1, " over reverse" + path));
    return maximum(worst, check(forward, order + 1, " over forward" + path));
  }

 private:
  Rep<double> total(const Values& a, const Values& b, bool ofMagnitudes) const {
    Rep<double> result = 0.0;
    for (size_t i = 0; i < a.size(); ++i) {
      const Rep<Tensor> terms = Rep<Tensor>::wrap(a[i]) * Rep<Tensor>::wrap(b[i]);
      result += Rep<double>::wrap(moveTo(sum(ofMagnitudes ? abs(terms) : terms).read(), Placement::host));
    }
    return ofAllRanks_ ? allReduce(result) : result;
  }

  Rep<double> dot(const Values& a, const Values& b) const { return total(a, b, false); }

  Values moved(const Values& direction, double distance) const {
    Values result;
    for (size_t i = 0; i < point_.size(); ++i)
      result.push_back((Rep<Tensor>::wrap(point_[i]) + distance * Rep<Tensor>::wrap(direction[i])).read());
    return result;
  }

  Rep<double> compare(const Rep<double>& given, const Rep<double>& expected, const Rep<double>& noise, int order,
                      const std::string& mode) const {
    const Rep<double> scale = maximum(abs(given), abs(expected));
    const Rep<double> difference = abs(given - expected);
    const Rep<bool> agrees = difference <= options_.tolerance * scale + noise;
    const std::string message = fmt::format(
        "checkGrad: at order {}, {} mode gives {{:.8g}} along a random direction, and finite differences give {{:.8g}}",
        order, mode);
    const auto stop = [&] {
      Trace::current().add({&prim::fail, {given.read(), expected.read()}, {{"format", message}}});
      return Values();
    };
    recordBranch((!agrees).read(), stop, [] { return Values(); });
    return difference / (scale + noise / options_.tolerance);
  }

  Values point_;
  bool ofAllRanks_;
  CheckGradOptions options_;
  Line line_;
};

}  // namespace

Value detail::stageCheckGrad(const std::vector<Leaf>& leaves, const ValueFunction& body, CheckGradOptions options,
                             Line line) {
  const OpScope scope("checkGrad", line);
  if (options.order < 1 || options.order > highestOrder)
    reject(fmt::format("the order must be from 1 to {}, not {}", highestOrder, options.order));
  if (options.step <= 0 || options.tolerance <= 0) reject("the step and the tolerance must be positive");
  const WrittenTransform written("check_grad");
  Variable& counter = *Trace::current().randomCounter;
  const Value before = counter.read(line);
  const Function function = recordDifferentiable(leaves, body);
  Values point;
  for (const Value value : function.arguments) point.push_back(castTo(value, float64));
  const ValueFunction f = inFloat64(function);
  // The directions come from far along the generator, which is then put back, so a check changes no other draw.
  counter.set((Rep<int64_t>::wrap(before) + (int64_t{1} << 40)).read());
  const Rep<double> worst = Checker(point, hasCollectives(function.region), options, line).check(f, 1, "");
  counter.set(before);
  written.finish({{worst.read()}});
  return worst.read();
}

}  // namespace wick::core
