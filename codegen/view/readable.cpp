#include <wick/codegen/view/readable.hpp>
#include <wick/staging/graph/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::view {
namespace {

using Grain = Folding::Grain;

constexpr size_t comfortableBoxes = 100, comfortableModules = 40;
constexpr size_t tolerableBoxes = 250;  // besides those of modules that were asked for

void checkOpenModules(const Modules& modules, const std::vector<std::string>& open) {
  for (const std::string& path : open) {
    if (modules.paths().contains(path)) continue;
    size_t known = partsOf(path);
    while (known > 0 && !modules.paths().contains(firstParts(path, known))) --known;
    std::vector<std::string> near;
    for (const std::string& other : modules.paths())
      if (partsOf(other) <= known + 1 && firstParts(other, known) == firstParts(path, known))
        near.push_back(quote(other));
    throw Error({}, "--open: there is no module " + quote(path),
                near.empty() ? "no parameter of this graph has a module's name, which grad or an optimizer gives it"
                             : fmt::format("there are {}", fmt::join(near, ", ")));
  }
}

size_t moduleBoxes(const Diagram& diagram) {
  return std::ranges::count(diagram.boxes, Diagram::Box::Kind::module, &Diagram::Box::kind);
}

size_t readableDepth(const Graph& graph, const Modules& modules) {
  size_t depth = modules.deepest();
  for (; depth > 1; --depth) {
    const auto trial = diagramOf(graph, modules, {Grain::line, depth}, tolerableBoxes);
    if (trial && moduleBoxes(*trial) <= comfortableModules) break;
  }
  return depth;
}

Diagram withNotes(Diagram diagram, const Folding& folding) {
  const bool byModule = moduleBoxes(diagram) > 0;
  const std::string_view rest = folding.grain == Grain::call ? "one call of an op" : "one line of the snippet";
  diagram.notes.push_back(
      byModule ? fmt::format("Folded: a box is a module at depth {}, or {}. Reads of parameters have no arrows.",
                             folding.depth, rest)
               : fmt::format("Folded: a box is {}.", rest));
  if (folding.joinsRepeats) diagram.notes.emplace_back("A line that was staged many times has one box for them all.");
  if (folding.regionDepth != SIZE_MAX)
    diagram.notes.emplace_back("Inner regions are folded into the boxes of their lines.");
  return diagram;
}

}  // namespace

Diagram readableDiagram(const Graph& graph, const FoldOptions& options) {
  const Modules modules(graph);
  checkOpenModules(modules, options.open);
  const bool chosen = options.depth || !options.open.empty();
  if (!options.fold || !chosen)
    if (auto whole = diagramOf(graph, modules, {}, options.fold ? comfortableBoxes : SIZE_MAX))
      return std::move(*whole);

  const size_t depth = options.depth ? std::min(*options.depth, modules.deepest()) : readableDepth(graph, modules);
  // Each is coarser than the last. What the user asks to see is shown, in a forward, a backward and an evaluating pass.
  const size_t most = tolerableBoxes + (chosen ? 4 * modules.paths().size() : 0);
  const std::vector<std::pair<Folding, size_t>> attempts{{{Grain::call, depth, options.open}, comfortableBoxes},
                                                         {{Grain::line, depth, options.open}, most},
                                                         {{Grain::line, depth, options.open, true}, most},
                                                         {{Grain::line, depth, options.open, true, 2}, most},
                                                         {{Grain::line, depth, options.open, true, 1}, most}};
  for (const auto& [folding, boxes] : attempts)
    if (auto diagram = diagramOf(graph, modules, folding, boxes)) return withNotes(std::move(*diagram), folding);
  const Folding coarsest{Grain::line, depth, options.open, true, 0};
  return withNotes(diagramOf(graph, modules, coarsest, SIZE_MAX).value(), coarsest);
}

}  // namespace wick::core::view
