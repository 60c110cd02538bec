// Loops whose test is staged, or which a staged condition leaves.
#include <algorithm>
#include <wick/tools/rewriter/function_rewriter.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

/// The operands of an operator, built in or overloaded.
std::vector<const Expr*> operandsOf(const Expr* node, OverloadedOperatorKind kind) {
  node = node != nullptr ? node->IgnoreUnlessSpelledInSource()->IgnoreParens() : nullptr;
  if (const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(node); call != nullptr && call->getOperator() == kind)
    return {call->arg_begin(), call->arg_end()};
  if (const auto* binary = dyn_cast_or_null<BinaryOperator>(node))
    if (BinaryOperator::getOverloadedOperator(binary->getOpcode()) == kind) return {binary->getLHS(), binary->getRHS()};
  if (const auto* unary = dyn_cast_or_null<UnaryOperator>(node))
    if (UnaryOperator::getOverloadedOperator(unary->getOpcode()) == kind) return {unary->getSubExpr()};
  return {};
}

bool isJust(const Expr* node, const Decl* variable) {
  const auto* name = dyn_cast<DeclRefExpr>(node->IgnoreUnlessSpelledInSource());
  return name != nullptr && name->getDecl() == variable;
}

}  // namespace

void FunctionRewriter::loop(const Stmt* node, const Place& place) {
  const Stmt* body = loopBodyOf(node);
  const Span whole = source_.spanOfStatement(node);
  const Span bodySpan = source_.spanOfStatement(body);
  const auto* counted = dyn_cast<ForStmt>(node);
  const auto* each = dyn_cast<CXXForRangeStmt>(node);
  const auto* plain = dyn_cast<WhileStmt>(node);
  requireText({node->getBeginLoc()});
  if ((plain != nullptr && plain->hasVarStorage()) ||
      (counted != nullptr && counted->getConditionVariable() != nullptr))
    source_.refuse(whole.begin, "the condition of a staged loop cannot declare a variable",
                   "declare it before the loop");

  // A staged loop's parts run again and again. The trips of a plain one run unless it has been left.
  const unsigned jumps = jumps_.all(body);
  const unsigned exits = jumps & (breaks | returns);
  const SourceLocation repeats = counted != nullptr && counted->getInit() != nullptr
                                     ? source_.spanOfStatement(counted->getInit()).end
                                 : each != nullptr ? source_.spanOf(each->getRParenLoc()).end
                                                   : whole.begin;
  const Span item{each != nullptr ? source_.spanOf(each->getLoopVarStmt()->getSourceRange()).begin : repeats,
                  whole.end};
  if (facts_.isStaged(node)) {
    facts_.checkPlainWrites({repeats, whole.end}, item);
  } else if (exits != 0 && (jumps_.hidden(body) & (breaks | returns)) != 0) {
    facts_.checkPlainWrites({repeats, whole.end}, (exits & breaks) != 0 ? whole : whole_);
  }

  Place inner = place;
  inner.onBreak = {(jumps & breaks) != 0 ? fresh("broke") : "", whole};
  inner.onContinue = {(jumps & continues) != 0 ? fresh("continued") : "",
                      {each != nullptr ? item.begin : bodySpan.begin, bodySpan.end}};
  const std::string flags = (jumps & breaks) != 0 ? "wick::native::Jump " + inner.onBreak.flag + "; " : "";
  const std::string prologue = (jumps & continues) != 0 ? "wick::native::Jump " + inner.onContinue.flag + ";" : "";
  const std::string list = flagsFor(exits, inner);
  const std::string opening = flags.empty() ? "" : "{ " + flags;
  std::string closing = flags.empty() ? ");" : "); }";

  if (counted != nullptr) {
    forLoop(counted, flags, list, place);
    closing = "); }";
  } else if (plain != nullptr) {
    requireText({plain->getLParenLoc(), plain->getRParenLoc()});
    source_.replace(source_.spanOf({plain->getWhileLoc(), plain->getLParenLoc()}),
                    opening + variablesFor(whole) + "wick::native::loop(" + list + ", ");
    test(node, place);
    source_.replace(source_.spanOf(plain->getRParenLoc()), ",");
  } else if (each != nullptr) {
    const std::string variables = variableList(item);
    if (jumps == 0 && variables.empty()) {
      Place within{.onReturn = place.onReturn, .inLambda = place.inLambda, .staged = true};
      if (each->getInit() != nullptr) statement(each->getInit(), place);
      expression(each->getRangeInit(), place);
      return statement(body, within);
    }
    requireText({each->getColonLoc(), each->getRParenLoc()});
    const std::string before =
        flags + (variables.empty() ? "" : "const wick::native::Variables " + fresh("variables") + variables + "; ");
    if (each->getInit() != nullptr) {  // it moves out, since it may declare some of the variables
      source_.replace({whole.begin, source_.tokenFrom(source_.spanOf(each->getForLoc()).end).end}, "{ ");
      statement(each->getInit(), place);
      source_.insert(source_.spanOfStatement(each->getInit()).end, " " + before + "for (");
    } else {
      source_.insert(whole.begin, "{ " + before);
    }
    const bool leaves = exits != 0 && facts_.isStaged(node);
    if (leaves) source_.insert(source_.spanOf(each->getColonLoc()).end, " wick::native::until(" + list + ",");
    expression(each->getRangeInit(), place);
    // The item is made outside the trip's guard, so a body that assigns it needs it as a variable.
    const std::string own = exits != 0 && variableList(bodySpan) != variables ? variablesFor(bodySpan) : "";
    source_.replace(source_.spanOf(each->getRParenLoc()),
                    std::string(leaves ? "))" : ")") + " if (" + own + "!wick::native::unless(" + list + ",");
    closing = ")) break; }";
  } else {
    const auto* repeated = cast<DoStmt>(node);
    requireText({repeated->getWhileLoc(), repeated->getRParenLoc()});
    source_.replace(source_.spanOf(repeated->getDoLoc()),
                    opening + variablesFor(whole) + "wick::native::doLoop(" + list + ",");
    lambda(body, inner, prologue);
    const Span keyword = source_.spanOf(repeated->getWhileLoc());
    source_.replace({source_.withBlanks(keyword.begin).begin, source_.tokenFrom(keyword.end).end}, ", ");
    test(node, place);
    return source_.replace({repeated->getRParenLoc(), whole.end}, closing);
  }
  lambda(body, inner, prologue);
  source_.insert(whole.end, closing);
}

/// Makes a lambda of a loop's condition.
void FunctionRewriter::test(const Stmt* loop, const Place& place) {
  const Span span = source_.spanOf(conditionOf(loop)->getSourceRange());
  source_.insert(span.begin, facts_.isStaged(loop) ? "[&] { return " : "[&] { return static_cast<bool>(");
  expression(conditionOf(loop), {.staged = place.staged || facts_.isStaged(loop)});
  source_.insert(span.end, facts_.isStaged(loop) ? "; }" : "); }");
}

/// The `end` of `for (T i = begin; i < end; ++i)`, if the loop leaves both alone and always makes all its trips.
const Expr* FunctionRewriter::boundOf(const ForStmt* node) {
  const auto* declarations = dyn_cast_or_null<DeclStmt>(node->getInit());
  if (declarations == nullptr || !declarations->isSingleDecl() || !facts_.mayBeCounted(node) ||
      (jumps_.all(node->getBody()) & (breaks | returns)) != 0)
    return nullptr;
  const Decl* counter = declarations->getSingleDecl();
  const Expr* tested = stagedTest(node->getCond());
  const std::vector<const Expr*> sides = operandsOf(tested != nullptr ? tested : node->getCond(), OO_Less);
  std::vector<const Expr*> stepped = operandsOf(node->getInc(), OO_PlusEqual);
  if (stepped.empty() || source_.textOf(source_.spanOf(stepped[1]->getSourceRange())) != "1")
    stepped = operandsOf(node->getInc(), OO_PlusPlus);
  if (sides.size() != 2 || stepped.empty() || !isJust(sides[0], counter) || !isJust(stepped[0], counter))
    return nullptr;

  const std::vector<const Write*> writes = facts_.writesIn(source_.spanOfStatement(node->getBody()));
  const auto isUnwritten = [&](const Decl* variable) {
    return std::ranges::none_of(writes, [&](const Write* write) {
      return std::ranges::any_of(write->aliases, [&](const Alias& alias) {
        return alias.root != nullptr && alias.root->getLocation() == variable->getLocation();
      });
    });
  };
  const auto isSteady = [&](const ValueDecl* variable) {
    const bool alias = variable->getType()->isReferenceType() && !isa<ParmVarDecl>(variable);
    return variable != counter && !alias && isUnwritten(variable);
  };
  return isUnwritten(counter) && isHarmless(sides[1], isSteady) && source_.isWhole(sides[1]) ? sides[1] : nullptr;
}

/// Rewrites the head of a `for`, up to its body.
void FunctionRewriter::forLoop(const ForStmt* node, const std::string& flags, const std::string& exits,
                               const Place& place) {
  requireText({node->getLParenLoc(), node->getRParenLoc()});
  const Span keyword = source_.spanOf({node->getForLoc(), node->getLParenLoc()});
  const Span parenthesis = source_.spanOf(node->getRParenLoc());
  const SourceLocation end = source_.spanOfStatement(node).end;
  source_.replace(keyword, "{ ");
  if (node->getInit() != nullptr) statement(node->getInit(), place);
  const SourceLocation afterInit =
      node->getInit() != nullptr ? source_.spanOfStatement(node->getInit()).end : source_.tokenFrom(keyword.end).end;

  if (const Expr* bound = boundOf(node)) {
    const Span span = source_.spanOf(bound->getSourceRange());
    const std::string counter = cast<VarDecl>(cast<DeclStmt>(node->getInit())->getSingleDecl())->getNameAsString();
    source_.replace({afterInit, span.begin},
                    " " + variablesFor({parenthesis.end, end}) + "wick::native::countUp(" + counter + ", ");
    return source_.replace({span.end, parenthesis.end}, ",");
  }
  source_.insert(afterInit, " " + flags + variablesFor({afterInit, end}) + "wick::native::loop(" + exits + ",");
  if (node->getCond() != nullptr) test(node, place);
  const SourceLocation afterTest =
      node->getCond() != nullptr ? source_.spanOf(node->getCond()->getSourceRange()).end : afterInit;
  source_.replace(source_.tokenFrom(afterTest), node->getCond() != nullptr ? ", [&] {" : " [] { return true; }, [&] {");
  if (node->getInc() != nullptr) expression(node->getInc(), {.staged = true});
  source_.replace(parenthesis, "; },");
}

}  // namespace wick::core::rewriter
