#pragma once

#include <wick/tensor/comprehension/scope.hpp>

namespace wick::core::tc {

/// The definitions of one source, and the one of them that was chosen.
class Definitions {
 public:
  /// Calls of one definition by another go at most this deep, and one call stages at most this many statements.
  static constexpr size_t mostCallLevels = 32, mostStatements = 100'000;

  /// `entry` may be empty if there is only one. `howToChoose` goes into the error if it is not.
  Definitions(Source source, std::string_view entry, std::string_view howToChoose);

  const Source& source() const { return source_; }
  const Definition& entry() const { return all_[entry_]; }

  /// Records a call of the chosen one, and gives its results.
  std::vector<Scope::Variable> stage(const std::vector<Scope::Variable>& arguments) const;

 private:
  class Call;

  Source source_;
  std::vector<Definition> all_;
  size_t entry_ = 0;
};

}  // namespace wick::core::tc
