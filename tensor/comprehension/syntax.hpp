#pragma once

#include <wick/staging/graph/type.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The Tensor Comprehensions language, as it is written. Each `at` is a position in the source's text.

namespace wick::core::tc {

/// How deep an expression may be, in brackets or in a chain of operators, and how many parts it may have.
inline constexpr size_t mostDepth = 1000, mostParts = 20000;
inline constexpr size_t mostSourceBytes = 1 << 20;

/// The text of some definitions, and where it came from.
struct Source {
  /// The bytes are UTF-8, or UTF-16 behind a byte-order mark, with any kind of line end. `from` has a line's number
  /// if they are a string of a snippet, and none if they are a whole file.
  Source(std::string_view bytes, Line from);

  /// "layer.tc:2:14", or for a string "net.cpp:31: comprehension:2:14".
  std::string place(size_t at) const;
  /// The line that nodes recorded for this position cite.
  Line lineAt(size_t at) const;
  /// Throws an Error with the place, the line's text and a caret.
  [[noreturn]] void fail(size_t at, std::string_view cause, std::string_view hint = {}) const;

  std::string text;
  Line origin;
};

struct Expression {
  enum class Kind : uint8_t {
    number,
    name,
    call,       ///< Of a function or a tensor.
    operation,  ///< The text is the operator, and "?" has three operands.
    extent,     ///< `T.1`: the text is the tensor, and the operand the axis.
  };

  Kind kind = Kind::number;
  std::string text = {};
  size_t at = 0;
  std::vector<Expression> operands = {};
  size_t depth = 1, parts = 1;

  bool is(std::string_view sign) const { return kind == Kind::operation && text == sign; }
};

/// `where k in low:high`
struct Range {
  Expression variable, low, high;
};

/// How a statement's values reach its target.
enum class Reduction : uint8_t { none, add, multiply, min, max };

/// `C(m, n) +=! A(m, k) * B(k, n) where ...`. The names that `where x = ...` gives have been replaced by their values.
struct Assignment {
  std::vector<Expression> targets;  ///< Only the call of another definition has several.
  Reduction reduction = Reduction::none;
  bool initializes = false;
  size_t signAt = 0;
  Expression value = {};
  std::vector<Range> ranges = {};
  std::vector<Expression> exists = {};
};

/// A parameter, or a result, which need have no type.
struct Declaration {
  std::string name;
  size_t at;
  std::optional<DType> dtype = {};
  std::vector<Expression> sizes = {};
};

struct Definition {
  std::string name;
  size_t at;
  std::vector<Declaration> parameters = {}, results = {};
  std::vector<Assignment> statements = {};
};

/// One definition or more.
std::vector<Definition> parseDefinitions(const Source& source);
/// Statements with no definition around them.
std::vector<Assignment> parseStatements(const Source& source);

/// The dtype that `float`, `int32` and so on stand for.
std::optional<DType> typeNamed(std::string_view name);

}  // namespace wick::core::tc
