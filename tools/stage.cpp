#include <cstdio>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/tools/stage.hpp>
#include <wick/tools/stager_builder.hpp>

namespace wick::core::tools {
namespace {

/// The stager's reply, or one with an error that says how it ended.
Reply ask(const std::filesystem::path& stager, const Request& request, const Cache& cache) {
  const TempDir folder = cache.scratch();
  request.save(folder.path());
  const Exit exit =
      runProcess({.arguments = {stager}, .environment = {{folderVariable, folder.path()}}, .outputToErrors = true});
  const std::optional<Reply> reply = Reply::load(folder.path());
  if (reply && (exit.succeeded() || !reply->error.empty())) return *reply;
  return {.error = request.source + ": the snippet " + exit.describe() + " while staging"};
}

/// A range-for over `range(n)` compiles as it stands, whatever its body does.
bool rewritingMayHelp(const std::string& error) {
  return error.find("a Rep from outside is assigned inside") != std::string::npos ||
         error.find("a staged loop was left by break or return") != std::string::npos;
}

}  // namespace

Reply stage(const Request& request, const std::vector<std::string>& includeFolders, const Cache& cache) {
  const TempDir folder = cache.scratch();
  StagerBuilder builder({request.source, includeFolders}, cache, folder);
  Reply reply = ask(builder.build(), request, cache);
  if (const auto rewritten = rewritingMayHelp(reply.error) ? builder.buildRewritten() : std::nullopt)
    reply = ask(*rewritten, request, cache);
  for (const std::string& file : builder.inputs()) reply.inputs.push_back(file);
  if (reply.error.empty()) return reply;
  std::fprintf(stderr, "%s\n", reply.error.c_str());
  throw SnippetFailed();
}

std::filesystem::path cachedWeights(const Reply& reply, const Cache& cache) {
  const CacheKey key = CacheKey().add("weights").add(reply.weights);
  if (const auto file = cache.find(key)) return *file;
  const TempDir folder = cache.scratch();
  writeFile(folder / "weights", reply.weights);
  return cache.store(key, folder / "weights");
}

}  // namespace wick::core::tools
