#pragma once

#include <wick/tensor/autodiff/function.hpp>

#include <string_view>
#include <vector>

// A derivative is taken while the snippet runs, so no graph ever holds the program from before it. For people to look
// at, that graph is pieced together here from the functions that the transforms recorded.

namespace wick::core {

/// Two views of one run of a snippet.
struct BothGraphs {
  /// Each transform is one node, whose region is the user's function. It can be shown, but not run.
  Graph written;
  Graph differentiated;  ///< What `stage` gives.
};

/// Runs a snippet once.
BothGraphs stageKeepingWritten(const Snippet& snippet, const Environment& environment = {});

/// Offers a function that has just been recorded, with its dead code, to the transform that is under way.
void noteFunction(const Function& function);

/// Makes all that is recorded from now until `finish` one node of the written graph. Its region is the first function
/// that is recorded meanwhile. Outside `stageKeepingWritten` it does nothing.
class WrittenTransform {
 public:
  explicit WrittenTransform(std::string_view name);

  /// `operands` are what it takes besides the function's arguments, such as tangents.
  void finish(const std::vector<std::vector<Value>>& outputs, const std::vector<Value>& operands = {}) const;

 private:
  std::string_view name_;
  size_t firstNode_ = 0, firstFunction_ = 0;
};

}  // namespace wick::core
