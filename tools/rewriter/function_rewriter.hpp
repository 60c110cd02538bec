// Rewrites one function into the forms of tensor/native/. The text between the changes stays as it is, and changes are
// made from left to right, so those at one place nest as they should.
#pragma once

#include <string>
#include <vector>
#include <wick/tools/rewriter/jumps.hpp>

namespace wick::core::rewriter {

class FunctionRewriter {
 public:
  FunctionRewriter(Source& source, Facts& facts, const clang::FunctionDecl* function);

  /// Says whether the function had anything to rewrite, apart from giving its values their names.
  bool run();

 private:
  using Statements = llvm::ArrayRef<clang::Stmt*>;

  /// The flag that a jump of one kind sets, and the text that it leaves. With no flag it stays as it is.
  struct Target {
    std::string flag = {};
    Span scope = {};
  };

  /// Where a statement stands.
  struct Place {
    Target onContinue = {}, onBreak = {}, onReturn = {};
    bool inLambda = false;  ///< Whether a `return` here would leave a lambda that gives nothing.
    bool staged = false;    ///< Whether it runs under a staged condition.
  };

  // blocks.cpp
  void tail(Statements list, SourceLocation end, const Place& place);
  bool branchInTail(const clang::IfStmt* branch, Statements rest, SourceLocation end, const Place& place);
  bool plainBranchInTail(const clang::IfStmt* branch, bool isLast, const Place& place);
  void armInTail(const clang::Stmt* arm, const Place& place);
  void block(Statements list, SourceLocation end, const Place& place);
  void statement(const clang::Stmt* node, const Place& place);
  void branch(const clang::IfStmt* node, const Place& place);
  void openBranch(const clang::IfStmt* node, const std::string& call);
  void jump(const clang::Stmt* node, const Place& place);
  void lambda(const clang::Stmt* body, Place place, const std::string& prologue = {});
  void names(const clang::Stmt* node);

  // loops.cpp
  void loop(const clang::Stmt* node, const Place& place);
  void forLoop(const clang::ForStmt* node, const std::string& flags, const std::string& exits, const Place& place);
  const clang::Expr* boundOf(const clang::ForStmt* node);
  void test(const clang::Stmt* loop, const Place& place);

  // expressions.cpp
  void expression(const clang::Stmt* node, const Place& place);
  void choice(const clang::ConditionalOperator* node, const Place& place);
  void logical(const clang::Expr* node, const Place& place);
  void operand(const clang::Expr* node, const Place& place);
  void selfCall(const clang::CallExpr* node, const Place& place);
  std::string recursionOpening() const;
  /// Whether computing it can neither fail nor change anything. It may read only variables that `isSteady` accepts.
  static bool isHarmless(const clang::Expr* node, const std::function<bool(const clang::ValueDecl*)>& isSteady);

  // function_rewriter.cpp
  std::string fresh(const char* stem) { return stem + std::to_string(++flags_) + "_"; }
  /// "Variables(...), " for what is assigned in a span, or nothing.
  std::string variablesFor(Span span) const;
  std::string variableList(Span span) const;
  /// The flags for some kinds of jump, in braces.
  static std::string flagsFor(unsigned kinds, const Place& place);
  /// The type that the function returns, as it is written. Empty if it is deduced.
  std::string writtenResult() const;
  std::string resultType(SourceLocation needed) const;
  void requireStagedResult(SourceLocation place) const;
  void requireText(std::initializer_list<SourceLocation> tokens);

  Source& source_;
  Facts& facts_;
  JumpFinder jumps_;
  const clang::FunctionDecl* function_;
  const FunctionFacts& own_;
  Span whole_;  // the parameters and the body
  int flags_ = 0;
  bool rewrote_ = false;
  std::vector<std::pair<size_t, std::string>> ifRecursive_;  // changes that wait to be settled
  SourceLocation stagedSelfCall_;
};

}  // namespace wick::core::rewriter
