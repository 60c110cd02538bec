#pragma once

#include <wick/staging/record/variable.hpp>

#include <memory>
#include <string>
#include <unordered_set>

namespace wick::core {

/// What a `Rep` is while native control flow may assign it: a variable of the region that the statement is in. It may
/// start with no value, and then takes its type from the first that it is given.
class Promotion {
 public:
  Promotion(Value initial, std::string label);

  /// The current value. There is none unless every path to here has given it one.
  Value read(Line line);
  /// The current value, which is zeros on a path that has given it none.
  Value readOrZeros(Line line) { return variable_->read(line); }
  void assign(Value value, Line line);

 private:
  bool mayBeUnset(Value value);

  size_t depth_;
  std::string label_;
  std::shared_ptr<Variable> variable_;
  std::unordered_set<Value> unset_, given_;
};

}  // namespace wick::core
