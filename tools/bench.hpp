#pragma once

#include <wick/tools/entry_call.hpp>

namespace wick::core::tools {

/// The least of some sorted times that `percent` of them do not exceed.
inline double percentile(const std::vector<double>& sorted, size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

/// `wick bench`: calls the entry point again and again, and prints its latency.
void bench(const Invocation& invocation, EntryCall& entry);

}  // namespace wick::core::tools
