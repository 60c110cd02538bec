// `wick graph` and `wick explain` as commands. Most cases use graph text, which needs no compiling.
#include "command/workspace.hpp"
#include "view/lesson.hpp"

namespace wick::test {
namespace {

const std::string layerText =
    "wick graph 1\nfunction(%x: float32[%n, 4], %w: float32[4, 5]) {\n"
    "  %product = matmul(%x, %w)\n  %y = sin(%product)\n  yield(%y)\n}\n";

}  // namespace

TEST_SUITE("view") {
  TEST_CASE_FIXTURE(Workspace, "a snippet is drawn and explained with its options") {
    writeFile(folder / "part.hpp",
              "inline auto part(wick::Rep<wick::Tensor> x) { return exp(x); }  // in a header\r\n");
    writeSnippet(
        "a.cpp",
        R"(struct Net { nn::Linear in{2, setting<int>("width", 3)}; WICK_MODULE(Net, in); } net;)"
        R"(optim::SGD sgd(net, {.lr = 0.1}); print("{}", part(net.in(Tensor::rand({1, 2}))).transferToCPU());)",
        "#include \"part.hpp\"");
    const std::string dot = output({"graph", "a.cpp", "-o", "-", "--depth", "1", "--set", "width=7"});
    CHECK(contains(dot, "<b>in</b>"));
    CHECK(contains(dot, "1, 7"));
    CHECK_FALSE(contains(output({"graph", "a.cpp", "-o", "-", "--open", "in"}), "<b>in</b>"));
    CHECK(contains(output({"graph", "a.cpp", "-o", "-", "--recorded"}), "a.cpp, as recorded"));
    checkRefused({"graph", "a.cpp", "-o", "-", "--open", "out"}, "there is no module \"out\"");

    output({"explain", "a.cpp", "--backend", "cuda", "--passes", "cse"});
    const std::string page = readFile(folder / "page.html");
    for (const char* text : {"// in a header\"", "model.cu", "\"name\":\"cse\""}) CHECK(contains(page, text));
    CHECK_FALSE(contains(page, "\"name\":\"dce\""));
  }

  TEST_CASE_FIXTURE(Workspace, "the name's ending chooses the format") {
    if (!haveProgram("dot", "graphviz")) return;
    writeFile(folder / "f.wir", layerText);
    output({"graph", "f.wir"});
    CHECK(contains(readFile(folder / "graph.svg"), "float32[?, 5]"));
    for (const auto& [name, start] : {std::pair{"./-a b.PNG", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.dot", "digraph"}}) {
      output({"graph", "f.wir", "-o", name});
      CHECK(readFile(folder / name).starts_with(start));
    }
  }

  TEST_CASE_FIXTURE(Workspace, "without Graphviz there is still DOT text, and a page") {
    writeFile(folder / "f.wir", layerText);
    environment["PATH"] = folder.path();
    checkRefused({"graph", "f.wir"}, "graphviz");
    CHECK_FALSE(exists(folder / "graph.svg"));
    CHECK(contains(output({"graph", "f.wir", "--grad", "w", "-o", "-"}), "f.wir:4 backward"));
    CHECK_FALSE(contains(output({"graph", "f.wir", "--grad", "w", "--recorded", "-o", "-"}), "backward"));
    const std::string page = output({"explain", "f.wir", "--grad", "w", "-o", "-"});
    for (const char* text : {"cannot find `dot`", "%y = sin(%product)", "= grad("}) CHECK(contains(page, text));
  }

  TEST_CASE_FIXTURE(Workspace, "graph text cannot put another file in the page") {
    writeFile(folder / "private.txt", "for no one's eyes\n");
    writeFile(folder / "a.wir", "wick graph 1\nprint(1) {format = \"{}\"}  # private.txt:1 print\n");
    const std::string page = output({"explain", "a.wir", "-o", "-"});
    CHECK(contains(page, "private.txt"));
    CHECK_FALSE(contains(page, "no one's eyes"));
  }

  TEST_CASE_FIXTURE(Workspace, "bad options are refused") {
    writeFile(folder / "f.wir", layerText);
    checkRefused({"graph", "f.wir", "-o", "a.gif"}, "must end in .svg");
    checkRefused({"graph", "f.wir", "--depth", "-1"}, "--depth");
    checkRefused({"graph", "f.wir", "--no-fold", "--depth", "1"}, "--no-fold");
    checkRefused({"graph", "f.wir", "--recorded", "--passes", "dce"}, "--recorded");
    checkRefused({"explain", "f.wir", "--passes", "magic"}, "there is no pass named \"magic\"");
    checkRefused({"explain", "f.wir", "-o", "f.wir"}, "would overwrite");
    CHECK_FALSE(exists(folder / "page.html"));
  }
}

}  // namespace wick::test
