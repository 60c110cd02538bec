#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <wick/runtime/cpu/workers.hpp>

namespace {

/// A program of parallel loops on a machine of eight cores.
struct SimulatedLoops {
  wick::rt::Workers workers{8};
  double now = 1000;
  long loops = 0;
  double interruptions = 0, used = 0;
  double wakeUps = 0;  ///< How often a second something runs for a moment on one of the cores.

  /// The mean number of workers over some seconds. Each thread beyond `free` is interrupted 200 times a second.
  double meanWorkers(int free, double seconds, const std::function<double(int)>& loopSeconds) {
    double sum = 0;
    const double start = now;
    while (now < start + seconds) {
      if (workers.countLoop(now)) workers.review(now, static_cast<long>(interruptions), used);
      const double took = loopSeconds(workers.count());
      if (workers.count() > free) interruptions += 200 * took * (workers.count() - free);
      interruptions += wakeUps * took;
      used += took * std::min(workers.count(), free);
      sum += took * workers.count();
      now += took;
      ++loops;
    }
    return sum / (now - start);
  }
};

}  // namespace

TEST_CASE("parallel loops use fewer threads while the machine is busy, and all of them again afterwards") {
  const auto loop = [](int) { return 0.01; };
  SimulatedLoops program;
  CHECK(program.meanWorkers(8, 5, loop) == doctest::Approx(8));
  program.meanWorkers(2, 5, loop);
  CHECK(program.meanWorkers(2, 20, loop) == doctest::Approx(2).epsilon(0.03));
  program.meanWorkers(8, 4, loop);
  CHECK(program.meanWorkers(8, 5, loop) == doctest::Approx(8));
}

TEST_CASE("interruptions that take no time, and a short spell without a core, cost no threads") {
  const auto loop = [](int) { return 0.001; };
  SimulatedLoops program;
  program.wakeUps = 1000;
  CHECK(program.meanWorkers(8, 2, loop) == doctest::Approx(8));
  program.wakeUps = 0;
  program.meanWorkers(4, 0.01, loop);
  CHECK(program.meanWorkers(8, 2, loop) == doctest::Approx(8));
}

TEST_CASE("short loops run within 6% of their best pace on any number of threads, also when that number changes") {
  SimulatedLoops program;
  for (const int best : {8, 1, 4, 2, 8}) {
    INFO("best: ", best);
    const auto loop = [best](int threads) {
      return 4e-5 * (static_cast<double>(best) / threads + 1.0 * threads / best) / 2;
    };
    program.meanWorkers(8, 8, loop);
    const long before = program.loops;
    program.meanWorkers(8, 10, loop);
    CHECK(static_cast<double>(program.loops - before) * loop(best) > 0.94 * 10);
  }
}
