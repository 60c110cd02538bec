#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include <wick/runtime/io/safetensors_reader.hpp>

namespace wick::rt {

/// The safetensors file that came with a program. It is opened when the first tensor is needed.
class StoredWeights {
 public:
  explicit StoredWeights(std::string path) : path_(std::move(path)) {}

  /// The program's own path, with ".safetensors" added.
  static std::string besideProgram() {
    std::string path(4096, '\0');
    const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
    return (length > 0 ? path.substr(0, length) : "model") + ".safetensors";
  }

  template <class T>
  void read(const std::string& name, const Extents& shape, T* into) {
    if (!file_) file_.emplace(path_);
    const StoredArray* array = file_->select(name);
    if (array == nullptr) fail(path_ + ": does not match the model: it has no " + jsonString(name));
    array->expect(shape);
    file_->read(into);
  }

 private:
  std::string path_;
  std::optional<SafetensorsFile> file_;
};

}  // namespace wick::rt
