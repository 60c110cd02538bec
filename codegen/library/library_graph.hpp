#pragma once

#include <wick/codegen/generate.hpp>

#include <map>
#include <string>
#include <vector>

// What is done to a library's graph and not to a program's.

namespace wick::core {

/// The bounds of each size, for staging. They must rise from 1 or more.
std::map<std::string, std::vector<int64_t>> checkedBuckets(const std::vector<Buckets>& buckets);

/// Refuses a backend or an option that a library cannot have.
void checkLibraryOptions(const Options& options);

/// The same, and also what a library must not do, such as printing.
void checkLibrary(const Graph& graph, const Backend& backend, const Options& options);

/// Moves what entries compute from weights and constants alone to the root, where it is done once for all of them.
void prepareOnce(Graph& graph);

}  // namespace wick::core
