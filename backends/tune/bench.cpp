#include <wick/backends/tune/bench.hpp>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/runtime/clock.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>
#include <thread>

namespace wick::core::tuning {
namespace {

constexpr const char* secondsTimed = "0.05";
constexpr int duels = 5;
constexpr double clearMargin = 0.98;

/// Calls `work(item, worker)` for each item, with so many workers.
void shareOut(size_t items, size_t workers, const std::function<void(size_t, size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> all;
  for (size_t worker = 0; worker < std::min(items, workers); ++worker) {
    all.push_back(std::async(std::launch::async, [&, worker] {
      for (size_t item = next++; item < items; item = next++) work(item, worker);
    }));
  }
  for (std::future<void>& each : all) each.get();
}

double medianOf(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

Bench::Bench(const Subject& subject, const Backend& backend, std::vector<Hardware> devices, const Cache& cache)
    : subject_(subject), backend_(backend), devices_(std::move(devices)), cache_(cache) {
  compile(plain_);
  const double start = rt::steadySeconds();
  run(plain_, 0, "record");
  limit_ = 2 + 4 * (rt::steadySeconds() - start);
}

void Bench::compile(Candidate& candidate) const {
  const Source source = subject_.trial(backend_, candidate.schedule);
  try {
    candidate.program = compileProgram(source.text, source.command, cache_, true);
  } catch (const Error& error) {
    candidate.fault = error.what();
  }
}

void Bench::run(Candidate& candidate, size_t device, const char* mode) const {
  if (!candidate.fault.empty()) return;
  const std::filesystem::path output = folder_ / fmt::format("output_{}", device),
                              errors = folder_ / fmt::format("errors_{}", device);
  const Exit exit = runProcess({.arguments = {candidate.program, mode, folder_ / "results", secondsTimed},
                                .environment = devices_[device].environment,
                                .output = output,
                                .errors = errors,
                                .seconds = limit_});
  const std::string text = readFile(exit.succeeded() ? output : errors);
  if (exit.timedOut) {
    candidate.fault = "it ran out of time";
  } else if (!exit.succeeded()) {
    candidate.fault = text.empty() ? "it " + exit.describe() : text.substr(0, text.find('\n'));
  } else if (std::from_chars(text.data(), text.data() + text.size(), candidate.seconds).ec != std::errc()) {
    candidate.fault = "it gave no time";
  }
}

void Bench::measure(std::span<Candidate> candidates) const {
  shareOut(candidates.size(), std::max(1U, std::thread::hardware_concurrency()),
           [&](size_t i, size_t) { compile(candidates[i]); });
  shareOut(candidates.size(), devices_.size(), [&](size_t i, size_t device) { run(candidates[i], device, "check"); });
}

bool Bench::isBeatenBy(Candidate& champion, Candidate& challenger) const {
  std::vector<double> old, fresh;
  bool wins = true;
  for (int duel = 0; duel < duels && wins; ++duel) {
    Candidate again = champion;
    for (Candidate* each : duel % 2 == 0 ? std::array{&again, &challenger} : std::array{&challenger, &again})
      run(*each, 0, "check");
    old.push_back(again.seconds), fresh.push_back(challenger.seconds);
    wins = again.fault.empty() && challenger.fault.empty() && challenger.seconds < again.seconds;
  }
  champion.seconds = medianOf(old), challenger.seconds = medianOf(fresh);
  return wins && challenger.seconds < clearMargin * champion.seconds;
}

}  // namespace wick::core::tuning
