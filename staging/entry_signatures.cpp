#include <wick/staging/entry_signatures.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/text/syntax.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wick::core {

detail::EntrySignature chooseEntryPoint(const std::vector<detail::EntrySignature>& all, const std::string& name) {
  if (all.empty()) throw Error(Line(), "there is no entry point", "declare one with entryPoint");
  std::vector<std::string> names;
  for (const detail::EntrySignature& each : all) {
    if (each.name == name || (name.empty() && all.size() == 1)) return each;
    names.push_back(each.name);
  }
  throw Error(Line(), name.empty() ? "there are several entry points" : "there is no entry point " + quote(name),
              fmt::format("choose with --entry among {}", fmt::join(names, ", ")));
}

// The first character of each word says what the rest is.
std::vector<std::string> wordsOfSignatures(const std::vector<detail::EntrySignature>& signatures) {
  std::vector<std::string> words;
  for (const auto& [name, inputs, outputs] : signatures) {
    words.push_back("(" + name);
    for (const Input& input : inputs) {
      words.push_back(fmt::format("<{} {}", input.dtype.name(), input.name));
      for (const Input::Extent& extent : input.shape)
        words.push_back(extent.index() == 0 ? "#" + std::to_string(std::get<0>(extent)) : "?" + std::get<1>(extent));
    }
    for (const std::string& output : outputs) words.push_back(">" + output);
  }
  return words;
}

std::vector<detail::EntrySignature> signaturesOfWords(const std::vector<std::string>& words) {
  std::vector<detail::EntrySignature> all;
  for (const std::string& word : words) {
    const std::string rest = word.substr(1);
    if (word[0] == '(') all.push_back({rest, {}, {}});
    std::vector<Input>& inputs = all.back().inputs;
    const size_t space = rest.find(' ');
    if (word[0] == '<')
      inputs.push_back({rest.substr(space + 1), syntax::dtypeNamed(rest.substr(0, space)).value(), {}});
    if (word[0] == '#') inputs.back().shape.emplace_back(std::stoll(rest));
    if (word[0] == '?') inputs.back().shape.emplace_back(rest);
    if (word[0] == '>') all.back().outputs.push_back(rest);
  }
  return all;
}

}  // namespace wick::core
