#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/fuse_siblings.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>
#include <unordered_set>

namespace wick::core {
namespace {

// More streams than this no longer fit the processor's registers and prefetchers.
constexpr size_t maxStores = 8;

bool isPlainNest(const Nest& nest) {
  return !anyExpr(rootsOf(nest), [](const ExprNode& expr) { return isReduction(expr) || mayFail(expr); });
}

bool haveSameExtents(const Nest& a, const Nest& b) {
  return std::ranges::equal(a.axes, b.axes, {}, &Axis::extent, &Axis::extent);
}

/// Copies the expressions of `other` onto the axes of `nest`.
ExprCopier ontoAxesOf(const Nest& nest, const Nest& other) {
  ExprCopier copier;
  for (size_t a = 0; a < nest.axes.size(); ++a) copier.axes[other.axes[a].id] = nest.axes[a].index();
  return copier;
}

class Joiner {
 public:
  explicit Joiner(Program& program) : program_(program), graph_(program.graph) { countReaders(Graph::root()); }

  void visit(RegionId region) {
    std::vector<NodeId> kept;
    NodeId open;  // the last elementwise kernel, while only scalar steps have followed it
    for (const NodeId id : graph_[region].nodes) {
      for (const RegionId inner : graph_[id].regions) visit(inner);
      if (graph_[id].primitive == &prim::concat) joinParts(id);
      if (open && isElementwise(id) && join(open, id)) {
        const auto after = std::find(kept.rbegin(), kept.rend(), open).base();
        std::rotate(after - 1, after, kept.end());
        continue;
      }
      if (open && !canOvertake(id, open)) open = {};
      if (isElementwise(id)) open = id;
      kept.push_back(id);
    }
    graph_[region].nodes = std::move(kept);
  }

 private:
  void countReaders(RegionId region) {
    for (const Value result : graph_[region].results) ++readers_[result];
    for (const NodeId id : graph_[region].nodes) {
      for (const Value value : readSet(id)) ++readers_[value];
      for (const RegionId inner : graph_[id].regions) countReaders(inner);
    }
  }

  std::unordered_set<Value> readSet(NodeId id) const {
    const std::vector<Value> reads = program_.reads(id);
    return {reads.begin(), reads.end()};
  }

  bool isElementwise(NodeId id) const {
    const auto kernel = program_.fused.find(id);
    if (kernel == program_.fused.end() || program_.isScalar(graph_[id].outputs[0])) return false;
    const LoopForm& form = kernel->second.form;
    return inParts_.contains(id) || (form.nests.size() == 1 && !form.startsAs &&
                                     definesEveryElement(graph_, form.nests[0]) && isPlainNest(form.nests[0]));
  }

  /// Makes one nest of a concat of equal parts along the last axis, such as the adjoint of a cell's gates.
  void joinParts(NodeId id) {
    const auto kernel = program_.fused.find(id);
    if (kernel == program_.fused.end()) return;
    std::vector<Nest>& nests = kernel->second.form.nests;
    const Value output = graph_[id].outputs[0];
    const auto fits = [&](const Nest& part) {
      return part.guards.empty() && haveSameExtents(part, nests[0]) && isPlainNest(part);
    };
    if (graph_[id].attributes.get<int64_t>("axis") + 1 != std::ssize(graph_.type(output).shape) || nests.size() < 2 ||
        nests.size() > maxStores || nests[0].axes.empty() || !std::ranges::all_of(nests, fits))
      return;
    for (size_t i = 1; i < nests.size(); ++i)
      nests[0].stores.push_back(ontoAxesOf(nests[0], nests[i])(nests[i]).stores[0]);
    nests.resize(1);
    inParts_.insert(id);
    partedOutputs_.insert(output);
  }

  /// Scalar arithmetic, such as an optimizer's step size, may go ahead of a kernel that it does not read.
  bool canOvertake(NodeId id, NodeId kernel) const {
    if (!program_.fused.contains(id) || !program_.isScalar(graph_[id].outputs[0])) return false;
    const auto reads = readSet(id);
    return std::ranges::none_of(graph_[kernel].outputs, [&](Value output) { return reads.contains(output); });
  }

  bool join(NodeId first, NodeId second) {
    Nest& nest = program_.fused.at(first).form.nests[0];
    const Nest& other = program_.fused.at(second).form.nests[0];
    const Value output = graph_[second].outputs[0];
    const Value model = graph_[first].outputs[0];
    const bool parts = inParts_.contains(first) || inParts_.contains(second);
    if (!haveSameExtents(nest, other) || (!parts && graph_.type(output).shape != graph_.type(model).shape) ||
        program_.placement(output) != program_.placement(model) ||
        nest.stores.size() + other.stores.size() > maxStores || joined_[first] == 4 * maxStores)
      return false;

    const auto firstReads = readSet(first);
    Dim elements = 1;
    for (const Axis& axis : nest.axes) elements = elements * axis.extent;
    bool related = false;
    bool legal = true;
    ExprCopier copier = ontoAxesOf(nest, other);
    copier.finish = [&](Expr expr) {
      if (expr->kind != ExprNode::Kind::load) return expr;
      const Value source = expr->load.value;
      const auto store = std::ranges::find_if(nest.stores, [&](const Store& s) { return s.target.value == source; });
      // Slices of one tensor count as shared data, but a bias or a scalar does not.
      related = related || store != nest.stores.end() ||
                (firstReads.contains(source) && estimate(elements) <= estimate(numel(graph_.type(source).shape)));
      if (store == nest.stores.end()) return expr;
      legal = legal && !partedOutputs_.contains(source) && samePosition(store->target, expr->load);
      return store->value;
    };
    const std::vector<Store> added = copier(other).stores;
    if (!related || !legal) return false;

    // What only the second kernel read of the first need not be stored any more.
    const auto secondReads = readSet(second);
    std::erase_if(nest.stores, [&](const Store& s) {
      return secondReads.contains(s.target.value) && --readers_[s.target.value] == 0;
    });
    nest.stores.insert(nest.stores.end(), added.begin(), added.end());
    std::vector<Value>& outputs = graph_[first].outputs;
    outputs.clear();
    for (const Store& store : nest.stores)
      if (outputs.empty() || outputs.back() != store.target.value) outputs.push_back(store.target.value);
    if (parts) inParts_.insert(first);
    graph_[output].node = first;
    std::vector<Origin>& origins = program_.fused.at(first).origins;
    const std::vector<Origin>& later = program_.fused.at(second).origins;
    origins.insert(origins.begin(), later.begin(), later.end());
    program_.fused.erase(second);
    ++joined_[first];
    return true;
  }

  Program& program_;
  Graph& graph_;
  std::unordered_map<Value, int> readers_;
  std::unordered_map<NodeId, size_t> joined_;
  std::unordered_set<NodeId> inParts_;       // the kernels that store some output in several parts,
  std::unordered_set<Value> partedOutputs_;  // and those outputs
};

}  // namespace

void fuseSiblings(Program& program) { Joiner(program).visit(Graph::root()); }

}  // namespace wick::core
