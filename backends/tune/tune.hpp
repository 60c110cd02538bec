#pragma once

#include <wick/codegen/generate.hpp>

#include <cstdio>

namespace wick::core {

/// How to search.
struct TuneOptions {
  double seconds = 60;
  size_t mostCandidates = SIZE_MAX;  ///< For each kernel.
  uint64_t seed = 0;
  FILE* progress = stderr;
};

/// Searches for schedules of the snippet's generated kernels on the backend's hardware, and gives a table of what it
/// found. Each gain goes into `options.tuning` at once, and SIGINT or SIGTERM ends the search early.
std::string tune(const Snippet& snippet, const Backend& backend, const Options& options,
                 const TuneOptions& search = {});

}  // namespace wick::core
