// The user's files as text: where things are in them, and the changes to make.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Stmt.h>

#include <map>
#include <string>
#include <vector>

namespace wick::core::rewriter {

using clang::SourceLocation;

/// From `begin` up to but not including `end`, both in a file and not in a macro.
struct Span {
  SourceLocation begin, end;
};

/// Changes to the user's files. None adds or removes a line, so every message about the result names the right one.
class Source {
 public:
  explicit Source(clang::ASTContext& context) : context_(context), manager_(context.getSourceManager()) {}

  clang::ASTContext& context() const { return context_; }
  /// Whether this is in the snippet or one of its own headers, or in a macro used there.
  bool isUsers(SourceLocation place) const;
  bool contains(Span span, SourceLocation place) const;

  /// The text of tokens, or of the whole macro that they are a part of.
  Span spanOf(clang::SourceRange tokens) const;
  /// The text of a statement, with its semicolon.
  Span spanOfStatement(const clang::Stmt* statement) const;
  /// A token with the blanks beside it, other than those that indent its line.
  Span withBlanks(SourceLocation token) const;
  /// The first token at or after a place.
  Span tokenFrom(SourceLocation place) const;
  /// The tokens of a span, on one line and without comments.
  std::string textOf(Span span) const;
  /// Whether an expression is more than a part of a macro.
  bool isWhole(const clang::Expr* expression) const;

  /// Changes at one place take effect in the order in which they are made.
  void replace(Span span, std::string text);
  void insert(SourceLocation place, std::string text) { replace({place, place}, std::move(text)); }
  /// Keeps a turn for a change whose text is not known yet. `settle` gives it, or else nothing changes.
  size_t reserve(Span span);
  void settle(size_t change, std::string text) { changes_[change].text = std::move(text); }
  bool hasChanges() const;

  /// A file with its changes made.
  std::string changed(clang::FileID file) const;
  /// "model.cpp:12"
  std::string describe(SourceLocation place) const;
  /// Throws a wick::Error for this line.
  [[noreturn]] void refuse(SourceLocation place, const std::string& cause, const std::string& remedy) const;

 private:
  struct Change {
    Span span;
    std::optional<std::string> text;
  };

  clang::ASTContext& context_;
  clang::SourceManager& manager_;
  std::vector<Change> changes_;
};

}  // namespace wick::core::rewriter
