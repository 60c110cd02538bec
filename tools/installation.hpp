#pragma once

#include <string>
#include <vector>

namespace wick::core::tools {

/// What the build of Wick left for compiling snippets. Paths are absolute.
struct Installation {
  std::string version;
  std::string compiler;            ///< The one that built the library and the precompiled header.
  std::vector<std::string> flags;  ///< The ones that the precompiled header was made with.
  std::string prelude;             ///< The header to name with `-include`.
  std::string precompiledPrelude;
  std::string stagerMain;  ///< An object file.
  std::string library;
  std::string allocator;  ///< A library that replaces `malloc`, if one was found.
  std::string rewriter;   ///< Empty without LibTooling.
  std::vector<std::string> rewriterFlags;
};

/// This build's. CMake writes the definition from installation.cpp.in.
Installation installation();

}  // namespace wick::core::tools
