#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/passes/accumulators.hpp>
#include <wick/codegen/passes/batch_sums.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/origin.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>
#include <array>
#include <unordered_set>

namespace wick::core {
namespace {

// A product of more rows than this is as fast as it will get. A smaller result costs no more to add than to save.
constexpr double mostSummedRows = 256;
constexpr double leastSumSide = 4;
constexpr double leastSumSize = 256;
// New tapes may hold this many times what the forward half saved for the same trips, or else this many elements.
constexpr double mostTapeGrowth = 8;
constexpr int64_t mostTapeElements = int64_t{1} << 20;

/// One side of `a^T b`, as a matrix [rows, width].
struct Factor {
  Value value;
  bool transposed;  ///< Whether `value` is the transpose of that matrix.
  Dim width;
  const Node* pop = nullptr;  ///< Set if the forward half has left exactly these rows on a tape.
};

/// What has changed so far, in all loops and recursions.
struct SumProgress {
  std::unordered_set<NodeId> moved;  ///< The additions that are now made afterwards.
  std::vector<Accumulator::Passage> unused;
};

/// Rewrites one loop or recursion.
class SumBatcher {
 public:
  SumBatcher(Graph& graph, LoopEditor& editor, NodeId repeater, SumProgress& progress)
      : graph_(graph), editor_(editor), repeater_(repeater), after_{repeater, true}, progress_(progress) {}

  void run() {
    std::vector<Accumulator> accumulators;
    for (size_t i = 0; i < graph_[repeater_].inputs.size(); ++i)
      if (auto found = findAccumulator(graph_, editor_, repeater_, i)) accumulators.push_back(std::move(*found));
    // A tape cannot be kept across a call.
    if (accumulators.empty() || editor_.isReentered(repeater_)) return;
    std::vector<std::vector<Value>> totals(accumulators.size());
    for (const bool products : {true, false}) {
      for (size_t i = 0; i < accumulators.size(); ++i) {
        for (const Accumulator::Addition& addition : accumulators[i].additions) {
          const Node& add = graph_[addition.node];
          const Type& type = graph_.type(add.outputs[0]);
          if (progress_.moved.contains(addition.node) || graph_.type(addition.term) != type) continue;
          const Value total = products ? batchProduct(addition) : batchRowSum(addition);
          if (!total) continue;
          totals[i].push_back(editor_.reshaped(after_, total, type.shape));
          progress_.moved.insert(addition.node);
          editor_.replace(add.outputs[0], add.inputs[add.inputs[0] == addition.term ? 1 : 0]);
        }
      }
    }
    for (size_t i = 0; i < accumulators.size(); ++i)
      if (!totals[i].empty()) addAfterwards(accumulators[i], totals[i]);
  }

 private:
  /// A tape with every run's value of something. A `mirrored` one has them in the forward half's order: last first.
  struct Rows {
    Value tape;
    bool mirrored;
  };

  /// The number of times that a region runs, if that is known beforehand.
  std::optional<Dim> runsOf(RegionId region) const {
    return region == graph_[repeater_].regions[0] ? editor_.tripsOf(repeater_) : std::nullopt;
  }

  const Node* soleUseOf(Value value, const Primitive& primitive) const {
    return editor_.uses(value).size() == 1 ? graph_.definedBy(value, primitive) : nullptr;
  }

  const Node* transposeIn(Value matrix) const {
    const Node* permute = graph_.definedBy(matrix, prim::permute);
    return permute != nullptr && permute->attributes.get<Integers>("order") == Integers{1, 0} ? permute : nullptr;
  }

  /// A matrix, less the reshapes that only give one of its sides another symbol.
  Value withoutRenaming(Value matrix) const {
    while (const Node* reshape = soleUseOf(matrix, prim::reshape)) {
      const Shape& from = graph_.type(reshape->inputs[0]).shape;
      const Shape& to = graph_.type(matrix).shape;
      if (from.size() != 2 || to.size() != 2 || (from[0] != to[0] && from[1] != to[1])) break;
      matrix = reshape->inputs[0];
    }
    return matrix;
  }

  Factor factorOf(Value matrix, bool transposed, RegionId region) const {
    const Shape& shape = graph_.type(matrix).shape;
    Factor factor{matrix, transposed && shape[1] != 1, shape[transposed ? 0 : 1]};
    if (shape[transposed ? 1 : 0] != 1)
      while (const Node* transpose = transposeIn(factor.value))
        factor = {transpose->inputs[0], !factor.transposed, factor.width};
    if (factor.transposed) return factor;
    factor.value = editor_.withoutReshapes(factor.value);
    const Node* pop = graph_.definedBy(factor.value, prim::pop);
    if (pop != nullptr && graph_[factor.value].region == region && factor.width.bounds().low > 0 &&
        graph_[pop->inputs[1]].region == editor_.regionOf(repeater_) && editor_.uses(pop->inputs[1]).size() == 1)
      factor.pop = pop;
    return factor;
  }

  /// Whether saving this many more elements, each time that a region runs, keeps memory in proportion. The tapes of a
  /// checkpointed loop are made inside it, and so do not count.
  bool maySave(const Dim& elements, RegionId region) {
    const auto [entry, isNew] = popped_.try_emplace(region, 0);
    if (isNew)
      for (const NodeId id : graph_[region].nodes)
        if (const Node& node = graph_[id]; node.primitive == &prim::pop && editor_.isOutside(node.inputs[1], repeater_))
          entry->second += estimate(numel(graph_.type(node.outputs[1]).shape));
    const std::optional<Dim> runs = runsOf(region);
    return estimate(elements) <= mostTapeGrowth * entry->second ||
           (runs && (*runs * elements).bounds().high <= mostTapeElements);
  }

  /// The sum of a term over all its runs, if it is a product that pays to batch.
  Value batchProduct(const Accumulator::Addition& addition) {
    Value term = addition.term;
    // With no trips, nothing has checked that sizes with different symbols are equal.
    while (const Node* reshape = soleUseOf(term, prim::reshape)) {
      if (numel(graph_.type(reshape->inputs[0]).shape) != numel(graph_.type(term).shape)) break;
      term = reshape->inputs[0];
    }
    Value inner = withoutRenaming(term);
    bool swapped = false;
    for (; editor_.uses(inner).size() == 1 && transposeIn(inner) != nullptr; swapped = !swapped)
      inner = withoutRenaming(transposeIn(inner)->inputs[0]);
    const Node* product = soleUseOf(inner, prim::matmul);
    if (product == nullptr || graph_.type(term).rank() != 2) return {};
    const Shape& shape = graph_.type(term).shape;
    const Dim rows = graph_.type(product->inputs[1]).shape[0];
    if (!editor_.isOutside(shape, repeater_) || editor_.isOutside(product->outputs[0], repeater_) ||
        std::min(estimate(shape[0]), estimate(shape[1])) < leastSumSide || estimate(numel(shape)) < leastSumSize ||
        (rows.bounds().high != INT64_MAX && estimate(rows) > mostSummedRows))
      return {};

    const RegionId region = editor_.regionOf(addition.node);
    std::array factors{factorOf(product->inputs[0], true, region), factorOf(product->inputs[1], false, region)};
    if (swapped) std::swap(factors[0], factors[1]);
    Dim saved = 0;
    for (const Factor& factor : factors) saved = saved + (factor.pop != nullptr ? 0 : rows * factor.width);
    if (!maySave(saved, region)) return {};

    const std::optional<Dim> runs = editor_.isOutside({rows}, repeater_) ? runsOf(region) : std::nullopt;
    std::optional<Dim> firstRow;
    if (const Factor& kept = factors[factors[0].pop != nullptr ? 0 : 1]; kept.pop != nullptr) {
      const Value offset = kept.pop->outputs[0];
      graph_[offset].bounds.low = 0;
      firstRow = runs ? (*runs - 1 - graph_.symbol(graph_[region].params[0])) * rows
                      : Dim::floorDiv(graph_.symbol(offset), kept.width);
    }
    const std::array tapes{tapeFor(factors[0], addition.node, firstRow), tapeFor(factors[1], addition.node, firstRow)};
    const Dim allRows = runs ? *runs * rows : rowsOn(tapes[0], shape[0]);
    const Type& type = graph_.type(term);
    const Value left = editor_.transposed(after_, read(tapes[0], type, {allRows, shape[0]}));
    const Value right = read(tapes[1], type, {allRows, shape[1]});
    return editor_.apply(after_, prim::matmul, {left, right});
  }

  /// The same for a term that is on a tape by now, or that sums the leading axes of something that is.
  Value batchRowSum(const Accumulator::Addition& addition) {
    Value source = editor_.withoutReshapes(addition.term);
    const RegionId region = editor_.regionOf(addition.node);
    if (const Node* sum = graph_.definedBy(source, prim::sum); sum != nullptr && !rows_.contains({region, source})) {
      const auto& axes = sum->attributes.get<Integers>("axes");
      const Shape& shape = graph_.type(sum->inputs[0]).shape;
      for (int64_t d = 0; !axes.empty() && d < axes.back(); ++d)
        if (shape[d] != 1 && !std::ranges::binary_search(axes, d)) return {};
      source = editor_.withoutReshapes(sum->inputs[0]);
    }
    const auto found = rows_.find({region, source});
    if (found == rows_.end()) return {};
    const Type& type = graph_.type(addition.term);
    const Dim width = numel(type.shape);
    const Value tape = found->second.tape;
    const std::optional<Dim> runs = runsOf(region);
    const std::optional<Dim> rows = numel(graph_.type(source).shape).dividedExactly(width);
    const Dim allRows = runs && rows && editor_.isOutside({*rows}, repeater_) ? *runs * *rows : rowsOn(tape, width);
    return editor_.apply(after_, prim::sum, {read(tape, type, {allRows, width})}, {{"axes", Integers{0}}});
  }

  /// A tape with a factor's rows. They go at `firstRow` if that is given, and else at the end.
  Value tapeFor(const Factor& factor, NodeId add, const std::optional<Dim>& firstRow) {
    if (factor.pop != nullptr) return factor.pop->inputs[0];
    const RegionId region = editor_.regionOf(add);
    const Value value = factor.transposed ? editor_.transposed({add}, factor.value) : factor.value;
    // Two pushes in a recursion may have a call between them, and so put their rows in different orders.
    if (const auto found = rows_.find({region, value});
        found != rows_.end() && found->second.mirrored == firstRow.has_value() && (firstRow || runsOf(region)))
      return found->second.tape;

    const Type& type = graph_.type(value);
    const Value tape = editor_.insert(
        {repeater_}, {&prim::newTape, {}, {{"dtype", type.dtype}, {"placement", type.placement}}}, {{detail::handle}});
    const ValueInfo& info = graph_[value];
    const Origin& origin = graph_[info.node ? info.node : add].origin;
    graph_[tape].name = (!info.name.empty() ? info.name : bareOp(origin) + (origin.backward ? ".grad" : "")) + ".rows";
    if (firstRow) {
      editor_.insert({add}, {&prim::writeTape, {tape, value}, {{"offset", *firstRow * factor.width}}}, {});
    } else {
      editor_.insert({add}, {&prim::push, {tape, value}}, {{int64}});
    }
    rows_[{region, value}] = {tape, firstRow.has_value()};
    return tape;
  }

  Dim rowsOn(Value tape, const Dim& width) {
    Value& size = sizes_[tape];
    if (!size) {
      size = editor_.insert(after_, {&prim::tapeSize, {tape}}, {{int64}});
      graph_[size].bounds.low = 0;
      graph_[size].name = graph_[tape].name + ".size";
    }
    return Dim::floorDiv(graph_.symbol(size), width);
  }

  /// A whole tape, as a tensor that is otherwise `like` another.
  Value read(Value tape, const Type& like, const Shape& shape) {
    if (!start_) start_ = editor_.insert(after_, {&prim::size, {}, {{"value", Dim(0)}}}, {{int64}});
    const Value all = editor_.insert(after_, {&prim::readTape, {tape, start_}}, {{like.dtype, shape, like.placement}});
    graph_[all].name = graph_[tape].name + ".all";
    return all;
  }

  void addAfterwards(const Accumulator& accumulator, const std::vector<Value>& totals) {
    Node& node = graph_[repeater_];
    const Value old = node.outputs[accumulator.output];
    Value sum = node.outputs[accumulator.output] = graph_.addValue(graph_[old].region, graph_.type(old));
    graph_[sum].node = repeater_;
    const auto isMoved = [&](const Accumulator::Addition& each) { return progress_.moved.contains(each.node); };
    if (!accumulator.hasIndexedAdditions && std::ranges::all_of(accumulator.additions, isMoved)) {
      const Value initial = node.inputs[accumulator.input];
      sum = literalOf(graph_, initial) == Literal(0.0) ? Value() : initial;
      std::ranges::copy(accumulator.passages, std::back_inserter(progress_.unused));
    }
    const Primitive& add = *graph_[accumulator.additions[0].node].primitive;
    for (const Value total : totals) sum = sum ? editor_.apply(after_, add, {sum, total}) : total;
    editor_.replace(old, sum);
  }

  Graph& graph_;
  LoopEditor& editor_;
  NodeId repeater_;
  LoopEditor::Place after_;
  SumProgress& progress_;
  std::map<std::pair<RegionId, Value>, Rows> rows_;
  std::unordered_map<RegionId, double> popped_;
  std::unordered_map<Value, Value> sizes_;
  Value start_;
};

}  // namespace

// The outermost loop goes first, since its product is the longest. What it cannot take, one inside it may.
void batchSums(Graph& graph) {
  LoopEditor editor(graph);
  SumProgress progress;
  for (const NodeId repeater : editor.repeaters()) SumBatcher(graph, editor, repeater, progress).run();
  if (progress.moved.empty()) return;
  editor.finish();
  removePassages(graph, progress.unused);
  removeDeadCode(graph, Graph::root());
}

}  // namespace wick::core
