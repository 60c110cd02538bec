#pragma once

#include <wick/codegen/backend.hpp>
#include <wick/codegen/emit/line_map.hpp>
#include <wick/codegen/library/c_interface.hpp>
#include <wick/codegen/lower/program.hpp>
#include <wick/codegen/plan/planner.hpp>
#include <wick/codegen/schedule/chooser.hpp>

namespace wick::core {

/// What to do besides.
struct MainOptions {
  bool fold, checkNan, profile;
  LibraryForm library = {};
  ScheduleChooser chooser = {};
};

/// Writes `main`: the flags, the arrays, and then the program's steps and control flow in the snippet's order. It gives
/// the plan's arrays their names, and says which lines it wrote for which nodes before any folding. A
/// library has a context in its place, and a function for each entry.
std::vector<MainSpan> writeMain(const Program& program, MemoryPlan& plan, const Backend& backend, SourceFile& file,
                                const MainOptions& options);

}  // namespace wick::core
