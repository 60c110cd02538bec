#include "emulator/device/accesses.hpp"

#include <algorithm>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "emulator/device/image.hpp"
#include "emulator/device/report.hpp"
#include "emulator/program/hooks.hpp"

uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace wick::emulator {
namespace {

constexpr const char* verbOf(Access access) {
  return access == Access::read ? "reads" : access == Access::write ? "writes" : "atomically updates";
}

// Shared memory

constexpr uint32_t gapMark = UINT32_MAX;

Allocation sharedMemory;
std::vector<uint32_t> sharedLastBlock;  // for each word, the block that last used it, or `gapMark`

/// Gives a block's first use of some shared words garbage to find.
void claimShared(Range range, Access access) {
  const size_t offset = range.start - sharedMemory.range.start;
  for (size_t word = offset / 4; word <= (offset + range.bytes - 1) / 4; ++word) {
    if (sharedLastBlock[word] == order.blockStart()) continue;
    if (sharedLastBlock[word] == gapMark) faultInKernel("%s outside a shared variable", verbOf(access));
    sharedLastBlock[word] = order.blockStart();
    std::memset(image().shared + 4 * word, 0xFF, 4);
  }
}

// Kernels

[[noreturn]] [[gnu::noinline]] void reportRace(Access access, const Allocation& memory, size_t offset, History history,
                                               uint32_t stamp) {
  const void* kernel = std::exchange(running.kernel, nullptr);  // library code may be the program's watched copy
  const std::string owner = order.owner(stamp);
  running.kernel = kernel;
  faultInKernel("is in a race: it %s %s memory at offset %zu, which %s %s with no barrier between", verbOf(access),
                &memory == &sharedMemory ? "shared" : "global", offset, owner.c_str(),
                stamp == history.writer ? "wrote" : "read");
}

[[noreturn]] [[gnu::noinline]] void reportStray(Access access, Range range) {
  const void* kernel = std::exchange(running.kernel, nullptr);
  const std::string place = describeStray(range);
  running.kernel = kernel;
  faultInKernel("%s %s", verbOf(access), place.c_str());
}

template <Access Kind>
[[gnu::always_inline]] inline void addToHistories(const Allocation& memory, Range range, uint32_t floor) {
  const size_t offset = range.start - memory.range.start;
  const bool inWords = (offset | range.bytes) % 4 == 0;
  History* histories = inWords ? memory.wordHistories + offset / 4 : memory.byteHistories + offset;
  for (size_t i = 0; i < (inWords ? range.bytes / 4 : range.bytes); ++i)
    if (const uint32_t stamp = order.add<Kind>(histories[i], floor)) [[unlikely]]
      reportRace(Kind, memory, offset, histories[i], stamp);
}

sigset_t blockedSignals() {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  return blocked;
}

const sigset_t blockedAtStart = blockedSignals();

/// A signal's handler is host code, even if it interrupts a kernel. Its signal is blocked while it runs.
bool inSignalHandler() {
  const sigset_t blocked = blockedSignals();
  for (int number = 1; number < NSIG; ++number)
    if (sigismember(&blocked, number) != sigismember(&blockedAtStart, number)) return true;
  return false;
}

template <Access Kind>
[[gnu::noinline]] void touchOutsideHeap(Range range) {
  if (sharedMemory.range.holds(range)) {
    claimShared(range, Kind);
    return addToHistories<Kind>(sharedMemory, range, order.blockStart());
  }
  if (Kind == Access::read && (running.arguments.holds(range) || image().isConstant(range))) return;
  for (const uint3* builtIn : {&threadIdx, &blockIdx, &blockDim, &gridDim})
    if (Range(builtIn, sizeof(uint3)).holds(range)) return;
  const Pinned* pinned = findPinned(range);
  if (pinned != nullptr && pinned->mapped && pinned->range.holds(range)) return;
  if (!inSignalHandler()) reportStray(Kind, range);
}

// The host

struct HostCopy {
  Range range;
  bool isDestination;
};

std::deque<HostCopy> hostCopies;
thread_local bool queuesCopies = false;
Range clearRanges[4];  // lately found to hold no copy, which saves a search for most accesses
unsigned clearRangesFound = 0;

[[gnu::noinline]] void touchFromHost(Range range, Access access) {
  for (const Range& clear : clearRanges)
    if (clear.holds(range)) return;
  uintptr_t low = 0;
  uintptr_t high = UINTPTR_MAX;
  bool clear = true;
  for (const HostCopy& copy : hostCopies) {
    if (copy.range.end() <= range.start) {
      low = std::max(low, copy.range.end());
    } else if (copy.range.start >= range.end()) {
      high = std::min(high, copy.range.start);
    } else if (copy.isDestination || access != Access::read) {
      fault("host code %s the %s of a copy that it has not waited for", verbOf(access),
            copy.isDestination ? "destination" : "source");
    } else {
      clear = false;
    }
  }
  if (clear) clearRanges[clearRangesFound++ % std::size(clearRanges)] = {low, high - low};
}

template <Access Kind>
[[gnu::always_inline]] inline void touch(const void* address, size_t bytes, size_t alignment) {
  const Range range(address, bytes);
  if (running.kernel == nullptr) {
    if (!hostCopies.empty() && queuesCopies) touchFromHost(range, Kind);
    return;
  }
  if (running.stack.holds(range)) return;
  if (range.start % alignment != 0) [[unlikely]]
    faultInKernel("%s %zu bytes at a misaligned address", verbOf(Kind), bytes);
  const Allocation* allocation = deviceHeap.near(range.start);
  if (allocation == nullptr) return touchOutsideHeap<Kind>(range);
  if (!allocation->range.holds(range)) [[unlikely]]
    reportStray(Kind, range);
  addToHistories<Kind>(*allocation, range, order.launchStart());
}

template <Access Kind>
void touchBytes(const void* address, size_t bytes) {
  if (bytes > 0) touch<Kind>(address, bytes, 1);
}

}  // namespace

void faultInKernel(const char* format, ...) {
  const void* kernel = std::exchange(running.kernel, nullptr);
  char what[400];
  va_list values;
  va_start(values, format);
  std::vsnprintf(what, sizeof(what), format, values);
  va_end(values);
  fault("in %s, thread %u of block (%u, %u, %u) %s", image().nameOf(kernel).c_str(),
        threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), blockIdx.x, blockIdx.y, blockIdx.z, what);
}

void clearSharedHistories() {
  sharedMemory.range = {image().shared, image().sharedBytes};
  sharedMemory.clearHistories();
  sharedLastBlock.assign(image().sharedBytes / 4 + 1, gapMark);
  for (const Range& variable : image().sharedVariables)
    std::fill_n(&sharedLastBlock[(variable.start - sharedMemory.range.start) / 4], (variable.bytes + 3) / 4, 0);
}

void beginHostCopy(Range range, bool isDestination) {
  queuesCopies = true;
  hostCopies.push_back({range, isDestination});
  for (Range& clear : clearRanges)
    if (clear.overlaps(range)) clear = {range.end(), clear.end() - std::min(clear.end(), range.end())};
}

void endHostCopy(Range range, bool isDestination) {
  hostCopies.erase(std::find_if(hostCopies.begin(), hostCopies.end(), [&](const HostCopy& copy) {
    return copy.range.start == range.start && copy.range.bytes == range.bytes && copy.isDestination == isDestination;
  }));
}

void touchAtomically(const void* address, size_t bytes) {
  if (running.kernel == nullptr) fault("host code calls an atomic function of the device");
  touch<Access::atomic>(address, bytes, bytes);
}

void fenceDevice() { order.passFence(); }

// The compiler and the linker choose these names.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void __tsan_init() {}
void __tsan_vptr_update(void* /*address*/, void* /*table*/) {}
void __tsan_read1(const void* address) { touch<Access::read>(address, 1, 1); }
void __tsan_read2(const void* address) { touch<Access::read>(address, 2, 2); }
void __tsan_read4(const void* address) { touch<Access::read>(address, 4, 4); }
void __tsan_read8(const void* address) { touch<Access::read>(address, 8, 8); }
void __tsan_read16(const void* address) { touch<Access::read>(address, 16, 8); }
void __tsan_read_range(const void* address, size_t bytes) { touchBytes<Access::read>(address, bytes); }
void __tsan_write1(const void* address) { touch<Access::write>(address, 1, 1); }
void __tsan_write2(const void* address) { touch<Access::write>(address, 2, 2); }
void __tsan_write4(const void* address) { touch<Access::write>(address, 4, 4); }
void __tsan_write8(const void* address) { touch<Access::write>(address, 8, 8); }
void __tsan_write16(const void* address) { touch<Access::write>(address, 16, 8); }
void __tsan_write_range(const void* address, size_t bytes) { touchBytes<Access::write>(address, bytes); }

// From -fsanitize=alignment, whose record starts with a source location.
void __ubsan_handle_type_mismatch_v1(const std::pair<const char*, unsigned>* location, void* /*address*/) {
  if (running.kernel != nullptr)
    faultInKernel("uses an address that is misaligned for its type at line %u", location->second);
}

void* __wrap_memmove(void* to, const void* from, size_t bytes) {
  touchBytes<Access::read>(from, bytes);
  touchBytes<Access::write>(to, bytes);
  return std::memmove(to, from, bytes);
}
void* __wrap_memcpy(void* to, const void* from, size_t bytes) { return __wrap_memmove(to, from, bytes); }
void* __wrap_memset(void* to, int value, size_t bytes) {
  touchBytes<Access::write>(to, bytes);
  return std::memset(to, value, bytes);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace wick::emulator
