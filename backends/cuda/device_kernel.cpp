#include <wick/backends/cuda/device_checks.hpp>
#include <wick/backends/cuda/device_kernel.hpp>
#include <wick/backends/cuda/device_loops.hpp>
#include <wick/backends/cuda/device_tiles.hpp>
#include <wick/codegen/emit/spelling.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace wick::core {
namespace {

/// A size, with `spell` choosing between the name and the argument of each parameter that it mentions.
template <class Spell>
std::string spellSize(SourceFile& file, const Kernel& kernel, const Dim& size, Spell spell) {
  return spellDim(file, size, [&](const Dim::Atom& atom) {
    const auto parameter = std::ranges::find(kernel.parameters, Value{atom.id}, &Kernel::Parameter::value);
    ensure(parameter != kernel.parameters.end(), "a kernel takes every size that it mentions");
    return spell(*parameter);
  });
}

std::string sizeInMain(SourceFile& file, const Kernel& kernel, const Dim& size) {
  return spellSize(file, kernel, size, [](const Kernel::Parameter& parameter) { return parameter.argument; });
}

void defineAndLaunch(SourceFile& file, const DeviceFunction& function, std::span<const FlatNest> nests,
                     const std::string& comment, const Dim& threads) {
  Kernel own = function.trimmed();
  if (std::ranges::any_of(nests, [](const FlatNest& nest) { return anyExpr(rootsOf(nest), mayFail); }))
    own.parameters.push_back({{}, "fault", "rt::Fault* fault", {}, "gpu.fault()"});
  own.comment = comment;
  const std::string name = file.defineKernel(own.function("WICK_KERNEL", function.body.str()));
  std::vector<std::string> arguments = own.arguments();
  arguments.insert(arguments.begin(), {"gpu", name, sizeInMain(file, function.kernel, threads)});
  file.main.call("rt::launch", arguments);

  // A failed check gives index 0, which an empty axis does not have. So there the host waits to hear of the failure.
  for (const FlatNest& nest : nests) {
    for (const Dim& extent : possiblyEmptyAxes(nest)) {
      const std::string test =
          extent.constant() ? "" : fmt::format("if ({} == 0) ", sizeInMain(file, function.kernel, extent));
      file.main.line(test + "gpu.synchronize();");
      file.main.remark("no index into an empty axis is safe to use");
    }
  }
}

void declareTeam(SourceFile& file, Code& body, std::string_view type, int size) {
  file.use("runtime/cuda/team.cuh");
  body.line(fmt::format("const rt::{}<{}> team;", type, size));
}

void emitNest(SourceFile& file, const Kernel& kernel, const FlatNest& nest, const std::string& comment,
              const Schedule& schedule) {
  DeviceFunction function(kernel);
  if (schedule.isTiled())
    return defineAndLaunch(file, function, {&nest, 1}, comment, writeDeviceTiles(file, function, schedule));
  const Mapping mapping = mappingFor(nest, static_cast<int>(schedule.team));
  if (mapping.kind != Mapping::Kind::threads)
    declareTeam(file, function.body, mapping.kind == Mapping::Kind::rows ? "Team" : "ColumnTeam", mapping.team);
  const Dim threads = DeviceLoops(file, function.body, function.names, function.namer(), nest).writeAlone(mapping);
  defineAndLaunch(file, function, {&nest, 1}, comment, threads);
}

void emitRows(SourceFile& file, const Kernel& kernel, const Axis& row, const std::vector<FlatNest>& nests) {
  DeviceFunction function(kernel);
  Code& body = function.body;
  const int team = kernel.schedule && kernel.schedule->team > 0 ? static_cast<int>(kernel.schedule->team)
                                                                : teamFor(row.extent, nests);
  if (team > 1) declareTeam(file, body, "Team", team);
  const std::string first = team > 1 ? "team.index()" : "rt::gridIndex()";
  const std::string step = team > 1 ? "team.count()" : "rt::gridSize()";
  const std::string count = spellSize(
      file, kernel, row.extent, [&](const Kernel::Parameter& parameter) { return function.namer()(parameter.value); });
  body.open(row.extent == 1 ? fmt::format("if ({} == 0)", first)
                            : fmt::format("for (int64_t row = {}; row < {}; row += {})", first, count, step));
  for (size_t i = 0; i < nests.size(); ++i) {
    if (i > 0 && team > 1) body.line("team.wait();");
    if (i == 0 || nests[i].comment != nests[i - 1].comment) body.comment(nests[i].comment);
    DeviceLoops loops(file, body, function.names, function.namer(), nests[i]);
    loops.assume(row, "row");
    loops.writeInRow(team);
  }
  body.close();
  defineAndLaunch(file, function, nests, kernel.comment, row.extent * team);
}

}  // namespace

DeviceFunction::DeviceFunction(const Kernel& source) : kernel(source) {
  for (const char* name : {"fault", "team", "row", "batch", "share"}) names.reserve(name);
  for (const Kernel::Parameter& parameter : kernel.parameters) names.reserve(parameter.name);
}

std::function<std::string(Value)> DeviceFunction::namer() {
  return [this](Value value) { return *used.insert(kernel.nameOf(value)).first; };
}

Kernel DeviceFunction::trimmed() const {
  Kernel own = kernel;
  std::erase_if(own.parameters, [&](const Kernel::Parameter& parameter) { return !used.contains(parameter.name); });
  return own;
}

void emitDeviceKernel(SourceFile& file, const Kernel& kernel) {
  file.use("runtime/cuda/launch.cuh");
  std::vector<FlatNest> nests = kernel.nests;
  for (FlatNest& nest : nests) nest = withDeviceChecks(std::move(nest));
  if (kernel.row) return emitRows(file, kernel, *kernel.row, nests);
  for (size_t i = 0; i < nests.size(); ++i)
    emitNest(file, kernel, nests[i],
             nests.size() == 1 ? kernel.comment : fmt::format("{}; part {} of {}", kernel.comment, i + 1, nests.size()),
             i + 1 == nests.size() ? kernel.schedule.value_or(Schedule()) : Schedule());
}

}  // namespace wick::core
