// `?:`, `&&`, `||`, and a function's calls of itself.
#include <algorithm>
#include <wick/tools/rewriter/function_rewriter.hpp>

namespace wick::core::rewriter {

using namespace clang;

void FunctionRewriter::expression(const Stmt* node, const Place& place) {
  if (!isa<Expr>(node)) return statement(node, place);
  if (place.staged && isa<CXXThrowExpr>(node))
    source_.refuse(node->getBeginLoc(),
                   "throw under a staged condition would happen while staging, whatever the condition",
                   "return a staged flag instead, or print a message");
  const FunctionDecl* callee = isa<CallExpr>(node) ? cast<CallExpr>(node)->getDirectCallee() : nullptr;
  if (place.staged && callee != nullptr && callee->isNoReturn() && isAmong(callee, " exit quick_exit abort terminate "))
    source_.refuse(
        node->getBeginLoc(),
        callee->getNameAsString() + " under a staged condition would happen while staging, whatever the condition",
        "print a message, and return");
  if (place.staged && isa<CoroutineSuspendExpr, DependentCoawaitExpr>(node))
    source_.refuse(node->getBeginLoc(), "a coroutine cannot suspend under a staged condition",
                   "choose the value first, with ?:");
  if (isa<ConditionalOperator>(node) && facts_.isStaged(node)) return choice(cast<ConditionalOperator>(node), place);
  if (facts_.isStaged(node)) return logical(cast<Expr>(node), place);
  if (isWrittenAsCall(node) && own_.selfCalls.contains(cast<CallExpr>(node)->getRParenLoc()))
    return selfCall(cast<CallExpr>(node), place);

  const auto* call = dyn_cast<CXXOperatorCallExpr>(node);
  const auto* binary = dyn_cast<BinaryOperator>(node);
  const Expr* moved = !facts_.movesReps(node) ? nullptr
                      : call != nullptr       ? call->getArg(1)
                      : binary != nullptr     ? binary->getRHS()
                                              : nullptr;
  for (const Stmt* part : partsOf(node)) {
    const bool copies = part == moved && keyOf(node).isFileID();
    if (copies) source_.insert(source_.spanOf(part->getSourceRange()).begin, "wick::native::copied(");
    expression(part, place);
    if (copies) source_.insert(source_.spanOf(part->getSourceRange()).end, ")");
  }
}

/// An expression that is to be an argument.
void FunctionRewriter::operand(const Expr* node, const Place& place) {
  const Expr* tested = stagedTest(node);
  const auto* binary = dyn_cast<BinaryOperator>((tested != nullptr ? tested : node)->IgnoreUnlessSpelledInSource());
  const bool comma = binary != nullptr && binary->isCommaOp();
  if (comma) source_.insert(source_.spanOf(node->getSourceRange()).begin, "(");
  expression(node, place);
  if (comma) source_.insert(source_.spanOf(node->getSourceRange()).end, ")");
}

void FunctionRewriter::choice(const ConditionalOperator* node, const Place& place) {
  requireText({node->getQuestionLoc(), node->getColonLoc()});
  if (!source_.isWhole(node)) requireText({node->getBeginLoc(), node->getEndLoc()});
  const Span whole = source_.spanOf(node->getSourceRange());
  const Span arms{node->getQuestionLoc(), whole.end};
  facts_.checkPlainWrites(arms, arms);
  const std::string variables = variablesFor(arms);
  source_.insert(whole.begin, (variables.empty() ? "" : "(" + variables) + "wick::native::branch(");
  expression(node->getCond(), place);
  source_.replace(source_.withBlanks(node->getQuestionLoc()), ", [&] { return ");
  expression(node->getTrueExpr(), {.staged = true});
  source_.replace(source_.withBlanks(node->getColonLoc()), "; }, [&] { return ");
  expression(node->getFalseExpr(), {.staged = true});
  source_.insert(whole.end, variables.empty() ? "; })" : "; }))");
}

void FunctionRewriter::logical(const Expr* node, const Place& place) {
  const std::vector<const Expr*> sides = logicalOperands(node);
  // Wick's own operators compute both sides, which is cheaper than a branch where nothing could tell. A plain left
  // side needs no branch, and may say that the right has no value yet.
  const bool staged = facts_.guardsWhenRun(node);
  if ((staged || keyOf(node).isMacroID()) && isHarmless(sides[1], [](const ValueDecl*) { return true; })) {
    expression(sides[0], place);
    return expression(sides[1], place);
  }
  requireText({keyOf(node)});
  if (!source_.isWhole(node)) requireText({node->getBeginLoc(), node->getEndLoc()});
  const Span whole = source_.spanOf(node->getSourceRange());
  const Span symbol = source_.spanOf(keyOf(node));
  const Span second{symbol.end, whole.end};
  if (staged) facts_.checkPlainWrites(second, second);
  const std::string variables = staged ? variablesFor(second) : "";
  const std::string word = source_.textOf(symbol);
  source_.insert(whole.begin, (variables.empty() ? "" : "(" + variables) +
                                  (word == "&&" || word == "and" ? "wick::native::both(" : "wick::native::either("));
  expression(sides[0], place);
  source_.replace(source_.withBlanks(keyOf(node)), ", [&] { return ");
  expression(sides[1], {.staged = place.staged || staged});
  source_.insert(whole.end, variables.empty() ? "; })" : "; }))");
}

bool FunctionRewriter::isHarmless(const Expr* node, const std::function<bool(const ValueDecl*)>& isSteady) {
  const Expr* tested = stagedTest(node);
  node = (tested != nullptr ? tested : node)->IgnoreUnlessSpelledInSource();
  const auto all = [&](auto&& operands) {
    return std::ranges::all_of(operands, [&](const Stmt* each) { return isHarmless(cast<Expr>(each), isSteady); });
  };
  const auto isSafe = [](OverloadedOperatorKind kind) {
    constexpr std::array safe{OO_Plus,       OO_Minus,        OO_Less,    OO_Greater, OO_LessEqual, OO_GreaterEqual,
                              OO_EqualEqual, OO_ExclaimEqual, OO_Exclaim, OO_AmpAmp,  OO_PipePipe};
    return std::ranges::count(safe, kind) > 0;
  };
  if (isa<IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr>(node)) return true;
  if (const auto* name = dyn_cast<DeclRefExpr>(node)) return isSteady(name->getDecl());
  if (isa<ParenExpr>(node)) return all(node->children());
  if (const auto* unary = dyn_cast<UnaryOperator>(node))
    return isSafe(UnaryOperator::getOverloadedOperator(unary->getOpcode())) && all(node->children());
  if (const auto* binary = dyn_cast<BinaryOperator>(node))
    return (isSafe(BinaryOperator::getOverloadedOperator(binary->getOpcode())) || binary->getOpcode() == BO_Mul) &&
           all(node->children());
  if (const auto* call = dyn_cast<CXXOperatorCallExpr>(node)) {
    const FunctionDecl* callee = call->getDirectCallee();
    return (isSafe(call->getOperator()) || (call->getOperator() == OO_Star && call->getNumArgs() == 2)) &&
           (callee == nullptr || isWicks(callee)) && all(call->arguments());
  }
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(node))  // x.size(0)
    return call->getMethodDecl() != nullptr && isWicks(call->getMethodDecl()) &&
           call->getMethodDecl()->getNameAsString() == "size" && call->getNumArgs() > 0 &&
           isHarmless(call->getImplicitObjectArgument(), isSteady) && isHarmless(call->getArg(0), isSteady);
  return false;
}

/// Notes how to call `self_` instead, with only the arguments that are passed. `run` decides whether to.
void FunctionRewriter::selfCall(const CallExpr* node, const Place& place) {
  if (place.staged) stagedSelfCall_ = node->getBeginLoc();
  if (!source_.isWhole(node) || node->getRParenLoc().isMacroID()) {
    if (place.staged && !own_.recursionUnrolls) requireText({node->getRParenLoc()});
    return;
  }
  const Span whole = source_.spanOf(node->getSourceRange());
  const auto* symbol = dyn_cast<CXXOperatorCallExpr>(node);
  const size_t first = symbol != nullptr ? 1 : 0;
  SourceLocation next = whole.begin;
  std::string between = "self_(";
  for (size_t i = first; i < node->getNumArgs(); ++i) {
    const Expr* argument = node->getArg(i);
    if (argument->isDefaultArgument()) continue;
    const bool passed = own_.passed.contains(i - first);
    const Span span = source_.spanOf(argument->getSourceRange());
    if (passed) ifRecursive_.emplace_back(source_.reserve({next, span.begin}), std::exchange(between, ", "));
    expression(argument, place);
    if (passed) next = span.end;
  }
  ifRecursive_.emplace_back(source_.reserve({next, whole.end}), between == ", " ? ")" : "self_()");
}

std::string FunctionRewriter::recursionOpening() const {
  const std::string type = resultType(stagedSelfCall_);
  std::string text = " return wick::native::recursion<" + type + ">([&](auto self_";
  for (const size_t i : own_.passed) {
    const std::string name = function_->getParamDecl(i)->getNameAsString();
    text.append(", wick::native::Passed<decltype(").append(name).append(")> ").append(name);
  }
  return text + ") -> " + type + " {";
}

}  // namespace wick::core::rewriter
