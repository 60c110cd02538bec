#include "command/workspace.hpp"
#include "ranks/launch.hpp"

namespace wick::test {
namespace {

/// Prints a row for each rank.
void showOfAll(const Rep<Tensor>& own) {
  const Rep<Tensor> all = allGather(flatten(own)).transferToCPU();
  cond(rank() == 0, [&] { print("{:.1f}", cast(all, float64)); });
}

void everyCollective() {
  const Rep<Tensor> x = Tensor::fromData({2}, {1, -1}) * (rank() + 1);
  const Rep<Tensor> whole = cast(Tensor::arange(worldSize()), float32) + rank();
  const auto weighted = [](const auto& collective) {
    return grad([=](const Rep<Tensor>& own) { return sum(square(collective(own))) * (rank() + 1) / 2; });
  };
  for (const Reduce how : {Reduce::sum, Reduce::mean, Reduce::max, Reduce::min}) showOfAll(allReduce(x, how));
  showOfAll(allReduce(where(Tensor::fill({1}, rank()) == 1, NAN, 1.0F), Reduce::max));
  showOfAll(broadcast(cast(x, int64), 1));
  showOfAll(reduceScatter(whole));
  showOfAll(Tensor::fill({1}, allReduce(rank() * 1.5)));
  showOfAll(weighted([](const Rep<Tensor>& own) { return allReduce(own); })(x));
  showOfAll(weighted([](const Rep<Tensor>& own) { return allReduce(own, Reduce::max); })(x));
  showOfAll(weighted([](const Rep<Tensor>& own) { return broadcast(own, 1); })(x));
  showOfAll(weighted([](const Rep<Tensor>& own) { return allGather(own); })(x));
  showOfAll(weighted([](const Rep<Tensor>& own) { return reduceScatter(own); })(whole));
  showOfAll(hvp([](const Rep<Tensor>& own) { return sum(square(allReduce(own))) / 2; }, x, x));
}

// A derivative is that of the sum over the three ranks, whose weights add up to 6.
constexpr const char* ofThreeRanks = R"([6 -6 6 -6 6 -6]
[2 -2 2 -2 2 -2]
[3 -1 3 -1 3 -1]
[1 -3 1 -3 1 -3]
[nan nan nan]
[2 -2 2 -2 2 -2]
[3 6 9]
[4.5 4.5 4.5]
[36 -36 36 -36 36 -36]
[0 -6 0 0 18 0]
[0 0 12 -12 0 0]
[6 -6 12 -12 18 -18]
[3 12 27 3 12 27 3 12 27]
[18 -18 18 -18 18 -18]
)";

}  // namespace

TEST_CASE("collectives and their derivatives give the right values, on MPI and on NCCL") {
  const auto program = builtForCpu(everyCollective);
  checkPrints(runRanks(3, program), ofThreeRanks);
  checkOnDevices(everyCollective, 3, ofThreeRanks);
  if (canEmulateNccl()) CHECK_NOTHROW(compile(generateFor(Device::cuda, everyCollective)));

  const Outcome alone = runRanks(0, program);
  CHECK(alone.status == 1);
  CHECK_MESSAGE(contains(alone.err, "broadcast: there is no rank 1"), alone.err);
}

TEST_CASE("checkGrad checks a function with collectives on all the ranks together") {
  const auto snippet = [] {
    const auto f = [](const Rep<Tensor>& x) {
      return tanh(allReduce(x * x)) * reduceScatter(sin(allGather(x))) +
             broadcast(exp(x), 1) * allReduce(x, Reduce::max);
    };
    const Rep<double> error = checkGrad(f, Tensor::fromData({2}, {0.3, -0.2}) * (rank() + 1), 2);
    const auto wrong = [](const Rep<Tensor>& x) { return x + stopGradient(allReduce(x) - x); };
    cond(rank() == 0, [&] { print("{}", error < 1e-5); });
    cond(arg<bool>("wrong", false), [&] { checkGrad(wrong, Tensor::ones({2})); });
  };
  const auto program = builtForCpu(snippet);
  checkPrints(runRanks(3, program), "true\n");
  const Outcome refused = runRanks(3, program, {"--wrong"});
  CHECK_MESSAGE(contains(refused.err, "checkGrad: at order 1, reverse mode"), refused.err);
}

TEST_CASE("a rank gives up on another that never joins its collective, on MPI and on NCCL") {
  const auto snippet = [] {
    const Rep<Tensor> x = allReduce(Tensor::ones({4}));
    cond(rank() == 1, [&] {
      print("{}", sum(x).transferToCPU());
      whileLoop([] { return elapsedSeconds() < 100; }, [] {});
    });
    print("{}", sum(allReduce(x)).transferToCPU());
  };
  const auto checkGivesUp = [](const std::filesystem::path& program, const std::string& where) {
    Process process{.arguments = mpirun(2), .environment = environmentOfPrograms(), .seconds = 90};
    process.environment["WICK_RANK_SECONDS"] = "3";
    process.arguments.push_back(program);
    const Outcome ended = capture(process);
    CHECK(ended.status == 1);
    CHECK_MESSAGE(contains(ended.err, "error: rank 0 has waited too long in " + where), ended.err);
  };
  checkGivesUp(builtForCpu(snippet), "allReduce");
  if (canEmulateNccl()) checkGivesUp(compileForEmulator(quickToCompile(generateFor(Device::cuda, snippet))), "NCCL");
}

TEST_CASE("only a snippet with collectives needs MPI or NCCL") {
  const auto plain = [] { print("{}", sum(Tensor::rand({4})).transferToCPU()); };
  for (const std::string& text :
       {generate(plain, BackendCpu{}), generate(plain, BackendCuda{}), generate(plain, BackendOpenCl{})})
    CHECK((!contains(text, "mpi.h") && !contains(text, "mpicxx") && !contains(text, "nccl")));
}

TEST_CASE("a library and an ONNX model refuse collectives as such") {
  const Workspace here;
  here.writeSnippet("a.cpp", R"(
    entryPoint("f", {{"x", float32, {3}}}, {"y"}, [](const Rep<Tensor>& x) { return allReduce(x); });)");
  here.checkRefused({"emit", "a.cpp", "--library"}, "runs in one process, and cannot have collectives");
  here.checkRefused({"export", "a.cpp"}, "allReduce: ONNX has no collectives");
}

TEST_CASE("wick run starts ranks, and one that fails ends them all with its message") {
  const Workspace here;
  here.writeSnippet("a.cpp", R"(const auto own = Tensor::arange(arg<int64_t>("n", 3))[rank()];
    const auto total = allReduce(own);
    cond(rank() == 0, [&] { print("{} of {}", total, worldSize()); });)");
  CHECK(here.output({"run", "a.cpp", "--ranks", "3"}) == "3 of 3\n");
  CHECK(here.output({"run", "a.cpp"}) == "0 of 1\n");
  here.checkRefused({"run", "a.cpp", "--ranks", "2", "--", "--n", "1"}, "index 1 is out of range");
  writeFile(here.folder / "f.tc", "def f() -> (y) { y(i) = i where i in 0:2 }");
  here.checkRefused({"run", "f.tc", "--ranks", "2"}, "the program has no collectives");
}

}  // namespace wick::test
