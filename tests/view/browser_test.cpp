// The page of `wick explain` in headless Chromium, which opens that one local file and can resolve no name.
#include <unistd.h>

#include <wick/codegen/view/explain.hpp>
#include <wick/runtime/io/json.hpp>

#include "view/lesson.hpp"

namespace wick::test {
namespace {

/// Runs some steps of probe.js on a page, and returns what they saw.
std::map<std::string, std::string> browse(const std::string& page, const std::string& steps) {
  const TempDir folder;
  writeFile(folder / "page.html", fmt::format("{}<script>{}\nprobe.run(() => {{ {} }});</script>", page,
                                              readFile(WICK_SOURCE_DIR "/tests/view/probe.js"), steps));
  std::vector<std::string> command{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--host-resolver-rules=MAP * ~NOTFOUND",
                                   "--window-size=1400,900",
                                   "--user-data-dir=" + (folder / "profile").native(),
                                   "--dump-dom",
                                   "file://" + (folder / "page.html").native()};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");  // Chromium has no sandbox for root
  const Outcome outcome = capture({.arguments = command});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  rt::JsonReader reader{outcome.out.substr(outcome.out.find('{')), "Chromium's output"};
  std::map<std::string, std::string> seen;
  reader.object([&](const std::string& name) { seen[name] = reader.string(); });
  REQUIRE_MESSAGE(!seen.contains("error"), seen["error"]);
  return seen;
}

/// The rows that `wick opt` attributes to a marked line.
std::string printedRows(const Options& options, const std::string& mark) {
  std::vector<std::string> rows;
  for (const std::string& row : splitLines(graphText(lesson, options)))
    if (const size_t at = row.find(fmt::format("  # lesson.hpp:{} ", markedLine(mark))); at != std::string::npos)
      rows.push_back(row.substr(0, at));
  return fmt::format("{}", fmt::join(rows, "\n"));
}

}  // namespace

TEST_SUITE("slow") {
  TEST_CASE("choosing a line highlights what it became at every stage") {
    if (!haveProgram("chromium", "chromium") || !haveProgram("dot", "graphviz")) return;
    const auto seen = browse(view::explain(lesson, BackendCpu(), {}, {lessonFile}), R"(
      probe.yellow("at first", ".row");
      probe.click("#snippet .row", "marks: wave");
      probe.yellow("snippet", "#snippet .row");
      probe.yellow("recorded", "#graph .row");
      probe.yellow("emitted", "#emitted .row");
      probe.press("ArrowRight");
      probe.yellow("differentiated", "#graph .row");
      probe.press("ArrowRight");
      probe.see("dce", "#graph-pane .about");
      probe.see("struck out", "#graph .row", (row) => getComputedStyle(row).textDecorationLine === "line-through");
      probe.click("#stages button", "batchnorm");
      probe.see("batchnorm", "#graph-pane .about");
      probe.click("#stages button", "optimised");
      probe.yellow("optimised", "#graph .row");
      probe.click("label", "Hide what");
      probe.see("only", "#graph .row");
      probe.click("label", "Hide what");
      probe.click("label", "Picture");
      probe.yellow("boxes", "#picture .node");
      probe.press("ArrowUp");
      probe.yellow("above", "#snippet .row");
      probe.click("#emitted .row", "rt::print(");
      probe.yellow("from the source", "#snippet .row");
      probe.click("#files button", "lesson_part.hpp");
      probe.press("ArrowDown");
      probe.yellow("header", "#snippet .row");
      probe.yellow("header emitted", "#emitted .row");
      probe.press("Escape");
      probe.yellow("at last", ".row");)");
    CHECK(seen.at("at first").empty());
    CHECK(seen.at("snippet") == splitLines(readFile(lessonFile))[markedLine("wave") - 1]);
    CHECK(splitLines(seen.at("recorded")).size() == 1);
    CHECK(contains(seen.at("recorded"), "= sin("));
    CHECK(seen.at("differentiated") == printedRows({.optimize = false}, "wave"));
    CHECK(splitLines(seen.at("optimised")).size() == splitLines(printedRows({}, "wave")).size());
    CHECK(seen.at("only") == seen.at("optimised"));
    CHECK(contains(seen.at("dce"), "Dead code"));
    CHECK(contains(seen.at("struck out"), "= sqrt("));
    CHECK_FALSE(contains(seen.at("struck out"), "= sin("));
    CHECK(contains(seen.at("batchnorm"), "It changed nothing."));
    for (const char* pane : {"emitted", "optimised", "boxes"}) {
      INFO(pane, ": ", seen.at(pane));
      const bool isBox = pane == std::string("boxes");
      CHECK(contains(seen.at(pane), isBox ? "\nsin\n" : "sin("));
      CHECK(contains(seen.at(pane), isBox ? "\ncos\n" : "cos("));
      CHECK_FALSE(contains(seen.at(pane), isBox ? "\nexp\n" : "exp("));
    }
    CHECK(contains(seen.at("emitted"), "static void"));
    CHECK(seen.at("above").ends_with("marks: loop"));
    CHECK(seen.at("from the source").ends_with("marks: show"));
    CHECK(seen.at("header").ends_with("marks: squash"));
    CHECK(contains(seen.at("header emitted"), "tanh("));
    CHECK(seen.at("at last").empty());
  }

  TEST_CASE("markup shows as text, and a listing that is cut says so") {
    if (!haveProgram("chromium", "chromium") || !haveProgram("dot", "graphviz")) return;
    const auto seen = browse(view::explain(markupLesson, BackendCpu(), {}, {lessonFile, true, 5}), R"(
      probe.see("tabs", "#files button");
      probe.see("notices", ".about");
      probe.see("graph", "#graph .row");
      probe.click("label", "Picture");
      probe.see("picture", "#picture text");
      probe.notes.elements = String(probe.all("b, i, parsererror").length);)");
    CHECK(seen.at("tabs") == "lesson.hpp\n" + markupFile);
    CHECK(contains(seen.at("picture"), "“" + markup + " {}”"));
    CHECK(seen.at("elements") == "0");
    CHECK(splitLines(seen.at("graph")).size() == 5);
    CHECK(contains(seen.at("notices"), "Only the first 5 rows are listed."));
    CHECK(contains(seen.at("notices"), "lines are left out."));

    const auto whole = browse(view::explain(markupLesson, BackendCpu(), {}, {lessonFile}), R"(
      probe.see("text", ".row");
      probe.notes.elements = String(probe.all("b, i").length);)");
    CHECK(contains(whole.at("text"), "R\"(" + markup + ")\""));
    CHECK(contains(whole.at("text"), R"(format = "</script><b>\"\\N&amp;<!--]]>\\ {}")"));
    CHECK(whole.at("elements") == "0");
  }
}

}  // namespace wick::test
