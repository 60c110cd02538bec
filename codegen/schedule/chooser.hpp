#pragma once

#include <wick/codegen/generate.hpp>
#include <wick/codegen/lower/program.hpp>

#include <span>

namespace wick::core {

/// Is shown each generated kernel, with the nodes of the program that it computes, and may give it a legal schedule.
using ScheduleChooser = std::function<std::optional<Schedule>(const Kernel&, const Program&, std::span<const NodeId>)>;

/// The chooser that looks in a tuning file, for the backend's hardware. With no path it is empty.
ScheduleChooser tunedSchedules(const std::string& path, const Backend& backend);

/// `generateSource`, with this chooser in place of the options' tuning file.
Source generateScheduled(const Snippet& snippet, const Backend& backend, const Options& options,
                         const ScheduleChooser& choose);

}  // namespace wick::core
