#pragma once

#include <wick/codegen/schedule/legality.hpp>

// Choosing a schedule for the host without running anything.

namespace wick::core {

/// The tiled schedules that a model of the processor likes best, the best first, among those whose sums fill at most so
/// many vectors of 64 bytes.
std::vector<Schedule> likelyHostSchedules(const Freedom& freedom, int64_t mostVectors, size_t count);

/// What a kernel gets unless it has been tuned: tiles if it is a contraction that they should clearly help, and else
/// plain loops. The choice is the same on every machine.
Schedule usualHostSchedule(const Kernel& kernel);

}  // namespace wick::core
