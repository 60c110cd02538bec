#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/fuse_producers.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/walk.hpp>

#include <algorithm>
#include <ranges>
#include <unordered_set>

// Nodes are visited last first, so by a producer's turn every load of it has found the kernel that it ends up in.

namespace wick::core {
namespace {

using Kind = ExprNode::Kind;

// These keep kernels readable and quick to compile, and bound every recursion over an expression.
constexpr int maxDepth = 40;
constexpr int maxFusedPerKernel = 200;

constexpr double cheapRepeats = 4;

/// Marks a load that now stands for its producer's definition. Its parents hold it by pointer, so it changes in place.
constexpr ScalarFunction forwarded{"$0"};

/// A place that loads a value.
struct Site {
  NodeId consumer;
  RegionId region;
  double evaluations;
  bool inReduction = false;
  int depth = 0;
  Expr load = {};
};

/// What a producer's definition is like.
struct Traits {
  bool uniform = false;  // the same for every element, and no work
  bool view = false;
  bool reduces = false;
  bool movable = true;
  int cost = 0;
  int fullLoads = 0;
  Value source = {};  // one of the tensors that it reads in full

  bool isCheap() const { return cost <= 1 && fullLoads <= 1; }
};

/// What a definition gives for a load that reads some dimensions as one. That is possible only if it is a view in which
/// they are whole neighbours too, as the batch axes are under a transpose of the last two.
Expr elementFor(const Graph& graph, const Nest& definition, const Access& reader) {
  const Store& store = definition.stores[0];
  if (reader.merged.empty()) return store.value;
  Access source = store.value->load;
  if (store.value->kind != Kind::load || hasDataSubscript(source) || !source.merged.empty()) return nullptr;
  const auto dimensionOf = [&](size_t d) -> std::optional<size_t> {
    const Dim& index = store.target.subscripts[d].index;
    const auto found = std::ranges::find(source.subscripts, index, &Subscript::index);
    const auto own = static_cast<size_t>(found - source.subscripts.begin());
    const auto mentions = [&](const Subscript& each) { return axesOf(each.index).contains(index.asAtom()->id); };
    const bool whole = found != source.subscripts.end() && !index.constant() &&
                       std::ranges::count_if(source.subscripts, mentions) == 1 &&
                       graph.type(source.value).shape[own] == graph.type(store.target.value).shape[d];
    return whole ? std::optional(own) : std::nullopt;
  };
  for (const auto& [outer, inner] : reader.merged) {
    const auto first = dimensionOf(outer);
    if (!first || dimensionOf(inner) != *first + 1) return nullptr;
    source.merged.emplace_back(*first, *first + 1);
  }
  return expr::load(std::move(source), store.value->dtype);
}

class Fuser {
 public:
  Fuser(Program& program, Fusion fusion) : program_(program), graph_(program.graph), fusion_(fusion) {}

  void run() {
    survey(Graph::root());
    visit(Graph::root());
    ExprCopier tidy;
    tidy.finish = [](Expr expr) { return expr->function == &forwarded ? expr->args[0] : std::move(expr); };
    for (auto& [id, kernel] : program_.fused)
      for (Nest& nest : kernel.form.nests) nest = tidy(std::move(nest));
    for (auto& [id, call] : program_.claimed)
      for (View& view : call.inputs) view.load = tidy(view.load);
  }

 private:
  /// Finds the values that must be stored whatever loads them, and those that are updated in place.
  void survey(RegionId region) {
    const ValueVisitor pin = [&](Value value) { pinned_.insert(value); };
    std::ranges::for_each(graph_[region].results, pin);
    for (const NodeId id : graph_[region].nodes) {
      const Node& node = graph_[id];
      forEachSymbol(graph_, node, pin);
      for (const RegionId inner : node.regions) survey(inner);
      if (!node.regions.empty() || node.primitive == &prim::call)
        updated_.insert(node.inputs.begin(), node.inputs.end());
      if (const auto kernel = program_.fused.find(id); kernel != program_.fused.end()) {
        pin(kernel->second.form.startsAs);
        updated_.insert(kernel->second.form.startsAs);
      } else if (!program_.claimed.contains(id)) {
        std::ranges::for_each(node.inputs, pin);
      }
    }
  }

  void visit(RegionId region) {
    std::vector<NodeId> kept;
    for (const NodeId id : std::views::reverse(graph_[region].nodes)) {
      for (const RegionId inner : graph_[id].regions) visit(inner);
      if (program_.fused.contains(id) && dissolve(id, region)) {
        program_.fused.erase(id);
        continue;
      }
      noteLoads(id, region);
      kept.push_back(id);
    }
    graph_[region].nodes.assign(kept.rbegin(), kept.rend());
  }

  /// Notes the loads of a node that stays.
  void noteLoads(NodeId id, RegionId region) {
    if (const auto kernel = program_.fused.find(id); kernel != program_.fused.end()) {
      for (Nest& nest : kernel->second.form.nests) {
        nest = copierFor(id)(std::move(nest));
        for (const Axis& axis : nest.axes) extents_[axis.id] = estimate(axis.extent);
        for (const Expr& root : rootsOf(nest)) note(root, {id, region, estimate(nest.axes)});
      }
    } else if (const auto call = program_.claimed.find(id); call != program_.claimed.end()) {
      for (size_t i = 0; i < call->second.inputs.size(); ++i) {
        const View& view = call->second.inputs[i];
        if (call->second.claim.inputs[i].acceptsStrides) {
          note(view.load, {id, region, estimate(view.domain.axes)});
        } else {
          pinned_.insert(view.load->load.value);
        }
      }
    }
  }

  /// Copies expressions into a kernel, giving equal loads one node so that they share what is fused into them.
  ExprCopier copierFor(NodeId consumer) {
    ExprCopier copier;
    if (program_.claimed.contains(consumer)) return copier;
    copier.finish = [this, consumer](Expr expr) {
      if (expr->kind != Kind::load) return expr;
      std::vector<Expr>& known = loads_[{consumer, expr->load.value}];
      const auto same =
          std::ranges::find_if(known, [&](const Expr& other) { return samePosition(other->load, expr->load); });
      return same != known.end() ? *same : known.emplace_back(std::move(expr));
    };
    return copier;
  }

  void note(const Expr& expr, Site site) {
    if (!noted_.insert(expr).second) return;
    if (expr->kind == Kind::load) sites_[expr->load.value].emplace_back(site).load = expr;
    if (expr->kind == Kind::reduce) {
      double outer = 1;  // a reduction is hoisted out of the loops that it does not depend on
      FreeAxes freeAxes;
      for (const uint32_t axis : freeAxes(*expr)) outer *= extents_.at(axis);
      for (const Axis& axis : expr->axes) extents_[axis.id] = estimate(axis.extent);
      site.evaluations = std::min(site.evaluations, outer) * estimate(expr->axes);
      site.inReduction = true;
    }
    for (const Expr& child : childrenOf(*expr)) note(child, site);
  }

  Traits traitsOf(const Nest& nest, double size) {
    const Expr& body = nest.stores[0].value;
    Traits traits;
    traits.uniform = body->kind == Kind::constant || (body->kind == Kind::index && axesOf(body->index).empty());
    traits.view = body->kind == Kind::load && !hasDataSubscript(body->load);
    FreeAxes freeAxes;
    const Access* last = nullptr;
    forEachExpr({body}, [&](const ExprNode& expr) {
      if (expr.function != nullptr) traits.cost += expr.function->cost;
      if (mayFail(expr)) traits.movable = false;
      if (expr.kind == Kind::reduce) {
        traits.reduces = true;
        // A reduction that a whole row shares, as in softmax, stays shared only in loops of its own.
        if (freeAxes(expr).size() < nest.axes.size()) traits.movable = false;
      }
      if (expr.kind != Kind::load) return;
      if (last != nullptr && last->value == expr.load.value && samePosition(*last, expr.load)) return;  // as in x * x
      last = &expr.load;
      const double source = estimate(numel(graph_.type(expr.load.value).shape));
      traits.fullLoads += source >= size ? 1 : 0;
      if (source >= size) traits.source = expr.load.value;
      // Reading a part of a tensor later than the update of it would turn that update into a copy of the whole.
      if (updated_.contains(expr.load.value) && source > size) traits.movable = false;
    });
    return traits;
  }

  bool canTake(const Site& site, const Nest& definition, const Traits& traits) {
    const bool claimed = program_.claimed.contains(site.consumer);
    if (traits.uniform && !claimed) return true;
    if (site.depth >= maxDepth || !elementFor(graph_, definition, site.load->load)) return false;
    const Store& store = definition.stores[0];
    if (claimed) return traits.view && !program_.isScalar(store.value->load.value);
    return program_.placement(store.target.value) == program_.placement(graph_[site.consumer].outputs[0]) &&
           !hasDataSubscript(site.load->load) && counts_[site.consumer] < maxFusedPerKernel;
  }

  /// Whether a tensor would be stored only because its one reader is not, as the sum under a relu would. Nothing is
  /// saved then by computing that reader several times.
  bool wouldBeStoredInstead(Value source) {
    const auto producer = source ? program_.fused.find(graph_[source].node) : program_.fused.end();
    if (producer == program_.fused.end() || pinned_.contains(source) || !sites_[source].empty()) return false;
    const LoopForm& form = producer->second.form;
    if (form.nests.size() != 1 || form.startsAs || !definesEveryElement(graph_, form.nests[0])) return false;
    const Traits traits = traitsOf(form.nests[0], estimate(form.nests[0].axes));
    return traits.movable && !traits.reduces && !traits.isCheap();
  }

  bool isWorthFusing(Value value, RegionId region, const Traits& traits, const std::vector<Site>& sites) {
    double evaluations = 0;
    bool oneKernel = true;
    for (const Site& site : sites) {
      if (site.region != region) return false;
      evaluations += site.evaluations;
      oneKernel = oneKernel && site.consumer == sites[0].consumer;
    }
    const double repeats = evaluations / estimate(numel(graph_.type(value).shape));
    // A gradient that waited for the optimizer to be summed would keep all its terms until then.
    if (traits.reduces)
      return !program_.isScalar(value) && sites.size() == 1 && !sites[0].inReduction && repeats <= 1 &&
             (!graph_[graph_[value].node].origin.backward || graph_[sites[0].consumer].origin.backward);
    if (program_.isScalar(value))
      return sites.size() == 1 && program_.isScalar(graph_[sites[0].consumer].outputs[0]) && repeats <= 1;
    // Kernels that each read their own part of a tensor, as a cell's gates do, may each compute that part.
    return (repeats <= 1 && (oneKernel || traits.cost <= 2)) ||
           (traits.isCheap() && repeats <= cheapRepeats && !wouldBeStoredInstead(traits.source));
  }

  /// Fuses a node into what loads it, and says whether nothing is left that needs it.
  bool dissolve(NodeId id, RegionId region) {
    const Value value = graph_[id].outputs[0];
    Fused& producer = program_.fused.at(id);
    const std::vector<Site> sites = std::move(sites_[value]);
    const bool pinned = pinned_.contains(value);
    if (sites.empty()) return !pinned;
    if (producer.form.nests.size() != 1 || producer.form.startsAs ||
        !definesEveryElement(graph_, producer.form.nests[0]))
      return false;

    const Nest& nest = producer.form.nests[0];
    const Traits traits = traitsOf(nest, estimate(nest.axes));
    if (!traits.movable || (fusion_ == Fusion::scalarConstants && !(traits.uniform && program_.isScalar(value))))
      return false;
    const auto takes = [&](const Site& site) { return canTake(site, nest, traits); };
    const bool everywhere = !pinned && std::ranges::all_of(sites, takes);
    const bool named = pinned && nest.stores[0].value->kind == Kind::index;  // a size that has its own variable
    const bool free = (traits.uniform && !named) || (traits.view && (everywhere || !program_.isScalar(value)));
    if (!free && !(everywhere && isWorthFusing(value, region, traits, sites))) return false;

    for (const Site& site : sites) {
      if (!everywhere && !takes(site)) continue;
      substitute(nest, site);
      if (!free) program_.fused.at(site.consumer).origins.push_back(producer.origins[0]);
    }
    if (traits.view && everywhere && traits.fullLoads == 1) {
      std::string& name = graph_[nest.stores[0].value->load.value].name;
      if (name.empty()) name = graph_[value].name;
    }
    return everywhere;
  }

  void substitute(const Nest& definition, Site site) {
    ExprCopier copier = copierFor(site.consumer);
    const Store& store = definition.stores[0];
    for (size_t d = 0; d < store.target.subscripts.size(); ++d)
      if (const Dim::Atom* axis = store.target.subscripts[d].index.asAtom())
        copier.axes[axis->id] = site.load->load.subscripts[d].index;
    const Expr element = elementFor(graph_, definition, site.load->load);
    const Expr body = copier(element ? element : store.value);  // a uniform one is the same wherever it is read
    *site.load = {.kind = Kind::call, .dtype = body->dtype, .function = &forwarded, .args = {body}};
    ++site.depth;
    ++counts_[site.consumer];
    note(body, site);
  }

  Program& program_;
  Graph& graph_;
  Fusion fusion_;
  std::unordered_set<Value> pinned_, updated_;
  std::unordered_map<Value, std::vector<Site>> sites_;
  std::map<std::pair<NodeId, Value>, std::vector<Expr>> loads_;
  std::unordered_set<Expr> noted_;
  std::unordered_map<uint32_t, double> extents_;
  std::unordered_map<NodeId, int> counts_;
};

}  // namespace

void fuseProducers(Program& program, Fusion fusion) { Fuser(program, fusion).run(); }

}  // namespace wick::core
