// The `wick` command: stage a snippet, then write, compile or run what comes of it.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/codegen/view/picture.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/command_line.hpp>
#include <wick/tools/imported.hpp>
#include <wick/tools/rewrite.hpp>
#include <wick/tools/stage.hpp>

namespace wick::core::tools {
namespace {

void writeText(const std::string& output, const std::string& text) {
  if (output != "-")
    writeFile(output, text);
  else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error(std::string("cannot write to the standard output: ") + std::strerror(errno));
}

void perform(const Invocation& invocation) {
  if (invocation.action == Action::graph && invocation.request.drawing.format != "dot") view::requireGraphviz();
  const Cache cache = Cache::fromEnvironment();
  if (invocation.action == Action::rewrite)
    return writeText("-", rewrittenText({invocation.request.source, invocation.includeFolders}, cache));
  std::vector<std::string> arguments = invocation.programArguments;
  const Reply reply = isImported(invocation.request.source)
                          ? stageImported(invocation, arguments)
                          : stage(invocation.request, invocation.includeFolders, cache);
  switch (invocation.action) {
    case Action::emit:
    case Action::opt:
    case Action::graph:
    case Action::explain:
    case Action::rewrite:
      writeText(invocation.output, reply.text);
      break;
    case Action::build:
      writeFile(invocation.output, readFile(compileProgram(reply.text, reply.command, cache)), FileKind::program);
      break;
    case Action::run: {
      // The program goes by the snippet's name in its messages, and not by that of its cache entry.
      arguments.insert(arguments.begin(), std::filesystem::path(invocation.request.source).stem());
      becomeProgram(compileProgram(reply.text, reply.command, cache, true), arguments);
    }
  }
}

}  // namespace
}  // namespace wick::core::tools

int main(int argc, char** argv) {
  using namespace wick::core::tools;
  try {
    if (const auto invocation = parseCommandLine({argv + 1, argv + argc})) perform(*invocation);
    return EXIT_SUCCESS;
  } catch (const SnippetFailed&) {
    return EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wick: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
