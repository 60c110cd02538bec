#include <cstdio>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/installation.hpp>
#include <wick/tools/prelude.hpp>
#include <wick/tools/rewrite.hpp>
#include <wick/tools/rewriter/protocol.hpp>
#include <wick/tools/stage.hpp>

namespace wick::core::tools {

bool hasRewriter() { return !installation().rewriter.empty(); }

bool rewrite(const SnippetFiles& files, Need need, const Cache& cache, const TempDir& folder) {
  const Installation& wick = installation();
  Process process{.arguments = {wick.rewriter, need == Need::guess ? rewriter::ifTestedMode : rewriter::alwaysMode,
                                folder.path(), files.source.starts_with('-') ? "./" + files.source : files.source},
                  .errors = folder / "rewriter's errors"};
  process.arguments.insert(process.arguments.end(), wick.rewriterFlags.begin(), wick.rewriterFlags.end());
  if (const auto precompiled = rewritersPrelude(cache))
    process.arguments.insert(process.arguments.end(), {"-include-pch", *precompiled});
  else  // Found by this name, it is a system header, and so is not taken for one of the user's.
    process.arguments.insert(process.arguments.end(), {"-include", "wick/tools/stager/prelude.hpp"});
  for (const std::string& each : files.includeFolders) process.arguments.push_back("-I" + each);
  const Exit exit = runProcess(process);
  const auto verdict = static_cast<rewriter::Verdict>(exit.status);
  if (exit.signal != 0 || verdict > rewriter::Verdict::unchanged)
    throw Error("the rewriter " + exit.describe() + "\n" + readFile(process.errors));
  if (verdict == rewriter::Verdict::refused || (verdict == rewriter::Verdict::unparsed && need == Need::certain)) {
    std::fputs(readFile(process.errors).c_str(), stderr);
    throw SnippetFailed();
  }
  return verdict == rewriter::Verdict::rewritten;
}

std::string rewrittenText(const SnippetFiles& files, const Cache& cache) {
  const std::string text = readFile(files.source);
  if (!hasRewriter()) throw Error(std::string("this build has no rewriter\n  hint: ") + rewriterHint);
  const TempDir folder = cache.scratch();
  return rewrite(files, Need::certain, cache, folder) ? readFile(folder / rewriter::shownFile) : text;
}

}  // namespace wick::core::tools
