#include <algorithm>
#include <tuple>
#include <wick/tools/rewriter/syntax.hpp>
#include <wick/tools/rewriter/writes.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;

/// The library's functions that give access to their first argument, and leave it as it is.
bool isAccessor(const FunctionDecl* function) {
  return isAmong(function,
                 " operator[] operator* operator-> at front back top begin end rbegin rend data find lower_bound "
                 "upper_bound equal_range get value move forward ref as_const addressof ");
}

/// Those that change what no argument names.
bool hasHiddenEffect(const FunctionDecl* function) {
  return !isWicks(function) && isAmong(function, " printf fprintf puts fputs putchar print rand srand drand48 ");
}

bool mayWriteThrough(QualType type) {
  return (type->isLValueReferenceType() || type->isPointerType()) && !type->getPointeeType().isConstQualified() &&
         !type->getPointeeType()->isFunctionType();
}

bool refersToAnother(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const std::string name = record != nullptr ? record->getNameAsString() : "";
  return type->isReferenceType() || type->isPointerType() || name.ends_with("iterator") || name == "span" ||
         name == "_Bit_reference";
}

std::vector<Alias> aliasesOf(const Expr* target);

std::vector<Alias> aliasesOfVariable(const ValueDecl* declaration) {
  const auto* binding = dyn_cast<BindingDecl>(declaration);
  const auto* variable = dyn_cast_or_null<VarDecl>(binding != nullptr ? binding->getDecomposedDecl() : declaration);
  if (variable == nullptr) return {};
  const bool refers = refersToAnother(variable->getType());
  std::vector<Alias> aliases{
      {declaration, declaration->getNameAsString(), declaration->getType().getNonReferenceType(), refers}};
  if (!refers || !variable->isLocalVarDecl() || !variable->hasInit()) return aliases;
  bool circular = false;
  forEachPart(variable->getInit(), [&](const Stmt* part) {
    circular = circular || (isa<DeclRefExpr>(part) && cast<DeclRefExpr>(part)->getDecl() == variable);
  });
  if (circular) return aliases;
  aliases[0].indirect = false;  // what it refers to is known, and comes next
  for (Alias& further : aliasesOf(variable->getInit())) {
    further.exact = further.exact && binding == nullptr && variable->getType()->isReferenceType();
    aliases.push_back(std::move(further));
  }
  return aliases;
}

std::vector<Alias> aliasesOfPart(const Expr* whole) {
  std::vector<Alias> aliases = aliasesOf(whole);
  for (Alias& alias : aliases) alias.exact = false;
  return aliases;
}

/// Empty for a temporary, and for what cannot be traced.
std::vector<Alias> aliasesOf(const Expr* target) {
  target = target->IgnoreImplicit()->IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(target)) return aliasesOfVariable(name->getDecl());
  if (isa<CXXThisExpr>(target)) return {{nullptr, "(*this)", target->getType()->getPointeeType(), true}};
  if (const auto* member = dyn_cast<MemberExpr>(target)) {
    if (isa<VarDecl>(member->getMemberDecl())) return aliasesOfVariable(member->getMemberDecl());
    std::vector<Alias> aliases = aliasesOf(member->getBase());
    for (Alias& alias : aliases) {
      if (!alias.exact) continue;
      alias.text += (alias.type->isPointerType() ? "->" : ".") + member->getMemberDecl()->getNameAsString();
      alias.type = member->getType();
      alias.indirect = alias.indirect || refersToAnother(member->getMemberDecl()->getType());
    }
    return aliases;
  }
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(target)) return aliasesOfPart(element->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(target)) return aliasesOfPart(unary->getSubExpr());
  if (const auto* binary = dyn_cast<BinaryOperator>(target)) return aliasesOfPart(binary->getLHS());
  if (const auto* choice = dyn_cast<ConditionalOperator>(target)) return aliasesOfPart(choice->getTrueExpr());
  if (const auto* made = dyn_cast<CXXConstructExpr>(target); made != nullptr && made->getNumArgs() > 0)
    return refersToAnother(made->getType()) ? aliasesOfPart(made->getArg(0)) : std::vector<Alias>();
  const auto* call = dyn_cast<CallExpr>(target);
  if (call == nullptr || (!call->isGLValue() && !refersToAnother(call->getType()))) return {};
  if (const auto* method = dyn_cast<CXXMemberCallExpr>(call)) return aliasesOfPart(method->getImplicitObjectArgument());
  return call->getNumArgs() > 0 ? aliasesOfPart(call->getArg(0)) : std::vector<Alias>();
}

void addWrite(const Expr* target, unsigned kinds, const Expr* where, std::vector<Write>& writes) {
  std::vector<Alias> aliases = aliasesOf(target);
  // Setting a pointer or an iterator changes that, and not what it points at.
  const auto* name = dyn_cast<DeclRefExpr>(target->IgnoreParenImpCasts());
  if (name != nullptr && !name->getDecl()->getType()->isReferenceType() && !isa<BindingDecl>(name->getDecl()) &&
      !aliases.empty() && (!isa<CallExpr>(where) || !target->getType()->isPointerType())) {
    aliases.resize(1);
    aliases[0].indirect = false;
  }
  if (!aliases.empty()) writes.push_back({std::move(aliases), kinds, where->getExprLoc(), where->getExprLoc()});
}

/// A change of a whole object is to the staged values in it, and to its plain parts.
void addAssignment(const Expr* target, QualType type, const Expr* where, std::vector<Write>& writes) {
  if (const unsigned kinds = stagedWithin(type)) addWrite(target, kinds, where, writes);
  if (hasPlainParts(type)) addWrite(target, 0, where, writes);
}

void addAssignment(const Expr* target, const Expr* where, std::vector<Write>& writes) {
  addAssignment(target, target->IgnoreParenImpCasts()->getType(), where, writes);
}

/// A change of the elements of a container, or of the one that an iterator is from.
void addElementWrite(const Expr* range, const Expr* where, std::vector<Write>& writes) {
  const std::vector<Alias> aliases = aliasesOfPart(range);
  if (aliases.empty()) return;
  const QualType type = aliases.back().type;
  if (const unsigned kinds = stagedWithin(type))
    writes.push_back({aliases, kinds, where->getExprLoc(), where->getExprLoc()});
  if (hasPlainParts(type)) writes.push_back({aliases, 0, where->getExprLoc(), where->getExprLoc()});
}

/// The range or the iterator that one of the standard algorithms writes to, or null.
const Expr* outputOf(const NamedDecl* algorithm, ArrayRef<const Expr*> arguments) {
  if (arguments.empty() || isWicks(algorithm)) return nullptr;
  if (isAmong(algorithm,
              " sort stable_sort partial_sort fill fill_n iota generate generate_n reverse rotate shuffle nth_element "
              "replace replace_if remove remove_if unique partition next_permutation "))
    return arguments.front();
  if (!isAmong(algorithm, " copy copy_n copy_if copy_backward reverse_copy transform partial_sum ")) return nullptr;
  for (const Expr* argument : llvm::reverse(arguments))
    if (refersToAnother(argument->getType())) return argument;
  return nullptr;
}

/// The call operators of a lambda, of which a generic one has one for each use. Empty for any other type.
std::vector<const FunctionDecl*> callOperatorsOf(QualType type) {
  const CXXRecordDecl* closure = type->getAsCXXRecordDecl();
  if (closure == nullptr || !closure->isLambda()) return {};
  if (const FunctionTemplateDecl* family = closure->getDependentLambdaCallOperator())
    return {family->spec_begin(), family->spec_end()};
  return {closure->getLambdaCallOperator()};
}

bool isForwarding(const FunctionDecl* callee, size_t position) {
  const FunctionDecl* pattern = callee->getTemplateInstantiationPattern(false);
  if (pattern == nullptr || pattern->getNumParams() == 0) return false;
  const QualType type = pattern->getParamDecl(std::min<size_t>(position, pattern->getNumParams() - 1))->getType();
  return type.getNonPackExpansionType()->isRValueReferenceType();
}

}  // namespace

const std::vector<Write>& WriteFinder::writesOf(const FunctionDecl* function) {
  if (const auto [found, isNew] = known_.try_emplace(function); !isNew) {
    askedAgain_.insert(function);
    return found->second;
  }
  askedAgain_.erase(function);
  const size_t earlier = finished_.size();
  known_[function] = find(function);
  // Where it calls itself, its writes were not known yet. So it and what it calls are searched once more.
  if (askedAgain_.contains(function)) {
    for (; finished_.size() > earlier; finished_.pop_back()) known_.erase(finished_.back());
    known_[function] = find(function);
  }
  finished_.push_back(function);
  return known_[function];
}

std::vector<Write> WriteFinder::find(const FunctionDecl* function) {
  std::vector<Write> writes;
  forEachPart(function, [&](const Stmt* part) {
    if (const auto* binary = dyn_cast<BinaryOperator>(part); binary != nullptr && binary->isAssignmentOp())
      addWrite(binary->getLHS(), 0, binary, writes);
    if (const auto* unary = dyn_cast<UnaryOperator>(part); unary != nullptr && unary->isIncrementDecrementOp())
      addWrite(unary->getSubExpr(), 0, unary, writes);
    if (const auto* call = dyn_cast<CallExpr>(part)) addCall(call, writes);
  });
  return writes;
}

void WriteFinder::addCall(const CallExpr* call, std::vector<Write>& writes) {
  const FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr) return;
  ArrayRef<const Expr*> arguments(call->getArgs(), call->getNumArgs());
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* symbol = dyn_cast<CXXOperatorCallExpr>(call);
  const Expr* object =
      isa<CXXMemberCallExpr>(call) ? cast<CXXMemberCallExpr>(call)->getImplicitObjectArgument() : nullptr;
  if (symbol != nullptr && method != nullptr) {
    object = arguments.front();
    arguments = arguments.drop_front();
  }

  const FunctionDecl* definition = callee->getDefinition();
  if (definition != nullptr && !definition->isDefaulted() && source_.isUsers(definition->getLocation()))
    return addCallee(definition, call, object, arguments, writes);
  if (symbol != nullptr && (symbol->getOperator() == OO_PlusPlus || symbol->getOperator() == OO_MinusMinus)) {
    const auto* counter = dyn_cast<CXXConstructExpr>(call->getArg(0)->IgnoreImplicit());  // as Wick's take theirs
    return addAssignment(counter != nullptr ? counter->getArg(0) : call->getArg(0), call, writes);
  }
  if (symbol != nullptr && symbol->isAssignmentOp()) return addAssignment(call->getArg(0), call, writes);
  if (isAccessor(callee)) return;

  // Wick's objects keep their state in staged variables. Any other that changes itself does so while staging.
  if (object != nullptr && !method->isConst() && !method->isStatic() && !isWicks(method))
    addWrite(object, 0, call, writes);
  if (hasHiddenEffect(callee))
    writes.push_back(
        {{{callee, callee->getNameAsString(), callee->getType()}}, 0, call->getExprLoc(), call->getExprLoc()});
  // The algorithms of std::ranges are objects.
  const auto* functor = object != nullptr ? dyn_cast<DeclRefExpr>(object->IgnoreParenImpCasts()) : nullptr;
  const NamedDecl* named = symbol != nullptr && functor != nullptr ? functor->getDecl() : callee;
  if (const Expr* output = source_.isUsers(named->getLocation()) ? nullptr : outputOf(named, arguments))
    addElementWrite(output, call, writes);
  for (size_t i = 0; i < std::min<size_t>(arguments.size(), callee->getNumParams()); ++i) {
    const QualType type = callee->getParamDecl(i)->getType();
    if (!mayWriteThrough(type) || isForwarding(callee, i)) continue;
    if (isWicks(callee)) {
      addWrite(arguments[i], stagedWithin(type->getPointeeType()), call, writes);
    } else {
      addAssignment(arguments[i], type->getPointeeType(), call, writes);
    }
  }
  // A library that is handed one of the user's lambdas will call it, and some with the parts of their first argument.
  for (const Expr* argument : arguments) {
    const std::vector parts(isAmong(named, " for_each forEachLeaf ") ? 2 : 0, arguments.front());
    for (const FunctionDecl* each : callOperatorsOf(argument->getType()))
      addCallee(each, call, argument->IgnoreUnlessSpelledInSource(), parts, writes);
  }
}

void WriteFinder::addCallee(const FunctionDecl* callee, const CallExpr* call, const Expr* object,
                            ArrayRef<const Expr*> arguments, std::vector<Write>& writes) {
  const bool isLambda = isa<CXXMethodDecl>(callee) && cast<CXXMethodDecl>(callee)->getParent()->isLambda();
  for (Write write : std::vector(writesOf(callee))) {
    const Alias outermost = write.aliases.back();
    const auto* parameter = dyn_cast_or_null<ParmVarDecl>(outermost.root);
    const auto* variable = dyn_cast_or_null<VarDecl>(outermost.root);
    const bool own = outermost.root != nullptr && outermost.root->getDeclContext() == callee &&
                     (variable == nullptr || variable->hasLocalStorage());
    if (own && variable != nullptr && variable->isInitCapture()) {
      write.aliases = aliasesOfPart(object);
    } else if (own && parameter != nullptr && outermost.indirect) {
      const size_t position = parameter->getFunctionScopeIndex();
      write.aliases = position < arguments.size() ? aliasesOfPart(arguments[position]) : std::vector<Alias>();
    } else if (own) {
      continue;
    } else if (outermost.root == nullptr && !isLambda && object != nullptr) {
      write.aliases = isa<CXXThisExpr>(object->IgnoreParenImpCasts()) ? std::vector{outermost} : aliasesOfPart(object);
    } else {
      write.aliases = {outermost};
    }
    write.place = call->getExprLoc();
    const auto isSame = [&](const Write& other) {
      const auto key = [](const Write& of) {
        return std::tie(of.place, of.origin, of.kinds, of.aliases.back().root, of.aliases.back().text);
      };
      return key(other) == key(write);
    };
    if (!write.aliases.empty() && std::ranges::none_of(writes, isSame)) writes.push_back(std::move(write));
  }
}

}  // namespace wick::core::rewriter
