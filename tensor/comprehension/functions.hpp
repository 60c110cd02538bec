#pragma once

#include <wick/tensor/comprehension/statement/statement.hpp>

namespace wick::core::tc {

/// A built-in function or an operator, in Wick's public ops. Its operands all have one dtype.
struct Builtin {
  enum class Takes : uint8_t {
    numbers,  ///< Bools become int32.
    reals,    ///< Integers become floating too.
    truths,
  };

  size_t arity;
  Takes takes;
  std::function<Rep<Tensor>(const Scalars&)> stage;
};

/// Null if there is none. Negation is "neg".
const Builtin* builtinNamed(const std::string& name);

}  // namespace wick::core::tc
