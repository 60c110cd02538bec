#include <wick/backends/opencl/library.hpp>
#include <wick/codegen/emit/runtime_pieces.hpp>
#include <wick/codegen/emit/tokens.hpp>
#include <wick/staging/formats/registry.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::opencl {
namespace {

bool isOurs(const Token& token) { return token.kind == Token::Kind::name && token.text.starts_with("rt_"); }

/// Each paragraph of the library defines one name.
const std::map<std::string, Tokens>& paragraphs() {
  static const auto all = [] {
    std::map<std::string, Tokens> byName;
    for (const char* piece : {"scalar", "random", "team", "conv"}) {
      std::string_view rest = runtimePiece(fmt::format("runtime/opencl/{}.cl", piece)).value();
      for (size_t end = 0; end != std::string_view::npos; rest.remove_prefix(std::min(end + 2, rest.size()))) {
        const Tokens code = tokenize(rest.substr(0, end = rest.find("\n\n")));
        const bool isType = std::ranges::count(code, "typedef", &Token::text) > 0;
        for (size_t i = 0; i + 1 < code.size(); ++i) {
          if (!isOurs(code[i]) || code[i + 1].text != (isType ? ";" : "(")) continue;
          byName[code[i].text] = code;
          break;
        }
      }
    }
    return byName;
  }();
  return all;
}

/// The text that defines a name such as "rt_maximum_float".
std::string definitionOf(const std::string& name) {
  if (paragraphs().contains(name)) return spellTokens(paragraphs().at(name)) + "\n";
  const size_t last = name.rfind('_') + 1;
  const auto generic = paragraphs().find(name.substr(0, last) + "T");
  if (generic == paragraphs().end())
    throw Error({}, fmt::format("rt::{} has no form for an OpenCL kernel", name.substr(3)),
                "use the cpu or the cuda backend, or in a snippet run the op on the host, with withCPU");
  Tokens code = generic->second;
  for (Token& token : code) {
    std::string& text = token.text;
    if (text == "T" || text == "T4" || text == "T8") text.replace(0, 1, name.substr(last));
    if (isOurs(token) && text.ends_with("_T")) text.replace(text.size() - 1, 1, name.substr(last));
  }
  return spellTokens(code) + "\n";
}

/// A text as a raw string literal. Only a string in it could hold the literal's end, and that is cut in two.
std::string asRawString(std::string text) {
  for (size_t at = 0; (at = text.find(")cl\"")) != std::string::npos;) text.insert(at + 1, "\" \"");
  return "R\"cl(\n" + text + ")cl\"";
}

void defineDependencies(SourceFile& file, std::string_view code, const std::string& own) {
  std::set<std::string> seen{own};
  for (const Token& token : tokenize(code)) {
    if (!isOurs(token) || !seen.insert(token.text).second) continue;
    const std::string text = definitionOf(token.text);
    defineDependencies(file, text, token.text);
    file.define(token.text.substr(3) + "_source", "For the kernels that follow.", "static const rt::ClSource",
                "{" + asRawString(text) + "};\n");
  }
}

}  // namespace

std::string_view typeName(DType dtype) {
  if (dtype.format() != nullptr)
    throw Error({}, fmt::format("OpenCL kernels cannot use the number format {}", dtype.format()->definition.name),
                "use the cpu or the cuda backend");
  return dtype == int64 ? "long" : dtype == int32 ? "int" : dtype.isFloating() ? dtype.cType() : "uchar";
}

std::string defineKernel(SourceFile& file, const std::string& name, const std::string& comment,
                         const std::string& parameters, const std::string& text) {
  file.use("runtime/opencl/launch.hpp");
  defineDependencies(file, text, name);
  return file.define(name, comment, fmt::format("static const rt::ClKernel<{}>", parameters),
                     fmt::format("{{\"{}\", {}}};\n", name, asRawString(text)));
}

std::string libraryKernel(SourceFile& file, std::string_view name, DType dtype, const std::string& parameters) {
  const std::string typed = fmt::format("rt_{}_{}", name, typeName(dtype));
  return defineKernel(file, typed, "One of Wick's own kernels.", parameters, definitionOf(typed));
}

}  // namespace wick::core::opencl
