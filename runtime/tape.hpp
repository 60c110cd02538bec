#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include <wick/runtime/fail.hpp>

namespace wick::rt {

/// A sequence that grows at its end. The forward half of a loop or a recursion saves on one what the backward half will
/// need, which takes the place of a continuation's captured variables. Past its end, a tape reads as zeros.
template <class T>
class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() { std::free(block_); }

  /// The number of elements.
  int64_t size() const { return size_; }
  /// Empties the tape but keeps its memory, so a training loop soon stops allocating.
  void clear() { size_ = 0; }

  /// The elements at an offset, where they lie. They move when the tape grows.
  T* at(int64_t offset, int64_t count) {
    if (const int64_t missing = offset + count - size_; missing > 0)
      std::memset(extend(missing), 0, missing * sizeof(T));
    return data_ + offset;
  }
  /// Room for elements at the end, or at an offset, for the caller to fill.
  T* extend(int64_t count) { return place(size_, count); }
  T* place(int64_t offset, int64_t count) {
    if (offset + count > capacity_) grow(offset + count);
    if (offset + count > size_) size_ = offset + count;
    return data_ + offset;
  }
  void write(int64_t offset, const T* values, int64_t count) { copy(place(offset, count), values, count); }

  /// Appends elements.
  void push(T value) { *extend(1) = value; }
  void push(const T* values, int64_t count) { copy(extend(count), values, count); }
  /// Removes the last elements, into `values`.
  void pop(T* values, int64_t count) { copy(values, data_ + (size_ -= count), count); }

  /// The elements at an offset.
  T read(int64_t offset) { return *at(offset, 1); }
  void read(int64_t offset, T* values, int64_t count) { copy(values, at(offset, count), count); }

  /// Adds to the elements at an offset. This is the adjoint of reading them.
  void add(int64_t offset, T value) { *at(offset, 1) += value; }
  void add(int64_t offset, const T* values, int64_t count) {
    T* target = at(offset, count);
    for (int64_t i = 0; i < count; ++i) target[i] += values[i];
  }

 private:
  static void copy(T* to, const T* from, int64_t count) {
    if (count > 0) std::memcpy(to, from, count * sizeof(T));
  }

  // The elements start at a cache line, since kernels work on them where they lie.
  [[gnu::noinline]] void grow(int64_t needed) {
    const int64_t capacity = needed + needed / 2 + 64;
    char* larger = static_cast<char*>(std::realloc(block_, capacity * sizeof(T) + 64));
    if (larger == nullptr)
      fail("out of memory: cannot save " + std::to_string(needed * sizeof(T)) + " bytes for a derivative");
    const size_t padding = -reinterpret_cast<uintptr_t>(larger) % 64;
    if (padding != padding_) std::memmove(larger + padding, larger + padding_, size_ * sizeof(T));
    block_ = larger;
    capacity_ = capacity;
    padding_ = padding;
    data_ = reinterpret_cast<T*>(larger + padding);
  }

  void* block_ = nullptr;
  size_t padding_ = 0;
  T* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace wick::rt
