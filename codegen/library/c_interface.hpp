#pragma once

#include <wick/codegen/emit/source_file.hpp>
#include <wick/staging/graph/graph.hpp>

#include <string>
#include <vector>

// The part of a library that C sees. Its fixed text is in runtime/library/interface.h.in and exports.cpp.in.

namespace wick::core {

/// What a library's text depends on, besides its program.
struct LibraryForm {
  std::string prefix = {};
  size_t embeddedBytes = 0;  ///< Of the weights that follow the text.
  bool hasDevice = false;
};

/// What a library has, and so which functions it offers.
struct LibraryParts {
  bool needsFile = false;  ///< Some weights have no other source.
  bool takesFile = false;  ///< It has weights or state.
  bool trainsWeights = false;
  bool keepsState = false;
  bool savesState = false;  ///< It keeps some, and none is a text or has sizes that vary.

  explicit LibraryParts(const Graph& graph);
};

/// Refuses a prefix or an entry point's name that C could not have, and keeps the file's own names clear of them.
void reserveCNames(const Graph& graph, const LibraryForm& form, Names& names);

/// The declarations, which are the header and the start of the source.
std::string cDeclarations(const Graph& graph, const LibraryForm& form);

/// The definitions. `methods` has the context's function for each entry point.
std::string cDefinitions(const Graph& graph, const LibraryForm& form, const std::vector<std::string>& methods);

/// An input as its declaration has it: "images: float32[batch, 1, 28, 28]". Users' names are escaped as in a literal.
std::string describeInput(const Graph& graph, const Node& input);

}  // namespace wick::core
