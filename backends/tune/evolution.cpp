#include <wick/backends/tune/evolution.hpp>
#include <wick/codegen/schedule/host_model.hpp>

#include <algorithm>
#include <numeric>

namespace wick::core::tuning {
namespace {

constexpr size_t mostKept = 12;
constexpr int mostAttempts = 500;

}  // namespace

Evolution::Evolution(const Freedom& freedom, uint64_t seed)
    : freedom_(freedom), onDevice_(freedom.kernel().placement == Placement::device), random_(seed), seeds_{Schedule()} {
  if (onDevice_) return;
  seeds_.push_back({.threads = 0});
  for (const int64_t vectors : {24, 12, 6})
    std::ranges::move(likelyHostSchedules(freedom, vectors, 4), std::back_inserter(seeds_));
}

std::optional<Schedule> Evolution::next() {
  for (int attempt = 0; attempt < mostAttempts; ++attempt) {
    Schedule schedule;
    if (!seeds_.empty()) {
      schedule = seeds_.front();
      seeds_.pop_front();
    } else if (population_.size() < mostKept / 2 || below(10) == 0) {
      schedule = wild();
    } else {
      schedule = parent();
      if (below(4) == 0) schedule = crossed(schedule, parent());
      for (size_t changes = 1 + below(2) * below(3); changes > 0; --changes) mutate(schedule);
    }
    if (freedom_.faultOf(schedule).empty() && proposed_.insert(schedule.str()).second) return schedule;
  }
  return std::nullopt;
}

void Evolution::report(const Schedule& schedule, double seconds) {
  proposed_.insert(schedule.str());
  population_.emplace(std::ranges::upper_bound(population_, seconds, {}, &std::pair<double, Schedule>::first), seconds,
                      schedule);
  if (population_.size() > mostKept) population_.pop_back();
}

Schedule Evolution::wild() {
  Schedule schedule;
  for (int step = 0; step < 30; ++step) {
    Schedule changed = schedule;
    mutate(changed);
    if (freedom_.faultOf(changed).empty()) schedule = std::move(changed);
  }
  return schedule;
}

// The best of three that are picked at random.
const Schedule& Evolution::parent() {
  const size_t count = population_.size();
  return population_[std::min({below(count), below(count), below(count)})].second;
}

// The tile of one, in the loops of the other.
Schedule Evolution::crossed(Schedule a, const Schedule& b) {
  if (!a.isTiled() || !b.isTiled()) return a;
  a.order = b.order;
  a.block = b.block;
  a.threads = b.threads;
  if (below(2) == 0) a.unroll = b.unroll;
  return a;
}

void Evolution::mutate(Schedule& schedule) {
  const size_t count = freedom_.axisCount();
  if (schedule.isTiled()) return mutateTiles(schedule);
  if (count > 0 && below(4) > 0) {
    schedule = {std::vector<int64_t>(count), std::vector<int64_t>(count, 1), std::vector<int64_t>(count, 1)};
    std::iota(schedule.order.begin(), schedule.order.end(), 0);
    schedule.threads = onDevice_ ? -1 : 0;
    return mutateTiles(schedule);
  }
  if (onDevice_) {
    schedule.team = oneOf<int64_t>({0, 1, 2, 4, 8, 16, 32, 256});
  } else if (below(2) == 0) {
    schedule.threads = -1 - schedule.threads;
  } else {
    schedule.apart = !schedule.apart;
  }
}

int64_t Evolution::sizeAlong(size_t axis, int64_t most) {
  const int64_t extent = freedom_.kernel().nests.back().axes[axis].extent.bounds().high;
  std::vector<int64_t> choices{1};
  for (int64_t size = 1; size <= std::min(most, extent); ++size)
    choices.insert(choices.end(), extent % size == 0 ? 4 : size <= 8 ? 1 : 0, size);
  return oneOf(choices);
}

void Evolution::mutateTiles(Schedule& schedule) {
  const size_t count = freedom_.axisCount(), axis = below(count);
  const std::vector<int64_t> widths{4, 8, 16, 16, 32, 32, 48, 64, 128};
  switch (below(10)) {
    case 0:
    case 1: {  // one loop moves
      const int64_t moved = schedule.order[axis];
      std::erase(schedule.order, moved);
      schedule.order.insert(schedule.order.begin() + static_cast<std::ptrdiff_t>(below(count)), moved);
      return;
    }
    case 2:
    case 3:
    case 4:
      schedule.tile[axis] = std::cmp_equal(axis, schedule.vector) ? oneOf(widths) : sizeAlong(axis, onDevice_ ? 8 : 16);
      return;
    case 5:
      schedule.block[axis] = !onDevice_ && schedule.block[axis] > 1 ? 1 : sizeAlong(axis, onDevice_ ? 256 : 64);
      return;
    case 6:
      if (!onDevice_) schedule.unroll = oneOf<int64_t>({1, 2, 4, 9, 16, 36});
      return;
    case 7:
      schedule.promote = !schedule.promote;
      return;
    default:
      break;
  }
  if (onDevice_) {
    schedule.block[axis] = oneOf<int64_t>({1, 2, 4, 8, 16, 32, 64});
  } else if (schedule.vector >= 0 && below(3) > 0) {
    schedule.threads = static_cast<int64_t>(below(count + 1));
  } else {
    if (schedule.vector >= 0) schedule.tile[schedule.vector] = 1;
    schedule.vector = static_cast<int64_t>(axis);
    schedule.tile[axis] = oneOf(widths);
    schedule.promote = below(2) == 0;
  }
}

}  // namespace wick::core::tuning
