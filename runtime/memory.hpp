#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <wick/runtime/fail.hpp>

namespace wick::rt {

/// One 64-byte-aligned block of memory. Tensors of known size live in it, at offsets that the compiler planned.
class Arena {
 public:
  Arena() = default;

  /// If the environment has WICK_POISON, the bytes start as 0xFF, so that a read before a write shows as NaN.
  explicit Arena(int64_t bytes) {
    constexpr int64_t hugePage = 1 << 21;
    const size_t alignment = bytes >= hugePage / 2 ? hugePage : 64;
    const size_t rounded = (static_cast<size_t>(bytes) / alignment + 1) * alignment;
    if (bytes >= 0) start_ = std::aligned_alloc(alignment, rounded);
    if (start_ == nullptr) fail("out of memory: cannot allocate " + std::to_string(bytes) + " bytes");
#ifdef __linux__
    if (alignment == hugePage) madvise(start_, rounded, MADV_HUGEPAGE);  // fewer address translations; only a hint
#endif
    if (std::getenv("WICK_POISON") != nullptr) std::memset(start_, 0xFF, rounded);
  }
  Arena(Arena&& other) noexcept { std::swap(start_, other.start_); }
  Arena& operator=(Arena&& other) noexcept {
    std::swap(start_, other.start_);
    return *this;
  }
  ~Arena() { std::free(start_); }

  /// The array that starts `byteOffset` bytes into the block.
  template <class T>
  T* at(int64_t byteOffset) const {
    return static_cast<T*>(static_cast<void*>(static_cast<char*>(start_) + byteOffset));
  }

 private:
  void* start_ = nullptr;
};

/// Aligned storage for a tensor whose size is known only at run time. It never shrinks, so a loop soon stops
/// allocating.
template <class T, class Block = Arena>
class Buffer {
 public:
  /// Makes room for a tensor of this shape, a braced list or any range of extents. Growing loses the contents.
  template <class Shape = std::initializer_list<int64_t>>
  T* resize(const Shape& shape) {
    int64_t bytes = sizeof(T);
    for (const int64_t extent : shape) {
      if (extent < 0) fail("a tensor cannot have the negative extent " + std::to_string(extent));
      if (extent == 0) bytes = 0;
    }
    for (const int64_t extent : shape) {
      if (extent > 0 && bytes > INT64_MAX / 2 / extent) fail("a tensor has too many elements to address");
      bytes *= extent;
    }
    if (bytes > capacity_) {
      const int64_t grown = std::exchange(capacity_, -1) * 3 / 2;
      block_ = Block();  // frees the old block first, to keep the peak low
      bytes = bytes > grown ? bytes : grown;
      block_ = Block(bytes);
      capacity_ = bytes;
    }
    return data();
  }

  /// The first element.
  T* data() const { return block_.template at<T>(0); }

  /// Exchanges the storage of two buffers without copying.
  void swap(Buffer& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  Block block_;
  int64_t capacity_ = -1;  // in bytes; -1 without a block, so that an empty tensor gets an address too
};

}  // namespace wick::rt
