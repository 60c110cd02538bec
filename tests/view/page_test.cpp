// What `wick explain` writes. browser_test.cpp has what a browser makes of it.
#include <wick/codegen/passes/pipeline.hpp>
#include <wick/codegen/view/explain.hpp>
#include <wick/runtime/io/json.hpp>

#include "support/layered_model.hpp"
#include "view/lesson.hpp"

namespace wick::test {
namespace {

MappedSource mappedSourceOf(const Snippet& snippet, const Backend& backend) {
  Graph graph = stage(snippet, {.separateDevice = backend.hasDeviceMemory()});
  runPasses(graph, defaultPasses(), {backend.hasDeviceMemory()});
  return generateMapped(std::move(graph), backend, {});
}

/// The emitted lines that came from a marked line.
std::string emittedFor(const MappedSource& source, const std::string& mark, const std::string& file = lessonFile) {
  const std::vector<std::string> lines = splitLines(source.text);
  REQUIRE(lines.size() == source.origins.size());
  const uint32_t number = markedLine(mark, file);
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i)
    for (const Line line : source.origins[i])
      if (line.number == number && std::filesystem::equivalent(line.file, file)) text += lines[i] + '\n';
  return text;
}

/// The strings of a page's data, as the reader of weight files decodes them.
std::vector<std::string> stringsOfPage(const std::string& page) {
  const size_t start = page.find("id=\"data\">") + 10;
  rt::JsonReader reader{page.substr(start, page.find("</script>", start) - start), "the page"};
  CHECK_FALSE(contains(reader.text, "<"));
  std::vector<std::string> strings;
  while ((reader.at = reader.text.find('"', reader.at)) != std::string::npos) strings.push_back(reader.string());
  return strings;
}

}  // namespace

TEST_SUITE("view") {
  TEST_CASE("each emitted line knows the lines that it came from, in kernels too") {
    const BackendCpu cpu;
    const BackendCuda cuda;
    for (const Backend* backend : std::array<const Backend*, 2>{&cpu, &cuda}) {
      const MappedSource source = mappedSourceOf(lesson, *backend);
      CHECK(source.text == generate(lesson, *backend));
      CHECK_FALSE(source.wouldFold);
      const std::string wave = emittedFor(source, "wave");
      CHECK(contains(wave, "sin("));
      CHECK(contains(wave, "cos("));
      CHECK_FALSE(contains(wave, "exp("));
      CHECK(contains(emittedFor(source, "squash", lessonHeader), "tanh("));
      CHECK(contains(emittedFor(source, "flip"), "exp("));  // a transpose is just the indices of its reader
      CHECK(emittedFor(source, "dead").empty());
      const std::string loop = emittedFor(source, "loop");
      CHECK(occurrences(loop, "  for (") == 2);
      CHECK(contains(loop, "\"trips\""));
      CHECK_FALSE(contains(loop, "kernel"));
      CHECK(contains(emittedFor(source, "show"), "rt::print("));
    }
  }

  TEST_CASE("a program that would be folded is written out") {
    const MappedSource source = mappedSourceOf(trainLayeredModel, BackendCpu());
    CHECK(source.wouldFold);
    CHECK(splitLines(source.text).size() == source.origins.size());
    CHECK_FALSE(contains(source.text, "// Layers ="));
  }

  TEST_CASE("the page has the snippet, its header, every pass and the source") {
    const std::string page = view::explain(lesson, BackendCpu(), {}, {lessonFile});
    const std::vector<std::string> strings = stringsOfPage(page);
    std::vector<std::string> expected = defaultPasses();
    for (const std::string& text : {readFile(lessonFile), readFile(lessonHeader), generate(lesson, BackendCpu())})
      std::ranges::copy(splitLines(text), std::back_inserter(expected));
    const std::vector<std::string> graph = splitLines(graphText(lesson, {.optimize = false}));
    for (const std::string& line : std::span(graph).subspan(1)) expected.push_back(line.substr(0, line.find("  # ")));
    const std::set<std::string> held(strings.begin(), strings.end());
    for (const std::string& text : expected) CHECK_MESSAGE(held.contains(text), text);
    for (const char* reference : {" src=", " href=", "url(", "@import"}) CHECK_FALSE(contains(page, reference));
  }

  TEST_CASE("markup stays text in the page") {
    const std::string page = view::explain(markupLesson, BackendCpu(), {}, {lessonFile});
    CHECK(occurrences(page, "<script") == 2);
    CHECK(occurrences(page, "</script") == 2);
    for (const char* raw : {"<b>", "<i>", "<!--", "\x01", "\xff"}) CHECK_FALSE(contains(page, raw));
    const std::vector<std::string> strings = stringsOfPage(page);
    CHECK(std::ranges::count(strings, markupFile) == 1);
    CHECK(std::ranges::count_if(strings, [](const auto& text) { return contains(text, "R\"(" + markup + ")\""); }) ==
          1);
  }
}

}  // namespace wick::test
