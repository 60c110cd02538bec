#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <wick/codegen/toolchain/cache.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/staging/error.hpp>

namespace wick::core {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

// The root may be a folder that holds other things, and those are never removed.
bool isEntryName(const std::string& name) {
  return name.size() == CacheKey().digits().size() && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Without this, a power cut could keep an entry's name and lose its bytes.
void flushToDisk(const fs::path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fdatasync(descriptor);
  ::close(descriptor);
}

}  // namespace

// An entry's lock is one byte of an empty file, at an offset taken from its name, so locks leave nothing behind. The
// kernel frees those of a killed process.
Cache::Hold::Hold(const fs::path& locks, const std::string& entry, bool wait)
    : descriptor_(::open(locks.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  struct flock byte {};
  byte.l_type = F_WRLCK;
  byte.l_start = std::stoll(entry.substr(0, 15), nullptr, 16);
  byte.l_len = 1;
  while (::fcntl(descriptor_, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte) != 0) {
    refused_ = errno == EAGAIN;
    if (errno != EINTR) break;
  }
}

// Closing alone would leave the lock with a child that another thread has forked.
Cache::Hold::~Hold() {
  struct flock all {};
  all.l_type = F_UNLCK;
  ::fcntl(descriptor_, F_OFD_SETLK, &all);
  ::close(descriptor_);
}

Cache::Cache(const fs::path& root, uint64_t limit, std::chrono::seconds grace)
    : entries_(fs::absolute(root) / "entries"),
      scratch_(fs::absolute(root) / "scratch"),
      locks_(fs::absolute(root) / "locks"),
      limit_(limit),
      grace_(grace) {
  for (const fs::path& folder : {entries_, scratch_}) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error)
      throw Error(
          fmt::format("cannot use {} for the cache: {}\n  hint: set WICK_CACHE_DIR to a folder that you can write",
                      root.native(), error.message()));
  }
}

fs::path Cache::usersFolder() {
  if (const auto own = environmentVariable("WICK_CACHE_DIR"); !own.empty()) return own;
  if (const auto shared = environmentVariable("XDG_CACHE_HOME"); !shared.empty()) return fs::path(shared) / "wick";
  if (const auto home = environmentVariable("HOME"); !home.empty()) return fs::path(home) / ".cache/wick";
  throw Error("there is no folder for the cache\n  hint: set WICK_CACHE_DIR or HOME");
}

uint64_t Cache::usersLimit() {
  const std::string text = environmentVariable("WICK_CACHE_MB");
  uint32_t megabytes = 1024;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, megabytes);
  if (!text.empty() && (parsed.ec != std::errc() || parsed.ptr != end))
    throw Error(fmt::format("WICK_CACHE_MB must be a whole number of megabytes, not '{}'", text));
  return uint64_t{megabytes} << 20;
}

// An entry's modification time is its last use.
std::optional<fs::path> Cache::find(const CacheKey& key) const {
  const fs::path entry = entries_ / key.digits();
  std::error_code absent;
  fs::last_write_time(entry, Clock::now(), absent);
  return absent ? std::nullopt : std::optional(entry);
}

TempDir Cache::scratch() const { return TempDir(scratch_); }

fs::path Cache::store(const CacheKey& key, const fs::path& file) const {
  fs::path entry = entries_ / key.digits();
  flushToDisk(file);
  fs::last_write_time(file, Clock::now());
  fs::rename(file, entry);
  tidy();
  return entry;
}

// A file may vanish at any moment, because other processes tidy up too.
void Cache::tidy() const {
  TempDir::removeAbandoned(scratch_);

  std::vector<std::pair<fs::file_time_type, fs::path>> byUse;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(entries_))
    if (isEntryName(entry.path().filename())) byUse.emplace_back(entry.last_write_time(gone), entry.path());
  std::sort(byUse.rbegin(), byUse.rend());

  uint64_t total = 0;
  for (const auto& [used, path] : byUse) {
    const uint64_t size = fs::file_size(path, gone);
    if (gone) continue;
    total += size;
    if (total <= limit_) continue;
    const Hold hold(locks_, path.filename(), false);
    if (!hold.refused_ && fs::last_write_time(path, gone) < Clock::now() - grace_) fs::remove(path, gone);
  }
}

}  // namespace wick::core
