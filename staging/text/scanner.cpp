#include <wick/staging/graph/text.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/text/scanner.hpp>
#include <wick/staging/text/syntax.hpp>

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <mutex>
#include <set>

namespace wick::core::syntax {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isWordCharacter(char c) { return c != ' ' && c != ':' && fitsOpName(c); }

/// UTF-16 as UTF-8. Windows PowerShell writes that when output is sent to a file.
std::optional<std::string> fromUtf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  const bool converted = iconv(converter, &from, &left, &to, &room) != static_cast<size_t>(-1);
  iconv_close(converter);
  text.resize(text.size() - room);
  return converted ? std::optional(std::move(text)) : std::nullopt;
}

/// Undoes `quote` for what lies between the quotes. Nothing if an escape is not one of its own, or `\t`.
std::optional<std::string> unescaped(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      result += text[i];
      continue;
    }
    const std::string_view escape = text.substr(++i, 3);
    const size_t simple = escape.empty() ? std::string_view::npos : std::string_view("\"\\?nt").find(escape[0]);
    uint8_t byte = 0;
    if (simple != std::string_view::npos) {
      result += "\"\\?\n\t"[simple];
    } else if (const auto read = std::from_chars(escape.data(), escape.data() + escape.size(), byte, 8);
               read.ec == std::errc() && read.ptr - escape.data() == 3) {
      result += static_cast<char>(byte);
      i += 2;
    } else {
      return std::nullopt;
    }
  }
  return result;
}

/// Reads "file:line op" and "file:line op backward". Any other comment is just that.
std::optional<Origin> originIn(std::string_view comment) {
  if (!comment.starts_with("# ")) return std::nullopt;
  comment = comment.substr(1, comment.find_last_not_of(" \t"));
  size_t colon = comment.size();
  while (colon > 0 && (comment[colon - 1] != ':' || colon == comment.size() || !isDigit(comment[colon]))) --colon;
  if (colon == 0) return std::nullopt;
  Origin origin;
  const auto read = std::from_chars(comment.data() + colon, comment.data() + comment.size(), origin.line.number);
  std::string_view op = comment.substr(read.ptr - comment.data());
  origin.backward = op.ends_with(" backward");
  if (origin.backward) op.remove_suffix(9);
  const std::optional<std::string> file = unescaped(comment.substr(1, colon - 2));
  if (read.ec != std::errc() || !file || (!op.empty() && op[0] != ' ') || !std::ranges::all_of(op, fitsOpName))
    return std::nullopt;
  if (file->find(' ') != std::string::npos && file->find('.') == std::string::npos) return std::nullopt;  // prose
  origin.line.file = lasting(*file).data();
  origin.op = lasting(op.substr(op.empty() ? 0 : 1));
  return origin;
}

}  // namespace

std::string_view lasting(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string, std::less<>> texts;
  const std::lock_guard lock(mutex);
  const auto found = texts.find(text);
  return found != texts.end() ? *found : *texts.emplace(text).first;
}

std::string plainText(std::string_view bytes, Line file) {
  std::optional<std::string> decoded;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    decoded = fromUtf16(std::string(bytes));
    if (!decoded) throw Error(file, "the file starts as UTF-16 does, but is not", "save it as UTF-8");
    bytes = *decoded;
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i] != '\n' || i == 0 || bytes[i - 1] != '\r') text += bytes[i] == '\r' ? '\n' : bytes[i];
  return text;
}

Scanner::Scanner(std::string_view bytes, std::string_view fileName) {
  line_.file = lasting(fileName).data();
  line_.number = 1;
  if (bytes.size() > mostBytes) fail(fmt::format("graph text can be at most {} MiB", mostBytes >> 20));
  text_ = plainText(bytes, line_);
}

void Scanner::fail(std::string_view cause, std::string_view hint) const { throw Error(line_, cause, hint); }

void Scanner::expected(std::string_view what, std::string_view hint) {
  const bool endOfLine = peek() == '\n';
  const std::string_view next = std::string_view(text_).substr(at_, std::min<size_t>(text_.find('\n', at_) - at_, 24));
  fail(fmt::format("expected {}, but found {}", what,
                   atEnd()     ? "the end of the file"
                   : endOfLine ? "the end of the line"
                               : quote(next)),
       hint);
}

std::string_view Scanner::skipLine() {
  const size_t end = std::min(text_.find('\n', at_), text_.size());
  const std::string_view rest = std::string_view(text_).substr(at_, end - at_);
  at_ = std::min(end + 1, text_.size());
  if (!atEnd()) ++line_.number;
  return rest;
}

char Scanner::peek() {
  while (!atEnd()) {
    const char c = text_[at_];
    if (c == ' ' || c == '\t') {
      ++at_;
    } else if (c != '\n' && c != '#') {
      return c;
    } else if (brackets_ > 0) {
      skipLine();
    } else {
      break;
    }
  }
  return '\n';
}

bool Scanner::accept(char sign) {
  if (peek() != sign) return false;
  ++at_;
  return true;
}

void Scanner::expect(char sign) {
  if (!accept(sign)) expected(fmt::format("`{}`", sign));
}

void Scanner::open(char bracket) {
  expect(bracket);
  if (++brackets_ > Trace::maxDepth) fail(fmt::format("brackets are nested more than {} deep", Trace::maxDepth));
}

void Scanner::close(char bracket) {
  expect(bracket);
  --brackets_;
}

std::string_view Scanner::wordAt(size_t start) const {
  size_t end = start;
  while (end < text_.size() && isWordCharacter(text_[end])) ++end;
  return std::string_view(text_).substr(start, end - start);
}

std::string_view Scanner::peekWord() {
  peek();
  return wordAt(at_);
}

bool Scanner::acceptWord(std::string_view word) {
  if (peekWord() != word) return false;
  at_ += word.size();
  return true;
}

std::string_view Scanner::word(std::string_view what) {
  const std::string_view found = peekWord();
  if (found.empty()) expected(what);
  at_ += found.size();
  return found;
}

std::string Scanner::label() {
  if (!accept('%')) expected("a value such as %x");
  const std::string_view found = wordAt(at_);
  if (found.empty()) expected("letters, digits or underscores after `%`");
  at_ += found.size();
  return std::string(found);
}

std::string Scanner::string() {
  expect('"');
  const size_t start = at_;
  for (bool escaped = false; !atEnd() && text_[at_] != '\n' && (escaped || text_[at_] != '"'); ++at_)
    escaped = !escaped && text_[at_] == '\\';
  if (atEnd() || text_[at_] != '"') fail("a string is not closed on its line");
  std::optional<std::string> text = unescaped(std::string_view(text_).substr(start, at_++ - start));
  if (!text) fail("a string has an unknown escape", R"(the escapes are \", \\, \n, \t, \? and three octal digits)");
  return std::move(*text);
}

bool Scanner::atNumber() {
  const size_t sign = peek() == '-' ? 1 : 0;
  const std::string_view start = wordAt(at_ + sign);
  if (start.empty()) return text_[at_ + sign] == '.' && isDigit(text_[at_ + sign + 1]);
  return isDigit(start[0]) || start == "inf" || start == "nan";
}

double Scanner::notANumber(bool negative) {
  int64_t fraction = int64_t{1} << 51;
  if (accept('(')) {
    if (!isDigit(peek())) expected("the bits of a NaN's fraction");
    fraction = integer();
    expect(')');
    if (fraction < 1 || fraction >= int64_t{1} << 52) fail("the fraction of a NaN lies between 1 and 2^52 - 1");
  }
  return std::bit_cast<double>((negative ? 0xFFFULL : 0x7FFULL) << 52 | static_cast<uint64_t>(fraction));
}

Literal Scanner::number() {
  if (!atNumber()) expected("a number");
  const size_t start = at_;
  const bool negative = accept('-');
  if (acceptWord("nan")) return notANumber(negative);
  const char* first = text_.data() + start;
  const char* last = text_.data() + text_.size();
  const std::string_view digits = wordAt(at_);
  const bool whole = !digits.empty() && std::ranges::all_of(digits, isDigit) && text_[at_ + digits.size()] != '.';
  Literal value = whole ? Literal(int64_t{0}) : Literal(0.0);
  const auto read = whole ? std::from_chars(first, last, std::get<int64_t>(value))
                          : std::from_chars(first, last, std::get<double>(value));
  at_ = start;
  if (read.ec != std::errc()) expected(whole ? "a number that fits in int64" : "a number that fits in float64");
  if (isWordCharacter(*read.ptr)) expected("a decimal number");
  at_ += read.ptr - first;
  return value;
}

int64_t Scanner::integer() {
  const Literal value = number();
  if (!std::holds_alternative<int64_t>(value))
    fail(fmt::format("expected an integer, but found {}", std::get<1>(value)));
  return std::get<int64_t>(value);
}

std::optional<Origin> Scanner::endLine() {
  if (peek() != '\n') expected("the end of the line");
  return originIn(skipLine());
}

void Scanner::skipBlankLines() {
  while (peek() == '\n' && !atEnd()) skipLine();
}

}  // namespace wick::core::syntax
