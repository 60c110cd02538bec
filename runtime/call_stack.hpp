#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include <wick/runtime/fail.hpp>
#include <wick/runtime/tape.hpp>

namespace wick::rt {

/// The frames of a staged recursion. They are on the heap, so its depth does not depend on the native stack.
class CallStack {
 public:
  /// Frames may take 1 GiB in all, or as many MiB as the environment's WICK_STACK_MB gives.
  CallStack() {
    const char* given = std::getenv("WICK_STACK_MB");
    if (given == nullptr) return;
    char* end = nullptr;
    limitMiB_ = std::strtoll(given, &end, 10);
    if (*end != '\0' || limitMiB_ < 1) fail("WICK_STACK_MB must be a positive whole number");
  }

  /// Drops every frame.
  void clear() { words_.clear(); }

  /// Saves scalars, and restores the same list.
  template <class... T>
  void push(const T&... values) {
    (words_.push(toWord(values)), ...);
  }
  template <class... T>
  void pop(T&... values) {
    uint64_t words[sizeof...(T)];
    words_.pop(words, sizeof...(T));
    const uint64_t* next = words;
    (std::memcpy(&values, next++, sizeof values), ...);
  }

  /// Notes where a call is to resume. `bytesElsewhere` is what the frames keep on tapes, and `where` is the call's
  /// line.
  void enter(int resumeAt, int64_t bytesElsewhere, const char* where) {
    if (words_.size() == 0) bytesBefore_ = bytesElsewhere;
    push(resumeAt);
    if ((words_.size() * 8 + bytesElsewhere - bytesBefore_) >> 20 >= limitMiB_) {
      fail(std::string(where).append(": the recursion's frames have reached the limit of ") +
           std::to_string(limitMiB_) + " MiB; if it does end, raise WICK_STACK_MB");
    }
  }

  /// Where the innermost call is to resume.
  int leave() {
    int resumeAt = 0;
    pop(resumeAt);
    return resumeAt;
  }

 private:
  template <class T>
  static uint64_t toWord(const T& value) {
    uint64_t word = 0;
    std::memcpy(&word, &value, sizeof value);
    return word;
  }

  Tape<uint64_t> words_;
  int64_t bytesBefore_ = 0;  // what was on the tapes before the outermost call
  int64_t limitMiB_ = 1024;
};

}  // namespace wick::rt
