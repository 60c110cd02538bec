#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wick::core {

/// The files that a compiler read, from the one make rule that its `-MD` option writes. The target has no colon in it.
std::vector<std::string> parseDepfile(std::string_view rule);

/// A make rule which says that `target` depends on `files`.
std::string formatDepfile(const std::string& target, const std::vector<std::string>& files);

/// Whether a compiler that started at `since` may have seen other bytes than one of the files has now.
bool mayHaveChanged(const std::vector<std::string>& files, std::filesystem::file_time_type since);

}  // namespace wick::core
