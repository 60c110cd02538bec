#pragma once

#include <wick/runtime/library/interface.hpp>

#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace wick::core {

/// A generated library that is loaded into this process and opened. Any number of threads may call it at once: each
/// call borrows a context, and there are as many as there have been calls at one time.
class LoadedLibrary {
 public:
  /// `weights` is empty if there are none. Both files may be removed afterwards.
  LoadedLibrary(const std::filesystem::path& file, const std::string& prefix, const std::filesystem::path& weights);

  /// Calls an entry point.
  rt::Status call(const char* entryPoint, std::span<const rt::InputTensor> inputs, std::span<rt::OutputTensor> outputs,
                  rt::Message& message);

 private:
  using Owned = std::unique_ptr<void, void (*)(void*)>;

  Owned handle_;  // first, so that the code goes last
  Owned model_{nullptr, nullptr};
  rt::Status (*createContext_)(const void*, void**, rt::Message*) = nullptr;
  void (*destroyContext_)(void*) = nullptr;
  rt::Status (*call_)(void*, const char*, const rt::InputTensor*, size_t, rt::OutputTensor*, size_t,
                      rt::Message*) = nullptr;
  std::mutex mutex_;
  std::vector<Owned> idleContexts_;
};

}  // namespace wick::core
