#include <clang/AST/QualTypeNames.h>

#include <fmt/core.h>

#include <algorithm>
#include <wick/tools/rewriter/facts.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

/// Whether a type is an integer, or a `Rep` of one.
bool isWholeNumber(QualType type) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (instance != nullptr && stagedAs(type) == holdsRep) type = instance->getTemplateArgs()[0].getAsType();
  return type->isIntegerType() && !type->isBooleanType();
}

/// Whether a staged condition compares integers, none of which is a `Var` that a library might assign unseen.
bool comparesWholeNumbers(const Expr* condition) {
  const auto* call = dyn_cast<CXXOperatorCallExpr>(stagedTest(condition)->IgnoreUnlessSpelledInSource());
  bool readsVar = false;
  forEachPart(call, [&](const Stmt* part) {
    readsVar = readsVar || (isa<DeclRefExpr>(part) && (stagedAs(cast<Expr>(part)->getType()) & holdsVar) != 0);
  });
  const auto isWhole = [&](unsigned side) {
    return isWholeNumber(call->getArg(side)->IgnoreUnlessSpelledInSource()->getType());
  };
  return call != nullptr && call->getNumArgs() >= 2 && !readsVar && isWhole(0) && isWhole(1);
}

/// Lists an object, and for a class of the user's its public members, since it may not be a tree.
void listParts(const std::string& text, QualType type, std::vector<std::string>& list) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if ((stagedWithin(type) & holdsRep) == 0) return;
  if (type.isConstQualified() && (record == nullptr || !record->hasMutableFields())) return;
  const bool isUsers = record != nullptr && stagedAs(type) == 0 && !record->isInStdNamespace() && !isWicks(record);
  bool complete = isUsers;
  if (isUsers) {
    for (const CXXBaseSpecifier& base : record->bases()) {
      if (base.getAccessSpecifier() == AS_public) listParts(text, base.getType(), list);
      complete = false;
    }
    for (const FieldDecl* field : record->fields()) {
      const bool open = field->getAccess() == AS_public && !field->getName().empty();
      if (open) listParts(text + "." + field->getNameAsString(), field->getType().getNonReferenceType(), list);
      complete = complete && open;
    }
  }
  if (!complete && std::ranges::count(list, text) == 0) list.push_back(text);
}

const char* remedyFor(const std::string& name, QualType type) {
  if (type->isBooleanType()) return "declare it as Rep<bool>";
  if (type->isIntegerType()) return "declare it as Rep<int64_t>";
  if (type->isFloatingType()) return "declare it as Rep<double>";
  if (name.find("rand") != std::string::npos && type->isFunctionType())
    return "use Tensor::rand(), which draws when the program runs";
  if (name == "cout" || name == "cerr" || type->isFunctionType())
    return "use Wick's print(), which writes when the program runs";
  if (isMixed(type)) return "make each part a Rep, or assign only the staged ones";
  return "change it outside, or keep what varies in a Rep: a container of them may have its elements assigned";
}

/// Whether a function can name a variable: it is global or its own, or the lambdas between them capture it.
bool canName(const FunctionDecl* function, const ValueDecl* variable, const Source& source) {
  if (variable->isImplicit()) return false;
  const auto* owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
  if (owner == nullptr) return variable->getDeclContext()->Encloses(function);
  return source.contains(source.spanOf(blockOf(owner)->getSourceRange()), blockOf(function)->getBeginLoc());
}

}  // namespace

Facts::Facts(const Source& source, const Functions& functions) : source_(source) {
  WriteFinder finder(source);
  for (const FunctionDecl* function : functions.compiled) survey(function, finder);
}

bool Facts::canBeStaged(const Stmt* node) {
  return isa<IfStmt, ConditionalOperator>(node) || loopBodyOf(node) != nullptr || !logicalOperands(node).empty();
}

bool Facts::noteIfStaged(const Stmt* node) {
  const auto* each = dyn_cast<CXXForRangeStmt>(node);
  bool staged =
      stagedTest(conditionOf(node)) != nullptr || (each != nullptr && isSequence(each->getRangeInit()->getType()));
  if (const std::vector<const Expr*> sides = logicalOperands(node); !sides.empty()) {
    const unsigned left = stagedAs(sides[0]->getType());
    const unsigned kinds = left | stagedAs(sides[1]->getType());
    staged = kinds != 0 && (kinds & holdsTensor) == 0;
    if (staged && left != 0) stagedLeft_.insert(keyOf(node));
  }
  if (staged) staged_.insert(keyOf(node));
  if (staged && isa<ForStmt>(node) && !comparesWholeNumbers(conditionOf(node))) uncounted_.insert(keyOf(node));
  return staged;
}

void Facts::survey(const FunctionDecl* function, WriteFinder& finder) {
  const std::vector<Write>& writes = finder.writesOf(function);
  bool stages = false;
  forEachPart(function, [&](const Stmt* part) {
    stages = noteIfStaged(part) || stages;
    if (const auto* call = dyn_cast<CallExpr>(part)) noteSelfCall(function, call, writes);
    if (const auto* call = dyn_cast<CXXOperatorCallExpr>(part); call != nullptr && call->getOperator() == OO_Equal) {
      const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
      const QualType type = call->getArg(0)->getType();
      if (method != nullptr && method->isMoveAssignmentOperator() && stagedAs(type) == 0 &&
          (stagedWithin(type) & holdsRep) != 0 && call->getArg(0)->isLValue() &&
          source_.textOf(source_.tokenFrom(source_.spanOf(call->getArg(1)->getSourceRange()).begin)) != "{")
        moves_.insert(keyOf(call));
    }
    if (const auto* declarations = dyn_cast<DeclStmt>(part)) {
      for (const Decl* each : declarations->decls()) {
        if (const auto* several = dyn_cast<DecompositionDecl>(each)) {
          for (const BindingDecl* one : several->bindings()) variables_[one->getLocation()] |= stagedAs(one->getType());
        } else if (const auto* variable = dyn_cast<VarDecl>(each)) {
          variables_[variable->getLocation()] |= stagedAs(variable->getType());
        }
      }
    }
  });

  // An instance on plain numbers changes plain variables by right.
  const bool isPlainInstance = !stages && function->isTemplateInstantiation();
  std::ranges::copy_if(writes, std::back_inserter(writes_),
                       [&](const Write& write) { return !isPlainInstance || write.kinds != 0; });

  FunctionFacts& facts = functions_[blockOf(function)->getBeginLoc()];
  const QualType result = function->getReturnType();
  PrintingPolicy policy = source_.context().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  facts.resultTypes.insert(result.getCanonicalType().getAsString(policy));
  if (!stages) return;
  facts.returnsNothing = result->isVoidType();
  facts.returnsReference = result->isReferenceType();
  facts.returnsPlainParts |= isMixed(result);
  facts.result |= stagedWithin(result) & ~holdsLibraryState;
}

void Facts::noteSelfCall(const FunctionDecl* function, const CallExpr* call, const std::vector<Write>& writes) {
  const FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr || callee->getCanonicalDecl() != function->getCanonicalDecl() || !isWrittenAsCall(call)) return;
  FunctionFacts& facts = functions_[blockOf(function)->getBeginLoc()];
  facts.selfCalls.insert(call->getRParenLoc());
  if (const auto* method = dyn_cast<CXXMemberCallExpr>(call))
    facts.recursionUnrolls |= !isa<CXXThisExpr>(method->getImplicitObjectArgument()->IgnoreParenImpCasts());
  const size_t first = call->getNumArgs() - function->getNumParams();
  // An instance on plain numbers says nothing of the others.
  const auto isStaged = [](QualType type) { return (stagedWithin(type) & ~holdsLibraryState) != 0; };
  if (!isStaged(function->getReturnType()) &&
      std::ranges::none_of(function->parameters(), isStaged, &ParmVarDecl::getType))
    return;
  for (size_t i = 0; i < function->getNumParams(); ++i) {
    const ParmVarDecl* parameter = function->getParamDecl(i);
    const Expr* argument = call->getArg(first + i);
    const auto* name = dyn_cast<DeclRefExpr>(argument->IgnoreUnlessSpelledInSource());
    const auto writesIt = [&](const Write& write) { return write.aliases.back().root == parameter; };
    const bool same = name != nullptr && name->getDecl() == parameter && std::ranges::none_of(writes, writesIt);
    const unsigned kinds = stagedWithin(parameter->getType()) & ~holdsLibraryState;
    const bool shared =
        parameter->getType()->isLValueReferenceType() && !parameter->getType()->getPointeeType().isConstQualified();
    const bool canPass = kinds != 0 && !shared && !argument->isDefaultArgument() && !parameter->getName().empty();
    if (canPass && (!same || (stagedAs(parameter->getType()) != 0 && (kinds & holdsTensor) == 0)))
      facts.passed.insert(i);
    const bool handedOn = shared && name != nullptr && name->getDecl() == parameter;
    facts.recursionUnrolls |= !canPass && !same && !handedOn;
  }
}

unsigned Facts::kindsOf(const ValueDecl* variable) const {
  const auto found = variables_.find(variable->getLocation());
  return found == variables_.end() ? 0 : found->second;
}

std::vector<const Write*> Facts::writesIn(Span span) const {
  std::vector<const Write*> found;
  for (const Write& write : writes_)
    if (source_.contains(span, write.place)) found.push_back(&write);
  return found;
}

/// The first name for what a write changes that is older than a span. Null if the object is the span's own.
const Alias* Facts::outsideOf(const Write& write, Span span) const {
  for (const Alias& alias : write.aliases) {
    const auto* variable = dyn_cast_or_null<VarDecl>(alias.root);
    const bool lasts = alias.root == nullptr || (variable != nullptr && variable->hasGlobalStorage());
    if (lasts || !source_.contains(span, alias.root->getLocation())) return &alias;
  }
  // A parameter of a lambda in the span is set by a call, which is a write of its own.
  const Alias& last = write.aliases.back();
  const auto* owner = dyn_cast<FunctionDecl>(last.root->getDeclContext());
  const bool inLambda = owner != nullptr && source_.contains(span, owner->getLocation());
  return last.indirect && !inLambda ? &last : nullptr;
}

void Facts::checkPlainWrites(Span span, Span scope) const {
  for (const Write* write : writesIn(span)) {
    const Alias* alias = write->kinds == 0 ? outsideOf(*write, scope) : nullptr;
    if (alias == nullptr) continue;
    const std::string name =
        (alias->root != nullptr && alias->root->isImplicit() ? write->aliases.back() : *alias).text;
    const std::string how = write->origin == write->place ? "" : " (at " + source_.describe(write->origin) + ")";
    const char* what = alias->type->isFunctionType() ? "' is plain C++, and is called"
                       : isMixed(alias->type)        ? "' has plain parts, and is changed"
                                                     : "' is plain C++, and is changed";
    source_.refuse(
        write->place,
        fmt::format("'{}{}{} under a staged condition, which is staged once however often it holds", name, what, how),
        remedyFor(name, alias->type));
  }
}

std::vector<std::string> Facts::assignedIn(Span span, const FunctionDecl* function) const {
  std::vector<std::string> list;
  for (const Write* write : writesIn(span)) {
    const Alias* alias = (write->kinds & holdsRep) != 0 ? outsideOf(*write, span) : nullptr;
    if (alias == nullptr) continue;
    // The hidden variables of a range-for stand between its item and its container.
    while (alias->root != nullptr && alias->root->isImplicit() && alias != &write->aliases.back()) ++alias;
    const bool nameable = alias->root == nullptr
                              ? write->origin == write->place || isa<CXXMethodDecl>(function)
                              : canName(function, alias->root, source_) && alias->root->getLocation() != write->place;
    if (!nameable) continue;
    if (alias->type->isPointerType() && stagedAs(alias->type->getPointeeType()) != 0) {
      if (std::ranges::count(list, alias->text) == 0) list.push_back(alias->text);  // it may be null
    } else if (alias->type->isPointerType()) {
      listParts("(*" + alias->text + ")", alias->type->getPointeeType(), list);
    } else {
      listParts(alias->text, alias->type, list);
    }
  }
  return list;
}

}  // namespace wick::core::rewriter
