#pragma once

#include <wick/tensor/comprehension/terms.hpp>

namespace wick::core::tc {

/// If a statement reads sparse tensors, makes its points their stored entries: each of their subscripts stops being an
/// axis, and becomes the coordinate of a level. Returns the access, and the pattern that is walked.
struct SparseWalk {
  const Expression* access;
  std::shared_ptr<const detail::SparsePattern> pattern;
  Dim position;
};

std::optional<SparseWalk> walkSparseOperands(const Scope& scope, const Assignment& statement, Iteration& iteration,
                                             TermBuilder& builder);

/// Whether two accesses have the same index variables as their subscripts.
bool haveSameSubscripts(const Expression& a, const Expression& b);

}  // namespace wick::core::tc
