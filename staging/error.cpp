#include <wick/staging/error.hpp>

#include <fmt/core.h>

namespace wick::core {
namespace {

/// With a file and no number, it stands for all of that file.
bool isPlace(Line line) { return line.number != 0 || *line.file != '\0'; }

}  // namespace

std::string Line::str() const {
  const std::string_view path = file;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return number == 0 && !name.empty() ? std::string(name) : fmt::format("{}:{}", name, number);
}

Error::Error(Line line, std::string_view message, std::string_view hint)
    : std::runtime_error(fmt::format("{}{}{}{}", !isPlace(line) ? "" : line.str() + ": ", message,
                                     hint.empty() ? "" : "\n  hint: ", hint)),
      hasLine(isPlace(line)) {}

void ensure(bool holds, std::string_view invariant, Here here) {
  if (!holds) throw InternalError(fmt::format("broken invariant at {}: {}", Line(here).str(), invariant));
}

}  // namespace wick::core
