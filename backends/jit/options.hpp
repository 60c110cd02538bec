#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace wick::core {

/// The options of `jit`.
struct JitOptions {
  size_t maxLoaded = 64;         ///< Beyond this many specialisations, the one longest unused is unloaded.
  std::string cacheFolder = {};  ///< Compiled code is kept in its jit/. By default it is the command's cache.
  std::optional<uint32_t> cacheMegabytes = {};  ///< The most to keep there. By default $WICK_CACHE_MB, or 1024.
  bool threads = true;                          ///< Whether one call may use several cores.
  bool blas = true;                             ///< Whether the largest products may go to OpenBLAS.
  bool optimize = true;                         ///< False is `-O0`.
};

/// What a jitted function and its copies have done so far.
struct JitCounts {
  size_t staged = 0;    ///< The calls that found no specialisation loaded, and made one.
  size_t compiled = 0;  ///< Those of them that found none on disk either.
  size_t loaded = 0;    ///< The specialisations that are loaded now.
};

}  // namespace wick::core
