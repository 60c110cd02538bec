#include <doctest/doctest.h>

#include <cmath>
#include <wick/runtime/io/npy.hpp>
#include <wick/runtime/io/npy_writer.hpp>

#include "command/workspace.hpp"
#include "support/cuda.hpp"
#include "wir/samples.hpp"

namespace wick::test {
namespace {

using Reals = std::vector<double>;

/// A workspace that holds `controlFunction` and inputs for it.
struct FunctionFiles : Workspace {
  FunctionFiles() {
    environment["WICK_POISON"] = "1";
    writeFile(folder / "f.wir", controlFunction);
    save("x.npy", {2}, {2, -1});
    save("w.npy", {2, 2}, {1, 2, 3, 5});
    save("k.npy", {}, {3});
    save("at.npy", {3}, {7, 0, 2});
  }

  void save(const std::string& name, const rt::Extents& shape, const Reals& values) const {
    rt::NpyWriter().write(folder / name, shape, values.data());
  }

  template <class... Extent>
  Reals load(const std::string& name, Extent... shape) const {
    rt::NpyReader file;
    file.open(folder / name, int64_t{shape}...);
    Reals values((shape * ... * 1));
    file.read({}, values.data());
    return values;
  }

  /// x^4 sums to 17, which takes five halvings. So y = -x^4 w / 32.
  void checkResults() const {
    CHECK(load("out/output_0.npy", 1, 2) == Reals{-19.0 / 32, -37.0 / 32});
    CHECK(load("out/output_1.npy", 3) == Reals{-1, 2, 2});
    CHECK(load("out/output_2.npy") == Reals{6});
    CHECK(load("out/output_3.npy", 2) == Reals(2, -HUGE_VAL));
    CHECK(load("out/grad_x.npy", 2) == Reals{-4.0 * 8 * 3 / 32, 4.0 * 8 / 32});
    CHECK(load("out/grad_w.npy", 2, 2) == Reals{-0.5, -0.5, -1.0 / 32, -1.0 / 32});
  }

  static std::vector<std::string> call(const std::string& x, const std::string& w, const std::string& k,
                                       const std::string& at) {
    return {"run",     "f.wir",    "--input",      "x=" + x, "--input", "w=" + w, "--input", "k=" + k,
            "--input", "at=" + at, "--output-dir", "out",    "--grad",  "x",      "--grad",  "w"};
  }
};

}  // namespace

TEST_SUITE("wir") {
  TEST_CASE_FIXTURE(FunctionFiles, "wick run calls a function, and differentiates it through its control flow") {
    output(call("x.npy", "w.npy", "k.npy", "at.npy"));
    checkResults();

    // Another size, no trips of the first loop, and the other arm: y = x w / 2.
    save("x1.npy", {1}, {1.5});
    save("w1.npy", {1, 2}, {3, 4});
    save("k1.npy", {}, {0});
    save("at1.npy", {3}, {0, 3, 1});
    output(call("x1.npy", "w1.npy", "k1.npy", "at1.npy"));
    CHECK(load("out/output_0.npy", 1, 2) == Reals{2.25, 3});
    CHECK(load("out/grad_x.npy", 1) == Reals{3.5});

    checkRefused(call("x1.npy", "w1.npy", "k1.npy", "at.npy"), "f.wir:33: gather: index 7 is out of range");
    checkRefused(call("x1.npy", "w.npy", "k.npy", "at.npy"), "w.npy: has shape [2, 2], but the program expects [1, 2]");
    save("half.npy", {}, {0.5});
    checkRefused(call("x.npy", "w.npy", "half.npy", "at.npy"), "half.npy: element 0 is 0.5");
    checkRefused(call("absent.npy", "w.npy", "k.npy", "at.npy"), "absent.npy: No such file");

    // The program that `build` writes looks for each parameter under its own name.
    output({"build", "f.wir", "--grad", "x", "--grad", "w", "-o", "f"});
    CHECK(start({folder / "f", "--output-dir", "out"}).status == 0);
    checkResults();
  }

  TEST_CASE_FIXTURE(FunctionFiles, "inputs that do not fit the function are refused before anything is built") {
    environment["WICK_CXX"] = "/no/compiler";
    checkRefused({"run", "f.wir", "--input", "x=x.npy"}, "f.wir:2: the parameter \"w\" has no input");
    checkRefused({"run", "f.wir", "--input", "z=x.npy"}, "no parameter \"z\"");
    checkRefused({"run", "f.wir", "--input", "x=x.npy", "--input", "x=w.npy"}, "\"x\" is given twice");
    checkRefused({"run", "f.wir", "--input", "x.npy"}, "NAME=FILE");
    checkRefused({"run", "absent.wir"}, "cannot read absent.wir");
    checkRefused({"run", "a.cpp", "--grad", "x"}, "are for a function");
    checkRefused({"run", WICK_SOURCE_DIR "/tests/staging/version_1.wir", "--grad", "x"}, "holds a whole program");
    CHECK(output({"opt", "f.wir", "-O0"}) == reprinted(controlFunction));
    CHECK(contains(output({"emit", "f.wir", "--backend", "cuda", "--grad", "x", "-o", "-"}), "__global__"));
  }

  TEST_CASE("what a text claims is checked when it runs") {
    const Source source = generateSource(runnable(R"(wick graph 1
      %a: int64 = arg() {name = "a", default = [3]}
      %b: int64 = arg() {name = "b", default = [3]}
      %c: int64 = arg() {name = "c", default = [1]}
      %d: int64 = arg() {name = "d", default = [2]}
      %n: int64 from 0 to 4 = extent() {value = %a}
      %x = iota() {count = %n, dtype = int64}
      %y: int64[%b] = negate(%x)
      %part = slice(%y) {axis = 0, start = %c, length = 2, step = 1}
      %z = quotient(%part, %d)
      print(%z) {format = "{}"})"),
                                         BackendCpu{});
    CHECK(run(source).out == "[ 0 -1]\n");
    CHECK(contains(run(source, {"--a=5"}).err, "f.wir:6: extent: %n is 5, above its bound of 4"));
    CHECK(contains(run(source, {"--b=4"}).err,
                   "f.wir:8: negate: %y is int64[?], but is declared as int64[?] (3 against 4)"));
    CHECK(contains(run(source, {"--c=2"}).err, "f.wir:9: slice: the slice ends past its axis"));
    CHECK(contains(run(source, {"--c=-1"}).err, "f.wir:9: slice: the slice starts before its axis"));
    CHECK(contains(run(source, {"--d=0"}).err, "f.wir:10: integer division by zero"));
  }

  TEST_CASE_FIXTURE(Workspace, "--stats counts the FLOPs of the manual's function") {
    const std::string manual = readFile(WICK_SOURCE_DIR "/docs/graph-text.md");
    const size_t start = manual.find("wick graph 1\nfunction(");
    writeFile(folder / "layer.wir", manual.substr(start, manual.find("```", start) - start));
    // A product of [n, 64] and [64, 64] is 2 * 64 * 64 n, and the sum and the tanh are 64 n each.
    const std::string table = output({"opt", "layer.wir", "--stats"});
    CHECK(contains(table, "8320 * n1\n"));
    CHECK(contains(table, "83200 * n1\nn1 is \"n\" from layer.wir:2"));
    CHECK(contains(output({"opt", "layer.wir", "--stats", "--backend", "cuda"}), "on the device"));
  }

  TEST_CASE("costs add up over loops whose trips are known") {
    const auto costs = [](const std::string& trips) {
      return statistics(runnable("wick graph 1\nfunction(%x: float32[1000], %k: int64) {\n%t, %y = loop(" + trips +
                                 ", %x)\nregion(%i, %h) {\n%g = sin(%h)\nyield(0, %g)\n}\nyield(%y)\n}"),
                        BackendCpu{});
    };
    CHECK(contains(costs("70"), " 70              0  70000\n\narena bytes: 4"));
    CHECK(contains(costs("%k"), "  1000 * max(0, n1)\n"));
    CHECK(contains(statistics(runnable(controlFunction), BackendCpu{}), "  unknown\n"));
  }
}

TEST_SUITE("slow") {
  TEST_CASE_FIXTURE(FunctionFiles, "a function gives the same results on CUDA") {
    if (!canRunCuda()) return;
    std::vector<std::string> flags{"--output-dir", folder / "out"};
    for (const std::string name : {"x", "w", "k", "at"})
      flags.insert(flags.end(), {"--input-" + name, folder / (name + ".npy")});
    const Outcome outcome = runCuda(generateSource(runnable(controlFunction, {"x", "w"}), BackendCuda{}), flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    checkResults();
  }
}

}  // namespace wick::test
