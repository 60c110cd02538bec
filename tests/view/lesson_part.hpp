// A header of the user's own, for lesson.hpp.
#pragma once

#include <wick/wick.hpp>

namespace wick::test {

inline Rep<Tensor> squash(const Rep<Tensor>& x) {
  return tanh(x);  // marks: squash
}

}  // namespace wick::test
