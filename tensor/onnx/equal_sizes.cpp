#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/onnx/equal_sizes.hpp>

namespace wick::core::onnx {
namespace {

/// The symbol that `size` is, if `other` can take its place.
std::optional<uint32_t> replaceableSymbol(const Dim& size, const Dim& other) {
  const Dim::Atom* atom = size.asAtom();
  if (atom == nullptr || atom->kind != Dim::Atom::Kind::symbol) return std::nullopt;
  // A size that was computed later must not displace one of the inputs' own, unless it is as simple.
  bool fits = true;
  const Graph& graph = Trace::current().graph();
  other.forEachLeaf([&](const Dim::Atom& leaf) {
    const bool computed = graph.definedBy({leaf.id}, prim::extent) != nullptr;
    fits = fits && (leaf.id < atom->id || (leaf.id > atom->id && !computed && other.asAtom() == nullptr));
  });
  return fits ? std::optional(atom->id) : std::nullopt;
}

}  // namespace

void EqualSizes::learnFrom(size_t first) {
  Trace& trace = Trace::current();
  const std::vector<NodeId>& nodes = trace.graph()[trace.region()].nodes;
  for (size_t i = first; i < nodes.size(); ++i) {
    const Node& node = trace.graph()[nodes[i]];
    if (node.primitive == &prim::require && node.attributes.get<std::string>("relation") == "==")
      learn((*this)(node.attributes.get<Dim>("a")), (*this)(node.attributes.get<Dim>("b")));
  }
}

void EqualSizes::learn(const Dim& a, const Dim& b) {
  for (const auto& [size, other] : {std::pair(a, b), std::pair(b, a)}) {
    const auto symbol = replaceableSymbol(size, other);
    if (!symbol) continue;
    spellings_[*symbol] = other;
    for (auto& entry : spellings_) entry.second = (*this)(entry.second);
    return;
  }
}

Dim EqualSizes::operator()(const Dim& size) const {
  return size.substitute([&](const Dim::Atom& atom) {
    const auto found = spellings_.find(atom.id);
    return found == spellings_.end() ? std::nullopt : std::optional(found->second);
  });
}

Datum EqualSizes::operator()(Datum datum) const {
  if (spellings_.empty()) return datum;
  for (Dim& size : datum.shape) size = (*this)(size);
  for (Datum& item : datum.items) item = (*this)(std::move(item));
  if (datum.elements && !datum.dtype.isFloating())
    for (Element& element : *datum.elements) element = (*this)(std::get<Dim>(element));
  const Override checked(Trace::current().trusting, true);
  if (datum.value) datum.value = withShape(datum.value, datum.shape);
  return datum;
}

}  // namespace wick::core::onnx
