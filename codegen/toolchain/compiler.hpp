#pragma once

#include <filesystem>
#include <string_view>
#include <wick/codegen/toolchain/cache.hpp>
#include <wick/codegen/toolchain/compile_command.hpp>

namespace wick::core {

/// Compiles an emitted source, unless the cache has it for this command, compiler and processor, and returns the
/// program's path in the cache. A failure is a wick::Error that names the missing package or quotes the compiler.
/// "g++" stands for $WICK_CXX if that is set, or else for the GCC that built Wick.
/// With `expectEdits`, that GCC also precompiles the source's system headers, so the next one that has the same builds
/// sooner.
std::filesystem::path compileProgram(std::string_view text, const CompileCommand& command, const Cache& cache,
                                     bool expectEdits = false);

/// The key of the entry that `compileProgram` finds or makes.
CacheKey programKey(std::string_view text, const CompileCommand& command);

}  // namespace wick::core
