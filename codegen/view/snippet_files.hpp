#pragma once

#include <wick/staging/error.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wick::core::view {

/// The files that a graph's nodes came from, and a number for each of their lines that some node did.
class SnippetFiles {
 public:
  struct File {
    std::string name;
    std::optional<std::vector<std::string>> lines;  ///< None if it may not or cannot be read.
  };

  struct Place {
    size_t file;
    uint32_t line;
  };

  /// `source` is the first file. Others are read only with `readsOthers`.
  SnippetFiles(const std::string& source, bool readsOthers);

  /// The index of a line in `places`, or -1 if it is none.
  int64_t placeOf(Line line);

  std::vector<File> files;
  std::vector<Place> places;

 private:
  size_t fileOf(const std::string& path);

  bool readsOthers_;
  std::map<std::string, size_t> bySpelling_, byPath_;
  std::map<std::pair<size_t, uint32_t>, int64_t> placeNumbers_;
};

}  // namespace wick::core::view
