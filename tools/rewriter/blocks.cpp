// Blocks, branches and jumps.
#include <fmt/core.h>

#include <wick/tools/rewriter/function_rewriter.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

const CompoundStmt* bracesOf(const Stmt* node) {
  const auto* braces = dyn_cast<CompoundStmt>(node);
  return braces != nullptr && braces->getLBracLoc().isFileID() ? braces : nullptr;
}

bool declaresInHead(const IfStmt* branch) { return branch->getInit() != nullptr || branch->hasVarStorage(); }

/// Whether a statement freezes more than it unfreezes, or less. That would last, for all that is staged after it.
bool changesWhatTrains(const Stmt* node) {
  int balance = 0;
  forEachPart(node, [&](const Stmt* part) {
    const FunctionDecl* callee = isa<CallExpr>(part) ? cast<CallExpr>(part)->getDirectCallee() : nullptr;
    if (callee == nullptr || !isWicks(callee)) return;
    if (isAmong(callee, " freeze ")) ++balance;
    if (isAmong(callee, " unfreeze ")) --balance;
  });
  return balance != 0;
}

}  // namespace

/// Statements that the function ends with. A hidden `return` among them makes the rest a lambda that gives the result.
void FunctionRewriter::tail(Statements list, SourceLocation end, const Place& place) {
  for (; !list.empty(); list = list.drop_front()) {
    const Stmt* first = list.front();
    const Statements rest = list.drop_front();
    if ((jumps_.hidden(first) & returns) == 0) {
      statement(first, place);
      names(first);
      continue;
    }
    requireText({end});
    requireStagedResult(first->getBeginLoc());
    if (isa<IfStmt>(first) && branchInTail(cast<IfStmt>(first), rest, end, place)) return;
    if (isa<IfStmt>(first) && plainBranchInTail(cast<IfStmt>(first), rest.empty(), place)) continue;

    const Span span = source_.spanOfStatement(first);
    Place inner = place;
    inner.onReturn = {fresh("returned"), whole_};
    const std::string& flag = inner.onReturn.flag;
    source_.insert(span.begin, (own_.returnsNothing ? "wick::native::Jump " : "wick::native::Result ") + flag + "; ");
    statement(first, inner);
    if (rest.empty()) {
      if (!own_.returnsNothing) source_.insert(span.end, " return " + flag + ".value<" + resultType(end) + ">();");
      return;
    }
    facts_.checkPlainWrites({span.end, end}, whole_);
    const std::string variables = variablesFor({span.end, end});
    const std::string type = writtenResult().empty() ? "" : "() -> " + writtenResult();
    source_.insert(span.end, own_.returnsNothing
                                 ? fmt::format(" {}wick::native::unless({{{}}}, [&] {{", variables, flag)
                                 : fmt::format(" return {}{}.orElse([&]{} {{", variables, flag, type));
    tail(rest, end, {.staged = true});
    return source_.insert(end, "}); ");
  }
}

/// `if (c) return a; rest` is `return cond(c, a, rest)`, and needs no flag.
bool FunctionRewriter::branchInTail(const IfStmt* branch, Statements rest, SourceLocation end, const Place& place) {
  if (!facts_.isStaged(branch) || !JumpFinder::alwaysReturns(branch->getThen()) || declaresInHead(branch)) return false;
  // A last `if` with no `else` may be known to hold. Then there is no second value for a `cond`.
  if (!own_.returnsNothing && rest.empty() && branch->getElse() == nullptr) return false;
  const Span first = source_.spanOfStatement(branch->getThen());
  facts_.checkPlainWrites(first, first);
  facts_.checkPlainWrites({first.end, end}, whole_);
  const std::string type = writtenResult().empty() ? "" : "() -> " + writtenResult();
  openBranch(branch,
             (own_.returnsNothing ? "" : "return ") + variablesFor({source_.spanOfStatement(branch).begin, end}));
  operand(branch->getCond(), place);
  source_.replace(source_.spanOf(branch->getRParenLoc()),
                  ", [&]" + type + (bracesOf(branch->getThen()) != nullptr ? "" : " {"));

  armInTail(branch->getThen(), {.staged = true});
  source_.insert(first.end, std::string(bracesOf(branch->getThen()) != nullptr ? "" : " }") + ", [&]" + type + " {");
  if (branch->getElse() != nullptr) source_.replace(source_.spanOf(branch->getElseLoc()), "");
  if (branch->getElse() != nullptr && rest.empty()) {
    armInTail(branch->getElse(), {.staged = true});
  } else {
    std::vector<Stmt*> others(rest.begin(), rest.end());
    if (branch->getElse() != nullptr) others.insert(others.begin(), const_cast<Stmt*>(branch->getElse()));
    tail(others, end, {.staged = true});
  }
  source_.insert(end, " }); ");
  return true;
}

/// The function may also end with an arm of a plain `if`, and then that needs no flag either.
bool FunctionRewriter::plainBranchInTail(const IfStmt* branch, bool isLast, const Place& place) {
  const auto goesOn = [&](const Stmt* arm) {
    return jumps_.hidden(arm) != 0 && !isLast && !JumpFinder::alwaysReturns(arm);
  };
  if (facts_.isStaged(branch) || goesOn(branch->getThen()) || goesOn(branch->getElse())) return false;
  for (const Stmt* part : partsOf(branch)) {
    if (jumps_.hidden(part) == 0) {
      statement(part, place);
      continue;
    }
    const Span span = source_.spanOfStatement(part);
    source_.insert(span.begin, "{ ");
    armInTail(part, place);
    source_.insert(span.end, own_.returnsNothing ? " return; }" : " }");
  }
  return true;
}

void FunctionRewriter::armInTail(const Stmt* arm, const Place& place) {
  if (const CompoundStmt* braces = bracesOf(arm))
    return tail({braces->body_begin(), braces->body_end()}, braces->getRBracLoc(), place);
  tail(const_cast<Stmt*>(arm), source_.spanOfStatement(arm).end, place);
}

/// Any other statements. After one with a hidden jump, the rest run unless that was taken.
void FunctionRewriter::block(Statements list, SourceLocation end, const Place& place) {
  for (; !list.empty(); list = list.drop_front()) {
    statement(list.front(), place);
    names(list.front());
    const unsigned hidden = jumps_.hidden(list.front());
    if (hidden == 0 || list.size() == 1) continue;
    requireText({end});
    const Span rest{source_.spanOfStatement(list.front()).end, end};
    // What the rest changes is seen only by more of what the jump skips, if it does not outlive that.
    const Target& nearest = (hidden & continues) != 0 ? place.onContinue
                            : (hidden & breaks) != 0  ? place.onBreak
                                                      : place.onReturn;
    facts_.checkPlainWrites(rest, nearest.scope);
    source_.insert(rest.begin,
                   " " + variablesFor(rest) + "wick::native::unless(" + flagsFor(hidden, place) + ", [&] {");
    Place inner = place;
    inner.inLambda = inner.staged = true;
    block(list.drop_front(), end, inner);
    return source_.insert(end, "}); ");
  }
}

void FunctionRewriter::statement(const Stmt* node, const Place& place) {
  if (isa<Expr>(node)) return expression(node, place);
  if (place.staged && isa<GotoStmt, IndirectGotoStmt, LabelStmt>(node))
    source_.refuse(node->getBeginLoc(), "goto cannot cross a staged condition", "use break, continue or return");
  if (place.staged && isa<CoreturnStmt>(node))
    source_.refuse(node->getBeginLoc(), "co_return cannot be under a staged condition",
                   "choose the value with ?: instead");
  if (const auto* braces = dyn_cast<CompoundStmt>(node))
    return block({braces->body_begin(), braces->body_end()}, braces->getRBracLoc(), place);
  if (isa<BreakStmt, ContinueStmt, ReturnStmt>(node)) return jump(node, place);
  if (isa<IfStmt>(node) && facts_.isStaged(node)) return branch(cast<IfStmt>(node), place);
  if (loopBodyOf(node) != nullptr && jumps_.isRewritten(node)) return loop(node, place);

  Place inner = place;
  if (loopBodyOf(node) != nullptr) inner.onBreak = inner.onContinue = {};
  if (const auto* choice = dyn_cast<SwitchStmt>(node)) {
    if (jumps_.hidden(choice->getBody()) != 0)
      source_.refuse(node->getBeginLoc(), "a jump under a staged condition cannot leave a switch", "use if and else");
    inner.onBreak = {};
  }
  for (const Stmt* part : partsOf(node)) statement(part, inner);
}

/// Replaces `if (` with the start of the call, after whatever the head declares.
void FunctionRewriter::openBranch(const IfStmt* node, const std::string& call) {
  requireText({node->getIfLoc(), node->getLParenLoc(), node->getRParenLoc(), node->getElseLoc()});
  source_.replace(source_.spanOf({node->getIfLoc(), node->getLParenLoc()}), call + "wick::native::branch(");
}

void FunctionRewriter::branch(const IfStmt* node, const Place& place) {
  const Span arms{source_.spanOf(node->getRParenLoc()).end, source_.spanOfStatement(node).end};
  const std::string variables = variablesFor(arms);
  std::string closing = ",";
  if (declaresInHead(node)) {
    requireText({node->getIfLoc(), node->getLParenLoc(), node->getRParenLoc(), node->getElseLoc()});
    source_.replace(source_.spanOf({node->getIfLoc(), node->getLParenLoc()}), "{ ");
    if (node->getInit() != nullptr) statement(node->getInit(), place);
    const std::string call = " " + variables + "wick::native::branch(";
    if (const VarDecl* tested = node->getConditionVariable()) {
      expression(tested->getInit(), place);
      closing = ";" + call + tested->getNameAsString() + ",";
    } else {
      source_.insert(source_.spanOfStatement(node->getInit()).end, call);
    }
  } else {
    openBranch(node, variables);
  }
  if (node->getConditionVariable() == nullptr) operand(node->getCond(), place);
  source_.replace(source_.spanOf(node->getRParenLoc()), closing);

  for (const Stmt* arm : {node->getThen(), node->getElse()}) {
    if (arm == nullptr) continue;
    facts_.checkPlainWrites(source_.spanOfStatement(arm), source_.spanOfStatement(arm));
    if (changesWhatTrains(arm))
      source_.refuse(arm->getBeginLoc(), "freeze and unfreeze act while staging, whatever the staged condition",
                     "train in two loops, with the call between them");
    if (arm == node->getElse()) source_.replace(source_.withBlanks(node->getElseLoc()), ", ");
    lambda(arm, place);
  }
  source_.insert(arms.end, declaresInHead(node) ? "); }" : ");");
}

void FunctionRewriter::lambda(const Stmt* body, Place place, const std::string& prologue) {
  place.inLambda = place.staged = true;
  const Span span = source_.spanOfStatement(body);
  const bool braced = bracesOf(body) != nullptr;
  source_.insert(span.begin, braced ? "[&] " : "[&] { " + prologue + (prologue.empty() ? "" : " "));
  if (braced && !prologue.empty()) source_.insert(span.begin.getLocWithOffset(1), " " + prologue);
  statement(body, place);
  if (!braced) source_.insert(span.end, " }");
}

void FunctionRewriter::jump(const Stmt* node, const Place& place) {
  const auto* exit = dyn_cast<ReturnStmt>(node);
  const Expr* value = exit != nullptr ? exit->getRetValue() : nullptr;
  const std::string& flag = (exit != nullptr        ? place.onReturn
                             : isa<BreakStmt>(node) ? place.onBreak
                                                    : place.onContinue)
                                .flag;
  if (flag.empty() || !place.inLambda) {
    if (value != nullptr) expression(value, place);
    return;
  }
  requireText({node->getBeginLoc()});
  const Span keyword = source_.spanOf(node->getBeginLoc());
  if (value == nullptr) return source_.replace(keyword, "return " + flag + ".take()");
  const SourceLocation end = source_.spanOf(node->getSourceRange()).end;
  const std::string type = writtenResult().empty() ? "" : "<" + writtenResult() + ">";
  if (!own_.returnsNothing) source_.insert(source_.tokenFrom(keyword.end).begin, flag + ".give" + type + "(");
  operand(value, place);
  source_.insert(end, own_.returnsNothing ? ", " + flag + ".take()" : ")");
}

/// Passes the names that a statement declares on to the graph.
void FunctionRewriter::names(const Stmt* node) {
  const auto* declarations = dyn_cast<DeclStmt>(node);
  if (declarations == nullptr || node->getEndLoc().isMacroID()) return;
  const auto name = [&](const ValueDecl* variable) {
    if (facts_.kindsOf(variable) == 0) return;
    const std::string word = variable->getNameAsString();
    source_.insert(source_.spanOfStatement(node).end, " wick::native::name(" + word + ", \"" + word + "\");");
  };
  for (const Decl* each : declarations->decls()) {
    if (const auto* several = dyn_cast<DecompositionDecl>(each)) {
      std::ranges::for_each(several->bindings(), name);
    } else if (const auto* variable = dyn_cast<VarDecl>(each)) {
      name(variable);
    }
  }
}

}  // namespace wick::core::rewriter
