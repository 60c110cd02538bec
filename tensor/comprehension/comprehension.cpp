#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/comprehension/comprehension.hpp>
#include <wick/tensor/comprehension/file.hpp>
#include <wick/tensor/sparse/pattern.hpp>

namespace wick::core {
namespace {

constexpr std::string_view bySecondArgument = "with a second argument";

std::vector<tc::Scope::Variable> resultsOfCall(const tc::Definitions& definitions,
                                               const std::vector<Comprehension::Argument>& arguments) {
  std::vector<tc::Scope::Variable> operands;
  for (const Comprehension::Argument& each : arguments) {
    if (const auto* sparse = std::get_if<SparseTensor>(&each)) {
      operands.push_back({sparse->values().read(), detail::SparsePattern::of(*sparse)});
    } else {
      const auto& dense = std::get<detail::Operand>(each);
      operands.push_back({dense.value ? dense.value : constantOf(dense.literal, {dense.literalType})});
    }
  }
  return definitions.stage(operands);
}

std::vector<std::string> namesDeclared(const std::vector<tc::Declaration>& declarations) {
  std::vector<std::string> names;
  names.reserve(declarations.size());
  for (const tc::Declaration& each : declarations) names.push_back(each.name);
  return names;
}

}  // namespace

Comprehension::Comprehension(const std::string& text, const std::string& entry, Here here)
    : definitions_(std::make_shared<const tc::Definitions>(tc::Source(text, here), entry, bySecondArgument)) {}

Comprehension Comprehension::fromFile(const std::string& path, const std::string& entry, Here here) try {
  return Comprehension(std::make_shared<const tc::Definitions>(tc::readSource(path), entry, bySecondArgument));
} catch (const Error& error) {
  if (error.hasLine) throw;
  throw Error(here, error.what());
}

std::vector<Rep<Tensor>> Comprehension::run(const std::vector<Argument>& arguments) const {
  const OpScope scope("Comprehension", definitions_->source().lineAt(definitions_->entry().at));
  std::vector<Rep<Tensor>> results;
  for (const tc::Scope::Variable& result : resultsOfCall(*definitions_, arguments))
    results.push_back(Rep<Tensor>::wrap(result.dense()));
  return results;
}

SparseTensor Comprehension::runSparse(const std::vector<Argument>& arguments) const {
  const tc::Declaration& declared = definitions_->entry().results[0];
  const OpScope scope("Comprehension", definitions_->source().lineAt(declared.at));
  const tc::Scope::Variable result = resultsOfCall(*definitions_, arguments)[0];
  if (!result.pattern)
    definitions_->source().fail(declared.at, declared.name + " is not sparse",
                                "it needs the subscripts of a sparse operand, and no type");
  return detail::SparsePattern::tensor(result.pattern, Rep<Tensor>::wrap(result.value));
}

std::vector<std::string> Comprehension::inputNames() const { return namesDeclared(definitions_->entry().parameters); }
std::vector<std::string> Comprehension::outputNames() const { return namesDeclared(definitions_->entry().results); }

}  // namespace wick::core
