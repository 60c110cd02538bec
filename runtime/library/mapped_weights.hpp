#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <wick/runtime/io/safetensors_reader.hpp>
#include <wick/runtime/library/status.hpp>
#include <wick/runtime/memory.hpp>

namespace wick::rt {

/// Bytes in memory, to be read as a `StoredFile` is.
struct FileInMemory {
  std::string name;
  std::string_view bytes;
  int64_t position = 0;

  size_t read(void* into, size_t count) {
    const size_t copied = bytes.copy(static_cast<char*>(into), count, position);
    position += static_cast<int64_t>(copied);
    return copied;
  }
  [[nodiscard]] const std::string& path() const { return name; }
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(bytes.size()); }
  [[noreturn]] void refuse(const std::string& cause) const { fail(name + ": " + cause); }
};

/// A safetensors file that is mapped into memory, or is part of the library. Its const members are safe on any thread.
class MappedWeights {
 public:
  using Entries = decltype(Safetensors<FileInMemory>::entries);

  /// The key in a file's metadata which says that it holds a context's whole state. Its value is a version.
  static constexpr const char* stateKey = "wick.state";

  /// With no path it has the embedded bytes, if there are any.
  explicit MappedWeights(const char* path, std::string_view embedded = {})
      : file_{path != nullptr ? path : "the embedded weights", embedded} {
    blamingTheFile([&] {
      if (path != nullptr) map();
      if (!isOpen()) return;
      Safetensors<FileInMemory> header(file_);
      entries_ = std::move(header.entries);
      if (const auto found = header.metadata.find(stateKey); found != header.metadata.end())
        stateVersion_ = found->second;
      std::memcpy(&start_, file_.bytes.data(), sizeof(start_));
      start_ += sizeof(start_);
    });
  }

  [[nodiscard]] const Entries& entries() const { return entries_; }

  /// Whether the file holds a whole state. If not, it must have given some weight, or it is another model's.
  [[nodiscard]] bool holdsState() const {
    blamingTheFile([&] {
      if (isOpen() && stateVersion_.empty() && !gaveWeights_)
        file_.refuse("holds no state, and no weight of this model");
      if (!stateVersion_.empty() && stateVersion_ != "1")
        file_.refuse("holds a state of version " + jsonString(stateVersion_) + ", and this library knows only 1");
    });
    return !stateVersion_.empty();
  }

  /// Whether the file may lack the weights that have a fallback, since it shows by others that it is the right one.
  bool mayStartFresh = false;

  /// What the file says of a tensor that must be there, with this shape.
  const Entries::mapped_type& require(const std::string& name, const Extents& shape) const {
    const auto found = entries_.find(name);
    blamingTheFile([&] {
      if (!isOpen()) fail("this library needs a file of weights, which has " + jsonString(name));
      if (found == entries_.end()) file_.refuse("has no tensor " + jsonString(name));
      if (found->second.width == 0) found->second.refuse("has a dtype other than BOOL, BF16, F16 to F64 or an integer");
      found->second.expect(shape);
    });
    return found->second;
  }

  /// A tensor's elements, in place if they have this type and are aligned, and else in a copy. `fallback` is for a
  /// library that was opened without a file.
  template <class T>
  [[gnu::noinline]] const T* find(const char* name, std::initializer_list<int64_t> shape, const T* fallback = nullptr) {
    if (fallback != nullptr && startsFresh(name)) return fallback;
    const auto& entry = require(name, shape);
    gaveWeights_ = true;
    const void* place = file_.bytes.data() + start_ + entry.offsets[0];
    if (entry.kind == kindOf<T> && entry.kind != 'b' && entry.width == sizeof(T) &&
        reinterpret_cast<uintptr_t>(place) % sizeof(T) == 0)
      return static_cast<const T*>(place);
    T* copy = copies_.emplace_back(entry.count() * static_cast<int64_t>(sizeof(T))).template at<T>(0);
    read(name, shape, copy);
    return copy;
  }

  /// The same for a tensor with no axes.
  template <class T>
  T scalar(const char* name, std::optional<T> fallback = {}) {
    return *find<T>(name, {}, fallback ? &*fallback : nullptr);
  }

  /// Copies a tensor, and converts its elements.
  template <class T>
  void read(const std::string& name, const Extents& shape, T* into) const {
    const auto& entry = require(name, shape);
    FileInMemory reader{file_.name, file_.bytes, start_ + entry.offsets[0]};
    blamingTheFile([&] { entry.read(reader, into, 0, entry.count()); });
  }

 private:
  struct Unmapper {
    size_t bytes;
    void operator()(void* start) const { munmap(start, bytes); }
  };

  static void blamingTheFile(const auto& work) {
    try {
      work();
    } catch (const Failure& failure) {
      throw Refusal(Status::badWeights, failure.what());
    }
  }

  [[nodiscard]] bool isOpen() const { return !file_.bytes.empty(); }

  void map() {
    const StoredFile file(file_.name);
    const auto bytes = static_cast<size_t>(file.size());
    if (bytes == 0) file.refuse("is empty");
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (start == MAP_FAILED) file.refuse(std::string("cannot be mapped: ") + std::strerror(errno));
    mapping_ = {start, Unmapper{bytes}};
    file_.bytes = {static_cast<const char*>(start), bytes};
    if (file_.bytes.starts_with("version https://git-lfs")) file.refuse("is a Git LFS pointer: run git lfs pull");
  }

  /// Whether a weight that has a fallback is to take it. Either all do, or none.
  bool startsFresh(const char* name) {
    const bool lacks = !isOpen() || (mayStartFresh && !entries_.contains(name));
    if (lacks && fresh_ != false) return *(fresh_ = true);
    if (fresh_ == true)
      throw Refusal(Status::badWeights, file_.name + ": has " + jsonString(name) + ", but not all the trained weights");
    return *(fresh_ = false);
  }

  FileInMemory file_;
  std::unique_ptr<void, Unmapper> mapping_{nullptr, Unmapper{0}};
  Entries entries_;
  int64_t start_ = 0;  // of the tensors
  std::vector<Arena> copies_;
  std::optional<bool> fresh_;
  std::string stateVersion_;
  bool gaveWeights_ = false;
};

}  // namespace wick::rt
