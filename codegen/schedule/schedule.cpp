#include <wick/codegen/schedule/schedule.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wick::core {

std::string Schedule::str() const {
  std::string text = isTiled() ? fmt::format("order {} tile {}", fmt::join(order, ","), fmt::join(tile, ",")) : "plain";
  if (std::ranges::any_of(block, [](int64_t tiles) { return tiles > 1; }))
    text += fmt::format(" block {}", fmt::join(block, ","));
  if (vector >= 0) text += fmt::format(" vector {}", vector);
  if (threads >= 0) text += fmt::format(" threads {}", threads);
  if (unroll > 1) text += fmt::format(" unroll {}", unroll);
  if (team > 0) text += fmt::format(" team {}", team);
  return text + (promote ? " promote" : "") + (apart ? " apart" : "");
}

}  // namespace wick::core
