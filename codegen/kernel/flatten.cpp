#include <wick/codegen/kernel/flatten.hpp>
#include <wick/codegen/lower/expr_walk.hpp>

#include <algorithm>

namespace wick::core {
namespace {

Access flatAccess(const Program& program, const Access& access) {
  if (program.isScalar(access.value)) return {access.value};
  Subscript offset = program.offset(access);
  const Shape strides = program.strides(access.value);
  for (size_t d = 0; d < strides.size(); ++d) {
    Expr term = access.subscripts[d].data;
    if (!term) continue;
    if (strides[d] != 1) term = expr::multiply(term, expr::index(strides[d]));
    offset.data = offset.data ? expr::add(offset.data, term) : term;
  }
  return {access.value, {offset}};
}

std::vector<Dim> indicesUnder(const std::vector<Expr>& roots) {
  std::vector<Dim> indices;
  forEachExpr(roots, [&](const ExprNode& expr) {
    if (expr.kind == ExprNode::Kind::call || expr.kind == ExprNode::Kind::constant) return;
    std::ranges::move(dimsOf(expr), std::back_inserter(indices));
  });
  return indices;
}

/// How far an access moves for one step along an axis.
double stride(const Access& access, const Axis& axis) {
  const auto slope = access.subscripts.empty() ? std::nullopt : access.subscripts[0].index.slope(axis.id);
  return !slope || *slope == 0 ? 0 : estimate(*slope);
}

/// Joins each axis to the one before it where every index treats the two as the digits of one number. Returns the
/// substitution that this calls for.
std::map<uint32_t, Dim> joinAxes(std::vector<Axis>& axes, const std::vector<Dim>& indices,
                                 const std::function<bool(const Axis&, const Axis&)>& allowed) {
  std::map<uint32_t, Dim> substitution;
  for (size_t i = axes.size(); i-- > 1;) {
    const Axis outer = axes[i - 1];
    Axis& inner = axes[i];
    const bool together = allowed(outer, inner) && std::ranges::all_of(indices, [&](const Dim& index) {
                            const auto big = index.slope(outer.id);
                            const auto small = index.slope(inner.id);
                            return big && small && *big == *small * inner.extent;
                          });
    if (!together) continue;
    inner.extent = outer.extent * inner.extent;
    substitution[outer.id] = 0;
    substitution[inner.id] = inner.index();  // the same axis, with wider bounds
    axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(i) - 1);
  }
  return substitution;
}

Expr tidyReduction(Expr reduction) {
  if (std::ranges::any_of(reduction->guards, isSpan)) return reduction;
  // The first extreme is the first in the order given, so only other reductions may be walked in memory's order.
  if (reduction->combine != Combine::argmax && reduction->combine != Combine::argmin) {
    std::ranges::stable_sort(reduction->axes, std::greater(), [&](const Axis& axis) {
      double largest = 0;
      forEachExpr(reduction->args, [&](const ExprNode& expr) { largest = std::max(largest, stride(expr.load, axis)); });
      return largest;
    });
  }
  // A reduction inside another may be shared with the outside, which a copy would undo.
  if (anyExpr(reduction->args, isReduction)) return reduction;
  ExprCopier copier;
  copier.axes = joinAxes(reduction->axes, indicesUnder({reduction}), [](const Axis&, const Axis&) { return true; });
  return copier.axes.empty() ? reduction : copier(reduction);
}

/// How many loads would be scattered in memory if neighbouring lanes or threads took neighbouring points of an axis.
int scatteredLoads(const std::vector<Expr>& roots, const Axis& axis) {
  int count = 0;
  forEachExpr(roots, [&](const ExprNode& expr) {
    if (expr.load.subscripts.empty()) return;
    const std::optional<Dim> slope = expr.load.subscripts[0].index.slope(axis.id);
    count += slope == Dim(0) || slope == Dim(1) ? 0 : 1;
  });
  return count;
}

/// Orders a group of axes: those that can be threaded first, then by their stride in the target, and last the one that
/// most accesses are contiguous along.
void order(std::vector<Axis>::iterator begin, std::vector<Axis>::iterator end, const FlatNest& nest) {
  if (end - begin < 2) return;
  const Access& target = nest.stores[0].target;
  std::stable_sort(begin, end, [&](const Axis& a, const Axis& b) {
    return std::pair(nest.independent.contains(a.id), stride(target, a)) >
           std::pair(nest.independent.contains(b.id), stride(target, b));
  });
  const auto merit = [&](const Axis& axis) {
    if (!nest.independent.contains(axis.id)) return 0;
    // A load that moves along this axis alone, as a bias does, would cost even less outside the innermost loop.
    int alone = 0;
    forEachExpr(rootsOf(nest), [&](const ExprNode& expr) {
      if (expr.load.subscripts.size() == 1 && !hasDataSubscript(expr.load) &&
          expr.load.subscripts[0].index == axis.index())
        ++alone;
    });
    // A scattered store costs more than a scattered load.
    return 2 * (contiguousLoads(rootsOf(nest), axis) - alone) +
           (stride(target, axis) == 1 ? 3 * static_cast<int>(nest.stores.size()) : 0);
  };
  const auto best = std::max_element(begin, end, [&](const Axis& a, const Axis& b) { return merit(a) < merit(b); });
  if (best != end && merit(*best) > 0) std::rotate(best, best + 1, end);
}

}  // namespace

int contiguousLoads(const std::vector<Expr>& roots, const Axis& axis) {
  int count = 0;
  forEachExpr(roots, [&](const ExprNode& expr) {
    if (expr.load.subscripts.size() == 1 && expr.load.subscripts[0].index.slope(axis.id) == Dim(1)) ++count;
    // A reduction repeats its loads, so they count again.
    if (isReduction(expr) && !anyExpr(expr.args, isReduction)) count += contiguousLoads(expr.args, axis);
  });
  return count;
}

bool reducesAcross(const FlatNest& nest) {
  return nest.outerCount > 0 && std::ranges::all_of(outermostReductions(nest), [&](const Expr& r) {
           return r->axes.empty() ||
                  scatteredLoads(r->args, nest.axes[nest.outerCount - 1]) < scatteredLoads(r->args, r->axes.back());
         });
}

FlatNest flatten(const Program& program, const Nest& nest) {
  ExprCopier toOffsets;
  toOffsets.finish = [&](Expr expr) {
    if (expr->kind == ExprNode::Kind::load) expr->load = flatAccess(program, expr->load);
    return isReduction(*expr) ? tidyReduction(std::move(expr)) : std::move(expr);
  };
  FlatNest flat{toOffsets(nest), independentAxes(nest)};
  for (Store& store : flat.stores) store.target = flatAccess(program, store.target);

  flat.outerCount = flat.axes.size();
  if (flat.axes.empty() || std::ranges::any_of(flat.guards, isSpan))
    return flat;  // a span's loop stays inside its parents'

  std::set<uint32_t> outer;
  FreeAxes freeAxes;
  forEachExpr(rootsOf(flat), [&](const ExprNode& expr) {
    if (isReduction(expr)) outer.merge(std::set(freeAxes(expr)));
  });
  const bool reduces = anyExpr(rootsOf(flat), isReduction);
  const auto isOuter = [&](const Axis& axis) { return !reduces || outer.contains(axis.id); };
  const auto middle = std::stable_partition(flat.axes.begin(), flat.axes.end(), isOuter);
  order(flat.axes.begin(), middle, flat);
  order(middle, flat.axes.end(), flat);

  std::vector<Dim> indices = indicesUnder(rootsOf(flat));
  for (const Guard& guard : flat.guards) indices.push_back(guard.index);
  for (const Store& store : flat.stores)
    for (const Subscript& subscript : store.target.subscripts) indices.push_back(subscript.index);
  ExprCopier joined;
  joined.axes = joinAxes(flat.axes, indices, [&](const Axis& a, const Axis& b) {
    return isOuter(a) == isOuter(b) && flat.independent.contains(a.id) == flat.independent.contains(b.id);
  });
  if (!joined.axes.empty()) static_cast<Nest&>(flat) = joined(static_cast<const Nest&>(flat));
  flat.outerCount = static_cast<size_t>(std::ranges::count_if(flat.axes, isOuter));
  return flat;
}

}  // namespace wick::core
