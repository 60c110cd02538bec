// The snippets that these tests look at. A comment marks each line that they ask about.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <wick/staging/record/op_scope.hpp>

#include "support/program.hpp"
#include "view/lesson_part.hpp"

namespace wick::test {

inline const std::string lessonFile = WICK_SOURCE_DIR "/tests/view/lesson.hpp";
inline const std::string lessonHeader = WICK_SOURCE_DIR "/tests/view/lesson_part.hpp";

inline void lesson() {
  const auto f = [](const Rep<Tensor>& start) {
    Var<Tensor> x = start;
    forLoop(0, arg<int64_t>("trips", 3), [&](const Rep<int64_t>&) {  // marks: loop
      const auto wave = sin(x);                                      // marks: wave
      x = squash(wave);
    });
    const auto flipped = transpose(x, 0, 1);  // marks: flip
    return sum(exp(flipped));                 // marks: total
  };
  const auto x = Tensor::rand({20, 30});
  sqrt(x);                                  // marks: dead
  print("{}", grad(f)(x).transferToCPU());  // marks: show
}

/// Means something in HTML, in XML, in a script, in JSON and to Graphviz.
inline const std::string markup = R"(</script><b>"\N&amp;<!--]]>\)";
inline const std::string markupFile = R"(<i>"\G&lt;<!--.cpp)";

/// Has markup in the name of a flag, of a module and of its file, and in a format.
inline void markupLesson() {
  Line line;
  line.file = markupFile.c_str();
  line.number = 1;
  const OpScope scope(Origin{line, "lesson"});
  Var<Tensor> weight = Tensor::rand({2});
  weight.variable()->setName(markup + ".weight");
  print(markup + " {}", arg<double>(markup, 1.0));
  print("\x01\xff\xed\xa0\x80é {}", exp(weight).transferToCPU());
}

inline std::vector<std::string> splitLines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The number of the line that has a mark.
inline uint32_t markedLine(const std::string& mark, const std::string& file = lessonFile) {
  const std::vector<std::string> lines = splitLines(readFile(file));
  const auto found = std::ranges::find_if(lines, [&](const auto& line) { return line.ends_with("// marks: " + mark); });
  REQUIRE(found != lines.end());
  return found - lines.begin() + 1;
}

inline size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Whether a program that a test needs is installed. If not, the test says so.
inline bool haveProgram(const std::string& name, const std::string& package) {
  if (findProgram(name)) return true;
  MESSAGE("skipped: it needs the package ", package);
  return false;
}

}  // namespace wick::test
