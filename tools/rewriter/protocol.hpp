// How the command and the rewriter talk. The rewriter is a program of its own, so only it needs Clang's libraries:
//
//   wick-rewriter always|if-tested FOLDER SOURCE FLAGS...
//   wick-rewriter precompile FLAGS... HEADER -o OUTPUT
#pragma once

#include <cstdint>

namespace wick::core::rewriter {

inline constexpr const char* alwaysMode = "always";
inline constexpr const char* ifTestedMode = "if-tested";  ///< Leaves a snippet alone unless it tests a staged value.
inline constexpr const char* precompileMode = "precompile";

/// Its exit status. If it refuses a snippet or cannot parse it, its standard error says why.
enum class Verdict : uint8_t { rewritten = 0, refused = 1, unparsed = 2, unchanged = 3 };

// The files that it leaves in the folder.
inline constexpr const char* snippetFile = "0.cpp";  ///< To be compiled. It includes copies of the user's headers.
inline constexpr const char* shownFile = "shown";    ///< To be read.
inline constexpr const char* inputsFile = "inputs";  ///< The list of the user's files.

}  // namespace wick::core::rewriter
