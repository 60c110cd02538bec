#pragma once

#include <wick/tensor/comprehension/definitions.hpp>
#include <wick/tensor/import/file_function.hpp>

#include <map>

namespace wick::core::tc {

/// The text of a `.tc` file.
Source readSource(const std::string& path);

/// One definition of a file, as a function. `inputs` has npy files by the names of their parameters, and each fixes its
/// parameter's shape.
FileFunction readFunction(const std::string& path, const std::string& entry,
                          const std::map<std::string, std::string>& inputs);

}  // namespace wick::core::tc
