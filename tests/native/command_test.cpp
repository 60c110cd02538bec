// When the command rewrites, what it refuses, and where its errors point.
#include <algorithm>

#include "native/native.hpp"

namespace wick::test {
namespace {

constexpr const char* declarations = R"(Rep<double> x = arg<double>("x", 1.0); )";

TEST_SUITE("native" * doctest::skip(lacksRewriter())) {
  TEST_CASE("what would be silently wrong is refused, with its line and a remedy") {
    struct Refusal {
      std::string body, cause, remedy, preamble = {};
    };
    const std::vector<Refusal> refusals{
        {"int count = 0;\n if (x > 0) ++count;", "'count' is plain C++", "Rep<int64_t>"},
        {"double sum = 0; double& same = sum;\n while (x > 0) { double& again = same; again += 1; }", "'same'",
         "Rep<double>"},
        {"std::vector<Rep<double>> all;\n while (x > 1) all.push_back(x);", "'all' is plain C++", "its elements"},
        {"struct { int calls; Rep<double> y; } s{};\n if (x > 0) s.calls = 1;", "'s.calls'", "Rep<int64_t>"},
        {"bool seen = false; auto see = [&] { return seen = true; };\n print(\"{}\", x > 0 && see());",
         "(at model.cpp:4)", "Rep<bool>"},
        {"\n if (x > 0) tick();", "'ticks' is plain C++, and is changed (at model.cpp:1)", "Rep<int64_t>",
         "int ticks; void tick() { ++ticks; }"},
        {"int k = 0;\n while (k < 3) { ++k; if (x > k) break; }", "'k' is plain C++", "Rep<int64_t>"},
        {"struct { Rep<double> loss; int epoch; } best{x, 0};\n if (x < best.loss) best = {x, 5};",
         "'best' has plain parts", "make each part a Rep"},
        {"auto f = [&]() -> Step {\n if (x > 0) return {x, 1}; return {x, 2}; };", "its result has plain parts",
         "make each part a Rep", "struct Step { wick::Rep<double> y; int kind; WICK_STRUCT(Step, y); };"},
        {"std::pair a{x, 1}, b{x, 2};\n auto c = x > 0 ? a : b;", "value that has plain parts", "each part a Rep"},
        {"std::vector<int> order{2, 1};\n if (x > 0) std::ranges::sort(order);", "'order'", "change it outside",
         "#include <algorithm>"},
        {"int from[1]{}; std::vector<int> to(1);\n if (x > 0) std::copy(from, from + 1, to.begin());", "'to'",
         "change it outside"},
        {"auto f = [&](auto self, int depth, int& calls) -> void { ++calls;\n if (depth > 0) if (x > 0) self(self, "
         "depth - 1, calls); }; int n = 0; f(f, 2, n);",
         "'calls' is plain C++", "Rep<int64_t>"},
        {"\n if (x > 0) std::puts(\"yes\");", "'puts' is plain C++, and is called", "print()"},
        {"\n if (x > 0) std::exit(1);", "exit under a staged condition", "return"},
        {"nn::Linear layer(2, 2);\n if (x > 0) nn::freeze(layer);", "act while staging", "two loops"},
        {"\n if (x > 0) goto end;\n end:;", "goto", "break, continue or return"},
        {"\n if (x > 0) throw 1;", "throw under a staged condition", "staged flag"},
        {"\n CLAMP(x);", "inside a macro", "make the macro a function", "#define CLAMP(v) if (v > 1) v = 1"},
        {"\n switch (1) { case 1: if (x > 0) break; x = 2; }", "cannot leave a switch", "if and else"},
        {"auto sign = [&] {\n if (x > 0) return 1; return -1; };", "its result is plain C++", "staged return type"},
        {"auto f = [&](auto self, Rep<int64_t> n) -> Rep<Tensor> { if (n == 0) return Tensor::ones({2});\n return "
         "self(self, n - 1); }; f(f, 2);",
         "must return staged scalars", "recursive<Signature>(body, example)"},
    };
    const Workspace space;
    for (const Refusal& each : refusals) {
      space.writeSnippet("model.cpp", declarations + each.body, each.preamble);
      const std::string message = space.checkRefused({"rewrite", "model.cpp"}, each.cause);
      INFO(message);
      CHECK(message.starts_with("model.cpp:5: "));
      CHECK(contains(message.substr(message.find("\n  hint: ")), each.remedy));
    }
  }

  TEST_CASE("rewriting keeps every line in its place, and leaves plain control flow alone") {
    const Workspace space;
    space.writeSnippet("plain.cpp", "int n = 0;\n for (int i = 0; i < 3; ++i) if (i > 1 && n == 0) ++n;");
    CHECK(space.output({"rewrite", "plain.cpp"}) == readFile(space.folder / "plain.cpp"));

    const std::string body =
        "for (int i = 0; i < 3; ++i)\r\n while  // why\r\n (x > i)\r\n x = x / 2;\r\n print(\"{}\", x);";
    space.writeSnippet("model.cpp", declarations + body, "\xEF\xBB\xBF");
    const std::string text = space.output({"rewrite", "model.cpp"});
    CHECK(std::ranges::count(text, '\n') == std::ranges::count(readFile(space.folder / "model.cpp"), '\n'));
    CHECK(contains(text, "for (int i = 0; i < 3; ++i)\r\n wick::native::Variables(\"x\", x), wick::native::loop("));
    CHECK(contains(space.output({"opt", "model.cpp"}), "model.cpp:8"));
  }

  TEST_CASE("errors name the user's own lines, in headers too, and a header's edit is seen") {
    const Workspace space;
    const auto writeHeader = [&](const std::string& assignment) {
      writeFile(space.folder / "my \"part\"" / "step.hpp",
                "#pragma once\ninline wick::Rep<wick::Tensor> step(wick::Rep<double> x) {\n"
                "  wick::Rep<wick::Tensor> y;\n  if (x > 0)\n    y = wick::Tensor::ones({2});\n" +
                    assignment + "\n  return y * 2;\n}\n");
    };
    std::filesystem::create_directory(space.folder / "my \"part\"");
    space.writeSnippet("model.cpp", std::string(declarations) + "print(\"{}\", step(x));", "#include <step.hpp>");
    const std::vector<std::string> command{"opt", "model.cpp", "-I", "my \"part\""};
    writeHeader("  else y = wick::Tensor::ones({3});");
    space.checkRefused(command, "step.hpp:6: assignment: ");
    writeHeader("");
    space.checkRefused(command, "step.hpp:7: a Rep is used before it is given a value");
  }

  TEST_CASE("a snippet that compiles as it stands is rewritten if its meaning needs that") {
    const Workspace space;
    space.writeSnippet("guard.cpp", R"(const auto n = arg<int64_t>("n", 0); print("{}", n != 0 && 6 / n > 1);)");
    CHECK(space.output({"run", "guard.cpp"}) == "false\n");
    space.writeSnippet("sum.cpp", R"(Rep<int64_t> total = 0; for (auto i : range(5)) total += i; print("{}", total);)");
    CHECK(space.output({"run", "sum.cpp"}) == "10\n");
  }
}

}  // namespace
}  // namespace wick::test
