#pragma once

#include <cstdlib>
#include <vector>

#include <wick/runtime/clock.hpp>
#include <wick/runtime/fail.hpp>

namespace wick::rt {

/// Times the trips of `while (watch.lap(seconds)) step();`.
class Stopwatch {
 public:
  Stopwatch() = default;
  explicit Stopwatch(Clock clock) : clock_(clock) {}

  /// Ends one trip and starts the next. The first three are warm-up. Returns false once at least three more have
  /// taken `seconds` in all; the call after that starts a fresh measurement.
  bool lap(double seconds) {
    const double trip = clock_() - tripStart_;
    if (started_ == 0) {
      trips_.clear();
      total_ = 0;
    }
    if (started_++ > warmUpTrips) {
      trips_.push_back(trip);
      total_ += trip;
    }
    const bool again = trips_.size() < fewestTrips || total_ < seconds;
    if (!again) started_ = 0;
    tripStart_ = clock_();  // read again, to leave the bookkeeping out
    return again;
  }

  /// The median time of the timed trips, in milliseconds.
  double medianMs() {
    if (trips_.empty()) fail("the stopwatch has not timed any trips");
    // Quicker to compile than std::sort.
    std::qsort(trips_.data(), trips_.size(), sizeof(double), [](const void* a, const void* b) {
      const double first = *static_cast<const double*>(a), second = *static_cast<const double*>(b);
      return first < second ? -1 : first > second ? 1 : 0;
    });
    return 1000 * (trips_[(trips_.size() - 1) / 2] + trips_[trips_.size() / 2]) / 2;
  }

 private:
  static constexpr size_t warmUpTrips = 3;
  static constexpr size_t fewestTrips = 3;

  Clock clock_ = steadySeconds;
  std::vector<double> trips_;  // in seconds
  size_t started_ = 0;         // trips begun in this measurement, with the warm-up
  double tripStart_ = 0;
  double total_ = 0;
};

}  // namespace wick::rt
