#include <clang/AST/StmtCXX.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <filesystem>
#include <wick/staging/error.hpp>
#include <wick/tools/rewriter/source.hpp>

namespace wick::core::rewriter {
namespace {

/// The statement that another one ends with, if it ends with one.
const clang::Stmt* lastPartOf(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* branch = dyn_cast<IfStmt>(statement))
    return branch->getElse() != nullptr ? branch->getElse() : branch->getThen();
  if (const auto* loop = dyn_cast<WhileStmt>(statement)) return loop->getBody();
  if (const auto* loop = dyn_cast<ForStmt>(statement)) return loop->getBody();
  if (const auto* loop = dyn_cast<CXXForRangeStmt>(statement)) return loop->getBody();
  if (const auto* choice = dyn_cast<SwitchStmt>(statement)) return choice->getBody();
  if (const auto* label = dyn_cast<SwitchCase>(statement)) return label->getSubStmt();
  if (const auto* label = dyn_cast<LabelStmt>(statement)) return label->getSubStmt();
  if (const auto* marked = dyn_cast<AttributedStmt>(statement)) return marked->getSubStmt();
  return nullptr;
}

}  // namespace

bool Source::isUsers(SourceLocation place) const {
  if (place.isInvalid()) return false;
  place = manager_.getExpansionLoc(place);
  return manager_.isLocalSourceLocation(place) && !manager_.isInSystemHeader(place) &&
         manager_.getFileEntryForID(manager_.getFileID(place)) != nullptr;
}

bool Source::contains(Span span, SourceLocation place) const {
  if (place.isInvalid()) return false;
  place = manager_.getExpansionLoc(place);
  return manager_.getFileID(place) == manager_.getFileID(span.begin) && span.begin <= place && place < span.end;
}

Span Source::spanOf(clang::SourceRange tokens) const {
  const clang::CharSourceRange range = manager_.getExpansionRange(tokens);
  return {range.getBegin(), tokenFrom(range.getEnd()).end};
}

Span Source::spanOfStatement(const clang::Stmt* statement) const {
  Span span = spanOf(statement->getSourceRange());
  while (const clang::Stmt* last = lastPartOf(statement)) statement = last;
  const bool closed = clang::isa<clang::CompoundStmt, clang::DeclStmt, clang::NullStmt, clang::CXXTryStmt>(statement);
  if (const Span next = tokenFrom(span.end); !closed && textOf(next) == ";") span.end = next.end;
  return span;
}

Span Source::withBlanks(SourceLocation token) const {
  const Span span = spanOf(token);
  const std::string_view text = manager_.getBufferData(manager_.getFileID(span.begin));
  const size_t begin = manager_.getFileOffset(span.begin);
  const size_t before = text.find_last_not_of(" \t", begin - 1);
  const size_t after = text.find_first_not_of(" \t", manager_.getFileOffset(span.end));
  const auto at = [&](size_t offset) { return span.begin.getLocWithOffset(static_cast<int>(offset - begin)); };
  return {text[before] == '\n' ? span.begin : at(before + 1), at(after)};
}

Span Source::tokenFrom(SourceLocation place) const {
  const auto [file, offset] = manager_.getDecomposedLoc(place);
  const llvm::StringRef text = manager_.getBufferData(file);
  clang::Lexer lexer(manager_.getLocForStartOfFile(file), context_.getLangOpts(), text.begin(), text.begin() + offset,
                     text.end());
  clang::Token token{};
  lexer.LexFromRawLexer(token);
  return {token.getLocation(), token.getEndLoc()};
}

std::string Source::textOf(Span span) const {
  std::string text;
  for (SourceLocation at = span.begin; at < span.end;) {
    const Span token = tokenFrom(at);
    if (token.end <= at || span.end <= token.begin) break;
    if (!text.empty() && token.begin != at) text += ' ';
    text.append(manager_.getCharacterData(token.begin), manager_.getCharacterData(token.end));
    at = token.end;
  }
  return text;
}

bool Source::isWhole(const clang::Expr* expression) const {
  const SourceLocation first = expression->getBeginLoc();
  const SourceLocation last = expression->getEndLoc();
  return (first.isFileID() || clang::Lexer::isAtStartOfMacroExpansion(first, manager_, context_.getLangOpts())) &&
         (last.isFileID() || clang::Lexer::isAtEndOfMacroExpansion(last, manager_, context_.getLangOpts()));
}

size_t Source::reserve(Span span) {
  if (span.begin.isMacroID() || span.end.isMacroID() || span.end < span.begin)
    refuse(span.begin, "staged control flow inside a macro cannot be rewritten",
           "write the statement out, or make the macro a function");
  changes_.push_back({span, std::nullopt});
  return changes_.size() - 1;
}

void Source::replace(Span span, std::string text) { settle(reserve(span), std::move(text)); }

bool Source::hasChanges() const {
  return std::ranges::any_of(changes_, [](const Change& change) { return change.text.has_value(); });
}

std::string Source::changed(clang::FileID file) const {
  std::vector<Change> own;
  for (const Change& change : changes_)
    if (change.text && manager_.getFileID(change.span.begin) == file) own.push_back(change);
  std::ranges::stable_sort(own, [](const Change& a, const Change& b) { return a.span.begin < b.span.begin; });

  const std::string_view text = manager_.getBufferData(file);
  std::string result;
  size_t next = 0;
  for (const Change& change : own) {
    const size_t begin = std::max<size_t>(manager_.getFileOffset(change.span.begin), next);
    const size_t end = std::max<size_t>(manager_.getFileOffset(change.span.end), begin);
    result.append(text.substr(next, begin - next));
    // As after the keyword of `return(x);`
    if (!result.empty() && clang::isAsciiIdentifierContinue(result.back()) &&
        clang::isAsciiIdentifierContinue(change.text->c_str()[0]))
      result += ' ';
    result.append(*change.text);
    result.append(std::ranges::count(text.substr(begin, end - begin), '\n'), '\n');
    next = end;
  }
  return result.append(text.substr(next));
}

std::string Source::describe(SourceLocation place) const {
  const clang::PresumedLoc presumed = manager_.getPresumedLoc(manager_.getExpansionLoc(place));
  return std::filesystem::path(presumed.getFilename()).filename().string() + ":" + std::to_string(presumed.getLine());
}

void Source::refuse(SourceLocation place, const std::string& cause, const std::string& remedy) const {
  throw Error(describe(place) + ": " + cause + "\n  hint: " + remedy);
}

}  // namespace wick::core::rewriter
