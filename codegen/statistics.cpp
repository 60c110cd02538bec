#include <wick/codegen/emit/spelling.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/statistics.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace wick::core {
namespace {

/// A sum of sizes. It is lost if it outgrows 64 bits, or has too many terms to read.
class Tally {
 public:
  void add(const Shape& factors) {
    try {
      if (total_) total_ = *total_ + numel(factors);
    } catch (const Error&) {
      total_.reset();
    }
    if (total_ && total_->terms().size() > 32) total_.reset();
  }
  void add(const Tally& other, const std::optional<Dim>& times) {
    if (other.total_ == Dim(0)) return;
    if (!other.total_ || !times) return total_.reset();
    add({*other.total_, *times});
  }
  const std::optional<Dim>& total() const { return total_; }

 private:
  std::optional<Dim> total_ = Dim(0);
};

enum CostColumn : uint8_t { kernels, libraryCalls, flops };
using Costs = std::array<Tally, 3>;

/// Whether a call does floating arithmetic. Casts, comparisons and selections do not.
bool isArithmetic(const ExprNode& expr) {
  return expr.kind == ExprNode::Kind::call && expr.dtype.isFloating() && !expr.function->pattern.starts_with("$T") &&
         expr.args[0]->dtype.isFloating();
}

/// An expression counts once for each point of the axes that it depends on, which is how often a kernel computes it.
void countFlops(const Nest& nest, Tally& tally) {
  std::map<uint32_t, Dim> extents;
  Shape all;
  for (const Axis& axis : nest.axes) all.push_back(extents[axis.id] = axis.extent);
  for (const Store& store : nest.stores)
    if (store.combine != Combine::assign && store.value->dtype.isFloating()) tally.add(all);
  FreeAxes freeAxes;
  forEachExpr(rootsOf(nest), [&](const ExprNode& expr) {
    Shape points;
    for (const Axis& axis : expr.axes) points.push_back(extents[axis.id] = axis.extent);
    if (!isArithmetic(expr) && (!isReduction(expr) || !expr.args[0]->dtype.isFloating())) return;
    for (const uint32_t axis : freeAxes(expr)) points.push_back(extents.at(axis));
    tally.add(points);
  });
}

class CostTable {
 public:
  CostTable(const Program& program, const Program& plain) : program_(program), graph_(program.graph), plain_(plain) {
    rows_.push_back({"region", "runs", "kernels", "library calls", "FLOPs"});
    const Costs total = addRegion(Graph::root(), "main", "once", "");
    if (rows_.size() > 2) addRow("whole run", "", total, true);
  }

  std::string text() const {
    std::array<size_t, 5> widths{};
    for (const Row& row : rows_)
      for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    std::string table;
    for (const Row& row : rows_)
      table += fmt::format("{:<{}}  {:<{}}  {:>{}}  {:>{}}  {}\n", row[0], widths[0], row[1], widths[1], row[2],
                           widths[2], row[3], widths[3], row[4]);
    return table + legend_;
  }

 private:
  using Row = std::array<std::string, 5>;

  std::string symbol(Value value) {
    const auto [entry, isNew] = symbols_.try_emplace(value, fmt::format("n{}", symbols_.size() + 1));
    if (const ValueInfo& info = graph_[value]; isNew) {
      legend_ += fmt::format(
          "{} is {}{}, known only at run time\n", entry->second, info.name.empty() ? "a size" : quote(info.name),
          info.node ? " from " + spellLine(graph_[info.node].origin.line) : " that a loop or a call sets");
    }
    return entry->second;
  }

  std::string spell(const Dim& dim) {
    return toString(dim, [&](const Dim::Atom& atom) {
      if (!atom.operands) return symbol(Value{atom.id});
      const char* name = atom.kind == Dim::Atom::Kind::floorDiv ? "floordiv"
                         : atom.kind == Dim::Atom::Kind::min    ? "min"
                                                                : "max";
      const std::string first = spell(atom.operands->first);
      return fmt::format("{}({}, {})", name, first, spell(atom.operands->second));
    });
  }

  /// A total cannot be given in sizes from inside a region, which may differ from run to run.
  void addRow(const std::string& name, const std::string& runs, const Costs& costs, bool isTotal) {
    Row& row = rows_.emplace_back(Row{name, runs});
    for (size_t i = 0; i < costs.size(); ++i) {
      const std::optional<Dim>& count = costs[i].total();
      bool varies = false;
      if (count && isTotal)
        forEachSymbol(*count, [&](Value size) { varies = varies || graph_[size].region != Graph::root(); });
      if (!count || varies) {
        row[2 + i] = "unknown";
        continue;
      }
      row[2 + i] = spell(*count);
      if (!count->constant() && count->bounds().high != INT64_MAX)
        row[2 + i] += fmt::format(", at most {}", count->bounds().high);
    }
  }

  Costs ownCosts(RegionId region) const {
    Costs own;
    size_t grouped = 0;
    for (const NodeId id : graph_[region].nodes) {
      if (program_.claimed.contains(id)) own[libraryCalls].add({});
      if (grouped > 0) {
        --grouped;
      } else if (program_.fused.contains(id) && !program_.isScalarArithmetic(id)) {
        own[kernels].add({});
        if (const auto group = program_.groups.find(id); group != program_.groups.end())
          grouped = group->second.nodes.size() - 1;
      }
    }
    for (const NodeId id : plain_.graph[region].nodes)
      if (const auto fused = plain_.fused.find(id); fused != plain_.fused.end())
        for (const Nest& nest : fused->second.form.nests) countFlops(nest, own[flops]);
    return own;
  }

  /// A backward loop counts to the trips that its forward loop made.
  Dim tripsOf(const Node& loop) const {
    Value control = loop.inputs[0];
    for (const Node* earlier = graph_.definedBy(control, prim::loop);
         earlier != nullptr && earlier->outputs[0] == control && graph_.type(earlier->inputs[0]).dtype == int64;
         earlier = graph_.definedBy(control, prim::loop))
      control = earlier->inputs[0];
    return dimOf(graph_, control);
  }

  /// Adds the rows of a region and of those inside it, and gives the cost of one run of it all.
  Costs addRegion(RegionId region, const std::string& name, const std::string& runs, const std::string& indent) {
    Costs total = ownCosts(region);
    addRow(indent + name, runs, total, false);
    for (const NodeId id : graph_[region].nodes) {
      const Node& node = graph_[id];
      for (const RegionId inner : node.regions) {
        std::optional<Dim> times;
        std::string often = node.primitive == &prim::branch ? (inner == node.regions[0] ? "if true" : "if false")
                            : node.primitive == &prim::loop ? "while true"
                                                            : "for each call";
        if (node.primitive == &prim::loop && LoopView(graph_, node).counted) {
          times = Dim::max(tripsOf(node), 0);
          often = spell(tripsOf(node)) + " times";
        }
        const std::string place = fmt::format("{} at {}{}", node.primitive->name, spellLine(node.origin.line),
                                              node.origin.backward ? ", backward" : "");
        const Costs each = addRegion(inner, place, often, indent + "  ");
        for (size_t i = 0; i < total.size(); ++i) total[i].add(each[i], times);
      }
    }
    return total;
  }

  const Program& program_;
  const Graph& graph_;
  const Program& plain_;
  std::vector<Row> rows_;
  std::unordered_map<Value, std::string> symbols_;
  std::string legend_;
};

}  // namespace

std::string describeCosts(const Program& program, const MemoryPlan& plan, const Program& plain) {
  const auto arena = [&](Placement placement) {
    return plan.arenaBytes.contains(placement) ? plan.arenaBytes.at(placement) : 0;
  };
  std::string text = CostTable(program, plain).text() + fmt::format("\narena bytes: {}", arena(Placement::host));
  if (program.separateDevice) text += fmt::format(" on the host, {} on the device", arena(Placement::device));
  const auto grows = [](const Array& array) { return !array.offset && array.home != Home::borrowed; };
  const auto growing = std::ranges::count_if(plan.arrays, grows) - std::ssize(plan.lenders);
  int64_t tapes = 0;
  forEachNode(program.graph, Graph::root(),
              [&](const Node& node) { tapes += node.primitive == &prim::newTape ? 1 : 0; });
  return text + fmt::format("\nbuffers sized at run time: {}\ntapes: {}\n", growing, tapes);
}

}  // namespace wick::core
