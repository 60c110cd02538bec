// Watches every load and store of the program, through the calls that -fsanitize=thread adds to it.
#pragma once

#include <vector_types.h>

#include "emulator/device/memory.hpp"

namespace wick::emulator {

/// Who is running on this thread of the process. Others than the one that calls CUDA go unwatched.
struct Running {
  const void* kernel = nullptr;  ///< Null while the host is.
  Range stack, arguments;        ///< Of the kernel's thread.
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Running running;

/// Faults with a line that starts with the running kernel, block and thread.
[[noreturn]] [[gnu::format(printf, 1, 2)]] void faultInKernel(const char* format, ...);

/// Forgets all accesses to shared memory.
void clearSharedHistories();

/// Keeps the host from writing to its memory while a queued copy has yet to use it, and from reading a destination.
void beginHostCopy(Range range, bool isDestination);
void endHostCopy(Range range, bool isDestination);

}  // namespace wick::emulator

// The built-in variables, which the program sees as constants.
extern "C" uint3 threadIdx, blockIdx, blockDim, gridDim;
