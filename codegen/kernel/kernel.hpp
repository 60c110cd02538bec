#pragma once

#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/schedule/schedule.hpp>
#include <wick/staging/primitive/loop_form.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace wick::core {

/// A nest whose accesses each have one subscript, the offset in memory. Its axes are in a good order for memory, and
/// neighbours that always move together have become one.
struct FlatNest : Nest {
  std::set<uint32_t> independent;  ///< The axes along which iterations may run side by side.
  /// How many of the axes come before the others: those that the nest's reductions depend on, or all if it has none.
  size_t outerCount = 0;
  std::string comment = {};  ///< What it computes, if its kernel has others that compute something else.
};

/// Fused loop forms, ready to be written as one function.
struct Kernel {
  struct Parameter {
    Value value;
    std::string name;
    std::string declaration;  ///< "const float* a"
    std::string comment;      ///< A tensor's shape.
    std::string argument;     ///< What the caller passes.
  };

  std::string name;     ///< A hint for the function's name.
  std::string comment;  ///< What it computes.
  Placement placement;
  std::vector<Parameter> parameters;  ///< Inputs, outputs, then unknown sizes. An output may be one of the inputs.
  /// If the output is a host scalar, the function returns it, and the call goes after this text and an `=`.
  std::string result;
  std::vector<FlatNest> nests;

  /// Outputs that have no parameter of their own, and the inputs that they overwrite.
  std::map<Value, Value> inPlace = {};
  /// An axis around all the nests. Its iterations may run side by side.
  std::optional<Axis> row = {};
  /// How its loops are to be arranged, if that is not left to the backend. A backend may ignore it.
  std::optional<Schedule> schedule = {};

  /// The name by which the function knows a value.
  const std::string& nameOf(Value value) const;
  /// The function with this body, for `SourceFile::defineKernel`.
  SourceFile::Function function(std::string qualifiers, std::string body) const;
  std::vector<std::string> arguments() const;
};

}  // namespace wick::core
