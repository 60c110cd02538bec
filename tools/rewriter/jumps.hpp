// Which jumps leave a statement. The body of a staged statement becomes a lambda, which no jump can leave. Such a jump
// is *hidden*: it sets a flag and returns, and whatever follows it must test that flag.
#pragma once

#include <map>
#include <wick/tools/rewriter/facts.hpp>

namespace wick::core::rewriter {

/// The kinds of jump, which combine as bits.
enum JumpKind : uint8_t { continues = 1, breaks = 2, returns = 4 };

class JumpFinder {
 public:
  explicit JumpFinder(const Facts& facts) : facts_(facts) {}

  /// The jumps out of a statement, and those of them that are hidden.
  unsigned all(const clang::Stmt* statement) { return find(statement).all; }
  unsigned hidden(const clang::Stmt* statement) { return find(statement).hidden; }
  /// Whether a loop's body becomes a lambda. That of a plain loop does if a jump out of it is hidden.
  bool isRewritten(const clang::Stmt* loop) { return facts_.isStaged(loop) || hidden(loopBodyOf(loop)) != 0; }
  /// Whether every path through a statement ends with a `return`.
  static bool alwaysReturns(const clang::Stmt* statement);

 private:
  struct Found {
    unsigned all = 0, hidden = 0;
  };

  Found find(const clang::Stmt* statement);

  const Facts& facts_;
  std::map<const clang::Stmt*, Found> known_;
};

}  // namespace wick::core::rewriter
