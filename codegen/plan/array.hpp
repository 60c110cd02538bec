#pragma once

#include <wick/staging/graph/type.hpp>

#include <optional>
#include <string>

namespace wick::core {

/// Who owns an array. A program has only the first kind.
enum class Home : uint8_t {
  steps,     ///< `main`, or a library's context.
  model,     ///< A library's model, which computes it once for all contexts to read.
  opening,   ///< The function that does that.
  borrowed,  ///< The caller, or the file of weights. The array is only a pointer, and is never written.
};

/// A piece of storage. Values that are never alive together may take turns in it, as a loop's do from trip to trip.
struct Array {
  std::string name;  ///< Its identifier in the emitted code.
  DType dtype;
  Placement placement;
  /// Its place in its placement's arena, a multiple of 64 bytes. An array whose size has no bound has none, and grows.
  std::optional<int64_t> offset;
  int64_t bytes;  ///< The most that a planned array holds.
  Home home = Home::steps;

  /// Whether it lies in the arena of `main` or of a context.
  bool isInStepsArena() const { return offset && home == Home::steps; }
};

}  // namespace wick::core
