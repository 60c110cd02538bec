#pragma once

#include <wick/staging/record/variable.hpp>

#include <vector>

namespace wick::core {

/// An entry whose region has closed. It was recorded as a loop's body is, since any call may follow any other: each
/// variable from outside has a placeholder in it.
struct RecordedEntry {
  NodeId node;
  std::vector<Touch> touched;
};

/// Runs when the snippet has ended, and only then is it known which variables some entry assigns. Those become state,
/// which entries read and write. The placeholders of the others give way to their values.
void resolveEntryState(const std::vector<RecordedEntry>& entries);

}  // namespace wick::core
