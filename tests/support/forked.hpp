#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace wick::test {

/// Runs `work` in a process of its own, whose status is 0 if that returns true.
inline pid_t forked(const std::function<bool()>& work) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  try {
    ::_exit(work() ? 0 : 1);
  } catch (...) {
    ::_exit(2);
  }
}

/// Waits for it, and gives its status, or 128 plus the signal that ended it.
inline int statusOf(pid_t child) {
  int state = 0;
  ::waitpid(child, &state, 0);
  return WIFSIGNALED(state) ? 128 + WTERMSIG(state) : WEXITSTATUS(state);
}

}  // namespace wick::test
