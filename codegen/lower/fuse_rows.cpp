#include <wick/codegen/kernel/flatten.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/fuse_rows.hpp>
#include <wick/codegen/lower/rows.hpp>

#include <algorithm>
#include <unordered_set>

namespace wick::core {
namespace {

constexpr size_t mostNestsInAKernel = 12;

/// Whether an index takes the row's number apart into three digits or more, which is slow and hard to read.
bool dividesTwice(const FlatNest& nest) {
  const auto divides = [](const Dim& index, const auto& dividend) {
    return std::ranges::any_of(index.terms(), [&](const Dim::Term& term) {
      return std::ranges::any_of(term.factors, [&](const Dim::Atom& atom) {
        return atom.kind == Dim::Atom::Kind::floorDiv && dividend(atom.operands->first);
      });
    });
  };
  const auto hasAxes = [](const Dim& index) { return !axesOf(index).empty(); };
  return anyExpr(rootsOf(nest), [&](const ExprNode& expr) {
    return !expr.load.subscripts.empty() &&
           divides(expr.load.subscripts[0].index, [&](const Dim& inner) { return divides(inner, hasAxes); });
  });
}

class RowFuser {
 public:
  RowFuser(Program& program, const RowPolicy& policy, RegionId region)
      : program_(program), graph_(program.graph), policy_(policy), region_(region) {}

  void run() {
    size_t grouped = 0;  // how many of the next nodes are in a group already
    for (const NodeId id : std::exchange(graph_[region_].nodes, {})) {
      for (const RegionId inner : graph_[id].regions) RowFuser(program_, policy_, inner).run();
      if (const auto group = program_.groups.find(id); group != program_.groups.end())
        grouped = group->second.nodes.size();
      if (grouped > 0) {
        --grouped;
      } else if (program_.isScalarArithmetic(id) && !anyExpr(rootsOf(nestsOf(id)[0]), mayFail)) {
        graph_[region_].nodes.push_back(id);  // it reads no tensor, and so goes ahead of the open group
        continue;
      } else if (canJoin(id)) {
        if (!extend(id)) start(id);
        continue;
      }
      finish();
      graph_[region_].nodes.push_back(id);
    }
    finish();
  }

 private:
  /// A way to run the open group.
  struct Option {
    Axis row;
    std::vector<NestInRow> nests = {};
    double merit = 0;
  };

  const std::vector<Nest>& nestsOf(NodeId id) const { return program_.fused.at(id).form.nests; }

  bool canJoin(NodeId id) const {
    if (!program_.fused.contains(id) || nestsOf(id).empty()) return false;
    if (!spansOf(nestsOf(id).back()).empty()) return false;
    const Value output = graph_[id].outputs[0];
    return program_.placement(output) == policy_.placement && !program_.isScalar(output) &&
           std::ranges::none_of(graph_.type(output).shape, [](const Dim& size) { return size == 0; });
  }

  bool mayRun(const Dim& rows, NodeId id) const {
    return std::ranges::all_of(nestsOf(id), [&](const Nest& nest) {
      return (!policy_.mayRun || policy_.mayRun(rows, nest.axes)) &&
             std::ranges::count(rowCounts(program_, nest), rows) > 0;
    });
  }

  /// Those of the options that are still legal and wanted with one more node.
  std::vector<Option> with(const std::vector<Option>& options, NodeId id) const {
    std::vector<FlatNest> alone;
    std::vector<Option> left;
    for (const Option& each : options)
      if (auto option = with(each, id, alone)) left.push_back(std::move(*option));
    return left;
  }

  /// `alone` is the node's nests as they would run by themselves, once an option has needed them.
  std::optional<Option> with(const Option& before, NodeId id, std::vector<FlatNest>& alone) const {
    if (!mayRun(before.row.extent, id)) return std::nullopt;
    const auto uses = touchesByRow(program_, id, before.row.extent);
    if (!uses || before.nests.size() + nestsOf(id).size() > mostNestsInAKernel ||
        std::ranges::any_of(*uses, [&](const TensorUse& use) { return !use.inRow && made_.contains(use.value); }))
      return std::nullopt;
    Option option = before;
    for (size_t i = 0; i < nestsOf(id).size(); ++i) {
      if (i == alone.size()) alone.push_back(flatten(program_, nestsOf(id)[i]));
      option.nests.push_back({alone[i], flatten(program_, withinRow(program_, nestsOf(id)[i], option.row).value())});
      if (dividesTwice(option.nests.back().inRow)) return std::nullopt;
    }
    const std::optional<double> merit = policy_.merit(option.row.extent, option.nests);
    option.merit = merit.value_or(0);
    return merit ? std::optional(std::move(option)) : std::nullopt;
  }

  void admit(NodeId id) {
    open_.push_back(id);
    made_.insert(graph_[id].outputs.begin(), graph_[id].outputs.end());
  }

  void start(NodeId id) {
    finish();
    admit(id);
  }

  // Most kernels stay alone, so the first one's options are worked out only when another would join it.
  std::vector<Option> optionsOfFirst(NodeId second) const {
    std::vector<Option> options;
    for (const Dim& rows : rowCounts(program_, nestsOf(open_[0])[0]))
      if (mayRun(rows, second)) options.push_back({Axis::fresh(rows)});
    return with(options, open_[0]);
  }

  /// Kernels that have nothing to do with each other stay apart, so that each can be named for what it does.
  bool extend(NodeId id) {
    if (open_.empty()) return false;
    const bool sameLine = policy_.joinsUnrelated && region_ != Graph::root() &&
                          graph_[open_.back()].origin.line.number == graph_[id].origin.line.number;
    if (!sameLine && std::ranges::none_of(program_.reads(id), [&](Value value) { return made_.contains(value); }))
      return false;
    if (open_.size() == 1) options_ = optionsOfFirst(id);
    std::vector<Option> options = with(options_, id);
    if (options.empty()) return false;
    options_ = std::move(options);
    admit(id);
    return true;
  }

  void finish() {
    if (open_.size() > 1)
      program_.groups[open_[0]] = {open_, std::ranges::max_element(options_, {}, &Option::merit)->row.extent};
    std::ranges::copy(std::exchange(open_, {}), std::back_inserter(graph_[region_].nodes));
    made_.clear();
  }

  Program& program_;
  Graph& graph_;
  const RowPolicy& policy_;
  RegionId region_;
  std::vector<NodeId> open_;
  std::unordered_set<Value> made_;
  std::vector<Option> options_;
};

}  // namespace

void fuseRows(Program& program, const RowPolicy& policy) { RowFuser(program, policy, Graph::root()).run(); }

}  // namespace wick::core
