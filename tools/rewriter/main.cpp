// Turns C++'s own control flow into the staged forms wherever its condition is staged. See docs/native.md.
#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessingRecord.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include <cstdio>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/rewriter/function_rewriter.hpp>
#include <wick/tools/rewriter/protocol.hpp>
#include <wick/tools/rewriter/retype.hpp>

namespace wick::core::rewriter {
namespace {

using namespace clang;
namespace fs = std::filesystem;

// Each round gives staged types to what depends on the last one's.
constexpr int mostRounds = 32;

/// One of the user's files.
struct UserFile {
  std::string name;
  FileID id;
  const FileEntry* entry;
};

/// The snippet first, and then its own headers.
std::vector<UserFile> userFiles(const Source& source) {
  const SourceManager& manager = source.context().getSourceManager();
  std::vector<UserFile> files;
  for (unsigned i = 0; i < manager.local_sloc_entry_size(); ++i) {
    if (!manager.getLocalSLocEntry(i).isFile()) continue;
    const auto start = SourceLocation::getFromRawEncoding(manager.getLocalSLocEntry(i).getOffset());
    if (!source.isUsers(start)) continue;
    const FileID id = manager.getFileID(start);
    const FileEntry* entry = manager.getFileEntryForID(id);
    if (std::ranges::count(files, entry, &UserFile::entry) == 0)
      files.push_back({manager.getFileEntryRefForID(id)->getName().str(), id, entry});
  }
  return files;
}

std::string copyName(size_t position) { return position == 0 ? snippetFile : std::to_string(position) + ".hpp"; }

/// Makes each file include the copies of the others.
void redirectIncludes(ASTUnit& unit, Source& source, const std::vector<UserFile>& files) {
  PreprocessingRecord& record = *unit.getPreprocessor().getPreprocessingRecord();
  for (auto entity = record.local_begin(); entity != record.local_end(); ++entity) {
    const auto* directive = dyn_cast_or_null<InclusionDirective>(*entity);
    if (directive == nullptr || !directive->getFile() || !source.isUsers(directive->getSourceRange().getBegin()))
      continue;
    const auto file = std::ranges::find(files, &directive->getFile()->getFileEntry(), &UserFile::entry);
    if (file != files.end())
      source.replace(source.spanOf(directive->getSourceRange()), "#include \"" + copyName(file - files.begin()) + "\"");
  }
}

/// Makes the compiler, and `std::source_location`, take a copy for the user's file.
std::string withLineMark(const std::string& name, std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string mark = "#line 1 \"";
  for (const char c : name) mark += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return mark.append("\"\n").append(text);
}

void save(ASTUnit& unit, Source& source, const fs::path& folder, const std::map<std::string, std::string>& retyped) {
  const std::vector<UserFile> files = userFiles(source);
  std::string shown;
  std::vector<std::string> names;
  for (const UserFile& file : files) {
    const std::string text = source.changed(file.id);
    const bool differs = retyped.contains(file.name) || text != unit.getSourceManager().getBufferData(file.id);
    if (!names.empty() && differs) shown += "\n// ---- " + fs::path(file.name).filename().string() + " ----\n";
    if (names.empty() || differs) shown += text;
    names.push_back(file.name);
  }
  writeFile(folder / shownFile, shown);
  writeList(folder / inputsFile, names);
  redirectIncludes(unit, source, files);
  for (size_t i = 0; i < files.size(); ++i)
    writeFile(folder / copyName(i), withLineMark(files[i].name, source.changed(files[i].id)));
}

/// The texts stand in for their files, and must outlive the result.
std::unique_ptr<ASTUnit> parse(const std::string& snippet, const std::string& text,
                               const tooling::FileContentMappings& headers, const std::vector<std::string>& flags) {
  std::unique_ptr<ASTUnit> unit =
      tooling::buildASTFromCodeWithArgs(text, flags, snippet, "clang++", std::make_shared<PCHContainerOperations>(),
                                        tooling::getClangStripDependencyFileAdjuster(), headers);
  return unit != nullptr && !unit->getDiagnostics().hasErrorOccurred() ? std::move(unit) : nullptr;
}

bool testsStagedValues(const Functions& functions) {
  bool found = false;
  for (const FunctionDecl* function : functions.compiled)
    forEachPart(function, [&](const Stmt* part) { found = found || stagedTest(conditionOf(part)) != nullptr; });
  return found;
}

Verdict rewrite(const fs::path& folder, const std::string& snippet, std::vector<std::string> flags, bool ifTested) {
  flags.insert(flags.end(), {"-x", "c++"});
  std::map<std::string, std::string> retyped;
  for (int round = 0; round < mostRounds; ++round) {
    const std::string code = retyped.contains(snippet) ? retyped.at(snippet) : readFile(snippet);
    tooling::FileContentMappings headers(retyped.begin(), retyped.end());
    std::erase_if(headers, [&](const auto& file) { return file.first == snippet; });
    const std::unique_ptr<ASTUnit> unit = parse(snippet, code, headers, flags);
    if (unit == nullptr) return round == 0 ? Verdict::unparsed : Verdict::refused;
    Source source(unit->getASTContext());
    std::vector<Decl*> declarations;
    std::copy_if(unit->top_level_begin(), unit->top_level_end(), std::back_inserter(declarations),
                 [&](const Decl* each) { return source.isUsers(each->getLocation()); });
    const Functions functions(declarations);

    if (ifTested && !testsStagedValues(functions)) return Verdict::unchanged;

    retype(source, functions);
    if (source.hasChanges()) {
      for (const UserFile& file : userFiles(source))
        if (std::string text = source.changed(file.id); text != unit->getSourceManager().getBufferData(file.id))
          retyped[file.id == unit->getSourceManager().getMainFileID() ? snippet : file.name] = std::move(text);
      continue;
    }
    Facts facts(source, functions);
    bool rewrote = round > 0;
    std::set<SourceLocation> done;
    for (const FunctionDecl* function : functions.written)
      if (done.insert(blockOf(function)->getBeginLoc()).second)
        rewrote = FunctionRewriter(source, facts, function).run() || rewrote;
    if (!rewrote) return Verdict::unchanged;
    save(*unit, source, folder, retyped);
    return Verdict::rewritten;
  }
  throw Error(snippet + ": over " + std::to_string(mostRounds) +
              " counters and choices each take their staged type from the last\n  hint: declare some of them as Rep");
}

bool precompile(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"clang++", "-fpch-instantiate-templates"});
  const IntrusiveRefCntPtr<FileManager> files(new FileManager({}));
  return tooling::ToolInvocation(flags, std::make_unique<GeneratePCHAction>(), files.get()).run();
}

}  // namespace
}  // namespace wick::core::rewriter

int main(int argc, char** argv) {
  using namespace wick::core::rewriter;
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.size() < 3) throw wick::core::Error("this program is a part of `wick`: use `wick rewrite`");
    const bool precompiles = words[0] == precompileMode;
    std::vector<std::string> flags(words.begin() + (precompiles ? 1 : 3), words.end());
    flags.insert(flags.end(), {"-w", "-Xclang", "-detailed-preprocessing-record"});  // which lists the #includes
    if (precompiles) return precompile(flags) ? 0 : 1;
    return static_cast<int>(rewrite(words[1], words[2], flags, words[0] == ifTestedMode));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(Verdict::refused);
  }
}
