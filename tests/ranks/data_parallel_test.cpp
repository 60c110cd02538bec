#include <fmt/format.h>

#include <algorithm>

#include "ranks/launch.hpp"

namespace wick::test {
namespace {

struct TwoLayers {
  nn::Linear first{5, 8}, second{8, 3};
  WICK_MODULE(TwoLayers, first, second);
};

/// The last batch has 3 of the 23 examples, so one of four ranks gets none. The oracle has no collectives at all.
void trainTwoLayers(bool shared) {
  const auto set = data::zip(Tensor::randn({23, 5}).transferToCPU(), Tensor::randint(0, 3, {23}).transferToCPU());
  manualSeed(shared ? rank() + 7 : 7);
  const TwoLayers net;
  std::optional<DataParallel> parallel;
  if (shared) parallel.emplace(net, DataParallelOptions{.bucketMib = 1e-4});
  optim::Adam adam(net, {.lr = 0.01});
  const auto loss = [](const TwoLayers& n, const Rep<Tensor>& x, const Rep<Tensor>& y) {
    return crossEntropy(n.second(tanh(n.first(x))), y);
  };
  const Checkpointer checkpointer(net, arg<Path>("checkpoint", ""), {.seconds = 0});
  for (const auto& epoch : checkpointer.resumable(range(arg<int64_t>("epochs", 3)))) {
    const auto batches =
        shared ? parallel->batches(set, 10, {.shuffle = true}) : data::batches(set, 10, {.shuffle = true});
    for (const auto& [x, y] : batches) {
      const auto [value, gradient] = shared ? parallel->valueAndGrad(loss)(net, x.transferToGPU(), y.transferToGPU())
                                            : valueAndGrad(loss)(net, x.transferToGPU(), y.transferToGPU());
      adam.step(gradient);
      print("{} {} {}", epoch, item<double>(value), item<double>(sum(square(net.first.weight))));
    }
  }
}

void trainTogether() { trainTwoLayers(true); }

std::string ofOneProcess() {
  return runRanks(0, builtForCpu([] { trainTwoLayers(false); })).out;
}

/// Starts two ranks on a long run, and sends the second a signal once there is a checkpoint.
Outcome signalled(const std::filesystem::path& program, const TempDir& folder, const std::string& signal) {
  const std::string script = fmt::format(
      R"({} sh -c 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$0" --checkpoint run --epochs 100000000 > /dev/null' "$0" &
      until [ -e run ] || ! kill -0 $!; do sleep 0.05; done; kill -{} $(cat pid1); wait $!)",
      fmt::join(mpirun(2), " "), signal);
  return capture({.arguments = {"sh", "-c", script, program},
                  .environment = {{"WICK_RANK_SECONDS", signal == "STOP" ? "5" : "100"}, {"OMP_NUM_THREADS", "1"}},
                  .directory = folder.path(),
                  .seconds = 90});
}

}  // namespace

TEST_CASE("any number of ranks trains as one process does") {
  const std::string expected = ofOneProcess();
  REQUIRE(std::ranges::count(expected, '\n') == 9);
  for (const int ranks : {0, 2, 3, 4}) checkPrints(runRanks(ranks, builtForCpu(trainTogether)), expected);
  checkOnDevices(trainTogether, 4, expected);

  const std::string text = generate(trainTogether, BackendCpu{});
  CHECK_MESSAGE(text.find("mpiWorld.pack(") < text.rfind("tanh_grad"), "a bucket leaves before the backward pass ends");
}

TEST_CASE("a checkpoint resumes under another number of ranks") {
  const TempDir folder;
  Outcome all;
  for (const auto& [ranks, epochs] : {std::pair(2, "1"), {3, "2"}, {0, "3"}}) {
    const Outcome part =
        runRanks(ranks, builtForCpu(trainTogether), {"--checkpoint", folder / "run", "--epochs", epochs});
    all = {all.status + part.status, all.out + part.out, all.err + part.err};
  }
  checkPrints(all, ofOneProcess());
  CHECK_MESSAGE(std::ranges::count(all.err, '\n') == 2, "each job says once that it resumes: ", all.err);
}

TEST_CASE("a rank that is killed, stopped or interrupted ends the job, and the checkpoint stays whole") {
  const auto program = builtForCpu(trainTogether);
  for (const auto& [signal, message] :
       {std::pair("KILL", "signal 9"), {"STOP", "rank 0 has waited too long"}, {"TERM", "saved"}}) {
    const std::string name = signal;
    INFO(name);
    const TempDir folder;
    const Outcome ended = signalled(program, folder, signal);
    CHECK(ended.status != 0);
    CHECK_MESSAGE(contains(ended.err, message), ended.err);
    const Outcome position =
        run([&] { print("{}", data::safetensors(arg<Path>("file", ""), "wick.position0", int64, {2})[0]); },
            {.arguments = {"--file", folder / "run"}});
    const std::string further = std::to_string(std::stoll(position.out) + 1);
    const Outcome resumed = runRanks(2, program, {"--checkpoint", folder / "run", "--epochs", further});
    CHECK_MESSAGE(std::ranges::count(resumed.out, '\n') == 3, resumed.err);
  }
}

TEST_CASE("ranks draw their own dropout masks, and share batch norm's statistics") {
  struct Normed {
    nn::BatchNorm1d norm{1};
    Parameter w = Tensor::ones({200});
    WICK_MODULE(Normed, norm, w);
  };
  const auto snippet = [] {
    const Normed net;
    const DataParallel parallel(net);
    const auto loss = [](const Normed& n, const Rep<Tensor>& x) {
      return sum(dropout(n.w, 0.5, nn::train)) + sum(n.norm(x, nn::train));
    };
    const Normed gradient = parallel.grad(loss)(net, parallel.shard(Tensor::fromData({4, 1}, {1, 3, 5, 11})));
    const Rep<Tensor> draw = Tensor::rand({});
    print("{} {:.2f} {}", abs(sum(gradient.w == 1) - 100) < 30, *net.norm.runningMean,
          allReduce(draw, Reduce::max) == allReduce(draw, Reduce::min));
  };
  checkPrints(runRanks(2, builtForCpu(snippet)), "true [0.50] true\n");
}

TEST_CASE("the ranks stay in step through empty shards, uneven draws, loss scaling and files") {
  const auto snippet = [] {
    const nn::Linear net(1, 1);
    const DataParallel parallel(net);
    const auto agrees = [](const Rep<Tensor>& a, const Rep<Tensor>& b) {
      return item<double>(sum(allReduce(abs(a - b)))) < 1e-5;
    };
    // Its gradient multiplies by the mean, which is NaN where there are no examples.
    const auto loss = [](const nn::Linear& n, const Rep<Tensor>& x) { return mean(square(n(x))) * sum(exp(n.weight)); };
    const auto linear = [](const nn::Linear& n, const Rep<Tensor>& x) { return mean(square(n(x))); };
    const Rep<Tensor> one = Tensor::randn({1, 1}), five = Tensor::randn({5, 1});
    const Rep<Tensor> ofOne = parallel.shard(one), ofFive = parallel.shard(five);
    print("{}", agrees(parallel.grad(loss)(net, ofOne).weight, grad(loss)(net, one).weight));
    const optim::LossScaler scaler;
    print("{}", agrees(scaler.scaled(parallel.grad(linear))(net, ofFive).weight, grad(linear)(net, five).weight));

    parallel.grad([](const nn::Linear& n, const Rep<Tensor>& x) {
      return mean(vmap([&](const Rep<Tensor>& row) { return dropout(n(row), 0.5, nn::train); })(x));
    })(net, ofFive);
    const Rep<Tensor> draw = Tensor::rand({});
    print("{}", agrees(draw, broadcast(draw)));

    const Rep<Path> file = arg<Path>("file", "");
    Var<int64_t> stale = 0;
    for (const auto& i : range(20)) {
      data::saveNpy(file, Tensor::fill({}, i, int64));
      stale += item<int64_t>(data::npy(file, int64, {}) != i);
    }
    cond(rank() == 0, [&] { saveWeights(net, file); });
    print("{}", allReduce(stale));
  };
  const TempDir folder;
  checkPrints(runRanks(2, builtForCpu(snippet), {"--file", folder / "a.npy"}), "true\ntrue\ntrue\n0\n");
}

TEST_CASE("what would let the ranks drift apart is refused") {
  const auto refused = [](const std::string& part, const auto& step) {
    const std::string message = stagingError([&] {
      const nn::Linear net(1, 1);
      const DataParallel parallel(net);
      optim::SGD sgd(net, {.lr = 0.1});
      const Checkpointer checkpointer(net, arg<Path>("checkpoint", ""));
      Var<int64_t> seen = 0;
      for (const auto& [x] : checkpointer.resumable(parallel.batches(data::zip(Tensor::ones({9, 1})), 4)))
        sgd.step(step(parallel, net, x, seen));
    });
    CHECK_MESSAGE(contains(message, part), message);
  };
  const auto loss = [](const nn::Linear& n, const Rep<Tensor>& x) { return mean(n(x)); };
  refused("would differ between the ranks", [&](auto&, auto& net, auto& x, auto&) { return grad(loss)(net, x); });
  refused("only the first saves", [&](auto& parallel, auto& net, auto& x, auto& seen) {
    seen += x.size(0);
    return parallel.grad(loss)(net, x);
  });
  refused("shards its own batch", [&](auto& parallel, auto& net, auto& x, auto&) {
    return parallel.grad([&](const nn::Linear& n) { return loss(n, parallel.shard(x)); })(net);
  });
  refused("shards of two batches", [&](auto& parallel, auto& net, auto& x, auto&) {
    return parallel.grad(loss)(net, concat({x, parallel.shard(Tensor::ones({3, 1}))}));
  });
}

}  // namespace wick::test
