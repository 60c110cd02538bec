#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/comprehension/comprehension.hpp>
#include <wick/tensor/comprehension/file.hpp>

namespace wick::core {
namespace {

constexpr std::string_view bySecondArgument = "with a second argument";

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
  std::vector<Value> values;
  values.reserve(arguments.size());
  for (const Argument& each : arguments)
    values.push_back(each.value ? each.value : constantOf(each.literal, {each.literalType}));
  std::vector<Rep<Tensor>> results;
  for (const Value result : definitions_->stage(values)) results.push_back(Rep<Tensor>::wrap(result));
  return results;
}

}  // namespace wick::core
