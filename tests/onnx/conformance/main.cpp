// Runs test cases in ONNX's layout. Compiling is the slow part, so one program holds many of them, each behind a branch
// on its flag --case, and the C++ compiler does not optimise it.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <regex>
#include <span>
#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/codegen/generate.hpp>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/staging/control_flow.hpp>
#include <wick/staging/program.hpp>
#include <wick/tensor/elementwise/compare.hpp>

#include "report.hpp"

namespace wick::conformance {
namespace {

constexpr size_t casesInProgram = 100;
constexpr const char* usage = R"(usage: onnx_conformance [OPTIONS] SUITE...
A suite is a folder of cases, such as onnx/backend/test/data/node.
  --filter REGEX  only the cases whose names hold a match
  --every N       only every Nth of them
  --at-least N    it is a failure if fewer pass
  -O0             without Wick's optimisation passes
  --refusals      list the refused cases too, and not only the wrong ones
  --strict        every case must pass
  --table FILE    write the page that lists the operators
)";

struct Settings {
  std::vector<std::string> suites;
  std::string filter, table;
  size_t every = 1, atLeast = 0;
  bool optimize = true, refusals = false, strict = false;
};

std::string crashMessage;  // for whatever is being staged

void reportCrash(int /*signal*/) { _exit(write(STDERR_FILENO, crashMessage.data(), crashMessage.size()) < 0 ? 2 : 1); }

/// If the program cannot be built, halves of it show which case is to blame.
void runTogether(std::span<Case*> cases, bool optimize) {
  const core::TempDir scratch;
  std::vector<std::string> command;
  try {
    const auto snippet = [&] {
      const auto chosen = core::arg<int64_t>("case", 0);
      for (size_t i = 0; i < cases.size(); ++i) cond(chosen == static_cast<int64_t>(i), programOf(cases[i]->function));
    };
    core::Source source =
        core::generateSource(snippet, core::BackendCpu{}, {.optimize = optimize, .foldAbove = SIZE_MAX});
    source.command.flags.emplace_back("-O0");
    // The cache keeps an entry only for so long.
    command = {scratch / "cases"};
    copy_file(compileProgram(source.text, source.command, core::Cache::fromEnvironment()), command[0]);
    if (!source.weights.empty()) {
      core::writeFile(scratch / "weights", source.weights);
      command.push_back("--weights=" + (scratch / "weights").native());
    }
  } catch (const std::exception& error) {
    if (cases.size() == 1) {
      cases[0]->verdict = Verdict::wrong;
      cases[0]->cause = error.what();
      return;
    }
    runTogether(cases.first(cases.size() / 2), optimize);
    return runTogether(cases.subspan(cases.size() / 2), optimize);
  }
  command.emplace_back();
  for (size_t i = 0; i < cases.size(); ++i) {
    command.back() = fmt::format("--case={}", i);
    cases[i]->check(command);
  }
}

bool runSuites(const Settings& settings) {
  const std::regex filter(settings.filter);
  std::vector<Case> cases;
  size_t matches = 0;
  for (const std::string& suite : settings.suites)
    for (const Case& one : casesIn(suite))
      if (std::regex_search(one.name, filter) && matches++ % settings.every == 0) cases.push_back(one);
  if (cases.empty()) throw core::Error("there is no such case");

  std::vector<Case*> imported;
  for (Case& one : cases) {
    crashMessage = fmt::format("WRONG {}/{}: staging crashed\n", one.suite, one.name);
    one.import(settings.optimize);
    if (one.verdict == Verdict::passed) imported.push_back(&one);
  }
  for (size_t first = 0; first < imported.size(); first += casesInProgram) {
    crashMessage = fmt::format("WRONG {} or a later case: staging them together crashed\n", imported[first]->name);
    runTogether(std::span(imported).subspan(first, std::min(casesInProgram, imported.size() - first)),
                settings.optimize);
  }

  bool succeeded = true;
  for (const Case& one : cases) {
    const bool refused = one.verdict == Verdict::refused;
    const bool fails = one.verdict == Verdict::wrong || (settings.strict && one.verdict != Verdict::passed);
    if (fails || (refused && settings.refusals))
      fmt::print("{} {}/{}: {}\n", refused ? "refused" : "WRONG", one.suite, one.name,
                 std::regex_replace(one.cause.substr(0, 1000), std::regex("\n *"), " | "));
    succeeded = succeeded && !fails;
  }
  fmt::print("{}", totalsOf(cases));
  if (!settings.table.empty()) core::writeFile(settings.table, pageOfOperators(cases));
  const bool enough =
      std::cmp_greater_equal(std::ranges::count(cases, Verdict::passed, &Case::verdict), settings.atLeast);
  if (!enough) fmt::print("Fewer than {} cases passed.\n", settings.atLeast);
  return succeeded && enough;
}

/// Nothing if the words make no sense.
std::optional<Settings> settingsFrom(const std::vector<std::string>& words) {
  Settings settings;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if ((word == "--filter" || word == "--table") && i + 1 < words.size()) {
      (word == "--filter" ? settings.filter : settings.table) = words[++i];
    } else if ((word == "--every" || word == "--at-least") && i + 1 < words.size()) {
      (word == "--every" ? settings.every : settings.atLeast) = std::max(1UL, std::stoul(words[++i]));
    } else if (word == "--refusals" || word == "--strict") {
      (word == "--strict" ? settings.strict : settings.refusals) = true;
    } else if (word == "-O0") {
      settings.optimize = false;
    } else if (word.starts_with('-')) {
      return std::nullopt;
    } else {
      settings.suites.push_back(word);
    }
  }
  return settings.suites.empty() ? std::nullopt : std::optional(settings);
}

}  // namespace
}  // namespace wick::conformance

int main(int argc, char** argv) {
  using namespace wick::conformance;
  for (const int number : {SIGSEGV, SIGFPE, SIGABRT}) std::signal(number, reportCrash);
  try {
    if (const auto settings = settingsFrom({argv + 1, argv + argc})) return runSuites(*settings) ? 0 : 1;
    std::fputs(usage, stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 2;
}
