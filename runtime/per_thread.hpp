#pragma once

namespace wick::rt {

/// The calling thread's own T, which is made from the arguments when it is first asked for.
template <class T>
T& perThread(const auto&... arguments) {
  thread_local T object{arguments...};
  return object;
}

}  // namespace wick::rt
