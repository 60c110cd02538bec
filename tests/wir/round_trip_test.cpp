#include <doctest/doctest.h>

#include <bit>
#include <wick/codegen/passes/pipeline.hpp>
#include <wick/staging/primitive/core.hpp>

#include "cuda/every_op.cpp"  // NOLINT(bugprone-suspicious-include): each area is its own executable
#include "support/random_program.hpp"
#include "wir/samples.hpp"

namespace wick::test {
namespace {

/// Compares line by line, so that a failure shows one.
void checkReprints(const std::string& text) {
  std::istringstream first(text);
  std::istringstream second(reprinted(text));
  for (std::string a, b; std::getline(first, a) || std::getline(second, b);) {
    std::getline(second, b);
    if (a != b) REQUIRE(a == b);
  }
  CHECK(second.peek() == EOF);
}

void checkRoundTrips(const Snippet& snippet) {
  checkReprints(graphText(snippet, {}, noPasses));
  checkReprints(graphText(snippet));
}

Snippet secondDerivatives(uint64_t first, uint64_t end) {
  return [=] {
    const Rep<int64_t> zero = arg<int64_t>("zero", 0);
    for (uint64_t seed = first; seed < end; ++seed) {
      const random::Program program = random::generateProgram(seed);
      const auto f = [&](const std::vector<Rep<Tensor>>& at) { return random::stage(program, at, zero); };
      for (const auto& part : hvp(f, random::stagePoint(program.point), random::stagePoint(program.direction)))
        print("{:.9f}", part.transferToCPU());
    }
  };
}

void checkExample(const std::filesystem::path& path, const std::string& option) {
  INFO(path.native(), " ", option);
  const Outcome printed = capture({.arguments = {WICK_COMMAND, "opt", option, path}});
  REQUIRE_MESSAGE(printed.status == 0, printed.err);
  checkReprints(printed.out);
  CHECK_NOTHROW(stage(runnable(printed.out)));
}

const Primitive withUnusualAttributes{.name = "unusual", .shape = [](const Signature& in) {
                                        in.get<Dim>("rows"), in.get<int64_t>("count"), in.get<Shape>("tile");
                                        in.get<Integers>("shape"), in.get<std::vector<Literal>>("none");
                                        return in[0];
                                      }};

}  // namespace

TEST_SUITE("wir") {
  TEST_CASE("version 1 opens, and runs") {
    const std::string text = readFile(WICK_SOURCE_DIR "/tests/staging/version_1.wir");
    CHECK(reprinted(text) == text);
    const Source source = generateSource(runnable(text), BackendCpu{});
    CHECK(run(source).out == "[0.   0.25 0.5 ]\n");
    CHECK(run(source, {"--n", "9"}).err == "error: sample.cpp:3: bounded: 9 is above the bound of 8\n");
  }

  TEST_CASE("every op comes back, and is emitted") {
    checkRoundTrips(everyOp);
    const Snippet again = runnable(graphText(everyOp));
    CHECK_NOTHROW(generate(again, BackendCuda{}));
  }

  TEST_CASE("second derivatives of random programs come back") {
    for (uint64_t seed = 0; seed < 3; ++seed) {
      INFO("seed ", seed);
      checkRoundTrips(secondDerivatives(seed, seed + 1));
    }
  }

  TEST_CASE("constants keep their bits, and names their bytes") {
    const std::vector<uint64_t> bits{0x8000000000000000, 1,
                                     0x3FD5555555555555, 0x7FEFFFFFFFFFFFFF,
                                     0xFFF0000000000000, 0x7FF8000000000000,
                                     0xFFF8000000000000, 0x7FF0000000000123};
    std::string name = R"(a"); exit(1); // %s%n # b.cpp:1 op ??)"
                       R"(/\)";
    for (int byte = 0; byte < 256; ++byte) name += static_cast<char>(byte);
    const Snippet snippet = [&] {
      Trace& trace = Trace::current();
      Line line;
      line.file = "odd \"name\":7 \n\xff.cpp";
      line.number = 4;
      const OpScope scope("nn::Some op", line);
      for (const uint64_t each : bits) trace.graph()[constantOf(std::bit_cast<double>(each), {float64})].name = name;
      constantOf(INT64_MIN, {int64});
      const Dim n = arg<int64_t>("n", INT64_MAX, name);
      trace.apply(withUnusualAttributes, {valueOf(n * INT64_MIN - Dim::floorDiv(n * n, 3))},
                  {{"rows", Dim(3)},
                   {"count", int64_t{3}},
                   {"tile", Shape{2}},
                   {"shape", Integers{}},
                   {"none", std::vector<Literal>()}});
    };
    const std::string text = graphText(snippet, {}, noPasses);
    checkReprints(text);
    const Graph graph = stage(runnable(text));
    for (size_t i = 0; i < bits.size(); ++i) {
      const Node& node = graph[graph[Graph::root()].nodes[i + 1]];
      CHECK(std::bit_cast<uint64_t>(std::get<double>(literalOf(graph, node.outputs[0]).value())) == bits[i]);
      CHECK(graph[node.outputs[0]].name == name);
      CHECK(node.origin.line.str() == "odd \"name\":7 \n\xff.cpp:4");
    }
  }

  TEST_CASE("a function comes back, before and after the passes") {
    checkReprints(reprinted(controlFunction));
    checkReprints(reprinted(controlFunction, defaultPasses()));
  }

  TEST_CASE("an origin in a file that has no lines comes back") {
    const std::string text =
        reprinted("wick graph 1\nfunction(%x: float32[2]) {\n%y = exp(%x)  # a.onnx:0 Exp\nyield(%y)\n}");
    CHECK_MESSAGE(contains(text, "# a.onnx:0 Exp"), text);
    checkReprints(text);
  }

  TEST_CASE("comments, blank lines, line ends and encodings change nothing") {
    const std::string plain = "wick graph 1\nfunction(%x: float32[2]) {\n%y = add(%x, 1)\nyield(%y)\n}";
    const std::string expected = reprinted(plain);
    const auto replaced = [&](char from, const std::string& to) {
      std::string text;
      for (const char c : plain) text += c == from ? to : std::string(1, c);
      return text;
    };
    std::string wide = "\xFF\xFE";
    for (const char c : replaced('\n', "\r\n")) wide += {c, '\0'};
    for (const std::string& text :
         {replaced('\n', "\r\n"), replaced('\n', "\r"), replaced(' ', " \t "), "\xEF\xBB\xBF" + plain, wide,
          replaced('\n', "  # see page 3:4 for why\n"), plain + "\n\n# \xE9nd"})
      CHECK(reprinted(text) == expected);
    CHECK(contains(reprinted("# title\n\n" + replaced(',', ",  # one\n\n")), "f.wir:5 add"));
  }

  TEST_CASE("an example with files and recursion comes back") {
    checkExample(WICK_SOURCE_DIR "/examples/tree_lstm.cpp", "-O1");
  }
}

TEST_SUITE("slow") {
  TEST_CASE("every example comes back, as recorded and optimised") {
    for (const auto& entry : std::filesystem::directory_iterator(WICK_SOURCE_DIR "/examples"))
      for (const char* option : {"-O0", "-O1"})
        if (entry.path().extension() == ".cpp") checkExample(entry.path(), option);
  }

  TEST_CASE("more random programs come back after each pass, and print the same") {
    for (uint64_t seed = 3; seed < 24; ++seed) {
      INFO("seed ", seed);
      std::vector<std::string> passes;
      for (const std::string& pass : defaultPasses()) {
        passes.push_back(pass);
        checkReprints(graphText(secondDerivatives(seed, seed + 1), {}, passes));
      }
    }
    for (uint64_t seed = 0; seed < 24; seed += 6) {
      const Snippet snippet = secondDerivatives(seed, seed + 6);
      CHECK(run(runnable(graphText(snippet))).out == run(snippet).out);
    }
  }
}

}  // namespace wick::test
