// What `wick graph` draws.
#include <wick/codegen/view/picture.hpp>

#include "support/layered_model.hpp"
#include "view/lesson.hpp"

namespace wick::test {
namespace {

using view::Diagram;

/// The text between each `open` and the next `close`.
std::vector<std::string> partsBetween(const std::string& text, const std::string& open, const std::string& close) {
  std::vector<std::string> parts;
  for (size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + 1))
    parts.push_back(text.substr(at + open.size(), text.find(close, at + open.size()) - at - open.size()));
  return parts;
}

/// What an SVG shows, a line for each piece of text.
std::string shownText(const std::string& svg) {
  const std::map<std::string, char> entities{{"lt", '<'},  {"gt", '>'},   {"amp", '&'}, {"quot", '"'},
                                             {"#45", '-'}, {"#39", '\''}, {"#160", ' '}};
  std::string shown;
  for (const std::string& element : partsBetween(svg, "<text ", "</text>")) {
    for (size_t at = element.find('>') + 1; at < element.size(); ++at) {
      REQUIRE(element[at] != '<');
      const size_t end = element[at] == '&' ? element.find(';', at) : at;
      shown += end == at ? element[at] : entities.at(element.substr(at + 1, end - at - 1));
      at = end;
    }
    shown += '\n';
  }
  return shown;
}

/// The SVG of the one box that has this title and this detail.
std::string drawnBox(const std::string& svg, const std::string& title, const std::string& detail) {
  std::vector<std::string> boxes = partsBetween(svg, "class=\"node\"", "</g>");
  std::erase_if(boxes, [&](const std::string& box) {
    return !shownText(box).starts_with(title + "\n") || !contains(shownText(box), detail + "\n");
  });
  REQUIRE_MESSAGE(boxes.size() == 1, title, " ", detail);
  return boxes[0];
}

/// The arrows among the boxes of modules in the training loop, as "from>to".
std::set<std::string> moduleArrows(const Diagram& diagram, bool backward) {
  const auto first = std::ranges::find_if(diagram.boxes, [](const Diagram::Box& box) { return box.backward; });
  REQUIRE(first != diagram.boxes.end());
  const auto counts = [&](const Diagram::Box& box) {
    return box.kind == Diagram::Box::Kind::module && box.frame == first->frame && box.backward == backward;
  };
  std::set<std::string> arrows;
  for (const Diagram::Arrow& arrow : diagram.arrows)
    if (counts(diagram.boxes[arrow.from]) && counts(diagram.boxes[arrow.to]))
      arrows.insert(diagram.boxes[arrow.from].title + ">" + diagram.boxes[arrow.to].title);
  return arrows;
}

}  // namespace

TEST_SUITE("view") {
  TEST_CASE("a small graph shows its regions, directions, shapes, devices and transfers") {
    if (!haveProgram("dot", "graphviz")) return;
    const std::string svg = view::picture(lesson, BackendCuda(), {}, {});
    const auto at = [](const char* mark) { return fmt::format("lesson.hpp:{}", markedLine(mark)); };
    const std::string forward = drawnBox(svg, "sin", at("wave"));
    const std::string backward = drawnBox(svg, "cos", at("wave") + " backward of sin");
    const std::string transfer = drawnBox(svg, "device → host", at("show"));
    const auto fill = [](const std::string& box) { return partsBetween(box, "fill=\"#", "\"").at(0); };
    CHECK(std::set{fill(forward), fill(backward), fill(transfer)}.size() == 3);
    CHECK(fill(drawnBox(svg, "exp", at("total"))) == fill(forward));
    CHECK(contains(forward, "stroke-width"));
    CHECK_FALSE(contains(drawnBox(svg, "print", at("show")), "stroke-width"));

    std::string regions, edges;
    for (const std::string& cluster : partsBetween(svg, "class=\"cluster\"", "</g>")) regions += shownText(cluster);
    CHECK(regions == fmt::format("loop (forLoop) · {0}\nloop (forLoop) · {0} backward\n", at("loop")));
    for (const std::string& edge : partsBetween(svg, "class=\"edge\"", "</g>")) edges += shownText(edge);
    CHECK(contains(edges, "float32[20, 30]"));
    CHECK(contains(edges, "float32[30, 20]"));
    for (const char* entry : {"\nforward\n", "\nbackward\n", "on the device\n", "\ntransfer\n"})
      CHECK(contains(shownText(svg), entry));
  }

  TEST_CASE("the picture follows the passes") {
    const auto dot = [](const Options& options, bool recorded = false) {
      return view::picture(lesson, BackendCpu(), options, {.format = "dot", .recorded = recorded});
    };
    CHECK(contains(dot({.optimize = false}), "<sqrt"));
    CHECK_FALSE(contains(dot({.passes = {{"dce"}}}), "<sqrt"));
    CHECK(contains(dot({}, true), "<sqrt"));
    CHECK_FALSE(contains(dot({}, true), "backward"));
  }

  TEST_CASE("a model is folded into its blocks, which open") {
    const Graph graph = stage(trainLayeredModel);
    const Diagram folded = view::readableDiagram(graph);
    CHECK(folded.boxes.size() <= 100);
    std::set<std::string> forward, backward;
    for (int i = 0; i < 5; ++i) {
      forward.insert(fmt::format("blocks.{}>blocks.{}", i, i + 1));
      backward.insert(fmt::format("blocks.{}>blocks.{}", i + 1, i));
    }
    CHECK(moduleArrows(folded, false) == forward);
    CHECK(moduleArrows(folded, true) == backward);
    CHECK(std::ranges::count(folded.boxes, "sgd", &Diagram::Box::title) == 1);

    const std::set<std::string> opened = moduleArrows(view::readableDiagram(graph, {.open = {"blocks.2"}}), false);
    for (const char* arrow : {"blocks.1>blocks.2.fc1", "blocks.2.fc1>blocks.2.bn1", "blocks.3>blocks.4"})
      CHECK(opened.contains(arrow));
    CHECK(moduleArrows(view::readableDiagram(graph, {.depth = 3}), true).contains("blocks.4.bn2>blocks.4.fc2"));
    CHECK_THROWS_WITH_AS(view::readableDiagram(graph, {.open = {"blocks.2.fc3"}}), doctest::Contains("blocks.2.fc2"),
                         Error);
    CHECK_THROWS_WITH_AS(view::render(view::readableDiagram(graph, {.fold = false}), "", "svg"),
                         doctest::Contains(".dot file"), Error);
  }

  TEST_CASE("a long unrolled loop with branches has a box for each line") {
    const Diagram diagram = view::readableDiagram(stage([] {
      Var<double> x = arg<double>("x", 1.0);
      for (int i = 0; i < 400; ++i) {
        x = sin(x);
        cond(x > 0.5, [&] { x *= 0.9; });
      }
      print("{}", x);
    }));
    CHECK(diagram.boxes.size() == 4);
  }

  TEST_CASE("arrows that would take too long to lay out are left out, and counted") {
    if (!haveProgram("dot", "graphviz")) return;
    const Diagram diagram = view::readableDiagram(stage([] {
                                                    const auto x = arg<double>("x", 1.0);
                                                    Var<double> y = x;
                                                    for (int i = 0; i < 120; ++i) y *= x;
                                                    print("{}", y);
                                                  }),
                                                  {.fold = false});
    const std::string svg = view::render(diagram, "powers", "svg");
    const size_t missing = diagram.arrows.size() - occurrences(svg, "class=\"edge\"");
    CHECK(contains(svg, fmt::format("to lay out: {} arrows.", missing)));
    CHECK(occurrences(view::render(diagram, "powers", "dot"), " -> ") == diagram.arrows.size());
  }

  TEST_CASE("markup stays text in the DOT and in the SVG") {
    const std::string dot = view::picture(markupLesson, BackendCpu(), {}, {.name = markup, .format = "dot"});
    for (const char* raw : {"</script", "<b>\"", "<i>", "<!--", "&amp;", "\x01", "\xff"})
      CHECK_FALSE(contains(dot, raw));
    if (!haveProgram("dot", "graphviz")) return;
    const std::string whole = shownText(view::picture(markupLesson, BackendCpu(), {}, {.name = markup}));
    CHECK(whole.starts_with(markup + ", optimised\n"));
    for (const std::string& text : {"“" + markup + "”", "“" + markup + " {}”", "“" + markup + ".weight”",
                                    markupFile + ":1", std::string(R"(“\001\377\355\240\200é {}”)")})
      CHECK_MESSAGE(contains(whole, "\n" + text + "\n"), text, " in ", whole);

    const Snippet withModule = [] {
      Var<Tensor> weight = Tensor::rand({2});
      weight.variable()->setName(markup + ".weight");
      print("{}", exp(weight).transferToCPU());
    };
    CHECK(contains(shownText(view::picture(withModule, BackendCpu(), {}, {.folding = {.depth = 1}})),
                   "\n" + markup + "\n"));
  }
}

}  // namespace wick::test
