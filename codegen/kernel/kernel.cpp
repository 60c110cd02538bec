#include <wick/codegen/emit/tokens.hpp>
#include <wick/codegen/kernel/kernel.hpp>
#include <wick/codegen/lower/expr_walk.hpp>

#include <algorithm>

namespace wick::core {

const std::string& Kernel::nameOf(Value value) const {
  if (const auto input = inPlace.find(value); input != inPlace.end()) value = input->second;
  const auto found = std::ranges::find(parameters, value, &Parameter::value);
  ensure(found != parameters.end(), "a kernel takes every value that it mentions");
  return found->name;
}

SourceFile::Function Kernel::function(std::string qualifiers, std::string body) const {
  SourceFile::Function result{name, comment, std::move(qualifiers), {}, std::move(body)};
  result.parameters.reserve(parameters.size());
  for (const Parameter& each : parameters) result.parameters.push_back({each.name, each.declaration, each.comment});
  // A walk through stored entries ends where its data says, and may not need the number of them all.
  if (std::ranges::all_of(nests, [](const FlatNest& nest) { return spansOf(nest).empty(); })) return result;
  const Tokens words = tokenize(result.body);
  for (auto& each : result.parameters)
    if (std::ranges::count(words, each.name, &Token::text) == 0) each.declaration.insert(0, "[[maybe_unused]] ");
  return result;
}

std::vector<std::string> Kernel::arguments() const {
  std::vector<std::string> list;
  list.reserve(parameters.size());
  for (const Parameter& parameter : parameters) list.push_back(parameter.argument);
  return list;
}

}  // namespace wick::core
