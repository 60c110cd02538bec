#include <wick/codegen/kernel/flatten.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/schedule/host_model.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

// The model is of a core that makes two loads and two multiply-adds in a cycle, each of 16 floats, and takes four
// cycles for a multiply-add. It knows nothing of caches.

namespace wick::core {
namespace {

constexpr double modelLanes = 16, modelLatency = 4;
// Twelve of AVX2's sixteen registers.
constexpr int64_t portableVectors = 6;
constexpr double leastTermsForTiles = 20000, leastCyclesForThreads = 20000, tripsToShare = 32;

/// A tensor that is read for each term of a sum, or the target.
struct Operand {
  std::vector<bool> moves, contiguous;  // along each axis of the nest
  bool contiguousInTerms = false, fromData = false;
};

class HostModel {
 public:
  explicit HostModel(const Freedom& freedom) : freedom_(freedom), nest_(freedom.kernel().nests.back()) {
    target_ = operandOf(nest_.stores[0].target, nullptr);
    for (const Expr& sum : outermostReductions(nest_)) {
      terms_ = std::max(terms_, estimate(sum->axes));
      run_ = sum->axes.empty() ? 1 : estimate(sum->axes.back().extent);
      lanes_ = modelLanes * 4 / static_cast<double>(std::max<int64_t>(sum->dtype.bytes(), 4));
      forEachExpr(sum->args, [&](const ExprNode& expr) {
        if (expr.function != nullptr) work_ += expr.function->cost;
        const std::set<uint32_t> axes = FreeAxes()(expr);
        const bool perTerm = std::ranges::any_of(sum->axes, [&](const Axis& axis) { return axes.contains(axis.id); });
        if (!expr.load.subscripts.empty() && perTerm) loads_.push_back(operandOf(expr.load, &sum->axes.back()));
      });
    }
    work_ = std::max(work_, 1.0);
  }

  /// Whether some operand is the same for several points, which is what tiles gain from.
  bool reuses() const {
    return loads_.size() > 1 && estimate(nest_.axes) * terms_ >= leastTermsForTiles &&
           std::ranges::any_of(loads_, [](const Operand& load) { return std::ranges::count(load.moves, false) > 0; });
  }

  double plainCycles() const {
    const double each = std::max(work_, static_cast<double>(loads_.size())) / 2;
    if (!spansOf(nest_).empty()) return estimate(nest_.axes) * terms_ * each;
    if (reducesAcross(nest_)) {
      const double columns = estimate(nest_.axes.back().extent);
      return estimate(nest_.axes) / columns * std::ceil(columns / lanes_) * terms_ * (each + 2);
    }
    const bool gathers = std::ranges::any_of(loads_, [](const Operand& load) { return !load.contiguousInTerms; });
    return estimate(nest_.axes) * terms_ / run_ *
           ((gathers ? run_ : std::ceil(run_ / lanes_)) * std::max(each, 2.0) + 12);
  }

  double cycles(const Schedule& schedule) const {
    const size_t along = schedule.vector;
    const double vectors = std::ceil(static_cast<double>(schedule.tile[along]) / lanes_);
    const double width = std::min(lanes_, static_cast<double>(schedule.tile[along]));
    const auto copies = [&](const Operand& operand) {
      double count = operand.moves[along] ? vectors : 1;
      for (size_t i = 0; i < nest_.axes.size(); ++i)
        count *= i != along && operand.moves[i] ? static_cast<double>(schedule.tile[i]) : 1;
      return count;
    };
    double loads = 0, tiles = 1;
    for (size_t i = 0; i < nest_.axes.size(); ++i) tiles *= tilesAlong(schedule, i);
    for (const Operand& load : loads_) {
      double reuse = 1;
      for (size_t i = 0; i < nest_.axes.size(); ++i) reuse *= load.moves[i] ? 1 : tilesAlong(schedule, i);
      const bool promoted = schedule.promote && !load.fromData;
      loads += copies(load) * (!load.moves[along]       ? 1
                               : load.contiguous[along] ? 1.5
                               : promoted               ? 1 + 3 * width / reuse
                                                        : 2 * width);
    }
    Operand all = target_;
    all.moves.assign(all.moves.size(), true);
    const double sums = copies(all);
    return tiles * (terms_ * std::max({sums * work_ / 2, loads / 2, modelLatency}) +
                    sums * (target_.contiguous[along] ? 2 : 1.5 * width) + 10);
  }

  /// Adds the order of the loops and the threads to a schedule that has its tile.
  void arrange(Schedule& schedule) const {
    // A panel is used again by the tiles whose loops lie inside those of its own axes.
    const auto inPanel = [&](int64_t axis) {
      return schedule.promote && std::ranges::any_of(loads_, [&](const Operand& load) {
               return load.moves[schedule.vector] && !load.contiguous[schedule.vector] && load.moves[axis];
             });
    };
    std::ranges::stable_partition(schedule.order, inPanel);
    std::ranges::stable_partition(schedule.order, [&](int64_t axis) { return freedom_.isParallel(axis); });
    schedule.unroll = 9;
    schedule.threads = 0;
    double trips = 1;
    for (const int64_t axis : cycles(schedule) < leastCyclesForThreads ? std::vector<int64_t>() : schedule.order) {
      if (!freedom_.isParallel(axis) || trips >= tripsToShare || (schedule.promote && trips > 1 && !inPanel(axis)))
        break;
      trips *= tilesAlong(schedule, axis);
      ++schedule.threads;
    }
  }

  /// Each way to fill at most so many vectors, with one axis in the lanes and two more unrolled.
  void forEachTile(int64_t mostVectors, const std::function<void(const Schedule&)>& visit) const {
    const size_t count = nest_.axes.size();
    Schedule schedule{std::vector<int64_t>(count), std::vector<int64_t>(count, 1), std::vector<int64_t>(count, 1)};
    std::iota(schedule.order.begin(), schedule.order.end(), 0);
    const std::function<void(size_t, int64_t, int)> unrollFrom = [&](size_t first, int64_t room, int more) {
      for (const bool promote : {false, true}) schedule.promote = promote, visit(schedule);
      for (size_t axis = first; axis < count && more > 0; ++axis) {
        if (std::cmp_equal(axis, schedule.vector)) continue;
        for (int64_t& size = schedule.tile[axis] = 2; size <= std::min({room, int64_t{12}, extentOf(axis)}); ++size)
          unrollFrom(axis + 1, room / size, more - 1);
        schedule.tile[axis] = 1;
      }
    };
    for (size_t axis = 0; axis < count; ++axis) {
      schedule.vector = static_cast<int64_t>(axis);
      for (const int64_t width : {4, 8, 16, 32, 48, 64}) {
        schedule.tile[axis] = width;
        const auto room = mostVectors / static_cast<int64_t>(std::ceil(static_cast<double>(width) / lanes_));
        if (freedom_.isVectorisable(axis) && width <= extentOf(axis) && room > 0) unrollFrom(0, room, 2);
      }
      schedule.tile[axis] = 1;
    }
  }

 private:
  /// A size that is not known is taken to be 16, so that few sizes are too small for the tile.
  int64_t extentOf(size_t axis) const {
    const Dim& extent = nest_.axes[axis].extent;
    return freedom_.longestTile(axis) == 1
               ? 1
               : extent.constant().value_or(std::min<int64_t>(freedom_.longestTile(axis), 16));
  }

  double tilesAlong(const Schedule& schedule, size_t axis) const {
    return std::ceil(estimate(nest_.axes[axis].extent) / static_cast<double>(schedule.tile[axis]));
  }

  Operand operandOf(const Access& access, const Axis* lastTerms) const {
    const Subscript& offset = access.subscripts[0];
    const std::set<uint32_t> inData = offset.data ? FreeAxes()(*offset.data) : std::set<uint32_t>();
    const auto steps = [&](const Axis& axis) {
      return inData.contains(axis.id) ? std::nullopt : offset.index.slope(axis.id);
    };
    Operand operand{{},
                    {},
                    lastTerms != nullptr && (steps(*lastTerms) == Dim(1) || steps(*lastTerms) == Dim(0)),
                    offset.data != nullptr};
    for (const Axis& axis : nest_.axes) {
      operand.moves.push_back(steps(axis) != Dim(0));
      operand.contiguous.push_back(steps(axis) == Dim(1));
    }
    return operand;
  }

  const Freedom& freedom_;
  const FlatNest& nest_;
  std::vector<Operand> loads_;
  Operand target_;
  double terms_ = 1, run_ = 1, work_ = 0, lanes_ = modelLanes;
};

/// Cheaply, whether a sum reads two tensors or more.
bool mayBeContraction(const Kernel& kernel) {
  int loads = 0;
  for (const Expr& sum : outermostReductions(kernel.nests.back()))
    if (sum->dtype.isFloating())
      forEachExpr(sum->args, [&](const ExprNode& expr) { loads += expr.load.subscripts.empty() ? 0 : 1; });
  return loads > 1 && kernel.nests.back().axes.size() > 1 && estimate(kernel.nests.back().axes) > 16 &&
         isTileable(kernel);
}

}  // namespace

std::vector<Schedule> likelyHostSchedules(const Freedom& freedom, int64_t mostVectors, size_t count) {
  if (freedom.axisCount() == 0) return {};
  const HostModel model(freedom);
  std::multimap<double, Schedule> ranked;
  model.forEachTile(mostVectors, [&](const Schedule& schedule) {
    const double cycles = model.cycles(schedule);
    if (ranked.size() >= 200 && cycles >= ranked.rbegin()->first) return;
    ranked.emplace(cycles, schedule);
    if (ranked.size() > 200) ranked.erase(std::prev(ranked.end()));
  });
  std::vector<Schedule> best;
  for (auto& [cycles, schedule] : ranked) {
    model.arrange(schedule);
    if (best.size() < count && freedom.faultOf(schedule).empty()) best.push_back(schedule);
  }
  return best;
}

Schedule usualHostSchedule(const Kernel& kernel) {
  if (!mayBeContraction(kernel)) return {};
  const Freedom freedom(kernel);
  const HostModel model(freedom);
  const std::vector<Schedule> best =
      model.reuses() ? likelyHostSchedules(freedom, portableVectors, 1) : std::vector<Schedule>();
  return !best.empty() && model.cycles(best[0]) < 0.7 * model.plainCycles() ? best[0] : Schedule();
}

}  // namespace wick::core
