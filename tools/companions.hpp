#pragma once

#include <wick/tools/command_line.hpp>

namespace wick::core::tools {

/// The files that go beside the output of `emit` or `build`: a library's header, and an imported model's weights.
class Companions {
 public:
  /// Refuses to take the place of the source, of the output, or of a file that Wick did not write.
  Companions(const Invocation& invocation, const Reply& reply);

  void write() const;

 private:
  const Reply& reply_;
  std::string header_, weights_;  ///< Empty where there is nothing to write.
};

}  // namespace wick::core::tools
