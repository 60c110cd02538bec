#include <wick/codegen/emit/main_writer.hpp>
#include <wick/codegen/generate.hpp>
#include <wick/codegen/lower/epilogues.hpp>
#include <wick/codegen/lower/fuse_producers.hpp>
#include <wick/codegen/lower/fuse_siblings.hpp>
#include <wick/codegen/lower/layouts.hpp>
#include <wick/codegen/lower/loop_weights.hpp>
#include <wick/codegen/lower/lower.hpp>
#include <wick/codegen/lower/packings.hpp>
#include <wick/codegen/lower/start_with_parameters.hpp>
#include <wick/codegen/passes/pipeline.hpp>
#include <wick/codegen/plan/planner.hpp>
#include <wick/codegen/statistics.hpp>
#include <wick/codegen/stored_file.hpp>
#include <wick/staging/graph/text.hpp>

namespace wick::core {
namespace {

Graph optimised(const Snippet& snippet, bool separateDevice, const Options& options,
                const std::optional<std::vector<std::string>>& passes = {}) {
  Graph graph = stage(snippet, {options.settings, separateDevice});
  runPasses(graph, passes.value_or(passesFor(options)), {separateDevice});
  return graph;
}

/// A program that is ready to be written.
struct Planned {
  Program program;
  MemoryPlan plan;
  bool fold;
};

Planned planned(Graph graph, const Backend& backend, const Options& options) {
  Program program = lower(std::move(graph), backend);
  const bool fuse = options.optimize && !options.checkNan;
  fuseProducers(program, fuse ? Fusion::all : Fusion::scalarConstants);
  if (fuse) fuseSiblings(program);
  addPackings(program);
  if (fuse) layOutLoopWeights(program);
  const bool fold =
      program.fused.size() + program.claimed.size() > options.foldAbove && !options.checkNan && !options.profile;
  if (fold) startWithParameters(program);
  assignLayouts(program);
  if (fuse) attachEpilogues(program);
  if (fuse) backend.schedule(program);
  MemoryPlan plan = planMemory(program);
  return {std::move(program), std::move(plan), fold};
}

Source finished(const SourceFile& file, const Backend& backend, const Options& options,
                SourceFile::Places* places = nullptr) {
  const CompileCommand command = backend.compileCommand(file);
  const std::string name = options.fileName.empty() ? backend.fileName() : options.fileName;
  const size_t dot = name.rfind('.');
  const std::string output = dot == std::string::npos || dot == 0 ? name + ".out" : name.substr(0, dot);
  return {file.text(command.shellLine(name, output), places), command};
}

}  // namespace

std::vector<std::string> passesFor(const Options& options) {
  if (options.passes) return *options.passes;
  if (!options.optimize) return {};
  // The first NaN is looked for in the ops as they were written, and in their order.
  return options.checkNan ? std::vector<std::string>{"dce", "cse"} : defaultPasses();
}

Source generateSource(const Snippet& snippet, const Backend& backend, const Options& options) {
  auto [program, plan, fold] = planned(optimised(snippet, backend.hasDeviceMemory(), options), backend, options);
  SourceFile file;
  writeMain(program, plan, backend, file, {fold, options.checkNan, options.profile});
  Source source = finished(file, backend, options);
  source.weights = storedFile(program.graph);
  return source;
}

MappedSource generateMapped(Graph graph, const Backend& backend, const Options& options) {
  auto [program, plan, fold] = planned(std::move(graph), backend, options);
  SourceFile file;
  const auto spans = writeMain(program, plan, backend, file, {false, options.checkNan, options.profile});
  SourceFile::Places places;
  std::string text = finished(file, backend, options, &places).text;
  auto origins = originsOfLines(program, spans, file, text, places);
  return {std::move(text), std::move(origins), fold};
}

std::string generate(const Snippet& snippet, const Backend& backend, const Options& options) {
  return generateSource(snippet, backend, options).text;
}

std::string graphText(const Snippet& snippet, const Options& options,
                      const std::optional<std::vector<std::string>>& passes) {
  return toText(optimised(snippet, false, options, passes));
}

std::string statistics(const Snippet& snippet, const Backend& backend, const Options& options,
                       const std::optional<std::vector<std::string>>& passes) {
  const Graph graph = optimised(snippet, backend.hasDeviceMemory(), options, passes);
  const Planned result = planned(graph, backend, options);
  return describeCosts(result.program, result.plan, lower(graph, Backend()));
}

}  // namespace wick::core
