#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/native/jumps.hpp>

#include <algorithm>

namespace wick::core::native {
namespace {

size_t openRegions() { return Trace::active() != nullptr ? Trace::active()->frames().size() : 0; }

void runUnless(std::span<const std::reference_wrapper<Jump>> jumps, const std::function<void()>& body, Here here) {
  if (jumps.empty()) return body();
  Jump& jump = jumps.front();
  if (jump.isTaken(here) == false) return runUnless(jumps.subspan(1), body, here);
  bool takenEitherWay = false;
  cond(
      {Rep<bool>::wrap(jump.flag(here)), here}, [] {},
      [&] {
        jump.assumeNotTaken(here);
        runUnless(jumps.subspan(1), body, here);
        takenEitherWay = jump.isTaken(here) == true;
      });
  // Staging must know this, or it would go on past a plain `break` that follows a staged one.
  if (takenEitherWay) jump.take(here);
}

}  // namespace

Jump::Jump() : depth_(openRegions()) {}

bool Jump::isAtHome() const { return openRegions() == depth_; }

void Jump::take(Here here) {
  if (isAtHome() && !flag_) {
    taken_ = true;
    return;
  }
  flag(here);
  flag_->assign(Rep<bool>(true, here).read(), here);
}

std::optional<bool> Jump::isTaken(Line line) {
  if (!flag_) return taken_;
  const Trace& trace = Trace::current();
  const Value value = flag_->read(line);
  if (const auto literal = literalOf(Trace::current().graph(), value)) return *literal != Literal(int64_t{0});
  const auto holdsHere = [&](const auto& known) { return known.second == value && trace.isOpen(known.first); };
  return std::ranges::any_of(knownFalse_, holdsHere) ? std::optional(false) : std::nullopt;
}

Value Jump::flag(Line line) {
  if (!flag_) {
    const OpScope scope("jump", line);
    flag_ = declareOutside(depth_, [&] { return constantOf(int64_t{taken_ ? 1 : 0}, {boolean}); });
    flag_->setLabel("left");
  }
  return flag_->read(line);
}

void Jump::assumeNotTaken(Line line) {
  if (!flag_) return;
  const Trace& trace = Trace::current();
  std::erase_if(knownFalse_, [&](const auto& known) { return !trace.isOpen(known.first); });
  knownFalse_.emplace_back(trace.region(), flag_->read(line));
}

bool unless(const Jumps& jumps, const std::function<void()>& body, Here here) {
  if (std::ranges::any_of(jumps, [&](Jump& jump) { return jump.isTaken(here) == true; })) return false;
  runUnless(jumps, body, here);
  return true;
}

void Result::keep(const std::vector<Value>& values, Line line) {
  const OpScope scope("return", line);
  if (leaves_.empty()) leaves_.assign(values.size(), blank_);
  if (leaves_.size() != values.size()) reject("the function returns different numbers of values");
  for (size_t i = 0; i < values.size(); ++i) leaves_[i].assign(values[i], line);
}

std::vector<Value> Result::kept(Line line) {
  std::vector<Value> values;
  values.reserve(leaves_.size());
  for (Promotion& leaf : leaves_) values.push_back(leaf.readOrZeros(line));
  return values;
}

}  // namespace wick::core::native
