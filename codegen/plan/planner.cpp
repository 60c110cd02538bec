#include <wick/codegen/plan/arena.hpp>
#include <wick/codegen/plan/lifetimes.hpp>
#include <wick/codegen/plan/planner.hpp>
#include <wick/codegen/plan/tape_arrays.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/stored.hpp>

#include <algorithm>
#include <ranges>

namespace wick::core {
namespace {

// A bound far above the sizes that occur would reserve memory in vain.
constexpr int64_t maxBytesAtABound = int64_t{1} << 30;
constexpr int64_t maxBytes = int64_t{1} << 46;

bool overlap(const Intervals& few, const Intervals& many) {
  return std::ranges::any_of(few, [&](const auto& interval) {
    const auto after = many.upper_bound(interval.second);
    return after != many.begin() && std::prev(after)->second >= interval.first;
  });
}

class Planner {
 public:
  explicit Planner(const Program& program)
      : program_(program), graph_(program.graph), lifetimes_(findLifetimes(program)) {}

  MemoryPlan run() {
    plan_.onTape = findTensorsOnTapes(program_, lifetimes_);
    for (const Value value : lifetimes_.shared) plan_.onTape.erase(value);
    for (const auto& [value, node] : plan_.onTape)
      if (const Intervals& live = lifetimes_.live.at(value); live.begin()->first == live.rbegin()->second)
        plan_.unread.insert(value);
    for (const Move& alias : lifetimes_.aliases) share(alias);
    // Updates and the ends of regions run on every trip, so they choose before the entries to loops do.
    for (const bool everyTrip : {true, false})
      for (const MoveSet& set : lifetimes_.moveSets)
        if ((set.region || graph_[set.node].regions.empty()) == everyTrip)
          std::ranges::for_each(set.moves, [&](const Move& move) { share(move); });
    for (const Move& reuse : lifetimes_.reuses)
      if (!plan_.onTape.contains(reuse.to) && !plan_.onTape.contains(reuse.from)) share(reuse);

    std::unordered_map<Value, size_t> ofLeader;
    for (const auto& [value, unused] : lifetimes_.live) {
      const Value lead = leader(value);
      const Intervals& live = lifetimes_.live.at(lead);
      const auto [entry, isNew] = ofLeader.try_emplace(lead, plan_.arrays.size());
      if (isNew) addArray(value, live.begin()->first, live.rbegin()->second);
      admit(value, entry->second);
    }
    for (const MoveSet& set : lifetimes_.moveSets)
      (set.region ? plan_.afterRegion[set.region] : (set.returning ? plan_.afterCall : plan_.beforeNode)[set.node]) =
          sequence(set);
    plan_.keptAcross = std::move(lifetimes_.keptAcross);
    if (program_.isLibrary) {
      findHomes();
      findLenders();
    }
    for (const Placement placement : {Placement::host, Placement::device}) {
      if (const auto bytes = pack(placement, Home::steps)) plan_.arenaBytes[placement] = *bytes;
      for (const Home home : {Home::model, Home::opening})
        if (const auto bytes = pack(placement, home)) plan_.libraryBytes[home][placement] = *bytes;
    }
    return std::move(plan_);
  }

 private:
  Value leader(Value value) {
    Value top = value;
    while (leaders_.contains(top)) top = leaders_[top];
    while (value != top) value = std::exchange(leaders_[value], top);
    return top;
  }

  void share(const Move& move) {
    Value small = leader(move.to);
    Value large = leader(move.from);
    if (lifetimes_.live[small].size() > lifetimes_.live[large].size()) std::swap(small, large);
    if (small == large || overlap(lifetimes_.live[small], lifetimes_.live[large])) return;
    lifetimes_.live[large].merge(lifetimes_.live[small]);
    leaders_[small] = large;
  }

  /// The most that a value can need, if the arena is to hold it.
  std::optional<int64_t> plannedBytes(Value value) const {
    const Type& type = graph_.type(value);
    auto bytes = static_cast<double>(type.dtype.bytes());
    bool exact = true;
    for (const Dim& size : type.shape) {
      bytes *= static_cast<double>(std::max<int64_t>(size.bounds().high, 0));
      exact = exact && size.constant();
    }
    if (exact && bytes > maxBytes) {
      const NodeId node = graph_[value].node;
      throw Error(node ? graph_[node].origin.line : Line(),
                  type.str() + " is too large: a tensor holds at most 64 TiB");
    }
    return exact || bytes <= maxBytesAtABound ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt;
  }

  /// The first and last of the steps that run at once with this one.
  std::pair<int64_t, int64_t> simultaneous(int64_t step) const {
    const auto after = lifetimes_.groups.upper_bound(step);
    if (after != lifetimes_.groups.begin() && std::prev(after)->second >= step) return *std::prev(after);
    return {step, step};
  }

  size_t addArray(Value value, int64_t first, int64_t last) {
    plan_.arrays.push_back({{}, graph_.type(value).dtype, program_.placement(value), 0, 0});
    plan_.tenants.push_back(value);
    // Sharing within one step was a matter for values. Distinct arrays must not overlap at all while either is in use.
    steps_.emplace_back(simultaneous(first / 2).first, simultaneous(last / 2).second);
    return plan_.arrays.size() - 1;
  }

  void fit(Value value, size_t index) {
    Array& array = plan_.arrays[index];
    const auto bytes = plannedBytes(value);
    if (!bytes || plan_.onTape.contains(value)) array.offset.reset();
    array.bytes = std::max(array.bytes, bytes.value_or(0));
  }

  void admit(Value value, size_t index) {
    plan_.arrayOf[value] = index;
    fit(value, index);
    const auto merit = [&](Value v) { return graph_[v].name.empty() ? 0 : graph_[v].node ? 1 : 2; };
    if (merit(value) > merit(plan_.tenants[index])) plan_.tenants[index] = value;
  }

  /// Orders the copies of a set so that each array is read before it is written. A cycle goes through a spare array.
  std::vector<ArrayCopy> sequence(const MoveSet& set) {
    std::vector<ArrayCopy> pending;
    for (const Move& move : set.moves) {
      const ArrayCopy copy{plan_.arrayOf.at(move.to), plan_.arrayOf.at(move.from), move.from};
      if (copy.to != copy.from) pending.push_back(copy);
    }
    std::vector<ArrayCopy> ordered;
    while (!pending.empty()) {
      const auto ready = std::ranges::find_if(
          pending, [&](const ArrayCopy& copy) { return std::ranges::count(pending, copy.to, &ArrayCopy::from) == 0; });
      if (ready != pending.end()) {
        ordered.push_back(*ready);
        pending.erase(ready);
      } else {
        ArrayCopy& first = pending.front();
        const size_t spare = addArray(first.value, set.moment, set.moment);
        fit(first.value, spare);
        ordered.push_back({spare, std::exchange(first.from, spare), first.value});
      }
    }
    return ordered;
  }

  /// A library's entries come after the rest of its root.
  void findHomes() {
    const int64_t firstCall = lifetimes_.moments.at(entriesOf(graph_).front()) / 2;
    for (size_t i = 0; i < plan_.arrays.size(); ++i)
      if (steps_[i].first < firstCall) plan_.arrays[i].home = Home::opening;
    for (const Value value : lifetimes_.shared) plan_.arrays[plan_.arrayOf.at(value)].home = Home::model;
    for (const Value value : std::views::values(lifetimes_.state)) steps_[plan_.arrayOf.at(value)] = {0, INT64_MAX};
    for (size_t i = 0; i < plan_.arrays.size(); ++i) {
      const auto is = [&](const Primitive& primitive) { return graph_.definedBy(plan_.tenants[i], primitive); };
      if (is(prim::entryInput) || is(prim::stored) || is(prim::libraryWeight)) plan_.arrays[i].home = Home::borrowed;
    }
  }

  /// With a named size nearly every array grows. Each takes a buffer that is free, and if it can, one of its own size.
  void findLenders() {
    std::vector<size_t> growing;
    for (size_t i = 0; i < plan_.arrays.size(); ++i)
      if (!plan_.arrays[i].offset && plan_.arrays[i].home == Home::steps &&
          plan_.arrays[i].placement == Placement::host && !plan_.onTape.contains(plan_.tenants[i]))
        growing.push_back(i);
    std::ranges::stable_sort(growing, {}, [&](size_t i) { return steps_[i].first; });
    struct Buffer {
      size_t owner;
      Dim elements;
      int64_t lastStep;
    };
    std::vector<Buffer> buffers;
    for (const size_t i : growing) {
      const Dim elements = numel(graph_.type(plan_.tenants[i]).shape);
      const auto merit = [&](const Buffer& buffer) {
        const bool free =
            buffer.lastStep < steps_[i].first && plan_.arrays[buffer.owner].dtype == plan_.arrays[i].dtype;
        return std::tuple(free, free && buffer.elements == elements, buffer.lastStep);
      };
      const auto best = std::ranges::max_element(buffers, {}, merit);
      if (best == buffers.end() || !std::get<0>(merit(*best))) {
        buffers.push_back({i, elements, steps_[i].second});
      } else {
        plan_.lenders[i] = best->owner;
        best->lastStep = steps_[i].second;
      }
    }
  }

  /// Gives the size of the arena, if it has any arrays.
  std::optional<int64_t> pack(Placement placement, Home home) {
    std::vector<size_t> members;
    std::vector<Tenancy> tenancies;
    for (size_t i = 0; i < plan_.arrays.size(); ++i) {
      if (plan_.arrays[i].placement != placement || plan_.arrays[i].home != home || !plan_.arrays[i].offset) continue;
      members.push_back(i);
      tenancies.push_back({steps_[i].first, steps_[i].second, plan_.arrays[i].bytes});
    }
    if (members.empty()) return std::nullopt;
    // A cache line on the host. A device's libraries keep their fastest kernels for 256 bytes.
    const Packing packing = packArena(tenancies, placement == Placement::host ? cacheLine : 4 * cacheLine);
    for (size_t k = 0; k < members.size(); ++k) plan_.arrays[members[k]].offset = packing.offsets[k];
    return packing.bytes;
  }

  const Program& program_;
  const Graph& graph_;
  Lifetimes lifetimes_;
  std::unordered_map<Value, Value> leaders_;
  std::vector<std::pair<int64_t, int64_t>> steps_;
  MemoryPlan plan_;
};

}  // namespace

MemoryPlan planMemory(const Program& program) { return Planner(program).run(); }

}  // namespace wick::core
