// `wick verify` and `wick bench`.
#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <wick/runtime/io/npy_writer.hpp>
#include <wick/tools/bench.hpp>

#include "command/workspace.hpp"

namespace wick::test {
namespace {

struct Reciprocals : Workspace {
  Reciprocals() {
    writeSnippet("f.cpp", R"(
      entryPoint("invert", {{"x", float64, {"n", 2}}}, {"y", "count"},
                 [](Rep<Tensor> x) { return std::pair{1 / x, sum(x > 1)}; });
      entryPoint("same", {{"k", int64, {}}}, {"k"}, [](Rep<Tensor> k) { return k; });)");
    create_directory(folder / "data");
    save("data/input_0.npy", {2, 2}, {2, 0, NAN, 4});
    save("data/output_0.npy", {2, 2}, {0.5, HUGE_VAL, NAN, 0.25});
    save("two.npy", {}, {2});
  }

  void save(const std::string& name, const rt::Extents& shape, const std::vector<double>& values) const {
    rt::NpyWriter().write(folder / name, shape, values.data());
  }

  static std::vector<std::string> call(const char* action, std::vector<std::string> more) {
    more.insert(more.begin(), {action, "f.cpp", "--no-blas", "--entry", "invert"});
    return more;
  }

  /// What `verify` says of this reference for y, which it must find wrong.
  std::string complaintAbout(const rt::Extents& shape, const std::vector<double>& values) const {
    save("y.npy", shape, values);
    const Outcome outcome = wick(call("verify", {"--data", "data", "--expect", "y=y.npy"}));
    CHECK(outcome.status == 1);
    return outcome.out;
  }
};

}  // namespace

TEST_SUITE("command") {
  TEST_CASE_FIXTURE(Reciprocals, "wick verify finds the worst element, and wick bench times the same library") {
    CHECK(output(call("verify", {"--data", "data"})) ==
          "y: float64[2, 2]: ok: the largest difference is 0\ncount: int64[]: not checked\n");
    CHECK(contains(output(call("verify", {"--input", "x=data/input_0.npy", "--expect", "output_1=two.npy"})),
                   "count: int64[]: ok"));
    CHECK(contains(complaintAbout({2, 2}, {0.501, HUGE_VAL, NAN, 0.26}),
                   "FAILED: 2 of 4 elements differ; the worst, at [1, 1], is 0.25 and should be 0.26"));
    CHECK(wick(call("verify", {"--data", "data", "--expect", "y=y.npy", "--atol", "0.02"})).status == 0);
    CHECK(contains(complaintAbout({2, 2}, {0.5, HUGE_VAL, 1, 0.25}), "at [1, 0], is nan and should be 1"));
    CHECK(contains(complaintAbout({2, 2}, {0.5, -HUGE_VAL, NAN, 0.25}), "is inf and should be -inf"));
    CHECK(contains(complaintAbout({4}, {0.5, HUGE_VAL, NAN, 0.25}), "the file has shape [4]"));

    checkRefused({"verify", "f.cpp", "--no-blas", "--data", "data"}, "choose with --entry among invert, same");
    checkRefused(call("verify", {"--input", "x=two.npy"}), "nothing to compare with");
    checkRefused(call("verify", {"--expect", "z=two.npy"}), R"(they are "y", "count")");
    checkRefused(call("verify", {"--expect", "count=two.npy"}), "add --input x=FILE.npy");
    checkRefused(call("verify", {"--input", "x=two.npy", "--expect", "count=two.npy"}), "float64[n, 2]");
    checkRefused(call("verify", {"--data", "data", "--rtol", "nan"}), "numbers from 0 up");

    const std::string timed = output(call("bench", {"--size", "n=7", "--seconds", "0"}));
    CHECK(timed.starts_with("x: float64[7, 2], random\ncalls: 1\nmedian: "));
    CHECK(contains(timed, "\n99th percentile: "));
    checkRefused(call("bench", {"--size", "m=7"}), "the sizes are \"n\"");
    checkRefused(call("bench", {"--size", "n=-1"}), "--size takes");
    checkRefused(call("bench", {"--input", "x=data/input_0.npy", "--size", "n=7"}), "\"n\" is 2 already");
  }

  TEST_CASE("a percentile is a time that was measured") {
    std::vector<double> times(200);
    std::iota(times.begin(), times.end(), 1);
    CHECK(tools::percentile(times, 50) == 100);
    CHECK(tools::percentile(times, 99) == 198);
    CHECK(tools::percentile({1, 2, 3}, 50) == 2);
    CHECK(tools::percentile({1, 2, 3}, 99) == 3);
  }
}

}  // namespace wick::test
