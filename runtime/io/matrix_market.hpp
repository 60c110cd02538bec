#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include <wick/runtime/io/text_input.hpp>

namespace wick::rt {

/// Reads a Matrix Market file as a list of entries. Of a symmetric one, it gives both triangles.
class MatrixMarketReader {
 public:
  /// Returns the number of entries.
  int64_t open(const std::string& path) {
    // Comments are in any encoding, and all else is ASCII.
    const TextSource source{true, path, "ISO-8859-1"};
    TextInput input(source);
    *this = {};
    readBanner(input);
    if (!nextWords(input)) input.refuse("it ends before the line with its sizes");
    expectWords(input, listed_ ? 3 : 2, listed_ ? "rows, columns and entries" : "rows and columns");
    for (size_t axis = 0; axis < 2; ++axis) extents_[axis] = number<int64_t>(input, axis, "a size", 0, INT64_MAX / 2);
    if (mirror_ != 0 && extents_[0] != extents_[1]) input.refuse(words_[0].place, "a symmetric matrix must be square");
    listed_ ? readListed(input, number<int64_t>(input, 2, "a count", 0, INT64_MAX)) : readColumns(input);
    if (nextWords(input)) input.refuse(words_[0].place, "there are more entries than the line with the sizes says");
    return static_cast<int64_t>(values_.size());
  }

  [[nodiscard]] int64_t extent(int64_t axis) const { return extents_[axis]; }

  /// The rows and then the columns, counted from 0.
  void readCoordinates(std::initializer_list<int64_t> /*shape*/, int64_t* into) {
    std::copy(columns_.begin(), columns_.end(), std::copy(rows_.begin(), rows_.end(), into));
    rows_ = std::vector<int64_t>();
    columns_ = std::vector<int64_t>();
  }

  template <class T>
  void readValues(std::initializer_list<int64_t> /*shape*/, T* into) {
    std::transform(values_.begin(), values_.end(), into, [](double value) { return static_cast<T>(value); });
    values_ = std::vector<double>();
  }

 private:
  struct Word {
    std::string text;
    TextPlace place;
  };

  static constexpr size_t longestWord = 400, mostWords = 6;

  static bool isBlank(int32_t c) { return separatesWords(c) || c == 0xA0; }

  /// Reads one line, in small letters and without its comment.
  void readLine(TextInput& input, bool hasComments) {
    words_.clear();
    bool inWord = false, inComment = false;
    for (TextPlace place = input.place(); input.peek() != TextInput::end; place = input.place()) {
      const int32_t c = input.take();
      if (c == '\n') return;
      inComment = inComment || (c == '%' && hasComments);
      if (!inWord && !inComment && !isBlank(c)) words_.push_back({{}, place});
      inWord = !inComment && !isBlank(c);
      if (!inWord) continue;
      if (words_.size() > mostWords || words_.back().text.size() == longestWord)
        input.refuse(place, "this is no line of a Matrix Market file");
      words_.back().text += static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c > ' ' && c < 0x7F ? c : '?');
    }
  }

  bool nextWords(TextInput& input, bool hasComments = true) {
    do readLine(input, hasComments);
    while (words_.empty() && input.peek() != TextInput::end);
    return !words_.empty();
  }

  void expectWords(const TextInput& input, size_t count, const std::string& what) const {
    if (words_.size() != count)
      input.refuse(words_[0].place,
                   "expected " + what + ", but the line has " + std::to_string(words_.size()) + " fields");
  }

  void readBanner(TextInput& input) {
    if (!nextWords(input, false) || !words_[0].text.ends_with("%matrixmarket") || words_.size() < 4 ||
        words_[1].text != "matrix")
      input.refuse("it does not start as a Matrix Market file does: %%MatrixMarket matrix coordinate real general");
    const auto among = [&](size_t word, std::initializer_list<std::string_view> known, const char* expected) {
      const auto* found =
          word < words_.size() ? std::find(known.begin(), known.end(), words_[word].text) : known.begin();
      if (found == known.end())
        input.refuse(words_[word].place, std::string("expected ") + expected + ", and not " + words_[word].text);
      return found - known.begin();
    };
    listed_ = among(2, {"coordinate", "array"}, "coordinate or array") == 0;
    hasValues_ = among(3, {"pattern", "real", "double", "integer", "unsigned-integer"}, "real, integer or pattern") > 0;
    const auto symmetry =
        among(4, {"general", "skew-symmetric", "symmetric", "hermitian"}, "general, symmetric or skew-symmetric");
    mirror_ = symmetry == 0 ? 0 : symmetry == 1 ? -1 : 1;
    if (!listed_ && !hasValues_) input.refuse(words_[3].place, "an array cannot be a pattern");
  }

  /// A real may have Fortran's D for its E.
  template <class T>
  T number(const TextInput& input, size_t word, const char* what, T low = 0, T high = 0) const {
    std::string text = words_[word].text.substr(words_[word].text.starts_with('+') ? 1 : 0);
    std::replace(text.begin(), text.end(), 'd', 'e');
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
      input.refuse(words_[word].place, std::string("expected ") + what + ", and not " + words_[word].text);
    if (std::is_integral_v<T> && (value < low || value > high))
      input.refuse(words_[word].place, std::string(what).append(" must be from ") + std::to_string(low) + " to " +
                                           std::to_string(high) + ", and not " + text);
    return value;
  }

  void add(int64_t row, int64_t column, double value) {
    rows_.push_back(row), columns_.push_back(column), values_.push_back(value);
    if (mirror_ != 0 && row != column)
      rows_.push_back(column), columns_.push_back(row), values_.push_back(mirror_ * value);
  }

  void readListed(TextInput& input, int64_t count) {
    for (int64_t entry = 0; entry < count; ++entry) {
      if (!nextWords(input))
        input.refuse("it ends after " + std::to_string(entry) + " of its " + std::to_string(count) + " entries");
      expectWords(input, hasValues_ ? 3 : 2, hasValues_ ? "a row, a column and a value" : "a row and a column");
      const auto row = number<int64_t>(input, 0, "a row", 1, extents_[0]),
                 column = number<int64_t>(input, 1, "a column", 1, extents_[1]);
      add(row - 1, column - 1, hasValues_ ? number<double>(input, 2, "a number") : 1);
    }
  }

  /// An array's zeros are not kept.
  void readColumns(TextInput& input) {
    for (int64_t column = 0; column < extents_[1] && extents_[0] > 0; ++column) {
      for (int64_t row = mirror_ == 0 ? 0 : mirror_ > 0 ? column : column + 1; row < extents_[0]; ++row) {
        if (!nextWords(input))
          input.refuse("it ends in column " + std::to_string(column + 1) + " of " + std::to_string(extents_[1]));
        expectWords(input, 1, "one value");
        if (const auto value = number<double>(input, 0, "a number"); value != 0) add(row, column, value);
      }
    }
  }

  std::vector<Word> words_;
  bool listed_ = true, hasValues_ = true;
  int mirror_ = 0;  // what an entry is multiplied by across the diagonal
  int64_t extents_[2] = {};
  std::vector<int64_t> rows_, columns_;
  std::vector<double> values_;
};

}  // namespace wick::rt
