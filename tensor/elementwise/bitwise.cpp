#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/elementwise/bitwise.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/define.hpp>

namespace wick::core {
namespace {

// These operators bind more loosely than any `Syntax`, so they bring their own brackets.
const Elementwise bitwiseAndOp("bitwise_and", Typing::numeric, {"$T(($0) & ($1))"});
const Elementwise bitwiseOrOp("bitwise_or", Typing::numeric, {"$T(($0) | ($1))"});
const Elementwise bitwiseXorOp("bitwise_xor", Typing::numeric, {"$T(($0) ^ ($1))"});

Rep<Tensor> onEachBit(const Elementwise& ofIntegers, detail::Binary* ofBools, const detail::Operand& a,
                      const detail::Operand& b) {
  const DType dtype = commonType({&a, &b});
  if (dtype.isFloating()) reject("needs integers or bools, not " + std::string(dtype.name()));
  return Rep<Tensor>::wrap(dtype == boolean ? ofBools(a, b) : ofIntegers(a, b));
}

}  // namespace

Rep<Tensor> bitwiseAnd(const TensorArg& a, const detail::Operand& b) {
  const OpScope scope("bitwiseAnd", a.here);
  return onEachBit(bitwiseAndOp, detail::stageAnd, a, b);
}

Rep<Tensor> bitwiseOr(const TensorArg& a, const detail::Operand& b) {
  const OpScope scope("bitwiseOr", a.here);
  return onEachBit(bitwiseOrOp, detail::stageOr, a, b);
}

Rep<Tensor> bitwiseXor(const TensorArg& a, const detail::Operand& b) {
  const OpScope scope("bitwiseXor", a.here);
  return onEachBit(bitwiseXorOp, detail::stageNotEqual, a, b);
}

Rep<Tensor> bitwiseNot(const TensorArg& x) {
  const OpScope scope("bitwiseNot", x.here);
  return x.dtype() == boolean ? !x : bitwiseXor(x, -1);
}

}  // namespace wick::core
