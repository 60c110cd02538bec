#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The C interface of interface.h.in, as C++ sees it in any library, whatever its prefix.

namespace wick::rt {

/// How a call ended.
enum class Status : int32_t { ok, invalidArgument, outputTooSmall, badWeights, failed, outOfMemory };

/// The number of an element type.
template <class T>
constexpr int32_t dtypeCode = std::is_same_v<T, float>     ? 1
                              : std::is_same_v<T, double>  ? 2
                              : std::is_same_v<T, int32_t> ? 3
                              : std::is_same_v<T, int64_t> ? 4
                              : std::is_same_v<T, uint8_t> ? 5
                                                           : 6;

/// The most axes that an argument can have.
constexpr int32_t mostAxes = 8;

/// These have the layouts of a library's `input`, `output` and `error`.
struct InputTensor {
  const void* data;
  int32_t dtype, rank;
  int64_t shape[mostAxes];
};

struct OutputTensor {
  void* data;
  size_t capacity, bytes;
  int32_t dtype, rank;
  int64_t shape[mostAxes];
};

struct Message {
  char message[512];
};

}  // namespace wick::rt
