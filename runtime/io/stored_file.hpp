#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include <wick/runtime/fail.hpp>

namespace wick::rt {

/// The bytes of a regular file, as they are stored.
class StoredFile {
 public:
  explicit StoredFile(std::string path) : StoredFile() {  // delegating makes the destructor run if this body fails
    path_ = std::move(path);
    descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // or a pipe would wait for its writer
    struct stat status {};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) refuse(std::strerror(errno));
    if (!S_ISREG(status.st_mode)) refuse(S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
    size_ = status.st_size;
  }
  StoredFile(const StoredFile&) = delete;
  StoredFile& operator=(const StoredFile&) = delete;
  ~StoredFile() { close(descriptor_); }

  /// Reads `count` bytes, or fewer at the end of the file, and returns how many.
  size_t read(void* into, size_t count) {
    size_t done = 0;
    for (ssize_t got = 1; done < count && got > 0; done += got, position += got) {
      got = pread(descriptor_, static_cast<char*>(into) + done, count - done, position);
      if (got < 0) refuse(std::strerror(errno));
    }
    return done;
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] int64_t size() const { return size_; }

  /// Fails with a line that names the file.
  [[noreturn]] void refuse(const std::string& cause) const { fail(path_ + ": " + cause); }

  int64_t position = 0;  ///< Where the next read starts.

 private:
  StoredFile() = default;

  std::string path_;
  int descriptor_ = -1;
  int64_t size_ = 0;
};

}  // namespace wick::rt
