#pragma once

#include <wick/runtime/library/workspace.hpp>

namespace wick::rt {

/// A library carries this in place of runtime/per_thread.hpp, so that it leaves nothing behind in its callers' threads.
template <class T>
T& perThread(const auto&... arguments) {
  return Workspace::object<T>(arguments...);
}

}  // namespace wick::rt
