#pragma once

#include <doctest/doctest.h>

#include <wick/wick.hpp>

#include "support/program.hpp"

namespace wick::test {

template <class T = float>
std::vector<T> listOf(const HostView& view) {
  const auto elements = view.elements<T>();
  return {elements.begin(), elements.end()};
}

/// Checks that `work` throws a wick::Error whose message has all these parts.
inline void checkError(const std::function<void()>& work, const std::vector<std::string>& parts) {
  std::string message = "no error";
  try {
    work();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string& part : parts) CHECK_MESSAGE(contains(message, part), message, " lacks ", part);
}

using Floats = std::vector<float>;

}  // namespace wick::test
