#pragma once

#include <wick/staging/graph/graph.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace wick::core::syntax {

/// A copy of `text` that lasts as long as the process, and ends in a zero byte. Graphs hold only views of their names.
std::string_view lasting(std::string_view text);

/// UTF-8 with `\n` for the ends of lines, from UTF-8 or from UTF-16 behind a byte-order mark, with any kind of line
/// end.
std::string plainText(std::string_view bytes, Line file);

/// Takes graph text apart into words, numbers, strings and signs. Each method first skips spaces, and inside brackets
/// also comments and the ends of lines.
class Scanner {
 public:
  /// The bytes are any that `plainText` takes.
  Scanner(std::string_view bytes, std::string_view fileName);

  Line line() const { return line_; }
  [[noreturn]] void fail(std::string_view cause, std::string_view hint = {}) const;
  /// Fails, and quotes what comes next.
  [[noreturn]] void expected(std::string_view what, std::string_view hint = {});

  bool atEnd() const { return at_ == text_.size(); }
  /// The next character. A comment and the end of the text both give '\n'.
  char peek();
  bool accept(char sign);
  void expect(char sign);
  /// Expect a bracket.
  void open(char bracket);
  void close(char bracket);

  /// The letters, digits and underscores that come next, if any.
  std::string_view peekWord();
  bool acceptWord(std::string_view word);
  std::string_view word(std::string_view what);
  /// The label after a `%`.
  std::string label();
  std::string string();
  bool atNumber();
  /// An int64 or a double, with its sign.
  Literal number();
  int64_t integer();

  /// Expects the end of a line, and gives the origin that its comment names, if it is of that form.
  std::optional<Origin> endLine();
  void skipBlankLines();

 private:
  std::string_view wordAt(size_t start) const;
  std::string_view skipLine();
  double notANumber(bool negative);

  std::string text_;
  size_t at_ = 0;
  Line line_;
  size_t brackets_ = 0;
};

}  // namespace wick::core::syntax
