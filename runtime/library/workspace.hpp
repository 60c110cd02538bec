#pragma once

#include <atomic>
#include <utility>

namespace wick::rt {

/// What kernels keep between calls, such as their scratch memory: at most one object of each type. A context owns one,
/// and lends it to whichever thread is making a call.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    while (first_ != nullptr) delete std::exchange(first_, first_->next);
  }

  /// Lasts for a call. It is false if another thread is making one.
  class Loan {
   public:
    explicit Loan(Workspace& workspace) {
      if (!workspace.lent_.exchange(true, std::memory_order_acquire)) ofThisCall = &workspace;
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      if (ofThisCall != nullptr) std::exchange(ofThisCall, nullptr)->lent_.store(false, std::memory_order_release);
    }
    explicit operator bool() const { return ofThisCall != nullptr; }
  };

  /// The T of the call that this thread is making. It is made from the arguments when it is first asked for.
  template <class T>
  static T& object(const auto&... arguments) {
    Slot*& first = ofThisCall->first_;
    for (Slot* slot = first; slot != nullptr; slot = slot->next)
      if (slot->type == &typeTag<T>) return static_cast<SlotOf<T>*>(slot)->object;
    auto* slot = new SlotOf<T>(arguments...);
    slot->type = &typeTag<T>;
    slot->next = std::exchange(first, slot);
    return slot->object;
  }

 private:
  struct Slot {
    virtual ~Slot() = default;
    const char* type = nullptr;
    Slot* next = nullptr;
  };
  template <class T>
  struct SlotOf : Slot {
    explicit SlotOf(const auto&... arguments) : object{arguments...} {}
    T object;
  };

  template <class T>
  static constexpr char typeTag = 0;                           // only its address counts
  static inline thread_local Workspace* ofThisCall = nullptr;  // null between calls
  Slot* first_ = nullptr;
  std::atomic<bool> lent_ = false;
};

}  // namespace wick::rt
