#pragma once

#include <wick/codegen/kernel/kernel.hpp>

#include <filesystem>

namespace wick::core {

/// A hash of what a kernel computes, with its sizes and strides. Names and lines play no part.
std::string signatureOf(const Kernel& kernel);

/// The schedules that `wick tune` has found. docs/tuning.md has the format.
class TuningFile {
 public:
  static constexpr int64_t version = 1;

  struct Entry {
    std::string signature, hardware;
    std::string kernel, shapes;  ///< These and the times are for the file's readers.
    Schedule schedule;
    double microseconds, untuned;
  };

  /// One that is not there is empty. One that is damaged, or from a later Wick, is reported and taken as empty too.
  explicit TuningFile(std::filesystem::path path);

  bool isDamaged() const { return damaged_; }
  /// The stored schedule, unless the kernel cannot have it, which is reported.
  std::optional<Schedule> find(const Kernel& kernel, const std::string& hardware) const;
  /// The hardware of the entries that start so, if there is just one.
  std::string onlyHardware(std::string_view start) const;
  /// Replaces one entry in the file as it is now, in one step. A damaged file is first moved aside.
  static void store(const std::filesystem::path& path, const Entry& entry);

 private:
  std::filesystem::path path_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
  bool damaged_ = false;
};

}  // namespace wick::core
