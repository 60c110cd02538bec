#pragma once

#include <wick/runtime/cuda/owned.hpp>
#include <wick/runtime/cuda/status.hpp>
#include <wick/runtime/memory.hpp>

#include <cstdint>
#include <string>

namespace wick::rt {

/// The end of a message about a lack of device memory. It is empty if not even this can be found out.
inline std::string memoryLeft() {
  size_t left = 0;
  size_t total = 0;
  if (cudaMemGetInfo(&left, &total) != cudaSuccess) return {};
  return "; " + std::to_string(left) + " of the device's " + std::to_string(total) + " bytes are free";
}

/// One block of device memory, aligned to 256 bytes. Tensors of known size live in it, at offsets that the compiler
/// planned. Before it is freed, CUDA waits for the work that may still use it.
class DeviceArena {
 public:
  DeviceArena() = default;

  /// An empty block has an address too. `purpose` is for the message if there is no room.
  explicit DeviceArena(int64_t bytes, const char* purpose = "tensors") {
    const cudaError_t status = cudaMalloc(start_.out(), bytes > 0 ? bytes : 1);
    if (status == cudaErrorMemoryAllocation)
      fail("out of device memory: cannot allocate " + std::to_string(bytes) + " bytes for " + purpose + memoryLeft());
    check(status, "allocate memory");
  }

  /// The array that starts `byteOffset` bytes into the block.
  template <class T>
  T* at(int64_t byteOffset) const {
    return static_cast<T*>(static_cast<void*>(static_cast<char*>(static_cast<void*>(start_)) + byteOffset));
  }

 private:
  Owned<void*, cudaFree> start_;
};

/// Device storage for a tensor whose size is known only at run time. It never shrinks, so a loop soon stops allocating.
template <class T>
using DeviceBuffer = Buffer<T, DeviceArena>;

/// Page-locked host memory. The device copies from it without the host's help, and a kernel can write to it.
class PinnedBlock {
 public:
  explicit PinnedBlock(size_t bytes) {
    const cudaError_t status = cudaHostAlloc(start_.out(), bytes, cudaHostAllocMapped);
    if (status == cudaErrorMemoryAllocation)
      fail("out of pinned host memory: cannot allocate " + std::to_string(bytes) + " bytes for transfers");
    check(status, "allocate pinned memory");
  }

  /// The first byte, for the host.
  [[nodiscard]] char* data() const { return static_cast<char*>(static_cast<void*>(start_)); }

  /// The same for kernels.
  [[nodiscard]] void* onDevice() const {
    void* mapped = nullptr;
    check(cudaHostGetDevicePointer(&mapped, start_, 0), "map pinned memory");
    return mapped;
  }

 private:
  Owned<void*, cudaFreeHost> start_;
};

}  // namespace wick::rt
