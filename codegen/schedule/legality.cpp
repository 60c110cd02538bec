#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/schedule/legality.hpp>
#include <wick/codegen/schedule/tiling.hpp>
#include <wick/staging/primitive/dependence.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

namespace wick::core {
namespace {

constexpr size_t mostTiledAxes = 8;
constexpr int64_t mostUnrolledPoints = 32, mostUnrolledTerms = 64, threadsOfBlock = 256;

}  // namespace

bool isTileable(const Kernel& kernel) {
  const FlatNest& nest = kernel.nests.back();
  const auto isAwkward = [](const ExprNode& expr) {
    const bool searches = expr.combine == Combine::argmax || expr.combine == Combine::argmin;
    return mayFail(expr) || (isReduction(expr) && (searches || !std::ranges::all_of(expr.guards, isSpan) ||
                                                   anyExpr(expr.args, isReduction)));
  };
  // Of stores that replace one another the last counts, so their order must stay.
  const bool ordered =
      nest.stores[0].combine == Combine::assign &&
      std::ranges::any_of(nest.axes, [&](const Axis& axis) { return !nest.independent.contains(axis.id); });
  const bool lengthIsPassed = std::ranges::count(kernel.parameters, Value(), &Kernel::Parameter::value) > 0;
  return !kernel.row && kernel.result.empty() && !lengthIsPassed && !nest.axes.empty() &&
         nest.axes.size() <= mostTiledAxes && nest.outerCount == nest.axes.size() && nest.guards.empty() && !ordered &&
         !anyExpr(rootsOf(nest), isAwkward);
}

// Only stores can depend on one another: where a kernel updates a tensor in place, a point reads just its own element.
// An offset is not affine once a size is unknown, and what was seen of the subscripts before that is then all there is.
Freedom::Freedom(const Kernel& kernel) : kernel_(kernel) {
  if (!isTileable(kernel)) return;
  const FlatNest& nest = kernel.nests.back();
  const Subscript& target = nest.stores[0].target.subscripts[0];
  const Dependence::Subscripts offset{target.data ? std::nullopt : std::optional(target.index)};
  const Dependence stores(nest.axes, offset, offset);
  const std::set<uint32_t> parents = parentsOf(spansOf(nest));
  for (const Axis& axis : nest.axes) {
    longestTile_.push_back(parents.contains(axis.id) ? 1 : std::min(axis.extent.bounds().high, mostSums));
    const bool known = !stores.isExact() && nest.independent.contains(axis.id);
    parallel_.push_back(known || !stores.crosses(axis.id));
    vectorisable_.push_back(parallel_.back() || !stores.runsAlong(axis.id));
  }
}

std::string Freedom::faultOf(const Schedule& schedule) const {
  const bool onDevice = kernel_.placement == Placement::device;
  if (schedule.apart && (!kernel_.row || onDevice)) return "its nests share no rows on the host";
  if (schedule.team != 0 && (!onDevice || schedule.isTiled())) return "only plain loops on a GPU have teams";
  if (schedule.team < 0 || (schedule.team > 32 && schedule.team != threadsOfBlock) ||
      (schedule.team > 0 && !std::has_single_bit(static_cast<uint64_t>(schedule.team))))
    return "a team is a power of two up to 32, or 256";
  if (!schedule.isTiled()) {
    Schedule usual{
        .threads = schedule.threads == 0 && !onDevice ? 0 : -1, .apart = schedule.apart, .team = schedule.team};
    return schedule == usual ? "" : "plain loops have no tiles";
  }

  std::vector<int64_t> axes(axisCount());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(schedule.order, axes) || schedule.tile.size() != axes.size() ||
      schedule.block.size() != axes.size())
    return "its lists do not go with the nest's axes";
  if (schedule.unroll < 1 || schedule.unroll > mostUnrolledTerms) return "too many terms are unrolled";
  int64_t sums = 1;
  for (const int64_t axis : axes) {
    const int64_t tile = schedule.tile[axis], block = schedule.block[axis];
    const int64_t extent = kernel_.nests.back().axes[axis].extent.bounds().high;
    if (tile < 1 || tile > longestTile(axis) || sums * tile > mostSums || block < 1 || block > 4096 ||
        tile * block > extent)
      return "a tile or a block is empty or too large";
    sums *= tile;
  }
  if (sums / (schedule.vector >= 0 && schedule.vector < std::ssize(axes) ? schedule.tile[schedule.vector] : 1) >
      mostUnrolledPoints * (onDevice ? 2 : 1))
    return "too many points are unrolled";
  if (std::string fault = onDevice ? faultOnDevice(schedule) : faultOnHost(schedule); !fault.empty()) return fault;
  if (!schedule.promote) return {};
  const int64_t bytes = Tiling(kernel_, schedule).promotedBytes();
  return bytes == 0                                             ? "there is nothing to promote"
         : bytes > (onDevice ? mostDeviceBytes : mostHostBytes) ? "too much is promoted"
                                                                : "";
}

std::string Freedom::faultOnHost(const Schedule& schedule) const {
  if (schedule.vector < -1 || schedule.vector >= static_cast<int64_t>(axisCount()))
    return "there is no such axis to vectorise";
  if (schedule.vector >= 0 && !isVectorisable(schedule.vector)) return "points of a vector would store to one element";
  if (schedule.vector >= 0 && schedule.tile[schedule.vector] < 2) return "a vector has two points at least";
  const std::vector<int64_t> loops = shareableLoops(schedule);
  if (schedule.threads < 0 || schedule.threads > std::ssize(loops)) return "threads cannot share so many loops";
  for (int64_t i = 0; i < schedule.threads; ++i)
    if (!isParallel(loops[i])) return "threads would store to one element";
  return {};
}

std::string Freedom::faultOnDevice(const Schedule& schedule) const {
  if (schedule.vector != -1 || schedule.threads != -1 || schedule.unroll != 1)
    return "a GPU has blocks in place of vectors and shared loops";
  for (size_t axis = 0; axis < axisCount(); ++axis) {
    if (!isParallel(axis)) return "threads would store to one element";
    if (const int64_t size = schedule.block[axis] * schedule.tile[axis];
        size > 1 && size > kernel_.nests.back().axes[axis].extent.bounds().low)
      return "a block may be larger than its axis";
  }
  int64_t threads = 1;
  for (const int64_t along : schedule.block) threads = std::min(threads * along, threadsOfBlock + 1);
  return threads > threadsOfBlock ? "a block has too many threads" : "";
}

std::vector<int64_t> shareableLoops(const Schedule& schedule) {
  std::vector<int64_t> blocked = schedule.order;
  std::erase_if(blocked, [&](int64_t axis) { return schedule.block[axis] == 1; });
  return blocked.empty() ? schedule.order : blocked;
}

}  // namespace wick::core
