#pragma once

#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/lower/program.hpp>

#include <string_view>
#include <vector>

namespace wick::core {

/// The lines that were written for some nodes. That of control flow comes before the spans inside it.
struct MainSpan {
  enum class Kind : uint8_t { declaration, control, step };

  struct Lines {
    size_t first = 0, end = 0;
  };

  std::vector<NodeId> nodes;
  Lines main, setup;  ///< In the file's `Code` of those names.
  Kind kind;
};

/// For each line of a file's text, the lines of the snippet that it came from. A kernel comes from all the lines that
/// were fused into it, in all its calls.
std::vector<std::vector<Line>> originsOfLines(const Program& program, const std::vector<MainSpan>& spans,
                                              const SourceFile& file, std::string_view text,
                                              const SourceFile::Places& places);

}  // namespace wick::core
