#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <wick/codegen/toolchain/cache_key.hpp>
#include <wick/codegen/toolchain/files.hpp>

namespace wick::core {

/// Files named by what they were made from. Any number of processes may share one, and be killed at any point: an entry
/// is made in a scratch folder and appears by a rename, so it is whole or absent.
class Cache {
 public:
  /// While one lives, its entry is not removed, and any other thread or process that asks to hold it waits. That only
  /// saves work, so on a file system without locks it does nothing.
  class Hold {
   public:
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    friend Cache;
    Hold(const std::filesystem::path& locks, const std::string& entry, bool wait);

    int descriptor_;
    bool refused_ = false;  ///< Without `wait`: another has it.
  };

  /// Uses the folder `root`, creating it if need be. Beyond `limit` bytes, the entries longest unused go, except those
  /// used within `grace`, which another process may be about to start.
  Cache(const std::filesystem::path& root, uint64_t limit, std::chrono::seconds grace = std::chrono::minutes(1));

  /// $WICK_CACHE_DIR, $XDG_CACHE_HOME/wick or ~/.cache/wick.
  static std::filesystem::path usersFolder();

  /// $WICK_CACHE_MB megabytes, in bytes.
  static uint64_t usersLimit();

  /// The cache in that folder, with that limit.
  static Cache fromEnvironment() { return {usersFolder(), usersLimit()}; }

  /// Precompiled headers are so large that in a small cache they would be made over and over.
  bool hasRoomForHeaders() const { return limit_ >= uint64_t{512} << 20; }

  /// The entry's path, if there is one. It stays valid for the time of grace at least.
  std::optional<std::filesystem::path> find(const CacheKey& key) const;

  /// Holds an entry, which need not exist yet.
  Hold hold(const CacheKey& key) const { return {locks_, key.digits(), true}; }

  /// A folder in which to make an entry.
  TempDir scratch() const;

  /// Moves a file from a scratch folder into the cache and returns its new path, which is valid as for `find`.
  std::filesystem::path store(const CacheKey& key, const std::filesystem::path& file) const;

  /// Removes the entries beyond the limit, and the scratch folders of killed builds. `store` does this too.
  void tidy() const;

 private:
  std::filesystem::path entries_;
  std::filesystem::path scratch_;
  std::filesystem::path locks_;
  uint64_t limit_;
  std::chrono::seconds grace_;
};

}  // namespace wick::core
