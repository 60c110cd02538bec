#include <wick/codegen/toolchain/files.hpp>
#include <wick/codegen/view/snippet_files.hpp>

#include <algorithm>

namespace wick::core::view {
namespace {

/// Lines end as they do for the compiler. UTF-16, which graph text may be, counts as unreadable, as ONNX does.
std::optional<std::vector<std::string>> linesOfFile(const std::filesystem::path& path) {
  std::error_code absent;
  if (!is_regular_file(path, absent)) return std::nullopt;
  const std::string bytes = readFile(path);
  std::string_view text = bytes;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || path.extension() == ".onnx") return std::nullopt;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

}  // namespace

SnippetFiles::SnippetFiles(const std::string& source, bool readsOthers) : readsOthers_(readsOthers) { fileOf(source); }

// One file may go by several spellings, and several files by one name.
size_t SnippetFiles::fileOf(const std::string& path) {
  if (const auto known = bySpelling_.find(path); known != bySpelling_.end()) return known->second;
  std::error_code unresolved;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, unresolved);
  const auto [entry, isNew] = byPath_.try_emplace(unresolved ? path : resolved.native(), files.size());
  if (isNew) {
    const std::string name = std::filesystem::path(path).filename();
    files.push_back({std::ranges::count(files, name, &File::name) == 0 ? name : path,
                     files.empty() || readsOthers_ ? linesOfFile(path) : std::nullopt});
  }
  return bySpelling_[path] = entry->second;
}

int64_t SnippetFiles::placeOf(Line line) {
  if (line.number == 0) return -1;
  const size_t file = fileOf(line.file);
  const auto [entry, isNew] = placeNumbers_.try_emplace({file, line.number}, places.size());
  if (isNew) places.push_back({file, line.number});
  return entry->second;
}

}  // namespace wick::core::view
