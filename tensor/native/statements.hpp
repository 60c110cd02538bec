#pragma once

#include <wick/staging/recursive.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/native/jumps.hpp>

// What the rewriter puts in place of C++'s own control flow. Each form is the combinator where its test is staged, and
// the C++ statement where that is plain, so one rewritten template serves both.

namespace wick::core::native {

/// A staged value as a test. A number is true unless it is zero.
template <StagedValue S>
Condition truthOf(const S& test, Here here) {
  using T = typename S::Staged;
  if constexpr (std::same_as<T, bool> || std::same_as<T, Tensor>) {
    return {test, here};
  } else {
    return {Rep<bool>(test, here), here};
  }
}

/// The value of a test that a plain operand has decided, as in `i > 0 && v[i - 1] > 0`. The arm that it rules out may
/// not be safe to stage.
std::optional<bool> plainTruth(Value test);

/// `if (test) whenTrue(); else whenFalse();`, and `test ? whenTrue() : whenFalse()`.
template <class Test, class Then, class Else>
auto branch(const Test& test, const Then& whenTrue, const Else& whenFalse, Here here = Here::current()) {
  if constexpr (StagedValue<Test>) {
    using Chosen = decltype(cond(truthOf(test, here), whenTrue, whenFalse));
    if (const auto known = plainTruth(test.read(here))) return *known ? Chosen(whenTrue()) : Chosen(whenFalse());
    return cond(truthOf(test, here), whenTrue, whenFalse);
  } else {
    return test ? whenTrue() : whenFalse();
  }
}

/// `if (test) whenTrue();`
template <class Test, class Then>
void branch(const Test& test, const Then& whenTrue, Here here = Here::current()) {
  branch(
      test, whenTrue, [] {}, here);
}

/// `a && b()`, or with `Or`, `a || b()`. Tensors go element by element, so both are computed.
template <bool Or, class A, class B>
auto shortCircuit(const A& a, const B& b, Here here) {
  using Second = std::invoke_result_t<B>;
  if constexpr (!std::same_as<decltype(a && b()), Rep<bool>>) {
    return Or ? a || b() : a && b();
  } else {
    const auto decided = [&] { return Rep<bool>(Or, here); };
    const auto second = [&] {
      if constexpr (StagedValue<Second>) {
        return Rep<bool>::wrap(truthOf(b(), here).read());
      } else {
        return Rep<bool>(static_cast<bool>(b()), here);
      }
    };
    if constexpr (Or) {
      return branch(a, decided, second, here);
    } else {
      return branch(a, second, decided, here);
    }
  }
}

template <class A, class B>
auto both(const A& a, const B& b, Here here = Here::current()) {
  return shortCircuit<false>(a, b, here);
}

template <class A, class B>
auto either(const A& a, const B& b, Here here = Here::current()) {
  return shortCircuit<true>(a, b, here);
}

/// The parts of a loop. `exits` are its `break` and its function's `return`.
struct Loop {
  const Jumps& exits;
  std::function<void()> step, body;
  bool testsFirst;
  Here here;

  void stage(const std::function<Condition()>& test) const;
  /// With a plain test the loop unrolls, and each trip runs unless one before it has left.
  void unroll(const std::function<bool()>& test) const;

  template <class Test>
  void run(const Test& test) const {
    if constexpr (StagedValue<std::invoke_result_t<Test>>) {
      stage([&] { return truthOf(test(), here); });
    } else {
      unroll([&] { return static_cast<bool>(test()); });
    }
  }
};

/// `while (test()) body();`
template <class Test>
void loop(const Jumps& exits, const Test& test, std::function<void()> body, Here here = Here::current()) {
  Loop{exits, {}, std::move(body), true, here}.run(test);
}

/// `for (; test(); step()) body();`
template <class Test>
void loop(const Jumps& exits, const Test& test, std::function<void()> step, std::function<void()> body,
          Here here = Here::current()) {
  Loop{exits, std::move(step), std::move(body), true, here}.run(test);
}

/// `do body(); while (test());`
template <class Test>
void doLoop(const Jumps& exits, std::function<void()> body, const Test& test, Here here = Here::current()) {
  Loop{exits, {}, std::move(body), false, here}.run(test);
}

/// `for (; i < end; ++i) body();`, where the body changes neither. The number of trips is then known before the first.
template <class Counter, class End, class Body>
void countUp(Counter& i, const End& end, const Body& body, Here here = Here::current()) {
  if constexpr (StagedValue<Counter>) {
    forLoop({i, here}, {end, here}, [&](const Rep<int64_t>& trip) {
      i.rebind(trip.read());
      body();
    });
  } else {
    for (; i < end; ++i) body();
  }
}

/// Records a loop of at most `count` trips, which ends once one of the exits is taken.
detail::RecordTrips tripsUntil(const Jumps& exits, Here here);

/// A range that a staged range-for can leave. A resumable loop instead makes all its trips, and skips their bodies.
template <class Range>
decltype(auto) until(const Jumps& exits, Range&& items, Here here = Here::current()) {
  if constexpr (detail::isA<std::remove_cvref_t<Range>, Sequence>) {
    const auto start = [=] {
      auto pass = items.start();
      if (pass.record) {
        for (Jump& jump : exits) jump.flag(here);
      } else {
        pass.record = tripsUntil(exits, here);
      }
      return pass;
    };
    return std::remove_cvref_t<Range>(start, "for", here);
  } else {
    return static_cast<Range>(std::forward<Range>(items));  // a temporary must outlive this call
  }
}

/// A function that calls itself through the first argument of `body`.
template <class R, class Body>
auto recursion(const Body& body, Here here = Here::current()) {
  return [&body, here]<class... Arguments>(const Arguments&... arguments) -> R {
    if constexpr (holdsStaged<R>()) {
      return recursive<Passed<R>(Passed<Arguments>...)>(body, here)(arguments...);
    } else {
      const std::function<R(Arguments...)> self = [&](Arguments... each) { return body(std::cref(self), each...); };
      return self(arguments...);
    }
  };
}

}  // namespace wick::core::native
