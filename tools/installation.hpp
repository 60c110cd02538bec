#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wick::core::tools {

/// What CMake found on the machine that built Wick.
struct Configuration {
  std::string version;
  std::string compiler;
  bool compilerIsClang;
  std::string boostFolder;          ///< Empty if the compiler looks there anyway.
  std::string allocator;            ///< A library that replaces `malloc`, if one was found.
  std::string clangResourceFolder;  ///< Empty without LibTooling.
};

/// This build's. CMake writes the definition from configuration.cpp.in.
Configuration configuration();

/// What the command compiles snippets with. A build folder is laid out as an installation is, and both are found from
/// the command's own path.
struct Installation {
  std::filesystem::path compiler;  ///< Empty if it is missing.
  std::vector<std::string> flags;
  std::filesystem::path prelude;  ///< The header that every snippet starts with.
  std::filesystem::path stagerMain;
  std::filesystem::path library;
  std::filesystem::path allocator;  ///< Empty if there is none.
  std::filesystem::path rewriter;   ///< Empty if there is none.
  std::vector<std::string> rewriterFlags;
};

/// The one that this command belongs to.
const Installation& installation();

}  // namespace wick::core::tools
