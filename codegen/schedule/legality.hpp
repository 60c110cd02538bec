#pragma once

#include <wick/codegen/kernel/kernel.hpp>

namespace wick::core {

/// Whether a kernel's last nest can be cut into tiles at all. Its sums must be simple, and each point must have its
/// own.
bool isTileable(const Kernel& kernel);

/// What a kernel's dependences allow, and so which schedules give its results.
class Freedom {
 public:
  /// The most sums of one tile, and the most bytes that are promoted.
  static constexpr int64_t mostSums = 1024, mostHostBytes = 128 << 10, mostDeviceBytes = 32 << 10;

  explicit Freedom(const Kernel& kernel);

  const Kernel& kernel() const { return kernel_; }
  /// The axes that schedules speak of. There are none unless the kernel is tileable.
  size_t axisCount() const { return parallel_.size(); }
  /// Whether different threads may take different points of an axis.
  bool isParallel(size_t axis) const { return parallel_[axis]; }
  /// Whether its points may fill a vector's lanes.
  bool isVectorisable(size_t axis) const { return vectorisable_[axis]; }
  /// The points of a tile all take the same terms, so along an axis that decides which those are it has just one.
  int64_t longestTile(size_t axis) const { return longestTile_[axis]; }

  /// Why the kernel cannot have a schedule. Empty if it can.
  std::string faultOf(const Schedule& schedule) const;

 private:
  std::string faultOnHost(const Schedule& schedule) const;
  std::string faultOnDevice(const Schedule& schedule) const;

  const Kernel& kernel_;
  std::vector<bool> parallel_, vectorisable_;
  std::vector<int64_t> longestTile_;
};

/// The axes of a tiled schedule's loops on the host, outermost first, as far as threads could share them: those of the
/// blocks if there are any.
std::vector<int64_t> shareableLoops(const Schedule& schedule);

}  // namespace wick::core
