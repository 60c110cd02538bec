#pragma once

#include <wick/runtime/fail.hpp>

#include <cstdint>
#include <string>

namespace wick::rt {

/// Stops the program, for a value from data that lies outside [low, end). `what` names it, and the line that used it.
[[noreturn, gnu::cold]] inline void failOutOfRange(const char* what, int64_t value, int64_t low, int64_t end) {
  fail(std::string(what).append(" ") + std::to_string(value) + " is out of range: " +
       (low < end ? "expected " + std::to_string(low) + " to " + std::to_string(end - 1) : "the axis is empty"));
}

/// Checks that `index` lies in [low, extent), and counts a negative one from the end.
inline int64_t checkedIndex(int64_t index, int64_t low, int64_t extent, const char* what) {
  if (index < low || index >= extent) failOutOfRange(what, index, low, extent);
  return index < 0 ? index + extent : index;
}

/// Checks that an integer divisor is not 0. `where` is the line of the division.
template <class T>
T checkedDivisor(T divisor, const char* where) {
  // With + in place of `append`, GCC 12 warns of an overflow that cannot happen once it knows a long `where`.
  if (divisor == 0) fail(std::string(where).append(": integer division by zero"));
  return divisor;
}

}  // namespace wick::rt
