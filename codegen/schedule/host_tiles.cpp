#include <wick/codegen/schedule/host_tiles.hpp>
#include <wick/codegen/schedule/legality.hpp>

#include <fmt/format.h>

#include <algorithm>

// Terms are scalar expressions in loops that the compiler vectorises. Where a tile is a whole number of vectors wide,
// its running sums are vectors with constant subscripts. GCC would store any other array after every term.

namespace wick::core {
namespace {

// A longer sum is taken in parts of this many terms, which keeps it accurate.
constexpr int64_t termsInPart = 1024;
constexpr int64_t widestVector = 16;
// In terms. Less than this takes a few microseconds, which waking a thread would eat.
constexpr int64_t leastThreadedTerms = 500'000;

class HostTiles : public ExprWriter {
 public:
  HostTiles(SourceFile& file, Code& code, Names& names, const Kernel& kernel, const Schedule& schedule,
            const Tiling& tiling)
      : ExprWriter(file, code, names, tiling.namer([&kernel](Value value) { return kernel.nameOf(value); }),
                   tiling.nest),
        file_(file),
        schedule_(schedule),
        tiling_(tiling),
        unrolled_(tiling.offsets(schedule, schedule.vector)) {}

  void writeAll(const std::function<void()>& writePlain) {
    const std::string fits = tiling_.testOfFit([&](const Dim& size) { return index(size); });
    if (!fits.empty()) code().open(fmt::format("if ({})", fits));
    const size_t blocks = openLoops();
    std::vector<std::function<std::string(int64_t)>> results;
    results.reserve(tiling_.sums.size());
    for (const Expr& sum : tiling_.sums) results.push_back(writeSum(*sum));
    overTile([&](int64_t point) {
      for (size_t i = 0; i < results.size(); ++i) remember(*tiling_.sums[i], results[i](point));
      writeStores();
    });
    for (size_t i = 0; i < blocks; ++i) close();
    if (fits.empty()) return;
    code().close("else");
    writePlain();
    code().close();
  }

 private:
  void writeThreadPragma() {
    file_.use("runtime/cpu/workers.hpp");
    Dim terms = 1;
    for (const Tiling::Cut& cut : tiling_.cuts) terms = terms * tripsOf(cut.start);
    for (const Axis& axis : tiling_.sums.empty() ? std::vector<Axis>() : tiling_.sums[0]->axes)
      terms = terms * tripsOf(axis);
    code().line(fmt::format(
        "#pragma omp parallel for{} num_threads(rt::workers()){}",
        schedule_.threads > 1 ? fmt::format(" collapse({})", schedule_.threads) : "",
        terms.constant() ? "" : fmt::format(" if (parallel : {} >= {})", index(terms), leastThreadedTerms)));
  }

  /// Opens the loops over blocks and then those over tiles, and returns how many there are.
  size_t openLoops() {
    if (schedule_.threads > 0) writeThreadPragma();
    std::map<int64_t, std::string> blockStarts;
    size_t count = 0;
    for (const int64_t axis : schedule_.order) {
      if (schedule_.block[axis] == 1) continue;
      const Tiling::Cut& cut = tiling_.cuts[axis];
      const std::string& name = blockStarts[axis] = localName("block");
      openBlock(fmt::format("for (int64_t {0} = 0; {0} < {1}; {0} += {2})", name, index(cut.extent),
                            cut.size() * schedule_.block[axis]));
      ++count;
    }
    std::vector<int64_t> waiting;
    for (const int64_t axis : schedule_.order) {
      const Tiling::Cut& cut = tiling_.cuts[axis];
      const std::string name = nameAxis(cut.nominal),
                        step = cut.size() == 1 ? "++" + name : fmt::format("{} += {}", name, cut.size());
      std::string first = "0", end = index(cut.extent);
      if (blockStarts.contains(axis)) {
        file_.use("runtime/scalar.hpp");
        first = blockStarts[axis];
        end = fmt::format("rt::minimum<int64_t>({} + {}, {})", first, cut.size() * schedule_.block[axis], end);
      }
      open(cut.nominal, fmt::format("for (int64_t {0} = {1}; {0} < {2}; {3})", name, first, end, step));
      waiting.push_back(axis);
      if (std::cmp_less(++count, schedule_.threads)) continue;  // nothing may stand between loops that threads share
      for (const int64_t each : std::exchange(waiting, {})) defineStart(tiling_.cuts[each]);
      fillPanels();
    }
    return count;
  }

  void defineStart(const Tiling::Cut& cut) {
    started_.insert(cut.start.id);
    if (!cut.overlaps()) return;
    file_.use("runtime/scalar.hpp");
    define(cut.start,
           fmt::format("rt::minimum<int64_t>({}, {})", nameAxis(cut.nominal), index(cut.extent - cut.size())));
  }

  /// Each is filled as soon as the tile is known along all the axes that it depends on.
  void fillPanels() {
    for (const Tiling::Panel& panel : tiling_.panels) {
      std::set<uint32_t> needed = FreeAxes()(*panel.source);
      for (const Axis& axis : panel.axes) needed.erase(axis.id);
      if (!std::ranges::includes(started_, needed) || !filled_.insert(panel.name).second) continue;
      const std::string name = element({panel.name});
      code().line(fmt::format("alignas(64) {} {}[{}];", panel.source->dtype.cType(), name, panel.size()));
      for (const Axis& axis : panel.axes) open(axis);
      const std::string source = value(panel.source);
      code().line(fmt::format("{}[{}] = {};", name, index(panel.position()), source));
      for (size_t i = 0; i < panel.axes.size(); ++i) close();
    }
  }

  /// Calls `body` for each unrolled point of the tile, with its number.
  void overPoints(const std::function<void(int64_t)>& body) {
    int64_t point = 0;
    unroll(unrolled_, [&] { body(point++); });
  }

  /// The same inside the loop over the lanes.
  void overTile(const std::function<void(int64_t)>& body) {
    if (schedule_.vector < 0) return overPoints(body);
    code().line("#pragma omp simd");
    open(tiling_.cuts[schedule_.vector].offset);
    overPoints(body);
    close();
  }

  /// Calls `body` with the name of a constant that counts the vectors of a row of the tile.
  void overVectors(std::string_view type, const std::function<void(const std::string&)>& body) {
    const std::string vector = localName("v");
    openBlock(fmt::format("rt::forEachVector<{}, {}>([&](auto {}) __attribute__((always_inline))", type,
                          schedule_.tile[schedule_.vector], vector));
    body(vector);
    close();
    code().endLambda();
  }

  std::string slot(const std::string& array, int64_t point) {
    return fmt::format("{}[{}][{}]", array, point,
                       schedule_.vector >= 0 ? nameAxis(tiling_.cuts[schedule_.vector].offset) : "0");
  }

  std::string declareSums(const ExprNode& sum, std::string_view hint) {
    std::string name = localName(hint);
    code().line(fmt::format("alignas(64) {} {}[{:.0f}][{}];", sum.dtype.cType(), name, estimate(unrolled_),
                            schedule_.vector >= 0 ? schedule_.tile[schedule_.vector] : 1));
    overTile([&](int64_t point) {
      code().line(fmt::format("{} = {};", slot(name, point), identity(sum.combine, sum.dtype)));
    });
    return name;
  }

  /// Calls `add` for each term, and `carry` often enough to keep a long sum accurate.
  void overTerms(const ExprNode& sum, const std::function<void()>& add, const std::function<void()>& carry) {
    const bool inParts = accumulatorType(sum) != sum.dtype;
    const std::string count = inParts ? localName("count") : "";
    if (inParts) code().line(fmt::format("int64_t {} = 0;", count));
    overAxes(sum, [&] {
      hoistQuotients(sum.args, false);
      add();
      if (!inParts) return;
      openBlock(fmt::format("if (++{} % {} == 0)", count, termsInPart));
      carry();
      close();
    });
  }

  void sumInVectors(const ExprNode& sum, const std::string& sums) {
    file_.use("runtime/cpu/vector.hpp");
    const std::string_view type = sum.dtype.cType();
    const auto points = static_cast<int64_t>(estimate(unrolled_));
    const std::string running = localName("running"), lanes = fmt::format("rt::lanes<{}>", type);
    code().line(fmt::format("rt::Vector<{}> {}[{}][{} / {}] = {{}};", type, running, points,
                            schedule_.tile[schedule_.vector], lanes));
    const auto addVector = [&](const std::string& v) {
      const std::string terms = localName("terms"), lane = localName("lane");
      code().line(fmt::format("alignas(64) {} {}[{}][{}];", type, terms, points, lanes));
      code().line("#pragma omp simd");
      openBlock(fmt::format("for (int64_t {0} = 0; {0} < {1}; ++{0})", lane, lanes));
      const Axis& offset = tiling_.cuts[schedule_.vector].offset;
      if (FreeAxes()(*sum.args[0]).contains(offset.id)) define(offset, fmt::format("{} * {} + {}", v, lanes, lane));
      overPoints([&](int64_t p) { code().line(fmt::format("{}[{}][{}] = {};", terms, p, lane, value(sum.args[0]))); });
      close();
      for (int64_t p = 0; p < points; ++p)
        code().line(fmt::format("{0}[{1}][{2}] += rt::loadVector({3}[{1}]);", running, p, v, terms));
    };
    const auto carryVector = [&](const std::string& v) {
      for (int64_t p = 0; p < points; ++p)
        code().line(fmt::format("rt::drain({0}[{1}][{2}], {3}[{1}] + {2} * {4});", running, p, v, sums, lanes));
    };
    overTerms(
        sum, [&] { overVectors(type, addVector); }, [&] { overVectors(type, carryVector); });
    overVectors(type, carryVector);
  }

  /// Gives the expression for each point's result.
  std::function<std::string(int64_t)> writeSum(const ExprNode& sum) {
    const std::string sums = declareSums(sum, sum.combine == Combine::add ? "sums" : "extremes");
    std::string totals;
    if (sum.combine == Combine::add && (sum.dtype == float32 || sum.dtype == float64) && schedule_.vector >= 0 &&
        schedule_.tile[schedule_.vector] % widestVector == 0) {
      sumInVectors(sum, sums);
    } else {
      if (accumulatorType(sum) != sum.dtype) totals = declareSums(sum, "totals");
      const auto add = [&](int64_t p) { combine(sum.combine, sum.dtype, slot(sums, p), value(sum.args[0])); };
      const auto carry = [&](int64_t p) {
        code().line(fmt::format("{0} += {1}, {1} = 0;", slot(totals, p), slot(sums, p)));
      };
      overTerms(
          sum, [&] { overTile(add); }, [&] { overTile(carry); });
    }
    return [=, this](int64_t point) {
      return totals.empty() ? slot(sums, point) : fmt::format("({} + {})", slot(totals, point), slot(sums, point));
    };
  }

  int64_t unrollingOf(std::span<const Axis> axes) const override {
    const int64_t inside =
        std::min<int64_t>(static_cast<int64_t>(std::min(estimate({axes.begin() + 1, axes.end()}), 1e6)), INT32_MAX);
    const bool whole = axes[0].extent.constant() && axes[0].extent.constantTerm() * inside <= schedule_.unroll;
    return whole ? axes[0].extent.constantTerm() : axes.size() == 1 ? std::min<int64_t>(schedule_.unroll, 4) : 1;
  }

  SourceFile& file_;
  const Schedule& schedule_;
  const Tiling& tiling_;
  std::vector<Axis> unrolled_;
  std::set<uint32_t> started_;
  std::set<Value> filled_;
};

}  // namespace

void writeHostTiles(SourceFile& file, Code& body, Names& names, const Kernel& kernel, const Schedule& schedule,
                    const std::function<void()>& writePlain) {
  const Tiling tiling(kernel, schedule);
  body.comment("Schedule: " + schedule.str());
  HostTiles(file, body, names, kernel, schedule, tiling).writeAll(writePlain);
}

}  // namespace wick::core
