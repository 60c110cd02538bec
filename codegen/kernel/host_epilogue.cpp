#include <wick/codegen/kernel/expr_writer.hpp>
#include <wick/codegen/kernel/host_epilogue.hpp>

#include <fmt/format.h>

namespace wick::core {

std::string defineHostEpilogue(SourceFile& file, const Kernel& kernel) {
  file.use("runtime/cpu/epilogue.hpp");
  Code body;
  Names names;
  for (const Kernel::Parameter& parameter : kernel.parameters) names.reserve(parameter.name);
  const std::string block = names.fresh("block");
  const FlatNest& nest = kernel.nests[0];
  ExprWriter writer(
      file, body, names, [&](Value value) { return kernel.nameOf(value); }, nest);
  for (const bool inner : {false, true}) {
    const Axis& axis = nest.axes[inner ? 1 : 0];
    writer.hoist(rootsOf(nest));
    if (inner) writer.hoistQuotients(rootsOf(nest), true);
    if (inner) body.line("#pragma omp simd");
    writer.open(axis, fmt::format("for (int64_t {0} = {1}.{2}.begin; {0} < {1}.{2}.end; ++{0})", writer.nameAxis(axis),
                                  block, inner ? "columns" : "rows"));
  }
  writer.writeStores();
  writer.close();
  writer.close();

  SourceFile::Function function = kernel.function("static void", body.str());
  function.parameters.insert(function.parameters.begin(), {block, "rt::Block " + block, {}});
  return fmt::format("rt::then({}, {})", file.defineKernel(std::move(function)), fmt::join(kernel.arguments(), ", "));
}

}  // namespace wick::core
