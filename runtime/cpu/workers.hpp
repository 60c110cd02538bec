#pragma once

#include <wick/runtime/clock.hpp>
#include <wick/runtime/per_thread.hpp>

#include <sys/resource.h>
#include <ctime>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace wick::rt {

/// Decides how many threads run the parallel loops. Fewer are faster where one has lost its core to another program and
/// holds up each loop for milliseconds, and where loops are so short that moving their data between cores costs more
/// than it saves. Only the running is affected: work is cut up in the same way, and gives the same bits.
class Workers {
 public:
  explicit Workers(int most) : most_(most), count_(most), settled_(most) {}

  [[nodiscard]] int count() const { return count_; }
  /// Counts a loop that starts at this time, in seconds, and says whether it is time for a review.
  bool countLoop(double now) { return ++loops_ > 0 && most_ > 1 && now >= since_ + period; }

  /// Takes the interruptions and the processor time so far. Now and then it tries another count.
  void review(double now, long interruptions, double used) {
    const double passed = now - since_, pace = static_cast<double>(loops_) / passed;
    const bool crowded = count_ > 1 && static_cast<double>(interruptions - interruptions_) > 2 + 50 * passed &&
                         used - used_ < (count_ - 0.25) * passed;
    since_ = now, loops_ = 0, interruptions_ = interruptions, used_ = used;
    // A thread that has just woken may still share a core, so no single period counts against it.
    const bool wasCrowded = std::exchange(crowded_, crowded);
    if (std::exchange(grew_, false) || (crowded && !wasCrowded)) return;
    if (crowded || count_ != settled_) {
      const bool more = count_ > settled_;
      const bool better = !crowded && (settledPace_ < briskPace ? more : pace > settledPace_ * (more ? 0.97 : 1.07));
      if (!better) upwards_ = count_ < settled_;
      count_ = settled_ = better ? count_ : count_ == settled_ ? count_ / 2 : settled_;
      patience_ = better ? period : patience_ < (more && !crowded ? 0.3 : 2) ? 2 * patience_ : patience_;
      retry_ = now + patience_;
    } else if (now >= retry_) {
      settledPace_ = pace;
      const bool fewer = pace >= briskPace && count_ > 1 && (count_ == most_ || !upwards_);
      count_ = fewer ? count_ / 2 : 2 * count_ < most_ ? 2 * count_ : most_;
      grew_ = count_ > settled_;
    }
  }

 private:
  // Below this many loops a second, a period is not a fair sample of a step, and more threads are taken to be better.
  static constexpr double period = 0.04, briskPace = 4000;
  int most_, count_, settled_;
  bool upwards_ = false, grew_ = true, crowded_ = false;  // whether the next trial has more threads; the last period
  double since_ = 0, used_ = 0, retry_ = 0, patience_ = 4 * period, settledPace_ = 0;
  long loops_ = 0, interruptions_ = 0;
};

/// The number of threads for the next parallel loop.
inline int workers() {
#ifdef _OPENMP
  auto& policy = perThread<Workers>(omp_get_max_threads());
  if (rusage usage{}; policy.countLoop(steadySeconds()) && getrusage(RUSAGE_SELF, &usage) == 0)
    policy.review(steadySeconds(), usage.ru_nivcsw, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return policy.count();
#else
  return 1;
#endif
}

}  // namespace wick::rt
