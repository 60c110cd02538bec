#include <wick/codegen/schedule/chooser.hpp>
#include <wick/codegen/schedule/tuning_file.hpp>
#include <wick/staging/imported_files.hpp>

namespace wick::core {

ScheduleChooser tunedSchedules(const std::string& path, const Backend& backend) {
  std::error_code absent;
  if (path.empty() || !std::filesystem::exists(path, absent)) return {};
  noteImportedFile(path);
  const auto file = std::make_shared<const TuningFile>(path);
  const std::vector<Hardware> present = backend.hardware();
  // Code for a GPU is often emitted on a machine that has none.
  const std::string name = !present.empty()            ? present[0].name
                           : backend.hasDeviceMemory() ? file->onlyHardware("GPU ")
                                                       : "";
  const Placement placement = backend.hasDeviceMemory() ? Placement::device : Placement::host;
  return [=](const Kernel& kernel, const Program&, std::span<const NodeId>) {
    return kernel.placement == placement && !name.empty() ? file->find(kernel, name) : std::nullopt;
  };
}

}  // namespace wick::core
