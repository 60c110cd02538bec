#include <wick/codegen/fold/groups.hpp>
#include <wick/codegen/fold/kernel_templates.hpp>
#include <wick/codegen/fold/tidy.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core {
namespace {

using KernelText = SourceFile::Function;

// Kernels that differ in a floating constant, as a fill with 0 and a fill with 1 do, are merged only if it has this
// many values.
constexpr size_t leastValuesOfAReal = 3;

/// A kernel's body, with the numbers that may become parameters set apart.
struct KernelBody {
  Tokens tokens = {};
  std::vector<size_t> integers = {}, reals = {};  // their positions
  std::string pattern = {};                       // all the rest
};

KernelBody kernelBodyOf(const KernelText& function, const std::string& text) {
  KernelBody body{.pattern = function.qualifiers};
  std::set<std::string> sizes;
  for (const SourceFile::Parameter& parameter : function.parameters) {
    body.pattern += "," + parameter.declaration;
    if (parameter.declaration == "int64_t " + parameter.name) sizes.insert(parameter.name);
  }
  Tokens& tokens = body.tokens;
  for (Token& token : tokenize(text)) {
    // `n` is `1 * n`, to match a kernel that has `4 * n` there.
    if (sizes.contains(token.text) && !tokens.empty() &&
        std::string_view("[(+-<:=").find(tokens.back().text) != std::string_view::npos) {
      tokens.push_back({Token::Kind::integer, "1", std::exchange(token.space, " ")});
      tokens.push_back({Token::Kind::other, "*", " "});
    }
    tokens.push_back(std::move(token));
  }
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool free = tokens[i].kind == Token::Kind::integer &&
                      (i < 2 || (tokens[i - 2].text != "collapse" && tokens[i - 1].text != "unroll"));
    const bool real = tokens[i].kind == Token::Kind::real;
    if (free || real) (free ? body.integers : body.reals).push_back(i);
    body.pattern.append(tokens[i].space).append(free ? "#" : real ? "#" + realType(tokens[i]) : tokens[i].text);
  }
  return body;
}

bool isWhole(const Token& real) {
  constexpr size_t mostDigits = 7;  // a float holds any such number exactly
  const size_t point = real.text.find('.');
  return point <= mostDigits && (real.text.substr(point) == ".0f" || real.text.substr(point) == ".0");
}

/// The body with the template's parameters in it.
std::string withConstants(KernelBody body, const Constants& constants) {
  Tokens& tokens = body.tokens;
  for (size_t k = 0; k < body.integers.size(); ++k) {
    const size_t i = body.integers[k];
    if (tokens[i].kind == Token::Kind::real) {
      tokens[i].text = fmt::format("{}({})", realType(tokens[i]), constants.spell(k, ""));
      continue;
    }
    const std::string before = i > 0 ? tokens[i - 1].text : "";
    tokens[i].text = constants.spell(k, before);
    if (tokens[i].text != "1" || i + 2 >= tokens.size() || tokens[i + 1].text != "*" || before == "/" || before == "%")
      continue;
    tokens[i].text = tokens[i + 1].text = tokens[i + 1].space = tokens[i + 2].space = "";
  }
  return spellTokens(tokens) + "\n";
}

/// " with a, out [n, 64, 7, 7]; b [64]"
std::string shapesOfParameters(const KernelText& function) {
  std::vector<const SourceFile::Parameter*> tensors;
  for (const SourceFile::Parameter& parameter : function.parameters)
    if (!parameter.comment.empty()) tensors.push_back(&parameter);
  std::string text;
  for (const auto& group : groupedBy(tensors, [](const SourceFile::Parameter* tensor) { return tensor->comment; })) {
    text += text.empty() ? " with " : "; ";
    for (const SourceFile::Parameter* tensor : group)
      text.append(tensor->name).append(tensor == group.back() ? " " : ", ");
    text += group[0]->comment;
  }
  return text;
}

std::string kernelText(const KernelText& function, const Constants& constants, const KernelBody& body) {
  std::vector<std::string> declarations;
  declarations.reserve(function.parameters.size());
  for (const SourceFile::Parameter& parameter : function.parameters) declarations.push_back(parameter.declaration);
  Code head(0);
  head.line(fmt::format("{} {}({}) {{", function.qualifiers, function.name, fmt::join(declarations, ", ")));
  Code comment(0);
  comment.comment(function.comment + shapesOfParameters(function));
  Code code(0);
  code.lines(withJoinedDeclarations(withoutLoneBraces(withConstants(body, constants))));
  return comment.str() + constants.declaration() + head.str() + code.str() + "}\n";
}

class KernelFolder {
 public:
  KernelFolder(SourceFile& file, const std::unordered_map<std::string, SizeNames>& sizes)
      : file_(file), sizes_(sizes) {}

  std::unordered_map<std::string, KernelCall> run() {
    std::vector<KernelText*> kernels;
    for (KernelText& function : file_.functions)
      if (!function.body.empty()) kernels.push_back(&function);
    const auto families =
        groupedBy(kernels, [](const KernelText* f) { return kernelBodyOf(*f, f->generalBody).pattern; });
    // The kernels are named afresh, so that their numbers have no gaps.
    for (const KernelText* kernel : kernels) file_.names.release(kernel->name);
    file_.names.restartNumbers();
    for (const std::vector<KernelText*>& family : families) {
      const std::vector<std::vector<KernelText*>> branches = byReals(family);
      if (branches.size() >= leastValuesOfAReal && merge(family)) continue;
      for (const std::vector<KernelText*>& branch : branches) {
        if (merge(branch)) continue;
        for (KernelText* function : branch) merge({function});
      }
    }
    std::erase_if(file_.functions, [](const KernelText& function) { return function.text.empty(); });
    return std::move(calls_);
  }

 private:
  static std::vector<KernelBody> bodiesOf(const std::vector<KernelText*>& family, std::string KernelText::*text) {
    std::vector<KernelBody> bodies;
    bodies.reserve(family.size());
    for (const KernelText* function : family) bodies.push_back(kernelBodyOf(*function, function->*text));
    return bodies;
  }

  static std::vector<std::vector<KernelText*>> byReals(const std::vector<KernelText*>& family) {
    return groupedBy(family, [](const KernelText* function) {
      const KernelBody body = kernelBodyOf(*function, function->generalBody);
      std::string reals;
      for (const size_t at : body.reals) reals.append(body.tokens[at].text) += ' ';
      return reals;
    });
  }

  /// Deals with the floating constants that differ. Whole numbers, which are often counts, join the integers. Each
  /// other gets a parameter, and the result has each kernel's arguments for those.
  static std::vector<Tokens> passReals(std::vector<KernelBody>& bodies, KernelText& merged, Names& names) {
    std::vector<Tokens> arguments(bodies.size());
    for (const size_t at : bodies[0].reals) {
      Token& first = bodies[0].tokens[at];
      if (std::ranges::all_of(bodies, [&](const KernelBody& body) { return body.tokens[at].text == first.text; }))
        continue;
      if (std::ranges::all_of(bodies, [&](const KernelBody& body) { return isWhole(body.tokens[at]); })) {
        for (KernelBody& body : bodies) body.integers.push_back(at);
        continue;
      }
      for (size_t i = 0; i < bodies.size(); ++i) arguments[i].push_back(bodies[i].tokens[at]);
      const std::string name = names.fresh("constant");
      merged.parameters.push_back({name, fmt::format("{} {}", realType(first), name), {}});
      first.text = name;
    }
    return arguments;
  }

  bool merge(const std::vector<KernelText*>& family) {
    std::vector<KernelBody> bodies = bodiesOf(family, &KernelText::body);
    if (std::ranges::any_of(bodies, [&](const KernelBody& body) { return body.pattern != bodies[0].pattern; }))
      bodies = bodiesOf(family, &KernelText::generalBody);
    KernelText merged = *family[0];
    // It is named after the op that most of the family compute.
    const auto namesakes = groupedBy(family, [](const KernelText* function) { return function->hint; });
    const KernelText& typical = *std::ranges::max(namesakes, {}, std::ranges::size)[0];
    merged.hint = typical.hint;
    merged.comment = typical.comment;
    merged.parameters = typical.parameters;
    Names names;
    for (const Token& token : bodies[0].tokens) names.reserve(token.text);
    for (const SourceFile::Parameter& parameter : merged.parameters) names.reserve(parameter.name);
    const std::vector<Tokens> arguments = passReals(bodies, merged, names);
    std::vector<Specimen> specimens(family.size());
    for (size_t i = 0; i < family.size(); ++i) {
      for (const size_t at : bodies[i].integers) specimens[i].integers.push_back(std::stoll(bodies[i].tokens[at].text));
      if (const auto found = sizes_.find(family[i]->name); found != sizes_.end()) specimens[i].names = found->second;
    }
    const std::optional<Constants> constants = Constants::of(specimens, names);
    if (!constants) return false;

    merged.name = file_.names.fresh(merged.hint);
    merged.text = kernelText(merged, *constants, bodies[0]);
    for (size_t i = 0; i < family.size(); ++i) {
      calls_[family[i]->name] = {tokenize(merged.name + constants->arguments(i)), arguments[i]};
      family[i]->text.clear();
    }
    *family[0] = std::move(merged);
    return true;
  }

  SourceFile& file_;
  const std::unordered_map<std::string, SizeNames>& sizes_;
  std::unordered_map<std::string, KernelCall> calls_;
};

}  // namespace

std::unordered_map<std::string, KernelCall> foldKernels(SourceFile& file,
                                                        const std::unordered_map<std::string, SizeNames>& sizes) {
  return KernelFolder(file, sizes).run();
}

}  // namespace wick::core
