#include <wick/codegen/schedule/legality.hpp>
#include <wick/codegen/schedule/tiling.hpp>
#include <wick/staging/primitive/loop_builder.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wick::core {
namespace {

// Panels are no values of the graph, and take numbers that none has.
constexpr uint32_t firstPanelNumber = UINT32_MAX - 1024;

Dim positionOn(const Axis& axis) { return axis.extent == 1 ? 0 : axis.index(); }

Dim withinTile(const Tiling::Cut& cut) { return positionOn(cut.member) + cut.members * positionOn(cut.offset); }

/// Whether a point that is computed twice would be stored differently, or by two threads.
bool mustStoreOnce(const Kernel& kernel, const Schedule& schedule, int64_t axis) {
  const FlatNest& nest = kernel.nests.back();
  const auto mayBeUpdated = [&](const ExprNode& expr) {
    return expr.kind == ExprNode::Kind::load &&
           std::ranges::any_of(nest.stores, [&](const Store& store) { return samePosition(expr.load, store.target); });
  };
  const std::vector<int64_t> loops = shareableLoops(schedule);
  return kernel.placement == Placement::device || nest.stores[0].combine != Combine::assign ||
         std::ranges::find(loops, axis) - loops.begin() < schedule.threads || anyExpr(rootsOf(nest), mayBeUpdated);
}

}  // namespace

int64_t Tiling::Panel::size() const {
  int64_t count = 1;
  for (const Axis& axis : axes)
    count = std::min<int64_t>(count * std::min<int64_t>(axis.extent.constantTerm(), INT32_MAX), INT32_MAX);
  return count;
}

Dim Tiling::Panel::position() const {
  Dim at = 0;
  for (const Axis& axis : axes) at = at * axis.extent + axis.index();
  return at;
}

Tiling::Tiling(const Kernel& kernel, const Schedule& schedule) : nest(kernel.nests.back()) {
  const std::vector<Axis> whole = nest.axes;
  for (size_t i = 0; i < whole.size(); ++i) {
    const int64_t members = kernel.placement == Placement::device ? schedule.block[i] : 1;
    const Axis nominal = Axis::fresh(whole[i].extent);
    const bool divides = whole[i].extent.dividedExactly(members * schedule.tile[i]).has_value();
    cuts.push_back({whole[i].extent, members, schedule.tile[i], nominal,
                    divides ? nominal : Axis::fresh(whole[i].extent), Axis::fresh(members),
                    Axis::fresh(schedule.tile[i])});
  }
  if (schedule.promote) promote(kernel, schedule);
  ExprCopier copier;
  for (size_t i = 0; i < whole.size(); ++i) copier.axes[whole[i].id] = cuts[i].start.index() + withinTile(cuts[i]);
  static_cast<Nest&>(nest) = copier(static_cast<const Nest&>(nest));
  for (size_t i = 0; i < whole.size(); ++i) {
    const Cut& cut = cuts[i];
    if (cut.overlaps() && mustStoreOnce(kernel, schedule, static_cast<int64_t>(i)))
      nest.guards.push_back({copier.axes[whole[i].id] - cut.nominal.index(), INT64_MAX});
  }
  sums = outermostReductions(nest);
}

// The host promotes what a vector would have to gather. A GPU promotes what several threads of a block read.
void Tiling::promote(const Kernel& kernel, const Schedule& schedule) {
  const std::vector<Expr> all = outermostReductions(nest);
  if (all.size() != 1 ||
      !std::ranges::all_of(all[0]->axes, [](const Axis& axis) { return axis.extent.constant() > 0; }))
    return;
  const bool onDevice = kernel.placement == Placement::device;
  std::vector<Axis> terms = all[0]->axes;
  std::vector<int64_t> order = schedule.order;
  std::ranges::stable_partition(order, [&](int64_t axis) { return axis != schedule.vector; });
  const auto gains = [&](const ExprNode& load) {
    if (load.load.subscripts.empty() || hasDataSubscript(load.load)) return false;
    const Dim& offset = load.load.subscripts[0].index;
    const std::set<uint32_t> used = axesOf(offset);
    if (std::ranges::none_of(all[0]->axes, [&](const Axis& axis) { return used.contains(axis.id); })) return false;
    if (onDevice)
      return std::ranges::any_of(order,
                                 [&](int64_t i) { return cuts[i].members > 1 && !used.contains(nest.axes[i].id); });
    return schedule.vector >= 0 && used.contains(nest.axes[schedule.vector].id) &&
           offset.slope(nest.axes[schedule.vector].id) != Dim(1);
  };

  const auto attempt = [&](const ExprCopier& inPart) {
    panels.clear();
    ExprCopier copier;
    copier.finish = [&](Expr expr) {
      if (!gains(*expr)) return expr;
      ExprCopier filling = inPart;
      Panel panel{Value{firstPanelNumber + static_cast<uint32_t>(panels.size())}, {}, {}};
      const std::set<uint32_t> used = axesOf(expr->load.subscripts[0].index);
      ExprCopier reading;
      for (const Axis& axis : terms)
        if (used.contains(axis.id)) panel.axes.push_back(axis);
      for (const int64_t i : order) {
        if (!used.contains(nest.axes[i].id)) continue;
        const Axis within = Axis::fresh(cuts[i].size());
        if (within.extent != 1) panel.axes.push_back(within);
        filling.axes[nest.axes[i].id] = cuts[i].start.index() + positionOn(within);
        reading.axes[within.id] = withinTile(cuts[i]);
      }
      panel.source = filling(expr);
      if (panel.size() == INT32_MAX || panels.size() == 1000) return panels.push_back(panel), expr;
      return expr::load({panels.emplace_back(panel).name, {reading(panel.position())}}, expr->dtype);
    };
    return copier(static_cast<const Nest&>(nest));
  };

  ExprCopier inPart;
  Nest promoted = attempt(inPart);
  // The first axis of the sum is halved for as long as that is needed and possible.
  const Axis first = terms[0];
  while (onDevice && promotedBytes() > Freedom::mostDeviceBytes / 2 && terms[0].extent.constantTerm() % 2 == 0) {
    terms[0].extent = terms[0].extent.constantTerm() / 2;
    part = Axis::fresh(Dim::floorDiv(first.extent, terms[0].extent));
    inPart.axes[first.id] = part->index() * terms[0].extent + terms[0].index();
    promoted = attempt(inPart);
  }
  if (part) {
    ExprCopier rest;
    rest.finish = [&](Expr expr) {
      if (expr->load.value.index >= firstPanelNumber && expr->kind == ExprNode::Kind::load) return expr;
      if (isReduction(*expr)) expr->axes = terms;
      expr->index = inPart(expr->index);
      for (Subscript& subscript : expr->load.subscripts) subscript.index = inPart(subscript.index);
      return expr;
    };
    promoted = rest(promoted);
  }
  static_cast<Nest&>(nest) = std::move(promoted);
}

int64_t Tiling::promotedBytes() const {
  int64_t bytes = 0;
  for (const Panel& panel : panels) bytes += panel.size() * panel.source->dtype.bytes();
  return bytes;
}

std::vector<Axis> Tiling::offsets(const Schedule& schedule, int64_t except) const {
  std::vector<Axis> found;
  for (const int64_t axis : schedule.order)
    if (axis != except && cuts[axis].points > 1) found.push_back(cuts[axis].offset);
  return found;
}

ExprWriter::Namer Tiling::namer(ExprWriter::Namer others) const {
  return [others = std::move(others), count = panels.size()](Value value) {
    const uint32_t number = value.index - firstPanelNumber;
    return number >= count ? others(value) : number == 0 ? "panel" : fmt::format("panel_{}", number + 1);
  };
}

std::string Tiling::testOfFit(const std::function<std::string(const Dim&)>& spell) const {
  std::vector<std::string> tests;
  for (const Cut& cut : cuts)
    if (cut.overlaps() && !provablyAtMost(cut.size(), cut.extent))
      tests.push_back(fmt::format("{} >= {}", spell(cut.extent), cut.size()));
  return fmt::format("{}", fmt::join(tests, " && "));
}

}  // namespace wick::core
