// What a function changes. Staged control flow makes a variable of each `Rep` that it assigns, and must change nothing
// that is plain, since its body runs once while staging however often it runs later.
#pragma once

#include <clang/AST/Decl.h>

#include <map>
#include <set>
#include <string>
#include <vector>
#include <wick/tools/rewriter/source.hpp>

namespace wick::core::rewriter {

/// One way to name what is written: a variable, or `this` if that is null, and the members that follow.
struct Alias {
  const clang::ValueDecl* root;
  std::string text;
  clang::QualType type;
  bool indirect = false;  ///< What is written is not a part of the root, which only refers to it.
  bool exact = true;      ///< Whether `text` still names the object itself, and not one that holds it.
};

/// An assignment, or anything else that changes an object.
struct Write {
  std::vector<Alias> aliases;  ///< As it is written, and then through each local reference to what that refers to.
  unsigned kinds;              ///< The staged values that it changes. With none, it changes something plain.
  SourceLocation place;        ///< In the function, which is a call if another function makes the write.
  SourceLocation origin;       ///< The write itself.
};

/// Finds the writes of functions, and through the user's functions that they call.
class WriteFinder {
 public:
  explicit WriteFinder(const Source& source) : source_(source) {}

  const std::vector<Write>& writesOf(const clang::FunctionDecl* function);

 private:
  std::vector<Write> find(const clang::FunctionDecl* function);
  void addCall(const clang::CallExpr* call, std::vector<Write>& writes);
  void addCallee(const clang::FunctionDecl* callee, const clang::CallExpr* call, const clang::Expr* object,
                 llvm::ArrayRef<const clang::Expr*> arguments, std::vector<Write>& writes);

  const Source& source_;
  std::map<const clang::FunctionDecl*, std::vector<Write>> known_;
  std::set<const clang::FunctionDecl*> askedAgain_;
  std::vector<const clang::FunctionDecl*> finished_;
};

}  // namespace wick::core::rewriter
