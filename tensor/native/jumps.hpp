#pragma once

#include <wick/staging/control_flow.hpp>
#include <wick/staging/record/promotion.hpp>
#include <wick/tensor/native/variables.hpp>

#include <functional>
#include <memory>
#include <vector>

// The graph has no jumps. A `break`, `continue` or `return` sets a flag, and what it would skip runs unless that is
// set.

namespace wick::core::native {

/// Whether a jump has been taken. It is a plain bool until one is taken under a staged condition.
class Jump {
 public:
  Jump();
  Jump(const Jump&) = delete;
  Jump& operator=(const Jump&) = delete;
  ~Jump() = default;

  void take(Here here = Here::current());

  /// What staging knows of it here. Nothing if only the program can tell.
  std::optional<bool> isTaken(Line line);
  /// The flag as a host bool. From now on it is a variable.
  Value flag(Line line);
  /// Notes that the flag's present value is false in the innermost region.
  void assumeNotTaken(Line line);

 protected:
  /// Whether no staged region has opened since this was made.
  bool isAtHome() const;

 private:
  size_t depth_;
  bool taken_ = false;
  std::shared_ptr<Variable> flag_;
  std::vector<std::pair<RegionId, Value>> knownFalse_;
};

using Jumps = std::vector<std::reference_wrapper<Jump>>;

/// Runs `body` unless one of the jumps has been taken. Returns false if staging knows that one has.
bool unless(const Jumps& jumps, const std::function<void()>& body, Here here = Here::current());

/// An early `return`, with its value.
class Result : public Jump {
 public:
  template <class R>
  void give(R value, Here here = Here::current()) {
    if (!isAtHome()) {
      if constexpr (holdsStaged<R>()) {
        keep(leavesOf(value, here), here);
      } else {
        throw Error(here, "a value that is returned under a staged condition must be staged",
                    "return a Rep, or a tuple or a WICK_STRUCT of them");
      }
    }
    example_ = std::make_shared<Passed<R>>(std::move(value));
    take(here);
  }

  /// The value that was given, in a function that cannot end without one.
  template <class R>
  Passed<R> value(Here here = Here::current()) {
    if (!example_) throw Error(here, "the function ends without returning a value");
    Passed<R>& example = *static_cast<Passed<R>*>(example_.get());
    if constexpr (holdsStaged<R>()) {
      if (!leaves_.empty()) rebindLeaves(example, kept(here));
    }
    return example;
  }

  /// The value that was given, or else that of the rest of the function.
  template <class Rest, class R = std::invoke_result_t<Rest>>
  Passed<R> orElse(const Rest& rest, Here here = Here::current()) {
    const std::optional<bool> given = isTaken(here);
    if constexpr (holdsStaged<R>()) {
      const auto early = [&] { return value<R>(here); };
      if (!given) return cond({Rep<bool>::wrap(flag(here)), here}, early, [&]() -> Passed<R> { return rest(); });
    }
    if (given == true) return value<R>(here);
    return rest();
  }

 private:
  void keep(const std::vector<Value>& values, Line line);
  std::vector<Value> kept(Line line);

  Promotion blank_{{}, "result"};  // made here, where the variables for the leaves belong
  std::vector<Promotion> leaves_;
  std::shared_ptr<void> example_;
};

}  // namespace wick::core::native
