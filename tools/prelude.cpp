// As for a stager, the cache holds two entries: the list of the files that were read, and what was made of them.
#include <unistd.h>

#include <cstdio>
#include <wick/codegen/toolchain/depfile.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/tools/installation.hpp>
#include <wick/tools/prelude.hpp>
#include <wick/tools/rewriter/protocol.hpp>

namespace wick::core::tools {
namespace {

namespace fs = std::filesystem;

// Stamps and not contents: there are hundreds of files, and Clang refuses the result once a file's time has changed.
CacheKey withStamps(CacheKey key, const std::vector<std::string>& files) {
  for (const std::string& file : files) key.addStamp(file);
  return key.add("end");
}

std::optional<fs::path> findPrecompiled(const CacheKey& key, const Cache& cache) {
  const auto list = cache.find(key);
  return list ? cache.find(withStamps(key, readList(*list))) : std::nullopt;
}

/// `command` takes a compiler's arguments. If it fails, compiling the snippet will fail too, and say why.
std::optional<fs::path> precompiled(std::vector<std::string> command, const std::vector<std::string>& flags,
                                    const Cache& cache) {
  if (!cache.hasRoomForHeaders()) return std::nullopt;
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-x", "c++-header", installation().prelude});
  const CacheKey key = CacheKey().add("prelude").addAll(command).addCompiler(command[0]);
  const Cache::Hold hold = cache.hold(key);  // so the commands of a parallel build make it once
  if (const auto entry = findPrecompiled(key, cache)) return *entry;

  if (isatty(STDERR_FILENO) != 0) std::fputs("wick: precompiling <wick/wick.hpp>, which is done once\n", stderr);
  const TempDir folder = cache.scratch();
  const auto started = fs::file_time_type::clock::now();
  command.insert(command.end(), {"-o", folder / "prelude", "-MD", "-MT", "prelude", "-MF", folder / "rule"});
  if (!runProcess({.arguments = command, .errors = folder / "log", .outputToErrors = true}).succeeded())
    return std::nullopt;
  const std::vector<std::string> inputs = parseDepfile(readFile(folder / "rule"));
  const CacheKey fullKey = withStamps(key, inputs);
  if (mayHaveChanged(inputs, started)) return std::nullopt;
  writeList(folder / "files", inputs);
  cache.store(key, folder / "files");
  return cache.store(fullKey, folder / "prelude");
}

}  // namespace

std::optional<fs::path> compilersPrelude(const Cache& cache) {
  std::vector<std::string> command{installation().compiler};
  if (configuration().compilerIsClang) command.emplace_back("-fpch-instantiate-templates");
  return precompiled(command, installation().flags, cache);
}

std::optional<fs::path> rewritersPrelude(const Cache& cache) {
  return precompiled({installation().rewriter, rewriter::precompileMode}, installation().rewriterFlags, cache);
}

}  // namespace wick::core::tools
