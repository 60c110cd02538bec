#include <atomic>
#include <csignal>
#include <latch>
#include <thread>

#include "jit/helpers.hpp"
#include "support/forked.hpp"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

Rep<Tensor> total(const Rep<Tensor>& x) { return sum(x * 2.0); }

/// A cache that starts empty, and is too small for precompiled headers.
struct OwnCache {
  TempDir folder;

  auto jitted(size_t maxLoaded = 64, uint32_t megabytes = 100) const {
    return jit(total, {.maxLoaded = maxLoaded, .cacheFolder = folder.path(), .cacheMegabytes = megabytes});
  }

  /// How many of its files this process has loaded.
  size_t mapped() const {
    std::istringstream maps(readFile("/proc/self/maps"));
    size_t count = 0;
    for (std::string line; std::getline(maps, line);)
      count += contains(line, folder.path().native()) && contains(line, " r-xp ") ? 1 : 0;
    return count;
  }

  std::vector<fs::path> entries() const { return {fs::directory_iterator(folder / "jit/entries"), {}}; }
};

}  // namespace

TEST_CASE_FIXTURE(OwnCache, "code is made for each dtype and shape, and the longest unused is unloaded") {
  {
    const auto f = jitted(2);
    const auto copy = f;  // NOLINT(performance-unnecessary-copy-initialization)
    CHECK(f(Floats{1, 2}).item<float>() == 6);
    CHECK(copy(std::vector{1.0, 0.1}).item<double>() == 2.2);
    CHECK(copy(Floats{3, 4}).item<float>() == 14);
    CHECK(f.counts().staged == 2);
    CHECK(f(Floats{}).item<float>() == 0);
    CHECK(f(Floats{5, 6}).item<float>() == 22);
    CHECK(f.counts().staged == 3);
    CHECK(f(std::vector{2.0, 3.0}).item<double>() == 10);
    CHECK(f.counts().staged == 4);
    CHECK(f.counts().compiled == 3);
    CHECK(f.counts().loaded == 2);
    CHECK(mapped() == 2);
  }
  CHECK(mapped() == 0);

  INFO("threads that keep unloading one another's code");
  const auto f = jitted(1);
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread)
    threads.emplace_back([&, thread] {
      for (int i = 0; i < 20; ++i) {
        const Floats x((i + thread) % 2 * 2, static_cast<float>(i + thread));
        wrong += f(x).item<float>() == static_cast<float>(2 * x.size() * (i + thread)) ? 0 : 1;
      }
    });
  threads.clear();
  CHECK(wrong == 0);
  CHECK(f.counts().compiled == 0);

  INFO("a cache of no size keeps nothing, and what is loaded still runs");
  CHECK(entries().size() == 3);
  const auto forgetful = jitted(1, 0);
  CHECK(forgetful(Floats{1, 2}).item<float>() == 6);
  CHECK(entries().empty());
  CHECK(forgetful(Floats{2, 2}).item<float>() == 8);
}

TEST_CASE_FIXTURE(OwnCache, "processes and threads compile once between them, after one that was killed") {
  // This compiler leaves half a file and kills its caller, until there is a log to count its runs in.
  const std::string log = folder / "log";
  writeFile(folder / "compiler",
            "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nif test -e log; then echo >>log; exec g++ \"$@\"; fi\n"
            "while test \"$1\" != -o; do shift; done\necho half >\"$2\"\nkill -KILL $PPID\n",
            FileKind::program);
  const auto work = [&] {
    ::setenv("WICK_CXX", (folder / "compiler").c_str(), 1);
    const auto f = jitted();
    std::atomic<int> right = 0;
    std::latch ready(4);
    std::vector<std::jthread> threads;
    for (const float x : {1.0F, 2.0F, 3.0F, 4.0F})
      threads.emplace_back([&, x] {
        ready.arrive_and_wait();
        for (int i = 0; i < 1000; ++i) right += f(Floats{x, x}).item<float>() == 4 * x ? 1 : 0;
      });
    threads.clear();
    return right == 4000 && f.counts().staged == 1;
  };
  CHECK(statusOf(forked(work)) == 128 + SIGKILL);
  CHECK(entries().empty());
  CHECK_FALSE(fs::is_empty(folder / "jit/scratch"));

  writeFile(log, "");
  for (const pid_t child : {forked(work), forked(work), forked(work)}) CHECK(statusOf(child) == 0);
  CHECK(statusOf(forked(work)) == 0);
  CHECK(readFile(log) == "\n");
  CHECK(fs::is_empty(folder / "jit/scratch"));

  INFO("an entry that no longer loads is made again");
  writeFile(entries().at(0), "damaged");
  CHECK(statusOf(forked(work)) == 0);
  CHECK(readFile(log) == "\n\n");
}

TEST_CASE_FIXTURE(OwnCache, "a missing compiler and an unusable cache are named") {
  const std::string before = environmentVariable("WICK_CXX");
  ::setenv("WICK_CXX", "no-such-compiler", 1);
  checkError([&] { jitted()(Floats{1}); }, {"cannot find the compiler no-such-compiler", "hint: install g++"});
  ::setenv("WICK_CXX", before.c_str(), 1);

  writeFile(folder / "file", "");
  checkError([&] { jit(total, {.cacheFolder = folder / "file"})(Floats{1}); }, {"file/jit for the cache"});
}

TEST_CASE("OpenMP's threads outlive the code that started them") {
  const Floats ones(1 << 20, 1);
  const auto byRows = [](const Rep<Tensor>& x) { return sum(max(reshape(x, {1024, 1024}), 1)); };
  for (int load = 0; load < 3; ++load) CHECK(jit(byRows)(ones).item<float>() == 1024);
  CHECK(contains(readFile("/proc/self/maps"), "omp.so"));
}
