#include <wick/tensor/comprehension/tokens.hpp>

#include <algorithm>
#include <array>

namespace wick::core::tc {
namespace {

/// A sign comes before those that it starts with.
constexpr std::array<std::string_view, 34> knownSigns{
    "min=!", "max=!", "min=", "max=", "+=!", "*=!", "<=>", "+=", "*=", "->", "==", "!=", "<=", ">=", "&&", "||", "(",
    ")",     "{",     "}",    ",",    ":",   "?",   "=",   "+",  "-",  "*",  "/",  "%",  "<",  ">",  "!",  ".",  ";"};

bool isDecimal(char c) { return c >= '0' && c <= '9'; }
bool isInWord(char c) { return isDecimal(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

size_t lengthOfRun(std::string_view text, size_t from, bool (*belongs)(char)) {
  return std::find_if_not(text.begin() + from, text.end(), belongs) - text.begin();
}

/// The length of the decimal number that a text starts with, with C's suffix `f`.
size_t lengthOfNumber(std::string_view text) {
  size_t end = lengthOfRun(text, 0, isDecimal);
  const size_t whole = end;
  if (text.substr(end).starts_with('.')) end = lengthOfRun(text, end + 1, isDecimal);
  if (end == 0 || (whole == 0 && end == 1)) return 0;
  if (end + 1 < text.size() && (text[end] == 'e' || text[end] == 'E')) {
    const size_t digits = end + (text[end + 1] == '+' || text[end + 1] == '-' ? 2 : 1);
    if (lengthOfRun(text, digits, isDecimal) > digits) end = lengthOfRun(text, digits, isDecimal);
  }
  return end > whole && end < text.size() && (text[end] == 'f' || text[end] == 'F') ? end + 1 : end;
}

size_t lengthOfSpace(std::string_view text) {
  if (text.starts_with('#') || text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("\xC2\xA0")) return 2;  // the no-break space of text that was copied from a page
  return std::string_view(" \t\n\f\v").find(text[0]) != std::string_view::npos ? 1 : 0;
}

Token firstToken(const Source& source, size_t at, bool afterWord) {
  const std::string_view rest = std::string_view(source.text).substr(at);
  const size_t word = lengthOfRun(rest, 0, isInWord);
  // A word may start with a digit, as `2LUT` does, and the dot of `T.1` starts no number.
  if (const size_t number = lengthOfNumber(rest); number > 0 && number >= word && (!afterWord || rest[0] != '.'))
    return {Token::Kind::number, rest.substr(0, number), at};
  for (const std::string_view sign : knownSigns)
    if (rest.starts_with(sign) && (word == 0 || !rest.substr(word).starts_with("==")))
      return {Token::Kind::sign, sign, at};
  if (word == 0)
    source.fail(at, "this character is not part of the language",
                rest[0] == '['   ? "subscripts go in round brackets"
                : rest[0] == '^' ? "write pow(a, b)"
                                 : "");
  return {Token::Kind::word, rest.substr(0, word), at};
}

}  // namespace

std::vector<Token> tokensOf(const Source& source) {
  std::vector<Token> tokens;
  size_t end = 0;  // of the last token
  for (size_t at = 0; at < source.text.size();) {
    if (const size_t space = lengthOfSpace(std::string_view(source.text).substr(at)); space > 0) {
      at += space;
      continue;
    }
    const bool afterWord = !tokens.empty() && tokens.back().kind == Token::Kind::word && end == at;
    end = at += tokens.emplace_back(firstToken(source, at, afterWord)).text.size();
  }
  tokens.push_back({Token::Kind::end, {}, end});
  return tokens;
}

}  // namespace wick::core::tc
