#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

#include <algorithm>
#include <set>
#include <wick/tools/rewriter/syntax.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

bool isNamed(const NamedDecl* declaration, StringRef name) {
  return declaration != nullptr && declaration->getIdentifier() != nullptr && declaration->getName() == name;
}

const CXXRecordDecl* classOf(QualType type) {
  return type.isNull() ? nullptr : type.getNonReferenceType()->getAsCXXRecordDecl();
}

unsigned stagedInArguments(ArrayRef<TemplateArgument> arguments, std::set<const CXXRecordDecl*>& seen);

unsigned stagedInType(QualType type, std::set<const CXXRecordDecl*>& seen) {
  if (const unsigned kinds = stagedAs(type)) return kinds;
  const CXXRecordDecl* record = type.getNonReferenceType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !seen.insert(record).second) return 0;
  unsigned kinds = stagedAs(QualType(record->getTypeForDecl(), 0));
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (record->isInStdNamespace())
    return instance != nullptr ? stagedInArguments(instance->getTemplateArgs().asArray(), seen) : 0;
  if (isWicks(record) && !isNamed(record, "Dim") && !isNamed(record, "Path") && !isNamed(record, "DType"))
    kinds |= holdsLibraryState;
  if (!record->hasDefinition()) return kinds;
  for (const FieldDecl* field : record->getDefinition()->fields()) kinds |= stagedInType(field->getType(), seen);
  for (const CXXBaseSpecifier& base : record->bases()) kinds |= stagedInType(base.getType(), seen);
  return isNamed(record, "Dim") && isWicks(record) ? 0 : kinds;
}

unsigned stagedInArguments(ArrayRef<TemplateArgument> arguments, std::set<const CXXRecordDecl*>& seen) {
  unsigned kinds = 0;
  for (const TemplateArgument& argument : arguments) {
    if (argument.getKind() == TemplateArgument::Type) kinds |= stagedInType(argument.getAsType(), seen);
    if (argument.getKind() == TemplateArgument::Pack) kinds |= stagedInArguments(argument.pack_elements(), seen);
  }
  return kinds;
}

bool plainInType(QualType type, std::set<const CXXRecordDecl*>& seen);

bool plainInArgument(const TemplateArgument& argument, std::set<const CXXRecordDecl*>& seen) {
  if (argument.getKind() != TemplateArgument::Pack) return plainInType(argument.getAsType(), seen);
  return std::ranges::any_of(argument.pack_elements(), [&](const auto& each) { return plainInArgument(each, seen); });
}

bool plainInType(QualType type, std::set<const CXXRecordDecl*>& seen) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return true;
  if (record->isEmpty() || !seen.insert(record).second) return false;
  if ((stagedWithin(type) & ~holdsLibraryState) == 0) return true;
  if (isWicks(record)) return false;
  if (record->isInStdNamespace()) {
    const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
    const auto inArgument = [&](unsigned i) { return plainInArgument(instance->getTemplateArgs()[i], seen); };
    if (isAmong(record, " vector array deque list optional tuple ")) return inArgument(0);
    if (isAmong(record, " map unordered_map ")) return inArgument(1);
    return !isNamed(record, "pair") || inArgument(0) || inArgument(1);
  }
  const auto isPlain = [&](QualType part) { return plainInType(part, seen); };
  return std::ranges::any_of(record->bases(), isPlain, &CXXBaseSpecifier::getType) ||
         std::any_of(record->field_begin(), record->field_end(),
                     [&](const FieldDecl* field) { return isPlain(field->getType()); });
}

/// Walks declarations and the bodies of their functions. Clang's own visitor would take a minute to compile.
class FunctionFinder {
 public:
  explicit FunctionFinder(Functions& found) : found_(found) {}

  void declaration(const Decl* node, bool written) {
    if (node == nullptr || !seen_.insert(node).second) return;
    if (const auto* function = dyn_cast<FunctionDecl>(node)) {
      body(function, written && !function->isTemplateInstantiation());
    } else if (const auto* family = dyn_cast<FunctionTemplateDecl>(node)) {
      declaration(family->getTemplatedDecl(), written);
      for (const FunctionDecl* each : family->specializations())
        if (each->isTemplateInstantiation()) declaration(each->getDefinition(), false);
    } else if (const auto* classes = dyn_cast<ClassTemplateDecl>(node)) {
      declaration(classes->getTemplatedDecl(), written);
      for (const ClassTemplateSpecializationDecl* each : classes->specializations())
        if (!each->isExplicitSpecialization()) declaration(each, false);
    } else if (const auto* befriended = dyn_cast<FriendDecl>(node)) {
      declaration(befriended->getFriendDecl(), written);
    } else if (const auto* variable = dyn_cast<VarDecl>(node)) {
      code(variable->getInit(), written);
    } else if (const auto* field = dyn_cast<FieldDecl>(node)) {
      code(field->getInClassInitializer(), written);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(node)) {
      for (const Decl* inner : cast<DeclContext>(node)->decls()) declaration(inner, written);
    }
  }

 private:
  void body(const FunctionDecl* function, bool written) {
    if (!function->doesThisDeclarationHaveABody() || function->isDefaulted() || blockOf(function) == nullptr) return;
    if (written) found_.written.push_back(function);
    if (!function->isDependentContext()) found_.compiled.push_back(function);
    for (const Expr* each : initializersOf(function)) code(each, written);
    code(blockOf(function), written);
  }

  void code(const Stmt* node, bool written) {
    forEachPart(node, [&](const Stmt* part) {
      if (const auto* lambda = dyn_cast<LambdaExpr>(part)) {
        const Decl* family = lambda->getDependentCallOperator();
        declaration(family != nullptr ? family : lambda->getCallOperator(), written);
      } else if (const auto* declarations = dyn_cast<DeclStmt>(part)) {
        for (const Decl* each : declarations->decls())
          if (isa<CXXRecordDecl>(each)) declaration(each, written);
      }
    });
  }

  Functions& found_;
  std::set<const Decl*> seen_;
};

}  // namespace

bool isWicks(const Decl* declaration) {
  for (const DeclContext* scope = declaration->getDeclContext(); scope != nullptr; scope = scope->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(scope); isNamed(space, "core"))
      return isNamed(dyn_cast<NamespaceDecl>(space->getParent()), "wick");
  return false;
}

bool isAmong(const NamedDecl* declaration, std::string_view names) {
  return names.find(" " + declaration->getNameAsString() + " ") != std::string_view::npos;
}

unsigned stagedAs(QualType type) {
  const CXXRecordDecl* record = classOf(type);
  if (record == nullptr) return 0;
  if (isWicks(record) && isNamed(record, "Parameter")) return holdsVar | holdsTensor;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (instance != nullptr && isWicks(record) && (isNamed(record, "Rep") || isNamed(record, "Var"))) {
    const bool tensor = isNamed(classOf(instance->getTemplateArgs()[0].getAsType()), "Tensor");
    return (isNamed(record, "Rep") ? holdsRep : holdsVar) | (tensor ? holdsTensor : 0);
  }
  unsigned kinds = 0;
  if (record->hasDefinition())
    for (const CXXBaseSpecifier& base : record->bases()) kinds |= stagedAs(base.getType());
  return kinds;
}

unsigned stagedWithin(QualType type) {
  std::set<const CXXRecordDecl*> seen;
  return type.isNull() ? 0 : stagedInType(type, seen);
}

bool hasPlainParts(QualType type) {
  std::set<const CXXRecordDecl*> seen;
  return plainInType(type, seen);
}

bool isMixed(QualType type) { return (stagedWithin(type) & ~holdsLibraryState) != 0 && hasPlainParts(type); }

bool isSequence(QualType type) { return isNamed(classOf(type), "Sequence") && isWicks(classOf(type)); }

const Expr* stagedTest(const Expr* condition) {
  const auto* call = condition != nullptr ? dyn_cast<CXXMemberCallExpr>(condition->IgnoreImplicit()) : nullptr;
  if (call == nullptr || !isa_and_nonnull<CXXConversionDecl>(call->getMethodDecl())) return nullptr;
  const Expr* object = call->getImplicitObjectArgument()->IgnoreImplicit();
  return stagedAs(object->getType()) != 0 ? object : nullptr;
}

std::vector<const Expr*> logicalOperands(const Stmt* node) {
  if (const auto* plain = dyn_cast<BinaryOperator>(node); plain != nullptr && plain->isLogicalOp())
    return {plain->getLHS(), plain->getRHS()};
  const auto* call = dyn_cast<CXXOperatorCallExpr>(node);
  if (call != nullptr && (call->getOperator() == OO_AmpAmp || call->getOperator() == OO_PipePipe))
    return {call->getArg(0), call->getArg(1)};
  return {};
}

const Expr* conditionOf(const Stmt* node) {
  if (const auto* branch = dyn_cast<IfStmt>(node)) return branch->getCond();
  if (const auto* loop = dyn_cast<WhileStmt>(node)) return loop->getCond();
  if (const auto* loop = dyn_cast<DoStmt>(node)) return loop->getCond();
  if (const auto* loop = dyn_cast<ForStmt>(node)) return loop->getCond();
  if (const auto* choice = dyn_cast<ConditionalOperator>(node)) return choice->getCond();
  return nullptr;
}

const Stmt* loopBodyOf(const Stmt* node) {
  if (const auto* loop = dyn_cast<WhileStmt>(node)) return loop->getBody();
  if (const auto* loop = dyn_cast<DoStmt>(node)) return loop->getBody();
  if (const auto* loop = dyn_cast<ForStmt>(node)) return loop->getBody();
  if (const auto* loop = dyn_cast<CXXForRangeStmt>(node)) return loop->getBody();
  return nullptr;
}

bool isWrittenAsCall(const Stmt* node) {
  if (const auto* symbol = dyn_cast<CXXOperatorCallExpr>(node)) return symbol->getOperator() == OO_Call;
  return isa<CallExpr>(node) && !isa_and_nonnull<CXXConversionDecl>(cast<CallExpr>(node)->getDirectCallee());
}

SourceLocation keyOf(const Stmt* node) {
  if (const auto* choice = dyn_cast<ConditionalOperator>(node)) return choice->getQuestionLoc();
  if (const auto* plain = dyn_cast<BinaryOperator>(node)) return plain->getOperatorLoc();
  if (const auto* call = dyn_cast<CXXOperatorCallExpr>(node)) return call->getOperatorLoc();
  return node->getBeginLoc();
}

std::vector<const Stmt*> partsOf(const Stmt* node) {
  std::vector<const Stmt*> parts;
  if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
    parts.assign(lambda->capture_init_begin(), lambda->capture_init_end());
  } else if (const auto* loop = dyn_cast<CXXForRangeStmt>(node)) {
    parts = {loop->getInit(), loop->getRangeInit(), loop->getBody()};
  } else if (const auto* suspension = dyn_cast<CoroutineSuspendExpr>(node)) {
    parts = {suspension->getOperand()};
  } else if (const auto* exit = dyn_cast<CoreturnStmt>(node)) {
    parts = {exit->getOperand()};
  } else if (!isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(node)) {
    parts.assign(node->child_begin(), node->child_end());
  }
  std::erase(parts, nullptr);
  return parts;
}

void forEachPart(const Stmt* node, const std::function<void(const Stmt*)>& visit) {
  if (node == nullptr) return;
  visit(node);
  for (const Stmt* part : partsOf(node)) forEachPart(part, visit);
}

void forEachPart(const FunctionDecl* function, const std::function<void(const Stmt*)>& visit) {
  for (const Expr* each : initializersOf(function)) forEachPart(each, visit);
  forEachPart(blockOf(function), visit);
}

std::vector<const Expr*> initializersOf(const FunctionDecl* function) {
  std::vector<const Expr*> values;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
    for (const CXXCtorInitializer* each : constructor->inits())
      if (each->isWritten()) values.push_back(each->getInit());
  return values;
}

const CompoundStmt* blockOf(const FunctionDecl* function) {
  const Stmt* body = function->getBody();
  if (const auto* coroutine = dyn_cast_or_null<CoroutineBodyStmt>(body)) body = coroutine->getBody();
  if (const auto* guarded = dyn_cast_or_null<CXXTryStmt>(body)) body = guarded->getTryBlock();
  return dyn_cast_or_null<CompoundStmt>(body);
}

Functions::Functions(std::span<Decl* const> declarations) {
  FunctionFinder finder(*this);
  for (const Decl* each : declarations) finder.declaration(each, true);
}

}  // namespace wick::core::rewriter
