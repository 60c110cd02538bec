#pragma once

#include <wick/backends/jit/call.hpp>
#include <wick/backends/jit/loaded_library.hpp>
#include <wick/backends/jit/options.hpp>

namespace wick::core::detail {

/// A jitted function's code for one set of dtypes and shapes: a library with one entry point.
struct Specialization {
  /// What is known of a result before the call. It has no shape if that depends on the arguments' values.
  struct Result {
    DType dtype;
    std::optional<HostShape> shape;
  };

  /// The entry point takes the leaves of the arguments, and then the seed of its random numbers.
  static constexpr const char* entryPoint = "jit";

  /// Stages the body while holding `staging`, and compiles it unless the cache has it.
  Specialization(std::span<const HostView> arguments, const JitBody& body, const JitOptions& options,
                 std::mutex& staging, Line line);

  std::vector<Result> results;
  std::vector<size_t> groups;  ///< As in `JitResults`.
  bool wasCompiled = false;
  std::optional<LoadedLibrary> library;
};

}  // namespace wick::core::detail
