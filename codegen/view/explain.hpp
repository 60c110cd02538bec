#pragma once

#include <wick/codegen/generate.hpp>

namespace wick::core::view {

/// What a page is about, and how much of it to show.
struct PageOptions {
  std::string source;  ///< The snippet's file.
  /// Whether the other files that nodes name are read, and shown. Graph text may name any file, and must not.
  bool readsHeaders = true;
  size_t mostRows = 20000;  ///< In each listing.
};

/// One HTML page with the snippet, its graph at every stage, and the emitted source. It has pictures too if Graphviz is
/// installed. The snippet runs once.
std::string explain(const Snippet& snippet, const Backend& backend, const Options& options, const PageOptions& page);

}  // namespace wick::core::view
