#include <set>
#include <wick/tools/rewriter/retype.hpp>
#include <wick/tools/rewriter/writes.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

/// Whether a `break` or a `return` leaves the loop with this body under a staged condition.
bool hasStagedExit(const Stmt* node, bool underStaged = false, bool breakLeaves = true) {
  if (isa<ReturnStmt>(node) || (isa<BreakStmt>(node) && breakLeaves)) return underStaged;
  if (isa<Expr>(node)) return false;
  const auto* each = dyn_cast<CXXForRangeStmt>(node);
  underStaged = underStaged || stagedTest(conditionOf(node)) != nullptr ||
                (each != nullptr && isSequence(each->getRangeInit()->getType()));
  breakLeaves = breakLeaves && loopBodyOf(node) == nullptr && !isa<SwitchStmt>(node);
  for (const Stmt* part : partsOf(node)) {
    if (hasStagedExit(part, underStaged, breakLeaves)) return true;
    // After `if (staged) continue;` the rest of the body is under that condition.
    forEachPart(stagedTest(conditionOf(part)) != nullptr && isa<IfStmt>(part) ? part : nullptr,
                [&](const Stmt* inner) { underStaged = underStaged || isa<ContinueStmt>(inner); });
  }
  return false;
}

class Retyper {
 public:
  explicit Retyper(Source& source) : source_(source), writes_(source) {}

  void run(const FunctionDecl* function) {
    function_ = function;
    forEachPart(function, [&](const Stmt* part) {
      if (const auto* choice = dyn_cast<ConditionalOperator>(part)) choiceOfConstants(choice);
      if (const auto* logical = dyn_cast<BinaryOperator>(part); logical != nullptr && logical->isLogicalOp())
        testBesideStaged(logical);
      if (const auto* loop = dyn_cast<ForStmt>(part)) counter(loop);
      if (isa<WhileStmt, DoStmt, ForStmt>(part)) endless(part);
    });
  }

 private:
  /// In a template, a parameter whose type tells the staged instances from the plain ones.
  std::string witness() const {
    const FunctionDecl* pattern = function_->getTemplateInstantiationPattern();
    for (size_t i = 0; pattern != nullptr && i < std::min(pattern->getNumParams(), function_->getNumParams()); ++i) {
      const ParmVarDecl* written = pattern->getParamDecl(i);
      if (written->getType()->isDependentType() && !written->isParameterPack() && !written->getName().empty() &&
          stagedAs(function_->getParamDecl(i)->getType()) != 0)
        return written->getNameAsString();
    }
    return {};
  }

  std::string stagedFormOf(QualType type, SourceLocation place) const {
    type = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
    const bool text =
        (type->isPointerType() || type->isArrayType()) && type->getPointeeOrArrayElementType()->isCharType();
    if (!text && (!type->isArithmeticType() || type->isEnumeralType()))
      source_.refuse(place, "a staged condition decides a value of the plain type " + type.getAsString(),
                     "only numbers, string literals and staged values can be chosen when the program runs");
    const std::string held = text                                              ? "wick::Text"
                             : type->isBooleanType()                           ? "bool"
                             : type->isIntegerType()                           ? "int64_t"
                             : type->isSpecificBuiltinType(BuiltinType::Float) ? "float"
                                                                               : "double";
    if (witness().empty()) return "wick::Rep<" + held + ">";
    const std::string plain = text ? "const char*" : type.getAsString(source_.context().getPrintingPolicy());
    return "wick::native::StagedLike<" + plain + ", " + held + ", decltype(" + witness() + ")>";
  }

  bool isFirstVisit(SourceLocation place) {
    if (place.isMacroID()) source_.reserve({place, place});
    return visited_.insert(place).second;
  }

  void wrap(const Expr* expression, const std::string& type) {
    const Span span = source_.spanOf(expression->getSourceRange());
    source_.insert(span.begin, type + "(");
    source_.insert(span.end, ")");
  }

  void choiceOfConstants(const ConditionalOperator* choice) {
    if (stagedTest(choice->getCond()) != nullptr && isMixed(choice->getType()))
      source_.refuse(choice->getQuestionLoc(), "a staged condition decides a value that has plain parts",
                     "make each part a Rep");
    if (stagedTest(choice->getCond()) == nullptr || choice->getType()->isVoidType() ||
        stagedWithin(choice->getType()) != 0 || !isFirstVisit(choice->getQuestionLoc()))
      return;
    const std::string type = stagedFormOf(choice->getType(), choice->getQuestionLoc());
    wrap(choice->getTrueExpr(), type);
    wrap(choice->getFalseExpr(), type);
  }

  /// Beside a pointer or an optional, C++ would convert a staged value to bool.
  void testBesideStaged(const BinaryOperator* logical) {
    const bool left = stagedTest(logical->getLHS()) != nullptr;
    if (left != (stagedTest(logical->getRHS()) != nullptr) && isFirstVisit(logical->getOperatorLoc()))
      wrap(left ? logical->getRHS() : logical->getLHS(), "static_cast<bool>");
  }

  void counter(const ForStmt* loop) {
    const auto* declarations = dyn_cast_or_null<DeclStmt>(loop->getInit());
    if (declarations == nullptr || stagedTest(loop->getCond()) == nullptr) return;
    const auto* first = dyn_cast<VarDecl>(*declarations->decl_begin());
    if (first == nullptr || !first->getType()->isArithmeticType()) return;
    const Span whole = source_.spanOfStatement(loop);
    const auto countsIt = [&](const Write& write) {
      const ValueDecl* root = write.aliases.back().root;
      return source_.contains(whole, write.place) && std::ranges::count(declarations->decls(), root) > 0;
    };
    if (std::ranges::none_of(writes_.writesOf(function_), countsIt) || !isFirstVisit(loop->getForLoc())) return;
    source_.replace({source_.spanOf(first->getBeginLoc()).begin, source_.spanOf(first->getLocation()).begin},
                    stagedFormOf(first->getType(), first->getLocation()) + " ");
  }

  void endless(const Stmt* loop) {
    const Expr* test = conditionOf(loop);
    bool holds = test == nullptr;
    if (!holds && (!test->isIntegerConstantExpr(source_.context()) ||
                   !test->EvaluateAsBooleanCondition(holds, source_.context())))
      return;
    if (!holds || !hasStagedExit(loopBodyOf(loop)) || !isFirstVisit(loop->getBeginLoc())) return;
    const std::string type = stagedFormOf(source_.context().BoolTy, loop->getBeginLoc());
    if (test != nullptr) return source_.replace(source_.spanOf(test->getSourceRange()), type + "(true)");
    const auto* counted = cast<ForStmt>(loop);
    const SourceLocation semicolon = counted->getInit() != nullptr
                                         ? source_.spanOfStatement(counted->getInit()).end
                                         : source_.tokenFrom(counted->getLParenLoc().getLocWithOffset(1)).end;
    source_.insert(semicolon, " " + type + "(true)");
  }

  Source& source_;
  WriteFinder writes_;
  const FunctionDecl* function_ = nullptr;
  std::set<SourceLocation> visited_;
};

}  // namespace

void retype(Source& source, const Functions& functions) {
  Retyper retyper(source);
  for (const FunctionDecl* function : functions.compiled) retyper.run(function);
}

}  // namespace wick::core::rewriter
