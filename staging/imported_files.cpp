#include <wick/staging/imported_files.hpp>

#include <filesystem>
#include <set>

namespace wick::core {
namespace {

thread_local std::set<std::string> notedFiles;

}  // namespace

void noteImportedFile(const std::string& path) { notedFiles.insert(std::filesystem::absolute(path)); }

std::vector<std::string> importedFiles() { return {notedFiles.begin(), notedFiles.end()}; }

}  // namespace wick::core
