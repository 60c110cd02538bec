#pragma once

#include <wick/codegen/schedule/chooser.hpp>

namespace wick::core::tuning {

/// One kernel of a program, with all that is needed to run it alone on made-up data.
class Subject {
 public:
  /// Nothing if that cannot be done, or would tell nothing: a size has no bound, say. A bounded one is taken at its
  /// bound.
  static std::optional<Subject> of(const Kernel& kernel, const Program& program, std::span<const NodeId> nodes);

  const Kernel& kernel() const { return kernel_; }
  /// The types of its tensors, for people.
  const std::string& shapes() const { return shapes_; }
  /// The program that runs, checks and times it under a schedule, or under the backend's own choice. See
  /// runtime/trial.hpp.
  Source trial(const Backend& backend, const std::optional<Schedule>& schedule) const;

 private:
  /// The memory behind one or more of the parameters. Accesses under a guard may reach beyond a tensor on either side.
  struct Buffer {
    DType dtype;
    int64_t low = 0, end = 0;
    bool isWritten = false;
  };

  Kernel kernel_;
  std::string shapes_;
  std::vector<Buffer> buffers_;
  int64_t indexLimit_ = 100;  ///< Integers below this are valid wherever the kernel uses one as a subscript.
};

}  // namespace wick::core::tuning
