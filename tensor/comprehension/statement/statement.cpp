#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/indices.hpp>
#include <wick/tensor/comprehension/statement/statement.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/primitives.hpp>

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace wick::core::tc {
namespace {

/// By bits, so that 0.0 and -0.0 differ and a NaN is itself.
int64_t bitsOfLiteral(const Literal& literal) {
  return literal.index() == 0 ? std::get<int64_t>(literal) : std::bit_cast<int64_t>(std::get<double>(literal));
}

bool sameTerm(const Term& a, const Term& b) {
  return a.kind == b.kind && a.dtype == b.dtype && bitsOfLiteral(a.constant) == bitsOfLiteral(b.constant) &&
         a.index == b.index && a.tensor == b.tensor && a.at == b.at && a.input == b.input && a.function == b.function &&
         a.operands == b.operands;
}

size_t hashOfTerm(const Term& term) {
  auto hash = static_cast<size_t>(bitsOfLiteral(term.constant)) + term.tensor.index + term.index.constantTerm();
  for (const TermId operand : term.operands) hash = hash * 1000003 + operand;
  for (const Place& place : term.at) hash = hash * 1000003 + place.index.constantTerm();
  return hash;
}

}  // namespace

std::vector<TermId> Term::needs() const {
  std::vector<TermId> all = operands;
  for (const Place& place : at)
    if (place.data) all.push_back(*place.data);
  return all;
}

std::vector<TermId> Statement::under(const std::vector<TermId>& roots) const {
  std::vector<bool> needed(terms_.size());
  for (const TermId root : roots) needed[root] = true;
  std::vector<TermId> found;
  for (TermId id = terms_.size(); id-- > 0;) {
    if (!needed[id]) continue;
    found.push_back(id);
    for (const TermId other : terms_[id].needs()) needed[other] = true;
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<TermId> Statement::used() const {
  std::vector<TermId> roots{value};
  for (const Place& place : target)
    if (place.data) roots.push_back(*place.data);
  for (const Axis& axis : axes)
    if (const Span* span = spanOf(axis)) roots.insert(roots.end(), {span->begin, span->end});
  return under(roots);
}

std::vector<Axis> Statement::axesIn(const Places& places, std::vector<TermId> roots) const {
  std::vector<Dim> indices;
  for (const Place& place : places) {
    indices.push_back(place.index);
    if (place.data) roots.push_back(*place.data);
  }
  for (const TermId id : under(roots)) {
    indices.push_back(terms_[id].index);
    for (const Place& place : terms_[id].at) indices.push_back(place.index);
  }
  std::vector<Axis> found = axes;
  std::erase_if(found, [&](const Axis& axis) {
    return std::ranges::none_of(indices, [&](const Dim& index) { return mentionsAxis(index, axis.id); });
  });
  std::vector<TermId> more = roots;
  for (const Axis& axis : found)
    if (const Span* span = spanOf(axis); span != nullptr && std::ranges::count(more, span->begin) == 0)
      more.insert(more.end(), {span->begin, span->end});
  return more.size() == roots.size() ? found : axesIn(places, more);
}

const Span* Statement::spanOf(const Axis& axis) const {
  const auto found = std::ranges::find(spans, axis.id, &Span::axis);
  return found == spans.end() ? nullptr : &*found;
}

bool Statement::definesAll(const Shape& shape) const {
  return coversExactly(target, shape, axes) &&
         std::ranges::none_of(axesIn(target), [&](const Axis& axis) { return spanOf(axis) != nullptr; });
}

TermId Statement::add(Term term) {
  const size_t hash = hashOfTerm(term);
  for (auto [each, end] = byHash_.equal_range(hash); each != end; ++each)
    if (sameTerm(terms_[each->second], term)) return each->second;
  terms_.push_back(std::move(term));
  return byHash_.emplace(hash, terms_.size() - 1)->second;
}

TermId Statement::constant(const Literal& literal, DType dtype) {
  return add({.kind = Term::Kind::constant, .dtype = dtype, .constant = convert(literal, dtype)});
}

TermId Statement::index(const Dim& index) {
  if (const auto known = index.constant()) return constant(*known, int64);
  return add({.kind = Term::Kind::index, .dtype = int64, .index = index});
}

TermId Statement::load(const Rep<Tensor>& tensor, Places at) {
  if (const auto literal = literalOf(Trace::current().graph(), tensor.read()))
    return constant(*literal, tensor.dtype());
  // Lowering sees through a transpose only where no subscript comes from data.
  const Node* permuted = Trace::current().graph().definedBy(tensor.read(), prim::permute);
  if (permuted != nullptr && std::ranges::any_of(at, [](const Place& place) { return place.data.has_value(); })) {
    Places before(at.size());
    for (size_t d = 0; d < at.size(); ++d) before[permuted->attributes.get<Integers>("order")[d]] = at[d];
    return load(Rep<Tensor>::wrap(permuted->inputs[0]), std::move(before));
  }
  return add({.kind = Term::Kind::load, .dtype = tensor.dtype(), .tensor = tensor.read(), .at = std::move(at)});
}

// As in a transform, the function is recorded into a region that belongs to no node.
std::vector<TermId> Statement::computeAll(const std::vector<TermId>& operands,
                                          const std::function<Scalars(const Scalars&)>& function) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  const Override onHost(trace.defaultPlacement, Placement::host);
  const OpenRegion region(RegionKind::once);
  std::unordered_map<Value, TermId> ids;
  Scalars arguments;
  for (const TermId id : operands) {
    const Term& term = terms_[id];
    const Value scalar = term.kind == Term::Kind::constant ? constantOf(term.constant, {term.dtype})
                                                           : graph.addValue(region.id(), {term.dtype});
    ids[scalar] = id;
    arguments.push_back(Rep<Tensor>::wrap(scalar));
  }
  const Scalars results = function(arguments);
  for (const NodeId id : graph[region.id()].nodes) {
    const Node& node = graph[id];
    const DType dtype = graph.type(node.outputs.at(0)).dtype;
    Term call{.kind = Term::Kind::call, .dtype = dtype, .function = node.primitive};
    for (const Value input : node.inputs) call.operands.push_back(ids.at(input));
    const std::optional<Literal> literal = literalOf(graph, node.outputs[0]);
    ids[node.outputs[0]] = literal ? constant(*literal, dtype) : add(std::move(call));
  }
  std::vector<TermId> found;
  found.reserve(results.size());
  for (const Rep<Tensor>& result : results) found.push_back(ids.at(result.read()));
  return found;
}

TermId Statement::compute(const std::vector<TermId>& operands,
                          const std::function<Rep<Tensor>(const Scalars&)>& function) {
  return computeAll(operands, [&](const Scalars& x) { return Scalars{function(x)}; })[0];
}

TermId Statement::cast(TermId term, DType dtype) {
  if (terms_[term].dtype == dtype) return term;
  if (terms_[term].kind == Term::Kind::constant && (dtype.isFloating() || !terms_[term].dtype.isFloating()))
    return constant(Literal(terms_[term].constant), dtype);
  return add({.kind = Term::Kind::call, .dtype = dtype, .function = &prim::cast, .operands = {term}});
}

Places placesOf(const std::vector<Axis>& axes) {
  Places places;
  for (const Axis& axis : axes) places.push_back({axis.index()});
  return places;
}

Shape extentsOf(const std::vector<Axis>& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent);
  return shape;
}

const Axis* bareAxis(const Place& place, const std::vector<Axis>& axes) {
  const auto found = std::ranges::find(axes, place.index, &Axis::index);
  return place.data || found == axes.end() ? nullptr : &*found;
}

bool coversExactly(const Places& places, const Shape& shape, const std::vector<Axis>& axes) {
  for (size_t d = 0; d < places.size(); ++d) {
    const Axis* axis = bareAxis(places[d], axes);
    if (axis == nullptr || axis->extent != shape[d] || std::ranges::count(places, places[d]) > 1) return false;
  }
  return true;
}

TermId stored(Statement& statement, TermId term, const std::vector<Axis>& axes, Placement placement,
              const std::function<Rep<Tensor>(const Rep<Tensor>&)>& then) {
  Statement each = statement;
  each.axes = axes;
  // A span's position tells those of the axes that it depends on.
  std::vector<Axis> own = axes;
  for (const Axis& axis : axes)
    for (const Axis& parent :
         each.spanOf(axis) != nullptr ? each.axesIn({}, {each.spanOf(axis)->begin}) : std::vector<Axis>())
      std::erase_if(own, [&](const Axis& other) { return other.id == parent.id; });
  each.target = placesOf(own);
  each.combine = Combine::assign;
  each.value = term;
  const Rep<Tensor> tensor = stageStatement(each, extentsOf(own), {}, placement);
  return statement.load(then ? then(tensor) : tensor, each.target);
}

}  // namespace wick::core::tc
