// Questions about Clang's tree that need no state: what is staged, and where the functions are.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace wick::core::rewriter {

/// What a type has to do with staging. The kinds combine as bits.
enum Holds : uint8_t { holdsRep = 1, holdsVar = 2, holdsTensor = 4, holdsLibraryState = 8 };

/// The kinds of staged value that a type is, or 0 if it is none.
unsigned stagedAs(clang::QualType type);
/// The same for all that is in it: elements, members and bases.
unsigned stagedWithin(clang::QualType type);
/// Whether a type has plain parts, such as an `int` member, which no staged variable or branch can carry.
bool hasPlainParts(clang::QualType type);
/// Whether it has both plain parts and staged ones.
bool isMixed(clang::QualType type);
/// Whether it is one of Wick's sequences, such as `range(n)`, over which a range-for is staged.
bool isSequence(clang::QualType type);
/// Whether a declaration is in `wick::core`.
bool isWicks(const clang::Decl* declaration);
/// Whether its name is one of some words, each of which has a blank on both sides.
bool isAmong(const clang::NamedDecl* declaration, std::string_view names);

/// The staged value that a condition converts to bool, or null.
const clang::Expr* stagedTest(const clang::Expr* condition);
/// The two sides of `&&` or `||`, built in or overloaded. Empty for anything else.
std::vector<const clang::Expr*> logicalOperands(const clang::Stmt* node);
/// The condition of an `if`, a loop or `?:`, or null.
const clang::Expr* conditionOf(const clang::Stmt* node);
/// The body of a loop of any kind, or null.
const clang::Stmt* loopBodyOf(const clang::Stmt* node);
/// Whether a node is a call with parentheses, and not an operator or a conversion.
bool isWrittenAsCall(const clang::Stmt* node);
/// What tells a statement or an operator from all others, and is the same in a template and in its instances.
clang::SourceLocation keyOf(const clang::Stmt* node);

/// The parts of a node that were written in its function. The bodies of lambdas are other functions.
std::vector<const clang::Stmt*> partsOf(const clang::Stmt* node);
/// Visits a node and all its parts, each before its own.
void forEachPart(const clang::Stmt* node, const std::function<void(const clang::Stmt*)>& visit);
/// The same for all the code of a function: its initializers and its body.
void forEachPart(const clang::FunctionDecl* function, const std::function<void(const clang::Stmt*)>& visit);
/// What a constructor gives its members and bases. Empty for any other function.
std::vector<const clang::Expr*> initializersOf(const clang::FunctionDecl* function);
/// The braces of a function, or null.
const clang::CompoundStmt* blockOf(const clang::FunctionDecl* function);

/// The functions and lambdas in some declarations.
struct Functions {
  explicit Functions(std::span<clang::Decl* const> declarations);

  std::vector<const clang::FunctionDecl*> written;   ///< As they stand in the text, templates too.
  std::vector<const clang::FunctionDecl*> compiled;  ///< With all types known, and so each instance of a template.
};

}  // namespace wick::core::rewriter
