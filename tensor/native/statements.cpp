#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/native/statements.hpp>

#include <algorithm>

namespace wick::core::native {
namespace {

/// Whether a loop makes another trip. Once it has been left, its test does not run.
Condition goesOn(const Jumps& exits, const std::function<Condition()>& test, Here here) {
  const auto uncertain = std::ranges::find_if(exits, [&](Jump& jump) { return jump.isTaken(here) != false; });
  if (uncertain == exits.end()) return test();
  Jump& jump = *uncertain;
  if (jump.isTaken(here) == true) return {false, here};
  const auto stay = [&] {
    jump.assumeNotTaken(here);
    const Condition next = goesOn(exits, test, here);
    const OpScope scope("loop", next.here);
    return Rep<bool>::wrap(next.read());
  };
  return {cond(
              {Rep<bool>::wrap(jump.flag(here)), here}, [&] { return Rep<bool>(false, here); }, stay),
          here};
}

class TripsUntil : public detail::TripRecorder {
 public:
  TripsUntil(Jumps exits, const Rep<int64_t>& count, Here here)
      : exits_(std::move(exits)), count_(count), here_(here), loop_((count > 0).read()) {
    for (Jump& jump : exits_) jump.assumeNotTaken(here);
  }

  Value trip() const override { return loop_.trip(); }
  void close() override {
    const auto more = [&] { return Condition(Rep<int64_t>::wrap(loop_.trip()) + 1 < count_, here_); };
    loop_.close(goesOn(exits_, more, here_).read());
  }

 private:
  Jumps exits_;
  Rep<int64_t> count_;
  Here here_;
  LoopRecorder loop_;
};

}  // namespace

std::optional<bool> plainTruth(Value test) {
  const auto literal = literalOf(Trace::current().graph(), test);
  if (!literal || typeOf(test).dtype != boolean || !typeOf(test).isHostScalar()) return std::nullopt;
  return *literal != Literal(int64_t{0});
}

void Loop::stage(const std::function<Condition()>& test) const {
  bool entered = false;
  const auto trip = [&] {
    entered = true;
    for (Jump& jump : exits) jump.assumeNotTaken(here);
    body();
    if (step) unless(exits, step, here);
  };
  whileLoop([&] { return entered      ? goesOn(exits, test, here)
                         : testsFirst ? test()
                                      : Condition(true, here); }, trip,
            here);
}

void Loop::unroll(const std::function<bool()>& test) const {
  for (bool more = true, tests = testsFirst;; tests = true) {
    const auto trip = [&] {
      more = !tests || test();
      if (more) body();
      if (more && step) unless(exits, step, here);
    };
    if (!unless(exits, trip, here) || !more) return;
  }
}

detail::RecordTrips tripsUntil(const Jumps& exits, Here here) {
  return [=](const Rep<int64_t>& count) { return std::make_unique<TripsUntil>(exits, count, here); };
}

}  // namespace wick::core::native
