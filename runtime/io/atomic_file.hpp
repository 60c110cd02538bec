#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include <wick/runtime/fail.hpp>

namespace wick::rt {

/// A file that takes the place of `path` whole or not at all. It is written as `path.partial`: one name, so that the
/// next run takes over what a killed one left, and locked, so that two programs take turns.
class AtomicFile {
 public:
  /// Makes the folders that are missing. A symbolic link is followed, and an old file's permissions are kept.
  explicit AtomicFile(const std::string& path) : AtomicFile() {  // delegating makes the destructor run on a failure
    std::array<char, PATH_MAX> real{};
    path_ = realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
    partial_ = path_ + ".partial";
    struct stat old {
    }, opened{}, named{};
    const bool exists = stat(path_.c_str(), &old) == 0;
    if (path_.empty() || path_.ends_with('/') || (exists && !S_ISREG(old.st_mode)))
      fail(path + ": cannot be written: it does not name a regular file");
    for (size_t end = path_.find('/', 1); end != std::string::npos; end = path_.find('/', end + 1))
      check(mkdir(path_.substr(0, end).c_str(), 0777) == 0 || errno == EEXIST);
    while (!locked_) {  // whoever held the lock may have renamed the file meanwhile
      close(std::exchange(descriptor_, -1));
      check((descriptor_ = open(partial_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) >= 0);
      if (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;  // some file systems have no locks
      check(fstat(descriptor_, &opened) == 0);
      locked_ = stat(partial_.c_str(), &named) == 0 && named.st_ino == opened.st_ino;
    }
    check(ftruncate(descriptor_, 0) == 0);
    if (exists) fchmod(descriptor_, (old.st_mode & 0777) | S_IRUSR | S_IWUSR);
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() {
    if (locked_) unlink(partial_.c_str());
    close(descriptor_);
  }

  void write(const void* bytes, size_t count) {
    if (rlimit most{}; getrlimit(RLIMIT_FSIZE, &most) == 0 && position + count > most.rlim_cur)
      fail(path_ + ": cannot be written: " + std::strerror(EFBIG));  // the attempt would raise a signal
    for (ssize_t put = 0; count > 0; count -= put, position += put, bytes = static_cast<const char*>(bytes) + put)
      check((put = pwrite(descriptor_, bytes, count, position)) >= 0);
  }

  /// Puts the file in its place, where it also outlasts a power cut.
  void commit() {
    check(fsync(descriptor_) == 0 && std::rename(partial_.c_str(), path_.c_str()) == 0);
    locked_ = false;
    close(std::exchange(descriptor_, -1));
    descriptor_ = open((path_.substr(0, path_.rfind('/') + 1) + ".").c_str(), O_RDONLY | O_CLOEXEC);
    check(descriptor_ < 0 || fsync(descriptor_) == 0 || errno == EINVAL);  // not every folder can be synchronised
  }

  int64_t position = 0;  ///< Where the next write starts.

 private:
  AtomicFile() = default;

  void check(bool succeeded) const {
    if (const int cause = errno; !succeeded) fail(path_ + ": cannot be written: " + std::strerror(cause));
  }

  std::string path_, partial_;
  int descriptor_ = -1;
  bool locked_ = false;
};

}  // namespace wick::rt
