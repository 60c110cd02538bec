#include <wick/backends/tune/bench.hpp>
#include <wick/backends/tune/evolution.hpp>
#include <wick/backends/tune/tune.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/schedule/tuning_file.hpp>
#include <wick/runtime/clock.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <thread>

namespace wick::core {
namespace tuning {
namespace {

volatile std::sig_atomic_t askedToStop = 0;

/// While it lives, a signal ends the search and not the process.
class StopOnSignal {
 public:
  StopOnSignal() : interrupt_(std::signal(SIGINT, note)), terminate_(std::signal(SIGTERM, note)) {}
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
    askedToStop = 0;
  }

 private:
  static void note(int /*signal*/) { askedToStop = 1; }

  void (*interrupt_)(int);
  void (*terminate_)(int);
};

/// The search for one kernel.
class Search {
 public:
  Search(Subject subject, std::optional<Schedule> stored, uint64_t seed)
      : subject_(std::move(subject)),
        freedom_(subject_.kernel()),
        evolution_(freedom_, seed),
        untuned_{},
        best_{std::move(stored)} {}

  int uses = 1;

  const Kernel& kernel() const { return subject_.kernel(); }
  /// Its claim to the next turn: time goes to kernels in proportion to what they cost.
  double urgency() const { return isOver_ ? 0 : uses * best_.seconds / (spent_ + 1); }

  void begin(const Backend& backend, const std::vector<Hardware>& devices, const Cache& cache) {
    const Bench& bench = bench_.emplace(subject_, backend, devices, cache);
    std::vector<Candidate> first{untuned_};
    if (best_.schedule) first.push_back(best_);
    if (bench.plain().fault.empty()) bench.measure(first);
    fault_ = bench.plain().fault.empty() ? first[0].fault : bench.plain().fault;
    isOver_ = !fault_.empty();
    untuned_ = first[0];
    best_ = first.back().fault.empty() ? first.back() : untuned_;
    if (best_.schedule) evolution_.report(*best_.schedule, best_.seconds);
  }

  /// Tries some more candidates, and says whether one of them is the new best.
  bool advance(size_t count, size_t most) {
    const double start = rt::steadySeconds();
    std::vector<Candidate> generation;
    while (!isOver_ && generation.size() < count) {
      const std::optional<Schedule> schedule = tried_ < most ? evolution_.next() : std::nullopt;
      isOver_ = !schedule;
      if (schedule) generation.push_back({schedule}), ++tried_;
    }
    bench_->measure(generation);
    refused_ +=
        askedToStop != 0 ? 0 : std::erase_if(generation, [](const Candidate& each) { return !each.fault.empty(); });
    const auto fastest = std::ranges::min_element(generation, {}, &Candidate::seconds);
    bool gains = askedToStop == 0 && fastest != generation.end() && fastest->seconds < best_.seconds &&
                 bench_->isBeatenBy(best_, *fastest);
    if (gains && best_.schedule) gains = bench_->isBeatenBy(untuned_, *fastest);
    if (gains && !best_.schedule) untuned_ = best_;
    if (gains) best_ = *fastest;
    for (const Candidate& each : generation) evolution_.report(each.schedule.value(), each.seconds);
    spent_ += rt::steadySeconds() - start;
    return gains;
  }

  TuningFile::Entry entry(const std::string& hardware) const {
    return {
        signatureOf(kernel()), hardware, kernel().name, subject_.shapes(), best_.schedule.value(), 1e6 * best_.seconds,
        1e6 * untuned_.seconds};
  }

  std::string status() const {
    if (!bench_ || !fault_.empty())
      return fmt::format("{}: not tuned: {}", kernel().name, bench_ ? fault_ : "there was no time");
    const std::string counts =
        fmt::format("{} tried{}", tried_, refused_ > 0 ? fmt::format(", {} failed", refused_) : "");
    if (!best_.schedule) return fmt::format("{}: {:.4g} us as it is ({})", kernel().name, 1e6 * best_.seconds, counts);
    return fmt::format("{}: {:.4g} us, from {:.4g}, with {} ({})", kernel().name, 1e6 * best_.seconds,
                       1e6 * untuned_.seconds, best_.schedule->str(), counts);
  }

 private:
  Subject subject_;
  Freedom freedom_;
  Evolution evolution_;
  std::optional<Bench> bench_;
  Candidate untuned_, best_;
  std::string fault_;
  bool isOver_ = true;
  size_t tried_ = 0, refused_ = 0;
  double spent_ = 0;
};

/// The points and terms of a kernel, to guess which ones matter before any has run.
double workOfKernel(const Kernel& kernel) {
  double work = 0;
  for (const FlatNest& nest : kernel.nests) {
    work += estimate(nest.axes);
    for (const Expr& sum : outermostReductions(nest)) work += estimate(nest.axes) * estimate(sum->axes);
  }
  return work * (kernel.row ? estimate(kernel.row->extent) : 1);
}

/// One for each distinct kernel that can be tuned, the largest first.
std::list<Search> searchesFor(const Snippet& snippet, const Backend& backend, const Options& options, uint64_t seed,
                              size_t& others) {
  const ScheduleChooser stored = tunedSchedules(options.tuning, backend);
  std::list<Search> searches;
  std::map<std::string, Search*> known;
  generateScheduled(
      snippet, backend, options, [&](const Kernel& kernel, const Program& program, std::span<const NodeId> nodes) {
        const auto [entry, isNew] = known.emplace(signatureOf(kernel), nullptr);
        if (entry->second != nullptr) ++entry->second->uses;
        const bool runsThere = (kernel.placement == Placement::device) == backend.hasDeviceMemory();
        if (std::optional<Subject> subject = isNew && runsThere ? Subject::of(kernel, program, nodes) : std::nullopt)
          entry->second =
              &searches.emplace_back(std::move(*subject), stored ? stored(kernel, program, nodes) : std::nullopt, seed);
        return std::nullopt;
      });
  others = known.size() - searches.size();
  searches.sort([](const Search& a, const Search& b) {
    return a.uses * workOfKernel(a.kernel()) > b.uses * workOfKernel(b.kernel());
  });
  return searches;
}

}  // namespace
}  // namespace tuning

std::string tune(const Snippet& snippet, const Backend& backend, const Options& options, const TuneOptions& search) {
  using namespace tuning;
  const double start = rt::steadySeconds();
  std::vector<Hardware> devices = backend.hardware();
  if (devices.empty())
    throw Error(Line(), "there is no device to tune on", "tune on the machine that is to run the program");
  const std::string hardware = devices[0].name;
  std::erase_if(devices, [&](const Hardware& device) { return device.name != hardware; });
  if (const auto folder = std::filesystem::absolute(options.tuning).parent_path();
      options.tuning.empty() || !is_directory(folder))
    throw Error("the tuning file needs a name in a folder that exists, and " + options.tuning + " is not one");

  const TempDir scratch;
  const Cache cache(scratch.path(), UINT64_MAX);
  size_t others = 0;
  std::list<Search> searches = searchesFor(snippet, backend, options, search.seed, others);
  const StopOnSignal stoppable;
  const auto passed = [&] { return rt::steadySeconds() - start; };
  const auto show = [&](const std::string& line) {
    fmt::print(search.progress, "[{:3.0f} of {:.0f} s] {}\n", passed(), search.seconds, line);
  };
  show(fmt::format("{} kernels, on {} x {}", searches.size(), devices.size(), hardware));
  for (Search& each : searches) {
    if (askedToStop != 0 || (passed() > search.seconds / 3 && &each != &searches.front())) break;
    each.begin(backend, devices, cache);
    show(each.status());
  }

  const size_t generation = 2 * std::max<size_t>({std::thread::hardware_concurrency(), devices.size(), 1});
  double lastShown = passed(), longestTurn = 0;
  while (askedToStop == 0 && !searches.empty() && passed() + longestTurn < search.seconds) {
    Search& chosen = *std::ranges::max_element(searches, {}, &Search::urgency);
    if (chosen.urgency() == 0) break;
    const double before = passed();
    const bool gains = chosen.advance(generation, search.mostCandidates);
    longestTurn = std::max(longestTurn, passed() - before);
    if (gains) TuningFile::store(options.tuning, chosen.entry(hardware));
    if (gains || passed() > lastShown + 5) show(chosen.status()), lastShown = passed();
  }

  std::string table;
  for (const Search& each : searches) table += each.status() + "\n";
  if (others > 0)
    table += fmt::format(
        "{} other kernels have nothing to tune, or have a size without a bound, a check, a sparse tensor or a number "
        "format.\n",
        others);
  return table.empty() ? "There is nothing to tune: library calls do all the work.\n" : table;
}

}  // namespace wick::core
