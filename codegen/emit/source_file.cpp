#include <wick/codegen/emit/runtime_pieces.hpp>
#include <wick/codegen/emit/source_file.hpp>
#include <wick/codegen/fold/tidy.hpp>
#include <wick/staging/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core {
namespace {

std::string banner(std::string_view title) { return fmt::format("\n// {:=<117}\n", std::string(title) + " "); }

}  // namespace

SourceFile::SourceFile() : headers_{"<cmath>", "<cstdint>"} { use("runtime/fail.hpp"); }

void SourceFile::use(std::string_view piece) {
  if (!pieces_.emplace(piece).second) return;
  const auto found = runtimePiece(piece);
  if (!found) throw InternalError(fmt::format("there is no runtime piece {}", piece));
  constexpr std::string_view include = "#include ";
  constexpr std::string_view ours = "#include <wick/";
  std::string body;
  int conditionals = 0;  // an include under #if must stay there
  for (std::string_view rest = *found; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    conditionals += line.starts_with("#if") ? 1 : line.starts_with("#endif") ? -1 : 0;
    if (line.starts_with(ours)) {
      use(line.substr(ours.size(), line.find('>') - ours.size()));
    } else if (line.starts_with(include) && conditionals == 0) {
      headers_.emplace(line.substr(include.size(), line.find('>') + 1 - include.size()));
    } else if (line != "#pragma once" && !(line.empty() && (body.empty() || body.ends_with("\n\n")))) {
      body.append(line) += '\n';
    }
  }
  runtime_.push_back({std::string(piece), std::move(body)});
}

std::string SourceFile::define(std::string_view hint, std::string_view comment, std::string_view qualifiers,
                               const std::string& rest) {
  std::string& name = defined_[std::string(qualifiers) + rest];
  if (name.empty()) {
    name = names.fresh(hint);
    functions.push_back({.hint = {},
                         .comment = {},
                         .qualifiers = {},
                         .name = name,
                         .text = fmt::format("// {}\n{} {}{}", comment, qualifiers, name, rest)});
  }
  return lastFunction = name;
}

std::string SourceFile::defineKernel(Function kernel, const std::function<std::string()>& generalBody) {
  std::string list;
  for (const Parameter& parameter : kernel.parameters) {
    list += "\n    " + parameter.declaration + (&parameter == &kernel.parameters.back() ? "" : ",");
    if (!parameter.comment.empty()) list += "  // " + parameter.comment;
  }
  const size_t count = functions.size();
  kernel.name = define(kernel.hint, kernel.comment, kernel.qualifiers,
                       fmt::format("({}{}) {{\n{}}}\n", list, list.empty() ? "" : "\n", kernel.body));
  if (functions.size() > count) {
    kernel.text = std::move(functions.back().text);
    kernel.generalBody = generalBody && folds ? generalBody() : kernel.body;
    functions.back() = std::move(kernel);
  }
  return lastFunction;
}

std::string SourceFile::declareOnce(std::string_view hint, const std::string& type,
                                    const std::vector<std::string>& arguments) {
  std::string& name = declared_[fmt::format("{}({})", type, fmt::join(arguments, ", "))];
  if (name.empty()) {
    name = names.fresh(hint);
    setup.line(
        fmt::format("{} {}{};", type, name, arguments.empty() ? "" : fmt::format("({})", fmt::join(arguments, ", "))));
  }
  return name;
}

void SourceFile::setUpOnce(const std::string& line) {
  if (setUp_.insert(line).second) setup.line(line);
}

bool SourceFile::mentions(std::string_view text) const {
  return std::ranges::any_of(runtime_, [&](const PieceText& p) { return p.body.find(text) != std::string::npos; }) ||
         std::ranges::any_of(functions, [&](const Function& f) { return f.text.find(text) != std::string::npos; });
}

std::string SourceFile::programText(Places* places) const {
  std::string text = functions.empty() ? "" : banner("Kernels");
  const auto append = [&](const std::string& part, std::vector<Places::Bytes> Places::*list) {
    if (places != nullptr) (places->*list).push_back({text.size(), text.size() + part.size()});
    text += part;
  };
  const auto appendLines = [&](const Code& code, size_t first, size_t end, std::vector<Places::Bytes> Places::*list) {
    for (size_t line = first; line < end; ++line) append(code.str(line, line + 1), list);
  };
  for (const Function& function : functions) {
    text += '\n';
    append(function.text, &Places::functions);
  }
  if (!layers.empty()) text += banner("Layers") + layers;
  text += banner("The program") + "\nint main(int argc, char** argv) try {\n";
  appendLines(main, 0, declarationLines_, &Places::main);
  if (setup.size() > 0) text += '\n';
  appendLines(setup, 0, setup.size(), &Places::setup);
  appendLines(main, declarationLines_, main.size(), &Places::main);
  return text + "  return 0;\n} catch (const std::exception& error) {\n  return rt::report(error);\n}\n";
}

std::string SourceFile::text(std::string_view command, Places* places) const {
  ensure(places == nullptr || !folds, "only a file that does not fold has places");
  std::string text = fmt::format(
      "// {}\n//\n"
      "// Generated by Wick; the line above builds it. Start reading at main, at the end: it follows the snippet, and "
      "names\n"
      "// its lines. Before it come the kernels that it calls, and before those the runtime pieces that they use.\n\n",
      command);
  for (const std::string& header : headers_) text += "#include " + header + "\n";
  const std::string program = programText(places);
  const std::string runtime = neededRuntime(runtime_, program);
  text +=
      banner("Runtime") + (folds ? withTightDeclarations(runtime) : runtime) + "\nnamespace rt = wick::rt;\n" + program;
  if (places != nullptr) {
    const size_t start = text.size() - program.size();
    for (auto* list : {&places->functions, &places->setup, &places->main})
      for (Places::Bytes& bytes : *list) bytes = {start + bytes.first, start + bytes.end};
  }
  return folds ? withJoinedHeads(text) : text;
}

}  // namespace wick::core
