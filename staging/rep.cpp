#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/promotion.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/rep.hpp>

#include <fmt/core.h>

namespace wick::core::detail {

namespace {

/// Null if the promotion has ended, as it has for a handle that moved away in its vector's memory.
Promotion* findPromotion(uint32_t trace, uint32_t number) {
  Trace* active = Trace::active();
  return number != 0 && active != nullptr && active->serial() == trace ? active->promotions[number].get() : nullptr;
}

}  // namespace

Handle::Handle() noexcept : home_(Trace::active() != nullptr ? Trace::active()->region() : Graph::root()) {}

Handle::Handle(Value value) noexcept : Handle() { rebind(value); }

Handle::Handle(const Handle& other) noexcept : Handle() {
  value_ = other.current();
  trace_ = other.trace_;
}

Value Handle::current(Line line) const {
  Promotion* promotion = findPromotion(trace_, promotion_);
  return promotion != nullptr ? promotion->read(line) : value_;
}

void Handle::rebind(Value value) noexcept {
  value_ = value;
  promotion_ = 0;
  trace_ = Trace::active() != nullptr ? Trace::active()->serial() : 0;
}

Value Handle::read(Line line) const {
  Trace& trace = Trace::current(line);
  const Value value = current(line);
  if (!value)
    throw Error(trace.origin().op.empty() ? trace.inSnippet(line) : trace.origin().line,
                "a Rep is used before it is given a value",
                "where a staged branch or loop may not assign it, give it a value before that");
  trace.checkOpen(trace_, trace_ == trace.serial() ? trace.graph()[value].region : RegionId(), "a Rep", line);
  return value;
}

void Handle::assign(const Handle& other, Line line) {
  Trace& trace = Trace::current(line);
  if (Promotion* promotion = findPromotion(trace_, promotion_)) return promotion->assign(other.read(line), line);
  if (home_ < trace.region()) {  // regions are numbered as they open
    const Origin& region = trace.frames().back().origin;
    throw Error(trace.inSnippet(line),
                fmt::format("a Rep from outside is assigned inside the {} at {}", region.op, region.line.str()),
                "declare it as a Var, which carries a value out of a loop, a branch or a differentiated function");
  }
  value_ = other.current(line);
  trace_ = other.trace_;
  promotion_ = 0;
}

uint32_t Handle::promote(const std::string& label) {
  Trace* trace = Trace::active();
  if (trace == nullptr || findPromotion(trace_, promotion_) != nullptr || home_ < trace->region()) return 0;
  const bool usable = value_ && trace_ == trace->serial() && trace->isOpen(trace->graph()[value_].region);
  trace->promotions.push_back(std::make_shared<Promotion>(usable ? value_ : Value(), label));
  rebind({});
  return promotion_ = static_cast<uint32_t>(trace->promotions.size() - 1);
}

bool Handle::demote(uint32_t promotion) {
  if (promotion_ != promotion) return false;
  rebind(current());
  return true;
}

Value scalarLiteral(const Literal& value, DType dtype, Line line) {
  const OpScope scope("constant", line);
  return constantOf(value, {dtype});
}

Value tensorLiteral(const Literal& value, DType dtype, Line line) {
  const OpScope scope("constant", line);
  return constantOf(value, {dtype, {}, Trace::current().defaultPlacement});
}

Value scalarCast(Value value, DType dtype, Line line) {
  if (typeOf(value).dtype == dtype) return value;
  const OpScope scope("cast", line);
  return castTo(value, dtype);
}

Value dimValue(const Dim& dim, Line line) {
  const OpScope scope("size", line);
  return valueOf(dim);
}

const Type& tensorType(Value value) { return typeOf(value); }

Value tensorSize(Value value, int64_t axis, Line line) {
  const OpScope scope("size", line);
  const Type& type = typeOf(value);
  return valueOf(type.shape[checkedAxis(axis, type.rank(), type)]);
}

Value userTransfer(Value value, Placement placement, std::string_view op, Line line) {
  const OpScope scope(op, line);
  Trace::current().noteTransfer();
  return moveTo(value, placement);
}

}  // namespace wick::core::detail
