#pragma once

#include <optional>
#include <string>
#include <vector>
#include <wick/codegen/toolchain/cache.hpp>

namespace wick::core::tools {

/// A snippet's file, and where else its headers are.
struct SnippetFiles {
  std::string source;
  std::vector<std::string> includeFolders;
};

/// Why the rewriter is asked.
enum class Need : uint8_t {
  guess,     ///< An earlier version of the file needed it. It does nothing unless this one tests a staged value.
  possible,  ///< The snippet compiles without it.
  certain,   ///< So a snippet that Clang cannot parse is an error.
};

/// Whether this build has the rewriter.
bool hasRewriter();

/// The remedy for one that has not.
inline constexpr const char* rewriterHint =
    "Wick rewrites such code itself if it is built with libclang-16-dev, libclang-cpp16-dev and llvm-16-dev installed";

/// Rewrites native control flow into `folder`, as rewriter/protocol.hpp describes. Says whether there was any.
bool rewrite(const SnippetFiles& files, Need need, const Cache& cache, const TempDir& folder);

/// The rewritten snippet, followed by those of its headers that changed.
std::string rewrittenText(const SnippetFiles& files, const Cache& cache);

}  // namespace wick::core::tools
