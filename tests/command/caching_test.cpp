#include <fmt/format.h>

#include "command/workspace.hpp"

using namespace wick::test;
namespace fs = std::filesystem;

namespace {

// The compiler prints this warning, so the standard error shows whether the snippet was compiled.
const std::string telltale = "#warning compiled";

}  // namespace

TEST_SUITE("command") {
  TEST_CASE_FIXTURE(Workspace, "a stager is compiled again only for new contents") {
    const auto check = [&](const std::string& number, bool compiles) {
      const Outcome outcome = wick({"opt", "a.cpp"});
      INFO(number, outcome.out, outcome.err);
      CHECK(contains(outcome.out, number));
      CHECK(contains(outcome.err, "compiled") == compiles);
    };
    writeFile(folder / "outer.hpp", telltale + "\n#include \"in ner.hpp\"");
    writeFile(folder / "in ner.hpp", "constexpr double value = 1.25;");
    writeSnippet("a.cpp", R"(print("{}", Rep<double>(value));)", "#include \"outer.hpp\"");
    check("1.25", true);
    check("1.25", false);

    // The size and the time stay the same, so only the contents can tell.
    const auto written = fs::last_write_time(folder / "in ner.hpp");
    writeFile(folder / "in ner.hpp", "constexpr double value = 2.75;");
    fs::last_write_time(folder / "in ner.hpp", written);
    check("2.75", true);
    writeFile(folder / "in ner.hpp", "constexpr double value = 1.25;");
    check("1.25", false);

    writeSnippet("a.cpp", R"(print("{}", Rep<double>(value + 3));)", "#include \"outer.hpp\"");
    check("4.25", true);
    fs::remove(folder / "in ner.hpp");
    checkRefused({"opt", "a.cpp"}, "in ner.hpp");
  }

  TEST_CASE_FIXTURE(Workspace, "files read while staging count, and a program is compiled once") {
    writeFile(folder / "compiler", "#!/bin/sh\necho >>log\nexec g++ \"$@\"\n", wick::core::FileKind::program);
    environment["WICK_CXX"] = folder / "compiler";
    writeSnippet("a.cpp", R"(double value = 0; std::ifstream("value") >> value; print("{}", Rep<double>(value));)",
                 "#include <fstream>");
    for (const std::string value : {"1.5\n", "1.5\n", "2.5\n", "1.5\n"}) {
      writeFile(folder / "value", value);
      CHECK(output({"run", "a.cpp"}) == value);
    }
    CHECK(readFile(folder / "log") == "\n\n");
  }

  TEST_CASE_FIXTURE(Workspace, "the precompiled header is accepted, whatever the snippet starts with") {
    // Snippets are compiled with -Winvalid-pch, so a header that is passed over draws a warning.
    writeFile(folder / "a.cpp", "// A comment.\n#include <cstdio>\n#include <wick/wick.hpp>\nvoid snippet() {}\n");
    const Outcome outcome = wick({"opt", "a.cpp"});
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
  }

  TEST_CASE_FIXTURE(Workspace, "concurrent and killed builds leave the cache sound") {
    // The name makes the program new to the cache.
    writeSnippet("a.cpp",
                 fmt::format(R"(print("{{}}", arg<double>("x", 1.5, "{}"));)", folder.path().filename().native()));
    const std::string script =
        R"(timeout -s KILL 0.2 "$0" run a.cpp >killed; for i in 1 2; do "$0" run a.cpp & done; wait)";
    CHECK(start({"sh", "-c", script, WICK_COMMAND}).out == "1.5\n1.5\n");
    CHECK(output({"run", "a.cpp"}) == "1.5\n");
  }

  TEST_CASE_FIXTURE(Workspace, "the cache falls back on XDG_CACHE_HOME, then HOME") {
    environment = {{"WICK_CACHE_DIR", ""}, {"XDG_CACHE_HOME", folder / "xdg"}, {"HOME", folder / "home"}};
    wick({"opt", "absent.wir"});
    CHECK(fs::exists(folder / "xdg/wick/entries"));
    CHECK_FALSE(fs::exists(folder / "home"));
    environment["XDG_CACHE_HOME"] = "";
    wick({"opt", "absent.wir"});
    CHECK(fs::exists(folder / "home/.cache/wick/entries"));
  }
}
