#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/staging/error.hpp>

namespace wick::core {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view verb, const fs::path& path, int code = errno) {
  throw Error(fmt::format("cannot {} {}: {}", verb, path.native(), std::strerror(code)));
}

// Each of these returns false, with the cause in errno, if it fails.
bool readAll(int descriptor, std::string& bytes) {
  std::array<char, 65536> block{};
  for (;;) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count == 0) return true;
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.append(block.data(), count);
  }
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool writeInPlace(const fs::path& path, std::string_view bytes, FileKind kind) {
  const mode_t mode = kind == FileKind::program ? 0777 : 0666;
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  if (descriptor < 0) return false;
  const bool written = writeAll(descriptor, bytes);
  return ::close(descriptor) == 0 && written;
}

int openFolder(const fs::path& path) { return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); }

}  // namespace

std::string readFile(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("read", path);
  std::string bytes;
  const int code = readAll(descriptor, bytes) ? 0 : errno;
  ::close(descriptor);
  if (code != 0) fail("read", path, code);
  return bytes;
}

void writeFile(const fs::path& path, std::string_view bytes, FileKind kind) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (!writeInPlace(path, bytes, kind)) fail("write", path);
    return;
  }
  // A rename is atomic only within one file system, so the draft lies beside its target.
  const fs::path target = fs::exists(status) ? fs::canonical(path) : path;
  const fs::path draft = target.parent_path() / fmt::format(".{}{}", TempDir::prefix, ::gettid());
  if (writeInPlace(draft, bytes, kind) && ::rename(draft.c_str(), target.c_str()) == 0) return;
  const int code = errno;
  ::unlink(draft.c_str());
  fail("write", path, code);
}

void writeList(const fs::path& path, const std::vector<std::string>& items) {
  std::string bytes;
  for (const std::string& item : items) bytes.append(item).push_back('\0');
  writeFile(path, bytes);
}

std::vector<std::string> readList(const fs::path& path) {
  const std::string bytes = readFile(path);
  std::vector<std::string> items;
  for (size_t start = 0; start < bytes.size(); start += items.back().size() + 1) items.emplace_back(&bytes[start]);
  return items;
}

TempDir::TempDir(const fs::path& parent) {
  // Until it is locked, a new folder looks abandoned, and another process may remove it.
  for (;;) {
    std::string name = fs::absolute(parent) / fmt::format("{}XXXXXX", prefix);
    if (::mkdtemp(name.data()) == nullptr) fail("make a folder in", parent);
    path_ = name;
    descriptor_ = openFolder(path_);
    if (descriptor_ < 0 && errno != ENOENT) fail("open", path_);
    if (descriptor_ < 0) continue;
    const bool taken = ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && ::access(name.c_str(), F_OK) == 0) return;
    ::close(descriptor_);
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  ::close(descriptor_);
}

void TempDir::removeAbandoned(const fs::path& parent) {
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code gone;
  for (const auto& folder : fs::directory_iterator(parent, gone)) {
    const int descriptor = folder.path().filename().native().starts_with(prefix) ? openFolder(folder) : -1;
    if (descriptor < 0) continue;
    // On a file system without locks, age has to tell.
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0 ||
        (errno != EWOULDBLOCK && folder.last_write_time(gone) < yesterday))
      fs::remove_all(folder, gone);
    ::close(descriptor);
  }
}

}  // namespace wick::core
