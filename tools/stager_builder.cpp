// A stager depends on headers that are known only after compiling it. So the cache holds two entries: under the key of
// what is known beforehand, the list of files that the compiler read; and under that key plus their contents, the
// stager.
#include <unistd.h>

#include <cstdio>
#include <wick/codegen/toolchain/depfile.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/prelude.hpp>
#include <wick/tools/rewriter/protocol.hpp>
#include <wick/tools/stage.hpp>
#include <wick/tools/stager_builder.hpp>

namespace wick::core::tools {
namespace {

namespace fs = std::filesystem;

CacheKey withContents(CacheKey key, const std::vector<std::string>& files) {
  for (const std::string& file : files) key.add(file).addContents(file);
  return key.add("end");
}

/// A staged `&&` or `||` compiles, but computes both sides. A program that has one imports the op behind it.
bool usesStagedLogic(const fs::path& stager) {
  const std::string bytes = readFile(stager);
  return bytes.find("6detail8stageAnd") != std::string::npos || bytes.find("6detail7stageOr") != std::string::npos;
}

}  // namespace

StagerBuilder::StagerBuilder(SnippetFiles files, const Cache& cache, const TempDir& folder)
    : files_(std::move(files)),
      cache_(cache),
      folder_(folder),
      command_{wick_.compiler,
               wick_.flags,
               {"-x", "none", "-Wl,--whole-archive", wick_.stagerMain, "-Wl,--no-whole-archive", wick_.library}} {
  if (wick_.compiler.empty())
    throw Error("cannot find " + configuration().compiler + ", which compiles snippets\n  hint: install it");
  for (const fs::path& part : {wick_.prelude, wick_.stagerMain})
    if (!fs::exists(part))
      throw Error("cannot find " + part.native() +
                  "\n  hint: the command needs lib/ and include/ beside its bin/; link to it, or move all three");
  // Given `-include prelude.hpp`, both compilers load a precompiled file beside it, whatever the snippet starts with.
  fs::create_symlink(wick_.prelude, folder_ / "prelude.hpp");
  precompiledPrelude_ = compilersPrelude(cache_).value_or("");
  if (!precompiledPrelude_.empty()) fs::create_symlink(precompiledPrelude_, folder_ / "prelude.hpp.gch");

  for (const std::string& each : files_.includeFolders) command_.flags.push_back("-I" + fs::absolute(each).native());
  command_.flags.insert(command_.flags.end(), {"-x", "c++"});
  if (!wick_.allocator.empty()) command_.libraries.push_back(wick_.allocator);
  command_.libraries.insert(command_.libraries.end(), {"-Xlinker", "-rpath", "-Xlinker", wick_.library.parent_path()});
}

fs::path StagerBuilder::build() {
  const CacheKey key = keyBeforeCompiling("stager");
  if (const auto stager = find(key)) return *stager;
  return buildAfresh(key);
}

fs::path StagerBuilder::buildAfresh(const CacheKey& key) {
  // While a file that needs rewriting is being edited, this note spares it a compilation that would fail.
  const CacheKey noteKey = CacheKey().add("needs rewriting").add(fs::absolute(files_.source).native());
  if (const auto note = hasRewriter() ? cache_.find(noteKey) : std::nullopt) {
    if (const auto stager = compileRewritten(Need::guess, key)) return *stager;
    std::error_code gone;
    fs::remove(*note, gone);
  }

  if (compile(files_.source, "plain")) {
    if (hasRewriter() && usesStagedLogic(folder_ / "plain"))
      if (const auto stager = compileRewritten(Need::possible, key)) return *stager;
    showMessages();
    return store(key, "plain");
  }
  const bool testsStaged = readFile(folder_ / "messages").find("cannot test a staged value") != std::string::npos;
  if (testsStaged && hasRewriter()) {
    writeFile(folder_ / "note", "");
    cache_.store(noteKey, folder_ / "note");
    if (const auto stager = compileRewritten(Need::certain, key)) return *stager;
  }
  showMessages();
  if (testsStaged && !hasRewriter()) std::fprintf(stderr, "  hint: %s\n", rewriterHint);
  throw SnippetFailed();
}

std::optional<fs::path> StagerBuilder::buildRewritten() {
  if (!hasRewriter()) return std::nullopt;
  const CacheKey key = keyBeforeCompiling("rewritten stager");
  const auto stager = find(key);
  return stager ? stager : compileRewritten(Need::possible, key);
}

bool StagerBuilder::compile(const std::string& source, const std::string& output) {
  CompileCommand command = command_;
  command.flags.insert(command.flags.end(), {"-include", folder_ / "prelude.hpp"});
  command.flags.insert(command.flags.end(), {"-MD", "-MT", "stager", "-MF", folder_ / (output + ".d")});
  if (source != files_.source)
    command.flags.insert(command.flags.end(), {"-iquote", fs::absolute(files_.source).parent_path()});
  if (isatty(STDERR_FILENO) != 0) command.flags.emplace_back("-fdiagnostics-color=always");
  const Exit exit = runProcess({.arguments = command.arguments(source, folder_ / output),
                                .environment = {{"TMPDIR", folder_.path()}},
                                .errors = folder_ / "messages",
                                .outputToErrors = true});
  if (exit.signal != 0) throw Error("the compiler " + exit.describe());
  return exit.succeeded();
}

std::optional<fs::path> StagerBuilder::compileRewritten(Need need, const CacheKey& key) {
  if (!rewrite(files_, need, cache_, folder_)) return std::nullopt;
  const bool compiled = compile(folder_ / rewriter::snippetFile, "rewritten");
  showMessages();
  if (compiled) return store(key, "rewritten", readList(folder_ / rewriter::inputsFile));
  std::fprintf(stderr, "  hint: this is after rewriting native control flow, which `wick rewrite` shows\n");
  throw SnippetFailed();
}

void StagerBuilder::showMessages() const { std::fputs(readFile(folder_ / "messages").c_str(), stderr); }

// The snippet's name is a part because messages quote it, and the folder because the headers' paths may be relative.
// The precompiled prelude's name stands for the headers in it.
CacheKey StagerBuilder::keyBeforeCompiling(const char* kind) const {
  CacheKey key;
  key.add(kind).add(files_.source).add(fs::current_path().native()).add(readFile(files_.source));
  key.addAll(command_.flags).addAll(command_.libraries).addCompiler(command_.compiler);
  if (hasRewriter()) key.addStamp(wick_.rewriter);
  return key.addContents(wick_.library).addContents(wick_.stagerMain).add(precompiledPrelude_.native());
}

std::optional<fs::path> StagerBuilder::find(const CacheKey& key) {
  const auto list = cache_.find(key);
  if (!list) return std::nullopt;
  inputs_ = readList(*list);
  return cache_.find(withContents(key, inputs_));
}

fs::path StagerBuilder::store(const CacheKey& key, const std::string& output, std::vector<std::string> inputs) {
  for (std::string& file : parseDepfile(readFile(folder_ / (output + ".d"))))
    if (fs::path(file).parent_path() != folder_.path()) inputs.push_back(std::move(file));
  inputs_ = inputs;
  const CacheKey fullKey = withContents(key, inputs);
  if (mayHaveChanged(inputs, started_)) return folder_ / output;
  writeList(folder_ / "files", inputs);
  cache_.store(key, folder_ / "files");
  return cache_.store(fullKey, folder_ / output);
}

}  // namespace wick::core::tools
