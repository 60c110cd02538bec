// A stager depends on headers that are known only after compiling it. So the cache holds two entries: under the key of
// what is known beforehand, the list of files that the compiler read; and under that key plus their contents, the
// stager.
#include <algorithm>
#include <cstdio>
#include <wick/codegen/toolchain/depfile.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/installation.hpp>
#include <wick/tools/stage.hpp>

namespace wick::core::tools {
namespace {

namespace fs = std::filesystem;

CompileCommand stagerCommand(const Installation& wick, const std::vector<std::string>& includeFolders) {
  CompileCommand command{wick.compiler, wick.flags, {"-x", "none", wick.stagerMain, wick.library}};
  if (!wick.allocator.empty()) command.libraries.push_back(wick.allocator);
  for (const std::string& folder : includeFolders) command.flags.push_back("-I" + fs::absolute(folder).native());
  command.flags.insert(command.flags.end(), {"-include", wick.prelude, "-x", "c++"});
  command.libraries.insert(command.libraries.end(),
                           {"-Xlinker", "-rpath", "-Xlinker", fs::path(wick.library).parent_path()});
  return command;
}

// The snippet's name is a part because messages quote it, and the folder because the headers' paths may be relative.
CacheKey keyBeforeCompiling(const Installation& wick, const CompileCommand& command, const std::string& source) {
  CacheKey key;
  key.add("stager").add(source).add(fs::current_path().native()).add(readFile(source));
  key.addAll(command.flags).addAll(command.libraries).addCompiler(command.compiler);
  return key.addContents(wick.library).addContents(wick.stagerMain).addStamp(wick.precompiledPrelude);
}

CacheKey withContents(CacheKey key, const std::vector<std::string>& files) {
  for (const std::string& file : files) key.add(file).addContents(file);
  return key.add("end");
}

// Whether the compiler may have seen other bytes than the file has now.
bool mayHaveChanged(const std::string& file, fs::file_time_type since) {
  std::error_code absent;
  const fs::file_time_type written = fs::last_write_time(file, absent);
  return absent || (written > since && written <= fs::file_time_type::clock::now());
}

// The result lies in the cache or in `folder`.
fs::path buildStager(const std::string& source, const std::vector<std::string>& includeFolders, const Cache& cache,
                     const TempDir& folder) {
  const Installation wick = installation();
  if (!findProgram(wick.compiler))
    throw Error("cannot find " + wick.compiler + ", which built Wick and compiles snippets\n  hint: install it again");
  CompileCommand command = stagerCommand(wick, includeFolders);
  const CacheKey key = keyBeforeCompiling(wick, command, source);
  if (const auto list = cache.find(key))
    if (const auto stager = cache.find(withContents(key, readList(*list)))) return *stager;

  const fs::file_time_type started = fs::file_time_type::clock::now();
  command.flags.insert(command.flags.end(), {"-MD", "-MT", "stager", "-MF", folder / "depfile"});
  const Exit exit = runProcess({.arguments = command.arguments(source, folder / "stager"), .outputToErrors = true});
  if (exit.signal != 0) throw Error("the compiler " + exit.describe());
  if (!exit.succeeded()) throw SnippetFailed();

  const std::vector<std::string> files = parseDepfile(readFile(folder / "depfile"));
  const CacheKey fullKey = withContents(key, files);
  if (std::ranges::any_of(files, [&](const std::string& file) { return mayHaveChanged(file, started); }))
    return folder / "stager";
  writeList(folder / "files", files);
  cache.store(key, folder / "files");
  return cache.store(fullKey, folder / "stager");
}

[[noreturn]] void blameSnippet(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  throw SnippetFailed();
}

}  // namespace

Reply stage(const Request& request, const std::vector<std::string>& includeFolders, const Cache& cache) {
  const TempDir folder = cache.scratch();
  const fs::path stager = buildStager(request.source, includeFolders, cache, folder);
  request.save(folder.path());
  const Exit exit =
      runProcess({.arguments = {stager}, .environment = {{folderVariable, folder.path()}}, .outputToErrors = true});
  const std::optional<Reply> reply = Reply::load(folder.path());
  if (reply && !reply->error.empty()) blameSnippet(reply->error);
  if (!reply || !exit.succeeded()) blameSnippet(request.source + ": the snippet " + exit.describe() + " while staging");
  return *reply;
}

}  // namespace wick::core::tools
