#pragma once

#include <wick/codegen/schedule/legality.hpp>

#include <deque>
#include <random>

namespace wick::core::tuning {

/// Proposes legal schedules for a kernel, each once: first those that a model likes, and then changed and crossed
/// copies of the fastest so far.
class Evolution {
 public:
  Evolution(const Freedom& freedom, uint64_t seed);

  /// Nothing once it finds no new one.
  std::optional<Schedule> next();
  /// Tells it how long a schedule took.
  void report(const Schedule& schedule, double seconds);

  /// A legal schedule that is many random changes away from the plain one.
  Schedule wild();

 private:
  size_t below(size_t count) { return random_() % count; }
  template <class T>
  T oneOf(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  const Schedule& parent();
  Schedule crossed(Schedule a, const Schedule& b);
  void mutate(Schedule& schedule);
  void mutateTiles(Schedule& schedule);
  /// A size for a tile or a block along an axis, likeliest one that divides it.
  int64_t sizeAlong(size_t axis, int64_t most);

  const Freedom& freedom_;
  bool onDevice_;
  std::mt19937_64 random_;
  std::deque<Schedule> seeds_;
  std::set<std::string> proposed_;
  std::vector<std::pair<double, Schedule>> population_;  // the fastest first
};

}  // namespace wick::core::tuning
