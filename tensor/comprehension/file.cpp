#include <wick/runtime/io/npy.hpp>
#include <wick/staging/text/scanner.hpp>
#include <wick/tensor/comprehension/file.hpp>
#include <wick/tensor/comprehension/indices.hpp>

#include <fmt/core.h>

namespace wick::core::tc {
namespace {

/// A size such as `N + 1` is free here, and the definition checks it.
FileFunction::Parameter parameterOf(const Source& source, const Declaration& declared) {
  FileFunction::Parameter parameter{
      declared.name, declared.dtype.value(), {}, declared.sizes.empty() ? Placement::host : Placement::device};
  for (const Expression& size : declared.sizes) {
    const std::optional<Dim> known = indexIn(source, size, [](const Expression&) { return std::nullopt; });
    if (known && known->constantTerm() < 0) source.fail(size.at, "a size cannot be negative");
    if (known) {
      parameter.shape.emplace_back(known->constantTerm());
    } else {
      parameter.shape.emplace_back(size.kind == Expression::Kind::name
                                       ? size.text
                                       : fmt::format("{}.{}", declared.name, parameter.shape.size()));
    }
  }
  return parameter;
}

std::vector<Value> calledOn(const Definitions& definitions, const std::vector<Value>& arguments) {
  std::vector<Scope::Variable> operands(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) operands[i].value = arguments[i];
  std::vector<Value> results;
  for (const Scope::Variable& result : definitions.stage(operands)) results.push_back(result.value);
  return results;
}

}  // namespace

Source readSource(const std::string& path) try {
  rt::StoredFile file(path);
  std::string bytes(std::min<int64_t>(file.size(), mostSourceBytes + 1), '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)));
  Line whole;
  whole.file = syntax::lasting(path).data();
  return {bytes, whole};
} catch (const rt::Failure& failure) {
  throw Error(failure.what());
}

FileFunction readFunction(const std::string& path, const std::string& entry,
                          const std::map<std::string, std::string>& inputs) try {
  const auto definitions = std::make_shared<const Definitions>(readSource(path), entry, "with --entry");
  const Source& source = definitions->source();
  FileFunction function{
      source.lineAt(definitions->entry().at), {}, {}, [definitions](const std::vector<Value>& arguments) {
        return calledOn(*definitions, arguments);
      }};
  for (const Declaration& parameter : definitions->entry().parameters)
    function.parameters.push_back(parameterOf(source, parameter));
  for (const Declaration& result : definitions->entry().results) {
    function.results.push_back(fmt::format("output_{}", function.results.size()));
    function.outputNames.push_back(result.name);
  }
  for (const auto& [name, npy] : inputs) {
    FileFunction::Parameter& parameter = function.parameters[function.position(name, "--input")];
    if (!npy.ends_with(".npy")) continue;
    rt::StoredFile file(npy);
    const rt::Extents shape = rt::NpyArray(file, npy).shape;
    parameter.shape = {shape.begin(), shape.end()};
  }
  return function;
} catch (const rt::Failure& failure) {
  throw Error(failure.what());
}

}  // namespace wick::core::tc
