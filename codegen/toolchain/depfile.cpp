#include <algorithm>
#include <wick/codegen/toolchain/depfile.hpp>

namespace wick::core {
namespace {

std::string makeWord(const std::string& file) {
  std::string word;
  for (const char c : file) {
    if (c == ' ' || c == '\t' || c == '#' || c == ':') word += '\\';
    word.append(c == '$' ? 2 : 1, c);
  }
  return word;
}

}  // namespace

std::vector<std::string> parseDepfile(std::string_view rule) {
  std::vector<std::string> files(1);
  for (size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "\\:" || pair == "$$")
      files.back() += rule[++i];
    else if (rule[i] != ' ' && rule[i] != '\n' && pair != "\\\n")
      files.back() += rule[i];
    else if (!files.back().empty())
      files.emplace_back();
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

std::string formatDepfile(const std::string& target, const std::vector<std::string>& files) {
  std::string rule = makeWord(target) + ":";
  for (const std::string& file : files) rule += " \\\n  " + makeWord(file);
  return rule + "\n";
}

bool mayHaveChanged(const std::vector<std::string>& files, std::filesystem::file_time_type since) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    std::error_code absent;
    const auto written = std::filesystem::last_write_time(file, absent);
    return absent || (written > since && written <= std::filesystem::file_time_type::clock::now());
  });
}

}  // namespace wick::core
