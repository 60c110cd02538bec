#pragma once

#include <wick/staging/entry_point.hpp>
#include <wick/staging/record/trace.hpp>

#include <functional>
#include <string>
#include <vector>

// A function that comes from a file, whatever the file's format, and the programs that are made of one.

namespace wick::core {

/// A function from named tensors to named tensors.
struct FileFunction {
  using Parameter = Input;
  using Extent = Input::Extent;

  Line line;  ///< Where it is defined.
  std::vector<Parameter> parameters;
  std::vector<std::string> results;  ///< The name of each one's file, without ".npy".
  /// Stages it. The arguments have the parameters' types, and sizes of one name are spelled alike.
  std::function<std::vector<Value>(const std::vector<Value>& arguments)> body;
  std::vector<std::string> outputNames = {};  ///< What the file calls its first results, if it names them.

  /// The position of a parameter. If there is none of that name, the Error says that `option` asked for it.
  size_t position(const std::string& name, std::string_view option) const;
  /// Makes a named size of the parameters a constant.
  void fixSize(const std::string& name, int64_t value);
};

/// The same function with one more result, `grad_NAME`, for each name: the gradient of the sum of its first result
/// with respect to that parameter.
FileFunction withGradients(FileFunction function, const std::vector<std::string>& names);

/// The flag from which a function's program takes the file of a parameter, and the one for its folder of results.
std::string inputFlag(const std::string& parameter);
inline constexpr const char* outputFolderFlag = "output-dir";

/// A program that reads each argument from an npy file, calls the function, and writes each result to one.
Snippet programOf(FileFunction function);

/// A library whose one entry point, `run`, is the function.
Snippet libraryOf(FileFunction function);

/// Records the function itself, for printing: the graph's root gets its parameters and results.
Snippet definitionOf(FileFunction function);

}  // namespace wick::core
