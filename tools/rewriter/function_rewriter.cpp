#include <clang/AST/TypeLoc.h>

#include <wick/tools/rewriter/function_rewriter.hpp>

namespace wick::core::rewriter {

FunctionRewriter::FunctionRewriter(Source& source, Facts& facts, const clang::FunctionDecl* function)
    : source_(source), facts_(facts), jumps_(facts), function_(function), own_(facts.of(function)) {
  whole_ = source.spanOf(blockOf(function)->getSourceRange());
  if (function->getNumParams() > 0 && function->getParamDecl(0)->getBeginLoc().isValid())
    whole_.begin = source.spanOf(function->getParamDecl(0)->getSourceRange()).begin;
}

bool FunctionRewriter::run() {
  const clang::CompoundStmt* body = blockOf(function_);
  const SourceLocation start = source_.spanOf(body->getLBracLoc()).end;
  for (const clang::Expr* each : initializersOf(function_)) expression(each, {});
  const size_t opening = source_.reserve({start, start});
  tail({body->body_begin(), body->body_end()}, body->getRBracLoc(), {});
  if (stagedSelfCall_.isInvalid() || own_.recursionUnrolls) return rewrote_;

  if (own_.result == 0 || (own_.result & holdsTensor) != 0)
    source_.refuse(stagedSelfCall_, "a function that calls itself under a staged condition must return staged scalars",
                   "write it with recursive<Signature>(body, example), where the example gives the result's shapes");
  // Its body is staged once for all depths, like that of a loop.
  facts_.checkPlainWrites(whole_, whole_);
  std::string arguments;
  for (const size_t i : own_.passed)
    arguments += (arguments.empty() ? "" : ", ") + function_->getParamDecl(i)->getNameAsString();
  source_.settle(opening, recursionOpening());
  for (const auto& [change, text] : ifRecursive_) source_.settle(change, text);
  source_.insert(body->getRBracLoc(), "})(" + arguments + "); ");
  return true;
}

std::string FunctionRewriter::variableList(Span span) const {
  std::string labels;
  std::string objects;
  for (const std::string& object : facts_.assignedIn(span, function_)) {
    const size_t last = object.find_last_not_of(')');
    const size_t first = object.find_last_of(".>*", last) + 1;
    labels += (labels.empty() ? "" : " ") + object.substr(first, last + 1 - first);
    objects += ", " + object;
  }
  return objects.empty() ? "" : "(\"" + labels + "\"" + objects + ")";
}

std::string FunctionRewriter::variablesFor(Span span) const {
  const std::string list = variableList(span);
  return list.empty() ? "" : "wick::native::Variables" + list + ", ";
}

std::string FunctionRewriter::flagsFor(unsigned kinds, const Place& place) {
  std::string list;
  for (const auto& [kind, target] :
       {std::pair{continues, place.onContinue}, {breaks, place.onBreak}, {returns, place.onReturn}})
    if ((kinds & kind) != 0) list += (list.empty() ? "" : ", ") + target.flag;
  return "{" + list + "}";
}

std::string FunctionRewriter::writtenResult() const {
  const clang::FunctionTypeLoc type = function_->getFunctionTypeLoc();
  if (!type || function_->getDeclaredReturnType()->getContainedDeducedType() != nullptr) return {};
  const auto* method = clang::dyn_cast<clang::CXXMethodDecl>(function_);
  const auto* prototype = function_->getType()->getAs<clang::FunctionProtoType>();
  if (method != nullptr && method->getParent()->isLambda() && !prototype->hasTrailingReturn()) return {};
  const clang::SourceRange range = type.getReturnLoc().getSourceRange();
  return range.isValid() ? source_.textOf(source_.spanOf(range)) : "";
}

std::string FunctionRewriter::resultType(SourceLocation needed) const {
  if (!writtenResult().empty()) return writtenResult();
  if (own_.resultTypes.size() != 1)
    source_.refuse(needed, "this function's return type is deduced, and differs between its uses",
                   "write it out, as in `-> decltype(x)`");
  return *own_.resultTypes.begin();
}

void FunctionRewriter::requireStagedResult(SourceLocation place) const {
  if (own_.returnsNothing) return;
  if (own_.returnsReference)
    source_.refuse(place, "a staged condition decides which reference this function returns", "return a value");
  if (own_.result == 0)
    source_.refuse(place, "a staged condition decides what this function returns, and its result is plain C++",
                   "give it a staged return type, such as Rep<double> or Rep<bool>");
  if (own_.returnsPlainParts)
    source_.refuse(place, "a staged condition decides what this function returns, and its result has plain parts",
                   "make each part a Rep");
}

void FunctionRewriter::requireText(std::initializer_list<SourceLocation> tokens) {
  rewrote_ = true;
  for (const SourceLocation token : tokens)
    if (token.isMacroID()) source_.reserve({token, token});
}

}  // namespace wick::core::rewriter
