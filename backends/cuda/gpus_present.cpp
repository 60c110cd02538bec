#include <wick/backends/cuda/backend_cuda.hpp>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/codegen/toolchain/process.hpp>

#include <cstdlib>
#include <sstream>

namespace wick::core {

// Wick itself links no CUDA library, so it asks the driver's own tool.
std::vector<Hardware> BackendCuda::hardware() const {
  const auto tool = findProgram("nvidia-smi");
  const TempDir folder;
  const Process query{.arguments = {tool.value_or(""), "--query-gpu=index,uuid,name", "--format=csv,noheader"},
                      .output = folder / "list",
                      .errors = folder / "errors",
                      .seconds = 60};
  if (!tool || !runProcess(query).succeeded()) return {};
  const bool isLimited = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
  std::vector<Hardware> found;
  std::istringstream lines(readFile(query.output));
  for (std::string index, uuid, name; std::getline(lines, index, ',') && std::getline(lines >> std::ws, uuid, ',') &&
                                      std::getline(lines >> std::ws, name);) {
    bool visible = !isLimited;
    std::istringstream allowed(environmentVariable("CUDA_VISIBLE_DEVICES"));
    for (std::string each; std::getline(allowed, each, ',');)
      visible = visible || each == index || (!each.empty() && uuid.starts_with(each));
    if (visible) found.push_back({"GPU " + name, {{"CUDA_VISIBLE_DEVICES", uuid}}});
  }
  return found;
}

}  // namespace wick::core
