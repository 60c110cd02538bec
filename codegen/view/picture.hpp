#pragma once

#include <wick/codegen/generate.hpp>
#include <wick/codegen/view/readable.hpp>

namespace wick::core::view {

/// What to draw, and how.
struct PictureOptions {
  std::string name = "snippet";  ///< For the title.
  std::string format = "svg";    ///< "svg", "png" or "pdf"; or "dot", which needs no Graphviz.
  bool recorded = false;         ///< The graph as it was written, before any derivative or pass.
  FoldOptions folding = {};
};

/// The bytes of a picture of the snippet's graph, after the passes that `options` imply.
std::string picture(const Snippet& snippet, const Backend& backend, const Options& options, const PictureOptions& how);

/// Has Graphviz lay out a diagram and draw it. Throws an `Error` if it is missing or fails, or would take minutes.
std::string render(const Diagram& diagram, std::string_view title, const std::string& format);

/// Throws an `Error` that names the package unless Graphviz is installed.
void requireGraphviz();

}  // namespace wick::core::view
