// Reading and writing whole files. Every failure is a wick::Error that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wick::core {

/// All the bytes of a file.
std::string readFile(const std::filesystem::path& path);

/// Whether a file is to be run.
enum class FileKind { data, program };

/// Replaces a file in one step, so that a reader or a failure finds the old bytes or the new ones, never a part.
/// A symbolic link is followed, and a device or pipe is written to.
void writeFile(const std::filesystem::path& path, std::string_view bytes, FileKind kind = FileKind::data);

/// Writes strings that hold anything but a zero byte.
void writeList(const std::filesystem::path& path, const std::vector<std::string>& items);

/// Reads what `writeList` wrote.
std::vector<std::string> readList(const std::filesystem::path& path);

/// A new, empty folder that is removed with its contents when this object goes.
class TempDir {
 public:
  explicit TempDir(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  /// How the name of every such folder starts.
  static constexpr std::string_view prefix = "wick-";

  /// Removes the folders in `parent` whose owners were killed. An owner keeps a lock on its folder, which the kernel
  /// frees however the process ends.
  static void removeAbandoned(const std::filesystem::path& parent);

  /// The folder's absolute path.
  const std::filesystem::path& path() const { return path_; }

  /// A path inside the folder.
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace wick::core
