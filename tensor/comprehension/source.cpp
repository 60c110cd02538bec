#include <wick/staging/text/scanner.hpp>
#include <wick/tensor/comprehension/syntax.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::tc {
namespace {

constexpr size_t mostShown = 100;  // characters on each side of a caret

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

uint32_t lineNumberAt(std::string_view text, size_t at) { return 1 + std::ranges::count(text.substr(0, at), '\n'); }

size_t lineStartAt(std::string_view text, size_t at) { return text.substr(0, at).rfind('\n') + 1; }

}  // namespace

Source::Source(std::string_view bytes, Line from) : origin(from) {
  if (bytes.size() > mostSourceBytes)
    throw Error(origin, fmt::format("comprehensions can have at most {} MiB of text", mostSourceBytes >> 20));
  text = syntax::plainText(bytes, origin);
}

std::string Source::place(size_t at) const {
  const size_t start = lineStartAt(text, at);
  const size_t column = 1 + at - start - std::ranges::count_if(text.substr(start, at - start), continuesCharacter);
  return fmt::format("{}{}:{}:{}", origin.str(), origin.number == 0 ? "" : ": comprehension", lineNumberAt(text, at),
                     column);
}

Line Source::lineAt(size_t at) const {
  Line line = origin;
  if (line.number == 0) line.number = lineNumberAt(text, at);
  return line;
}

void Source::fail(size_t at, std::string_view cause, std::string_view hint) const {
  size_t first = std::max(lineStartAt(text, at), at - std::min(at, mostShown));
  while (first < at && continuesCharacter(text[first])) ++first;
  size_t end = std::min({text.find('\n', at), text.size(), at + mostShown});
  while (end < text.size() && continuesCharacter(text[end])) ++end;
  std::string shown = text.substr(first, end - first);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  const size_t indent = at - first - std::ranges::count_if(shown.substr(0, at - first), continuesCharacter);
  Error error(Line(), fmt::format("{}: {}\n  {}\n  {}^", place(at), cause, shown, std::string(indent, ' ')), hint);
  error.hasLine = true;
  throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

}  // namespace wick::core::tc
