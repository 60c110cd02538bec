#include "native/random_text.hpp"

#include <fmt/core.h>

#include <random>

namespace wick::test {
namespace {

class TextMaker {
 public:
  explicit TextMaker(uint64_t seed) : random_(seed + 1) {}

  RandomText function() {
    const RandomText body = block(3, 4, "");
    const std::string start = "Real c = 0.5; Int tests = 0;\n";
    const std::string value = "a + 2 * b + 3 * c + tests";
    return {
        start + body.native + "return " + value + ";\n",
        start + "Flag done = false; Real result = 0.0;\n" + body.twin + "return where(done, result, " + value + ");\n"};
  }

 private:
  uint64_t pick(uint64_t count) { return random_() % count; }
  std::string variable() { return {"abc"[pick(3)]}; }
  std::string number() { return fmt::format("0.{}", 1 + pick(9)); }

  RandomText value() {
    const std::string first = variable(), second = variable(), third = variable(), scale = number();
    const std::string smooth = fmt::format("sin({} * {} + {}) + {} * {}", first, second, scale, scale, third);
    if (pick(4) > 0) return {smooth, smooth};
    const RandomText chosen = test(0);
    return {fmt::format("({} ? {} : cos({}))", chosen.native, smooth, first),
            fmt::format("cond({}, [&] {{ return {}; }}, [&] {{ return cos({}); }})", chosen.twin, smooth, first)};
  }

  RandomText test(int depth) {
    const uint64_t kind = pick(depth > 0 ? 6 : 3);
    const std::string name = variable(), limit = number();
    if (kind < 3) {
      const std::string text =
          kind == 0 ? "(tests += 1) % 3 > 0" : fmt::format("cos(3 * {}) {} {}", name, kind == 1 ? "<" : ">", limit);
      return {text, text};
    }
    const RandomText left = test(depth - 1);
    if (kind == 3) return {"!(" + left.native + ")", "!(" + left.twin + ")"};
    const RandomText right = test(depth - 1);
    const std::string second = "[&] { return " + right.twin + "; }";
    return {fmt::format("({} {} {})", left.native, kind == 4 ? "&&" : "||", right.native),
            kind == 4 ? fmt::format("cond({}, {}, [] {{ return false; }})", left.twin, second)
                      : fmt::format("cond({}, [] {{ return true; }}, {})", left.twin, second)};
  }

  /// `loop` ends the names of the innermost loop's flags. It is empty outside any.
  RandomText block(int depth, uint64_t count, const std::string& loop) {
    const std::string going = loop.empty() ? "!done" : fmt::format("!(done || broke{0} || skips{0})", loop);
    RandomText all;
    for (; count > 0; --count) {
      const RandomText one = statement(depth, loop);
      all.native += one.native + "\n";
      all.twin += fmt::format("cond({}, [&] {{ {} }});\n", going, one.twin);
    }
    return all;
  }

  RandomText statement(int depth, const std::string& loop) {
    const uint64_t kind = pick(depth > 0 ? 9 : 3);
    if (kind == 2) return jump(loop);
    if (kind > 5) return repetition(depth);
    const std::string name = variable();
    if (kind < 2) {
      const RandomText given = value();
      return {name + " = " + given.native + ";", name + " = " + given.twin + ";"};
    }
    const RandomText first = block(depth - 1, 1 + pick(2), loop);
    if (kind == 3) {
      const std::string hiding = fmt::format("{{ Real {} = {} * 0.9; ", name, name == "a" ? "b" : "a");
      return {hiding + first.native + "}", hiding + first.twin + "}"};
    }
    const RandomText chosen = test(2);
    const RandomText second = block(depth - 1, pick(2), loop);
    return {fmt::format("if ({}) {{\n{}}}{}", chosen.native, first.native,
                        second.native.empty() ? "" : " else " + second.native),
            fmt::format("cond({}, [&] {{\n{}}}, [&] {{ {} }});", chosen.twin, first.twin, second.twin)};
  }

  RandomText jump(const std::string& loop) {
    const uint64_t kind = loop.empty() ? 0 : pick(5);
    const RandomText chosen = test(1);
    const RandomText given = value();
    const std::string rare = kind == 0 ? "tests % 4 == 3" : "true";
    const RandomText action =
        kind == 0  ? RandomText{"return " + given.native + ";", "result = " + given.twin + "; done = true;"}
        : kind < 3 ? RandomText{"break;", "broke" + loop + " = true;"}
                   : RandomText{"continue;", "skips" + loop + " = true;"};
    return {fmt::format("if ({}) {{ if ({}) {} }}", chosen.native, rare, action.native),
            fmt::format("cond({}, [&] {{ cond({}, [&] {{ {} }}); }});", chosen.twin, rare, action.twin)};
  }

  /// Every loop counts its trips first, so that each ends.
  RandomText repetition(int depth) {
    const std::string id = std::to_string(loops_++), k = "k" + id;
    const uint64_t kind = pick(5);
    const RandomText body = block(depth - 1, 1 + pick(3), id);
    const RandomText more = test(1);
    const std::string use = "c = c * 0.9 + 0.1 * " + k + ";\n";
    const std::vector<std::string> native{
        fmt::format("for (int {0} = 0; {0} < n; ++{0}) {{\n{1}{2}}}", k, use, body.native),
        fmt::format("for (int {0} = 0; {0} < 2; ++{0}) {{\n{1}{2}}}", k, use, body.native),
        fmt::format("{{ Int {0} = -1; while (({0} += 1) < 4 && {3}) {{\n{1}{2}}} }}", k, use, body.native, more.native),
        fmt::format("{{ Int {0} = 0; do {{\n{1}{2}}} while (({0} += 1) < n); }}", k, use, body.native),
        fmt::format("{{ Int {0} = -1; while (true) {{ if (({0} += 1) > n) break;\n{1}{2}}} }}", k, use, body.native)};
    const std::vector<std::string> goesOn{
        k + " < n", k + " < 2", fmt::format("cond({} < 4, [&] {{ return {}; }}, [] {{ return false; }})", k, more.twin),
        fmt::format("{0} == 0 || {0} < n", k), k + " <= n"};
    return {native[kind],
            fmt::format(
                "Int {0} = 0; Flag broke{1} = false;\n"
                "whileLoop([&] {{ return cond(done || broke{1}, [] {{ return false; }}, [&] {{ return {2}; }}); }},\n"
                "[&] {{ Flag skips{1} = false; {3}{4}{0} += 1; }});",
                k, id, goesOn[kind], use, body.twin)};
  }

  std::mt19937_64 random_;
  int loops_ = 0;
};

}  // namespace

RandomText randomText(uint64_t seed) { return TextMaker(seed).function(); }

}  // namespace wick::test
