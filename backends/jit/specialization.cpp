#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/backends/jit/specialization.hpp>
#include <wick/codegen/generate.hpp>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/staging/entry_point.hpp>
#include <wick/tensor/ops/random.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::detail {
namespace {

constexpr const char* jitPrefix = "wick";

std::vector<Input> inputsLike(std::span<const HostView> arguments) {
  std::vector<Input> inputs;
  for (const HostView& each : arguments)
    inputs.push_back(
        {fmt::format("argument{}", inputs.size()), each.dtype(), {each.shape().begin(), each.shape().end()}});
  inputs.push_back({"seed", int64, {}});
  return inputs;
}

/// A counter of the call's own. The usual one is a context's state, so every thread and shape would draw the same.
void drawFromSeed(Value seed) {
  Trace::current().randomCounter = std::make_shared<Variable>(seed);
  manualSeed(Rep<int64_t>::wrap(seed));
}

Specialization::Result resultOfType(const Type& type) {
  std::vector<int64_t> extents;
  for (const Dim& size : type.shape) {
    const auto extent = size.constant();
    if (!extent) return {type.dtype, std::nullopt};
    extents.push_back(*extent);
  }
  return {type.dtype, extents};
}

/// Code that is loaded needs its file no more, so unlike the command's cache this one can hold to its limit at once.
Cache cacheOfJit(const JitOptions& options) {
  const std::filesystem::path folder =
      options.cacheFolder.empty() ? Cache::usersFolder() : std::filesystem::path(options.cacheFolder);
  return {folder / "jit", options.cacheMegabytes ? uint64_t{*options.cacheMegabytes} << 20 : Cache::usersLimit(), {}};
}

void compileAndLoad(Specialization& made, const Source& source, const Cache& cache) {
  const TempDir folder = cache.scratch();
  const std::filesystem::path weights = source.weights.empty() ? "" : folder / "weights.safetensors";
  if (!weights.empty()) writeFile(weights, source.weights);
  const CacheKey key = programKey(source.text, source.command);
  const Cache::Hold hold = cache.hold(key);  // others who want the same wait, and nobody removes it
  if (const auto entry = cache.find(key)) {
    try {
      made.library.emplace(*entry, jitPrefix, weights);
      return;
    } catch (const Error&) {
      std::error_code gone;  // It may need a shared library that has since been replaced. Any other cause recurs.
      std::filesystem::remove(*entry, gone);
    }
  }
  made.wasCompiled = true;
  made.library.emplace(compileProgram(source.text, source.command, cache, true), jitPrefix, weights);
}

}  // namespace

Specialization::Specialization(std::span<const HostView> arguments, const JitBody& body, const JitOptions& options,
                               std::mutex& staging, Line line) {
  EntrySignature signature{entryPoint, inputsLike(arguments), {}};
  const auto entryBody = [&](const std::vector<Value>& values) {
    drawFromSeed(values.back());
    const JitResults staged = body(values.data());
    groups = staged.groups;
    for (const Value leaf : staged.leaves) {  // Only now is it known how many outputs there are to name.
      signature.outputs.push_back(fmt::format("result{}", results.size()));
      results.push_back(resultOfType(typeOf(leaf)));
    }
    return staged.leaves;
  };
  Source source = [&] {
    const std::lock_guard lock(staging);
    return generateSource([&] { stageEntryPoint(signature, entryBody, line); }, BackendCpu({.blas = options.blas}),
                          {.optimize = options.optimize, .library = LibraryOptions{.prefix = jitPrefix}});
  }();
  for (std::string& flag : source.command.flags)
    if (flag.starts_with("-fopenmp")) flag = options.threads ? "-fopenmp" : "-fopenmp-simd";

  const Cache cache = cacheOfJit(options);
  compileAndLoad(*this, source, cache);
  cache.tidy();
}

}  // namespace wick::core::detail
