// What the types say about the text. A template is rewritten once for all its instances, so facts are kept by their
// place in the text, and hold if they hold in any instance.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>
#include <wick/tools/rewriter/syntax.hpp>
#include <wick/tools/rewriter/writes.hpp>

namespace wick::core::rewriter {

/// What is known of a function.
struct FunctionFacts {
  bool returnsNothing = false;
  bool returnsReference = false;
  bool returnsPlainParts = false;
  unsigned result = 0;                ///< The staged values that it returns.
  std::set<std::string> resultTypes;  ///< As its instances deduce them.
  std::set<SourceLocation> selfCalls;
  std::set<size_t> passed;        ///< The parameters that a staged recursion must pass. It can capture the rest.
  bool recursionUnrolls = false;  ///< Whether a call of itself changes a plain argument.
};

class Facts {
 public:
  Facts(const Source& source, const Functions& functions);

  /// Whether a statement or a `?:` has a staged condition, or a `&&` or `||` a staged side.
  bool isStaged(const clang::Stmt* node) const { return staged_.contains(keyOf(node)) && canBeStaged(node); }
  /// Whether it is the left side that is staged.
  bool guardsWhenRun(const clang::Stmt* logical) const { return stagedLeft_.contains(keyOf(logical)); }
  /// Whether the condition of a staged `for` is over integers that only visible assignments can change.
  bool mayBeCounted(const clang::ForStmt* loop) const { return isStaged(loop) && !uncounted_.contains(keyOf(loop)); }
  /// The kinds of staged value that a variable is.
  unsigned kindsOf(const clang::ValueDecl* variable) const;
  /// Whether an assignment would move a container of `Rep`s.
  bool movesReps(const clang::Stmt* node) const { return moves_.contains(keyOf(node)); }
  const FunctionFacts& of(const clang::FunctionDecl* function) { return functions_[blockOf(function)->getBeginLoc()]; }

  /// The writes made from inside a span.
  std::vector<const Write*> writesIn(Span span) const;
  /// Refuses a write from inside `span` to anything plain that lives longer than `scope`.
  void checkPlainWrites(Span span, Span scope) const;
  /// The objects from outside a span that hold a `Rep` which is assigned inside it, as they can be named there.
  std::vector<std::string> assignedIn(Span span, const clang::FunctionDecl* function) const;

 private:
  static bool canBeStaged(const clang::Stmt* node);
  void survey(const clang::FunctionDecl* function, WriteFinder& finder);
  bool noteIfStaged(const clang::Stmt* node);
  void noteSelfCall(const clang::FunctionDecl* function, const clang::CallExpr* call, const std::vector<Write>& writes);
  const Alias* outsideOf(const Write& write, Span span) const;

  const Source& source_;
  std::set<SourceLocation> staged_, stagedLeft_, uncounted_, moves_;
  std::map<SourceLocation, unsigned> variables_;
  std::map<SourceLocation, FunctionFacts> functions_;
  std::vector<Write> writes_;
};

}  // namespace wick::core::rewriter
