#include <wick/codegen/emit/runtime_text.hpp>
#include <wick/codegen/emit/tokens.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace wick::core {
namespace {

constexpr std::string_view openRuntime = "namespace wick::rt {";
constexpr std::string_view closeRuntime = "}  // namespace wick::rt";

/// A declaration or a directive, with the comments and empty lines before it.
struct Passage {
  std::string text = {};
  Tokens code = {};
  bool inNamespace = false;
  std::string name = {};  // by which others need it; empty if it always stays
  bool kept = false;
};

int nesting(const Token& token, std::string_view opening, std::string_view closing) {
  if (token.text.size() != 1) return 0;
  return opening.find(token.text[0]) != std::string_view::npos   ? 1
         : closing.find(token.text[0]) != std::string_view::npos ? -1
                                                                 : 0;
}

/// What follows the brackets that `code` starts with.
std::span<const Token> afterBrackets(std::span<const Token> code, std::string_view opening, std::string_view closing) {
  int depth = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    depth += nesting(code[i], opening, closing);
    if (depth == 0) return code.subspan(i + 1);
  }
  return {};
}

bool hasSeveralDeclarators(std::span<const Token> code) {
  int depth = 0;
  return std::ranges::any_of(code,
                             [&](const Token& t) { return (depth += nesting(t, "([{", ")]}")) == 0 && t.text == ","; });
}

/// The one name that a declaration declares, if leaving it out could matter only to code that has that name.
std::string declaredName(std::span<const Token> code) {
  if (code.size() > 1 && code[0].text == "template" && code[1].text == "<")
    code = afterBrackets(code.subspan(1), "<", ">");
  while (!code.empty() && code[0].text == "[") code = afterBrackets(code, "[", "]");
  if (code.size() < 3) return {};
  if (code[0].text == "struct" || code[0].text == "class") {
    const bool plain = code[1].kind == Token::Kind::name && (code[2].text == "{" || code[2].text == ":");
    return plain && code.end()[-2].text == "}" ? code[1].text : "";
  }
  bool constant = code[0].text == "using";
  for (size_t i = 1; i < code.size(); ++i) {
    const Token& last = code[i - 1];
    if (code[i].text == "<" && last.text != "operator") {
      i = code.size() - afterBrackets(code.subspan(i), "<", ">").size() - 1;
      continue;
    }
    if (last.text == "operator" || last.text == "requires" || last.text == "namespace" || last.text == "extern")
      return {};
    constant = constant || last.text == "constexpr";
    if (nesting(code[i], "([{=;", "") == 0) continue;
    const bool function = code[i].text == "(" && code.back().text == "}" && i > 1;
    const bool special = last.text == "decltype" || last.text == "alignas" || last.text.starts_with("__");
    const bool lone = function || (constant && code[i].text != "(" && !hasSeveralDeclarators(code.subspan(i)));
    return lone && !special && last.kind == Token::Kind::name ? last.text : "";
  }
  return {};
}

/// Relies on the layout of Wick's own headers: at namespace scope, no two declarations share a line.
std::vector<Passage> passagesOf(std::string_view body) {
  std::vector<Passage> passages(1);
  bool inNamespace = false;
  int depth = 0;
  int conditionals = 0;
  for (std::string_view rest = body; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    conditionals += line.starts_with("#if") ? 1 : line.starts_with("#endif") ? -1 : 0;
    Passage& passage = passages.back();
    if (depth == 0 && conditionals == 0 && (line == openRuntime || line == closeRuntime)) {
      inNamespace = line == openRuntime;
      continue;
    }
    if (line.starts_with("// NOLINT") || (line.empty() && passage.text == "\n")) continue;
    passage.text.append(line) += '\n';
    for (Token& token : tokenize(line)) {
      depth += nesting(token, "([{", ")]}");
      if (!token.text.starts_with("//")) passage.code.push_back(std::move(token));
    }
    if (passage.code.empty() || depth != 0 || line.ends_with('\\')) continue;
    const bool directive = passage.code[0].text == "#" || line == "WICK_BEGIN_COLD" || line == "WICK_END_COLD";
    if (!directive && passage.code.back().text != ";" && passage.code.back().text != "}") continue;
    passage.inNamespace = inNamespace;
    if (inNamespace && !directive) passage.name = declaredName(passage.code);
    passages.emplace_back();
  }
  if (inNamespace || !passages.back().code.empty()) return {{"\n" + std::string(body), tokenize(body)}};
  passages.pop_back();
  return passages;
}

/// One of each token that may name a declaration. A long program says the same few things again and again.
Tokens distinctWords(std::string_view code) {
  std::unordered_set<std::string> seen;
  Tokens words;
  for (size_t start = 0, end = 0; start < code.size(); start = end + 1) {
    end = std::min(code.find('\n', start), code.size());
    for (Token& token : tokenize(code.substr(start, end - start))) {
      const bool isWord =
          token.kind == Token::Kind::name || (token.kind == Token::Kind::other && token.text.size() > 1);
      if (isWord && seen.insert(token.text).second) words.push_back(std::move(token));
    }
  }
  return words;
}

/// Marks the passages that `user` needs.
void keepNeeded(std::vector<std::vector<Passage>>& pieces, const Tokens& user) {
  std::unordered_map<std::string, std::vector<Passage*>> byName;
  std::vector<const Tokens*> pending{&user};
  for (std::vector<Passage>& piece : pieces)
    for (Passage& passage : piece) byName[passage.name].push_back(&passage);
  const auto need = [&](const std::string& name) {
    const auto found = byName.extract(name);
    if (!found) return;
    for (Passage* passage : found.mapped()) {
      passage->kept = true;
      pending.push_back(&passage->code);
    }
  };
  need("");
  while (!pending.empty()) {
    const Tokens& code = *pending.back();
    pending.pop_back();
    for (const Token& token : code) {
      if (token.kind == Token::Kind::string || token.text.starts_with("std::")) continue;
      for (size_t start = 0, end = 0; end != std::string::npos; start = end + 2)
        need(token.text.substr(start, (end = token.text.find("::", start)) - start));
    }
  }
}

}  // namespace

std::string neededRuntime(const std::vector<PieceText>& pieces, std::string_view user, bool hidden) {
  std::vector<std::vector<Passage>> passages;
  passages.reserve(pieces.size());
  for (const PieceText& piece : pieces) passages.push_back(passagesOf(piece.body));
  keepNeeded(passages, distinctWords(user));

  std::string text;
  bool inNamespace = false;
  const auto enter = [&](bool wanted) {
    if (std::exchange(inNamespace, wanted) == wanted) return;
    text += wanted ? fmt::format("\n{}\n{}", openRuntime, hidden ? "namespace {\n" : "")
                   : fmt::format("\n{}{}\n", hidden ? "}  // namespace\n" : "", closeRuntime);
  };
  for (size_t i = 0; i < pieces.size(); ++i) {
    bool first = true;
    bool gap = false;  // whether an empty line went with a passage that was left out
    for (const Passage& passage : passages[i]) {
      const bool spaced = passage.text.starts_with('\n');
      gap = gap || spaced;
      if (!passage.kept) continue;
      if (first) enter(passage.inNamespace);
      if (first) text += fmt::format("\n// {:-<117}\n", pieces[i].name + " ");
      enter(passage.inNamespace);
      text.append(gap && !first ? "\n" : "").append(passage.text, spaced ? 1 : 0);
      first = gap = false;
    }
  }
  enter(false);
  return text;
}

}  // namespace wick::core
