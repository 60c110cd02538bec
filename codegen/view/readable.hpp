#pragma once

#include <wick/codegen/view/diagram.hpp>

namespace wick::core::view {

/// What the user says of folding. By default a large graph is folded just as far as it takes to be read.
struct FoldOptions {
  bool fold = true;
  std::optional<size_t> depth = {};  ///< The parts in the path of a folded module. 0 folds no module.
  std::vector<std::string> open = {};
};

/// A diagram of the graph that a person can read. Throws an `Error` if a module to open is not in it.
Diagram readableDiagram(const Graph& graph, const FoldOptions& options = {});

}  // namespace wick::core::view
