#include <wick/backends/cuda/device_tiles.hpp>
#include <wick/backends/gpu/mapping.hpp>
#include <wick/codegen/schedule/tiling.hpp>

#include <fmt/format.h>

#include <algorithm>

// A block takes one block of tiles after another, and each of its threads one tile of that. A thread's points lie a
// block's width apart, so that neighbouring threads touch neighbouring elements. Spare threads help to fill the panels.

namespace wick::core {
namespace {

class DeviceTiles : public ExprWriter {
 public:
  DeviceTiles(SourceFile& file, DeviceFunction& function, const Schedule& schedule, const Tiling& tiling)
      : ExprWriter(file, function.body, function.names, tiling.namer(function.namer()), tiling.nest),
        schedule_(schedule),
        tiling_(tiling),
        offsets_(tiling.offsets(schedule)) {}

  Dim writeAll() {
    for (const Tiling::Panel& panel : tiling_.panels)
      code().line(
          fmt::format("__shared__ {} {}[{}];", panel.source->dtype.cType(), element({panel.name}), panel.size()));
    Dim blocks = 1;
    int64_t threads = 1;
    for (const Tiling::Cut& cut : tiling_.cuts)
      blocks = blocks * Dim::ceilDiv(cut.extent, cut.size()), threads *= cut.members;
    const std::string block = localName("block");
    openBlock(fmt::format("for (int64_t {0} = blockIdx.x; {0} < {1}; {0} += gridDim.x)", block, index(blocks)));
    placeTile(block);
    std::vector<std::string> arrays;
    arrays.reserve(tiling_.sums.size());
    for (const Expr& sum : tiling_.sums) arrays.push_back(writeSum(*sum));
    openBlock(fmt::format("if (threadIdx.x < {})", threads));
    int64_t point = 0;
    unroll(offsets_, [&] {
      for (size_t i = 0; i < arrays.size(); ++i)
        remember(*tiling_.sums[i], fmt::format("{}({}[{}])", tiling_.sums[i]->dtype.cType(), arrays[i], point));
      writeStores();
      ++point;
    });
    close();
    close();
    return blocks * blockThreads;
  }

 private:
  /// The numbers of the block and of the thread each have a digit for every axis, in the schedule's order.
  void placeTile(const std::string& block) {
    Dim blocks = 1;
    int64_t threads = 1;
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (auto axis = schedule_.order.rbegin(); axis != schedule_.order.rend(); ++axis) {
      const Tiling::Cut& cut = tiling_.cuts[*axis];
      const Dim along = Dim::ceilDiv(cut.extent, cut.size());
      define(cut.nominal, fmt::format("{} / ({}) % ({}) * {}", block, index(blocks), index(along), cut.size()));
      if (cut.overlaps())
        define(cut.start, fmt::format("{0} < {1} ? {0} : {1}", nameAxis(cut.nominal), index(cut.extent - cut.size())));
      if (cut.members > 1) define(cut.member, fmt::format("threadIdx.x / {} % {}", threads, cut.members));
      blocks = blocks * along;
      threads *= cut.members;
    }
  }

  void fill(const Tiling::Panel& panel) {
    std::vector<Axis> axes = panel.axes;
    const Dim& offset = panel.source->load.subscripts[0].index;
    std::ranges::stable_sort(axes, {},
                             [&](const Axis& axis) { return estimate(offset.slope(axis.id).value_or(INT32_MAX)); });
    const std::string item = localName("item");
    openBlock(fmt::format("for (int {0} = threadIdx.x; {0} < {1}; {0} += blockDim.x)", item, panel.size()));
    int64_t weight = 1;
    for (const Axis& axis : axes) {
      define(axis, fmt::format("{} / {} % {}", item, weight, axis.extent.constantTerm()));
      weight *= axis.extent.constantTerm();
    }
    const std::string source = value(panel.source);
    code().line(fmt::format("{}[{}] = {};", element({panel.name}), index(panel.position()), source));
    close();
  }

  std::string writeSum(const ExprNode& sum) {
    const DType dtype = accumulatorType(sum);
    std::string sums = localName(sum.combine == Combine::add ? "sums" : "extremes");
    code().line(fmt::format("{} {}[{:.0f}];", dtype.cType(), sums, estimate(offsets_)));
    code().line(fmt::format("for (auto& each : {}) each = {};", sums, identity(sum.combine, dtype)));
    if (tiling_.part) open(*tiling_.part);
    std::ranges::for_each(tiling_.panels, [&](const Tiling::Panel& panel) { fill(panel); });
    if (!tiling_.panels.empty()) code().line("__syncthreads();");
    overAxes(sum, [&] {
      int64_t point = 0;
      unroll(offsets_, [&] { combine(sum.combine, dtype, fmt::format("{}[{}]", sums, point++), value(sum.args[0])); });
    });
    if (!tiling_.panels.empty()) code().line("__syncthreads();");
    if (tiling_.part) close();
    return sums;
  }

  const Schedule& schedule_;
  const Tiling& tiling_;
  std::vector<Axis> offsets_;
};

}  // namespace

Dim writeDeviceTiles(SourceFile& file, DeviceFunction& function, const Schedule& schedule) {
  const Tiling tiling(function.kernel, schedule);
  function.body.comment("Schedule: " + schedule.str());
  return DeviceTiles(file, function, schedule, tiling).writeAll();
}

}  // namespace wick::core
