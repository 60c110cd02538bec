#include <wick/tensor/comprehension/ranges.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::tc {
namespace {

class RangeInference {
 public:
  RangeInference(const Scope& scope, const Assignment& statement) : scope_(scope), statement_(statement) {
    const Expression& target = statement.targets[0];
    for (const Expression& subscript : target.operands) survey(subscript);
    noteAccess(target, false);
    survey(statement.value);
    for (const Expression& access : statement.exists) survey(access);
    for (const Range& range : statement.ranges) {
      const std::string& name = range.variable.text;
      survey(range.variable);
      if (!open_.contains(name))
        scope.source.fail(range.variable.at,
                          name + (found_.variables.contains(name) ? " has two ranges" : " is no index variable"));
      resolve(name, scope.sizeIn(range.low), scope.sizeIn(range.high));
    }
    while (round()) {
    }
  }

  bool isComplete() const { return open_.empty(); }

  /// One more than the greatest value of a subscript of the target, if its variables have their ranges.
  std::optional<Dim> targetSize(size_t dimension) const {
    const std::vector<Expression>& subscripts = statement_.targets[0].operands;
    const auto index = dimension < subscripts.size() ? found_.index(scope_, subscripts[dimension]) : std::nullopt;
    const auto reach = index ? reachOf(*index, found_.axes) : std::nullopt;
    return reach && !mentionsAxis(reach->high) ? std::optional(reach->high + 1) : std::nullopt;
  }

  void takeSizesFrom(const RangeInference& later) {
    const std::vector<Expression>& subscripts = statement_.targets[0].operands;
    for (size_t d = 0; d < subscripts.size(); ++d)
      if (const auto size = later.targetSize(d); size && !targetSize(d)) subscripts_.push_back({&subscripts[d], *size});
    while (round()) {
    }
  }

  Iteration result() && {
    for (const Expression* variable : order_) {
      if (!open_.contains(variable->text)) continue;
      scope_.source.fail(variable->at, fmt::format("the range of {} cannot be inferred", variable->text),
                         fmt::format("use it as a subscript, or add `where {} in 0:N`", variable->text));
    }
    std::vector<Axis> inOrder;
    inOrder.reserve(order_.size());
    for (const Expression* variable : order_)
      inOrder.push_back(*std::ranges::find_if(
          found_.axes, [&](const Axis& axis) { return mentionsAxis(found_.variables[variable->text], axis.id); }));
    found_.axes = std::move(inOrder);
    return std::move(found_);
  }

 private:
  /// A subscript, and the size that it must stay below.
  struct Bounded {
    const Expression* subscript;
    Dim size;
  };

  struct Interval {
    Dim low, high;
  };

  void noteAccess(const Expression& access, bool padded) {
    const Shape shape = scope_.shapeAt(access).value_or(Shape());
    for (size_t d = 0; d < shape.size(); ++d)
      if (!padded || access.operands[d].kind == Expression::Kind::name)
        subscripts_.push_back({&access.operands[d], shape[d]});
  }

  void survey(const Expression& expression, bool padded = false) {
    const std::string& name = expression.text;
    if (expression.kind == Expression::Kind::call && scope_.tensors.contains(name)) noteAccess(expression, padded);
    for (const Expression& operand : expression.operands) survey(operand, isPadding(scope_, expression));
    if (expression.kind != Expression::Kind::name || scope_.tensors.contains(name) || scope_.sizes.contains(name) ||
        found_.variables.contains(name) || literalIn(scope_.source, expression))
      return;
    if (order_.size() == mostVariables)
      scope_.source.fail(expression.at, fmt::format("a statement can have at most {} index variables", mostVariables));
    order_.push_back(&expression);
    const Axis unknown = Axis::fresh(INT64_MAX);
    open_.emplace(name, unknown);
    found_.variables[name] = unknown.index();
  }

  void resolve(const std::string& name, const Dim& low, const Dim& high) {
    open_.erase(name);
    found_.variables[name] = low + found_.axes.emplace_back(Axis::fresh(Dim::max(high - low, 0))).index();
  }

  /// The values of a variable that keep a subscript in range, if it is the only one that is open there.
  std::optional<Interval> allowedBy(const Bounded& bounded, const Dim& index, const Axis& variable) const {
    const std::optional<Dim> slope = index.slope(variable.id);
    if (!slope || *slope == 0) return std::nullopt;
    const std::optional<Reach> rest = reachOf(index - *slope * variable.index(), found_.axes);
    if (!rest || mentionsAxis(rest->low)) return std::nullopt;
    const bool falls = slope->bounds().high < 0;
    const Dim step = falls ? 0 - *slope : *slope;
    scope_.demandAtMost(bounded.subscript->at, 1, step, "a stride must be positive, but is $b");
    const Dim below = Dim::floorDiv(rest->low, step), above = Dim::floorDiv(bounded.size - 1 - rest->high, step);
    return falls ? Interval{0 - above, below + 1} : Interval{0 - below, above + 1};
  }

  bool round() {
    std::map<std::string, Interval> ranges;
    for (const Bounded& bounded : subscripts_) {
      const std::optional<Dim> index = found_.index(scope_, *bounded.subscript);
      for (const auto& [name, variable] : open_) {
        const std::optional<Interval> allowed = index ? allowedBy(bounded, *index, variable) : std::nullopt;
        if (!allowed) continue;
        Interval& range = ranges.try_emplace(name, *allowed).first->second;
        range = {Dim::max(range.low, allowed->low), Dim::min(range.high, allowed->high)};
        found_.inRange.insert(bounded.subscript);
      }
    }
    for (const auto& [name, range] : ranges)
      resolve(name, mentionsName(statement_.targets[0], name) ? Dim::max(range.low, 0) : range.low, range.high);
    return !ranges.empty();
  }

  const Scope& scope_;
  const Assignment& statement_;
  std::vector<const Expression*> order_;  // the first use of each variable
  std::map<std::string, Axis> open_;      // what stands for each until it has its range
  std::vector<Bounded> subscripts_;
  Iteration found_;
};

}  // namespace

Iteration inferRanges(const Scope& scope, std::span<const Assignment> statements) {
  RangeInference first(scope, statements[0]);
  const std::string& name = statements[0].targets[0].text;
  for (const Assignment& later : statements.subspan(1)) {
    if (first.isComplete() || scope.tensors.contains(name)) break;
    if (later.targets[0].text == name) first.takeSizesFrom(RangeInference(scope, later));
  }
  return std::move(first).result();
}

}  // namespace wick::core::tc
