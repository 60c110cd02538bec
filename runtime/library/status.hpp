#pragma once

#include <cstdio>
#include <cstring>
#include <exception>
#include <new>
#include <string>

#include <wick/runtime/fail.hpp>
#include <wick/runtime/library/interface.hpp>

namespace wick::rt {

/// A failure whose cause is an argument of the C interface.
struct Refusal : Failure {
  Refusal(Status cause, const std::string& message) : Failure(message), status(cause) {}
  Status status;
};

/// Ends the call, unless a pointer that the caller must give is there.
inline void requirePointer(const void* pointer, const char* name) {
  if (pointer == nullptr) throw Refusal(Status::invalidArgument, std::string(name) + " is null");
}

/// Runs the body of a C function, which gives its status, so that no exception leaves it. `error` may be null.
template <class Error, class Body>
Status guarded(Error* error, const Body& body) noexcept {
  const auto tell = [&](Status status, const char* message) {
    if (error != nullptr) std::snprintf(error->message, sizeof(error->message), "%s", message);
    return status;
  };
  try {
    if (error != nullptr) error->message[0] = 0;
    return body();
  } catch (const Refusal& refusal) {
    return tell(refusal.status, refusal.what());
  } catch (const std::bad_alloc&) {
    return tell(Status::outOfMemory, "out of memory");
  } catch (const std::exception& failure) {
    return tell(std::strncmp(failure.what(), "out of memory", 13) == 0 ? Status::outOfMemory : Status::failed,
                failure.what());
  }
}

/// Stands for the file of a library that has no weights and keeps no state.
struct NoWeights {
  explicit NoWeights(const char* path) {
    if (path != nullptr) throw Refusal(Status::badWeights, "this library has no weights: open it with NULL");
  }
};

}  // namespace wick::rt
