// The precompiled forms of stager/prelude.hpp. Each suits only the exact compiler that made it, and only while the
// headers stay where and as they were. So none is built or installed with Wick: the cache gets each on first use.
#pragma once

#include <filesystem>
#include <optional>
#include <wick/codegen/toolchain/cache.hpp>

namespace wick::core::tools {

/// The cache's entry for the compiler of snippets. Without one, the header itself serves, more slowly.
std::optional<std::filesystem::path> compilersPrelude(const Cache& cache);

/// The same for the rewriter.
std::optional<std::filesystem::path> rewritersPrelude(const Cache& cache);

}  // namespace wick::core::tools
