#pragma once

#include <string>
#include <vector>

namespace wick::core {

/// Notes a file that staging has read, such as an ONNX model or its sidecar, so that a build system can watch it.
void noteImportedFile(const std::string& path);

/// The absolute paths of those that this thread has noted.
std::vector<std::string> importedFiles();

}  // namespace wick::core
