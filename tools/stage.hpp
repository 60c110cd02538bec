#pragma once

#include <string>
#include <vector>
#include <wick/codegen/toolchain/cache.hpp>
#include <wick/tools/stager/protocol.hpp>

namespace wick::core::tools {

/// Thrown when the snippet is at fault and the user has already seen why, so that nothing more is printed.
struct SnippetFailed {};

/// Compiles the request's snippet into a stager, unless the cache has it, and runs that. The run is never cached,
/// because a snippet may read files or the environment while it stages.
Reply stage(const Request& request, const std::vector<std::string>& includeFolders, const Cache& cache);

/// A file in the cache that holds a reply's weights.
std::filesystem::path cachedWeights(const Reply& reply, const Cache& cache);

}  // namespace wick::core::tools
