#include <algorithm>
#include <wick/tools/rewriter/jumps.hpp>

namespace wick::core::rewriter {

bool JumpFinder::alwaysReturns(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(statement))
    return std::ranges::any_of(block->body(), alwaysReturns);
  if (const auto* marked = dyn_cast_or_null<AttributedStmt>(statement)) return alwaysReturns(marked->getSubStmt());
  if (const auto* branch = dyn_cast_or_null<IfStmt>(statement))
    return alwaysReturns(branch->getThen()) && alwaysReturns(branch->getElse());
  return isa_and_nonnull<ReturnStmt>(statement);
}

JumpFinder::Found JumpFinder::find(const clang::Stmt* statement) {
  using namespace clang;
  if (statement == nullptr || isa<Expr>(statement)) return {};
  if (isa<ContinueStmt>(statement)) return {continues};
  if (isa<BreakStmt>(statement)) return {breaks};
  if (isa<ReturnStmt>(statement)) return {returns};
  if (const auto found = known_.find(statement); found != known_.end()) return found->second;

  Found found;
  const bool isLoop = loopBodyOf(statement) != nullptr;
  bool inLambda = isLoop ? isRewritten(statement) : facts_.isStaged(statement);
  for (const Stmt* part : partsOf(statement)) {
    const Found own = find(part);
    found.all |= own.all;
    found.hidden |= inLambda ? own.all : own.hidden;
    inLambda = inLambda || (own.hidden != 0 && isa<CompoundStmt>(statement));
  }
  const unsigned caught = isLoop ? continues | breaks : isa<SwitchStmt>(statement) ? breaks : 0;
  return known_[statement] = {found.all & ~caught, found.hidden & ~caught};
}

}  // namespace wick::core::rewriter
