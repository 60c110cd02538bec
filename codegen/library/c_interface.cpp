#include <wick/codegen/emit/runtime_pieces.hpp>
#include <wick/codegen/emit/spelling.hpp>
#include <wick/codegen/library/c_interface.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace wick::core {
namespace {

/// What follows the prefix in the names that every library may have.
constexpr std::array fixedCNames{"status",         "error",           "dtype",        "input",     "output",
                                 "model",          "context",         "open",         "close",     "call",
                                 "create_context", "destroy_context", "save_weights", "save_state"};

/// A template with each `@name@` replaced.
std::string filledIn(std::string_view piece, const LibraryForm& form, std::map<std::string, std::string> values) {
  std::string& capitals = values["PREFIX"] = values["prefix"] = form.prefix;
  for (char& c : capitals) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  std::string text;
  std::string_view rest = runtimePiece(piece).value();
  for (size_t open = 0; (open = rest.find('@')) != std::string_view::npos;) {
    const size_t close = rest.find('@', open + 1);
    text.append(rest.substr(0, open)).append(values.at(std::string(rest.substr(open + 1, close - open - 1))));
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

std::string escaped(const std::string& text) {
  const std::string literal = quote(text);
  return literal.substr(1, literal.size() - 2);
}

std::string describeOutput(const Graph& graph, const Node& output) {
  std::vector<std::string> extents;
  for (const Dim& size : output.attributes.get<Shape>("shape")) {
    bool fromInputs = true;
    const std::string text = toString(size, [&](const Dim::Atom& atom) {
      fromInputs = fromInputs && !atom.operands && graph.definedBy(Value{atom.id}, prim::entrySize) != nullptr;
      return fromInputs ? escaped(graph[Value{atom.id}].name) : "";
    });
    extents.push_back(fromInputs ? text : "?");
  }
  return fmt::format("{}: {}[{}]", escaped(output.attributes.get<std::string>("name")),
                     output.attributes.get<DType>("dtype").name(), fmt::join(extents, ", "));
}

/// An entry point as a C function.
struct CFunction {
  const Node& entry;
  std::string name;
  std::vector<std::string> inputs = {}, outputs = {};  ///< The names of its parameters.

  std::string head(const std::string& prefix) const {
    std::string text = fmt::format("{0}_status {0}_{1}({0}_context* context", prefix, name);
    for (const std::string& input : inputs) text += fmt::format(", const {}_input* {}", prefix, input);
    for (const std::string& output : outputs) text += fmt::format(", {}_output* {}", prefix, output);
    return text + fmt::format(", {}_error* error)", prefix);
  }
};

std::vector<CFunction> cFunctions(const Graph& graph, const LibraryForm& form) {
  std::vector<CFunction> functions;
  for (const NodeId id : entriesOf(graph)) {
    if (!isGeneralEntry(graph[id])) continue;
    CFunction function{graph[id], graph[id].attributes.get<std::string>("name")};
    Names names;
    for (const char* name : {"context", "restrict", "complex", "imaginary", "noreturn"}) names.reserve(name);
    for (const char* name : fixedCNames) names.reserve(form.prefix + "_" + name);
    for (const Node* input : stepsOf(graph, graph[id], prim::entryInput))
      function.inputs.push_back(names.fresh(input->attributes.get<std::string>("name")));
    for (const Node* output : stepsOf(graph, graph[id], prim::entryShape))
      function.outputs.push_back(names.fresh(output->attributes.get<std::string>("name")));
    functions.push_back(std::move(function));
  }
  return functions;
}

/// A function that saves, and what the header says of it.
struct Saver {
  std::string_view name, whole, comment;

  std::string head(const std::string& prefix) const {
    return fmt::format("{0}_status {0}_{1}({0}_context* context, const char* path, {0}_error* error)", prefix, name);
  }
};

std::vector<Saver> saversOf(const LibraryParts& parts) {
  std::vector<Saver> savers;
  if (parts.trainsWeights)
    savers.push_back({"save_weights", "false", "Writes the context's weights as a safetensors file, in one step."});
  if (parts.savesState)
    savers.push_back({"save_state", "true",
                      "Writes the weights and all else that the context keeps, such as an optimizer's moments. The "
                      "contexts of a model that is opened with that file go on from there."});
  return savers;
}

std::string_view howToOpen(const LibraryParts& parts, const LibraryForm& form) {
  if (form.embeddedBytes > 0) return "`weights` is NULL for the embedded ones, or a safetensors file to use instead.";
  if (parts.needsFile) return "`weights` is a safetensors file, which is mapped, and must not change while it is open.";
  return parts.takesFile ? "`weights` is a safetensors file, or NULL to start as the snippet does."
                         : "This library has no weights, so `weights` must be NULL.";
}

}  // namespace

LibraryParts::LibraryParts(const Graph& graph) {
  for (const NodeId id : graph[Graph::root()].nodes) {
    const Node& node = graph[id];
    needsFile = needsFile || node.primitive == &prim::stored;
    if (node.primitive != &prim::entry || !node.attributes.get<std::string>("name").empty()) continue;
    const Attributes& state = stepsOf(graph, node, prim::writeState)[0]->attributes;
    keepsState = true;
    savesState = std::ranges::count(state.get<std::vector<Literal>>("names"), Literal(std::string())) == 0;
    trainsWeights = std::ranges::count(state.get<Integers>("weights"), 1) > 0;
  }
  takesFile = needsFile || keepsState;
}

void reserveCNames(const Graph& graph, const LibraryForm& form, Names& names) {
  const std::string& prefix = form.prefix;
  const std::string letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (prefix.find_first_of(letters) != 0 || prefix.find_first_not_of(letters + "0123456789_") != std::string::npos)
    throw Error({}, fmt::format("the prefix {} cannot start a name in C", quote(prefix)),
                "start with a letter, and go on with letters, digits and _");
  for (const char* name : fixedCNames) names.reserve(prefix + "_" + name);
  for (const CFunction& function : cFunctions(graph, form)) {
    if (std::ranges::count(fixedCNames, function.name) > 0)
      throw Error(function.entry.origin.line,
                  fmt::format("entryPoint: every library has its own {}_{}", prefix, function.name),
                  "choose another name");
    names.reserve(prefix + "_" + function.name);
  }
}

std::string describeInput(const Graph& graph, const Node& input) {
  std::vector<std::string> extents;
  for (const Literal& extent : input.attributes.get<std::vector<Literal>>("extents")) {
    const auto* name = std::get_if<std::string>(&extent);
    extents.push_back(name != nullptr ? escaped(*name) : std::to_string(std::get<int64_t>(extent)));
  }
  return fmt::format("{}: {}[{}]", escaped(input.attributes.get<std::string>("name")),
                     graph.type(input.outputs[0]).dtype.name(), fmt::join(extents, ", "));
}

std::string cDeclarations(const Graph& graph, const LibraryForm& form) {
  const LibraryParts parts(graph);
  Code code(0);
  for (const CFunction& function : cFunctions(graph, form)) {
    code.line(fmt::format("// The entry point at {}.", spellLine(function.entry.origin.line)));
    for (const Node* input : stepsOf(graph, function.entry, prim::entryInput))
      code.line(
          "//   takes " + describeInput(graph, *input) +
          (form.hasDevice && graph.type(input->outputs[0]).placement == Placement::device ? ", on the device" : ""));
    for (const Node* output : stepsOf(graph, function.entry, prim::entryShape))
      code.line("//   gives " + describeOutput(graph, *output) +
                (form.hasDevice && !output->attributes.get<Shape>("shape").empty() ? ", on the device" : ""));
    code.line(function.head(form.prefix) + ";");
    code.gap();
  }
  for (const Saver& saver : saversOf(parts)) {
    code.comment(saver.comment);
    code.line(saver.head(form.prefix) + ";");
    code.gap();
  }
  std::string functions = code.str();
  functions.pop_back();
  return filledIn("runtime/library/interface.h.in", form,
                  {{"functions", functions}, {"opening", fmt::format("// {}", howToOpen(parts, form))}});
}

std::string cDefinitions(const Graph& graph, const LibraryForm& form, const std::vector<std::string>& methods) {
  const std::string& prefix = form.prefix;
  Code code(0);
  Code cases(2);
  auto method = methods.begin();
  for (const CFunction& function : cFunctions(graph, form)) {
    code.open("WICK_EXPORT " + function.head(prefix));
    code.line(fmt::format("return {}_status(Call({}, {{{}}}, {{{}}}, error).run(context, &Context::{}));", prefix,
                          quote(function.name), fmt::join(function.inputs, ", "), fmt::join(function.outputs, ", "),
                          *method++));
    code.close();
    code.gap();
    std::string arguments;
    for (size_t i = 0; i < function.inputs.size(); ++i) arguments += fmt::format("inputs + {}, ", i);
    for (size_t i = 0; i < function.outputs.size(); ++i) arguments += fmt::format("outputs + {}, ", i);
    cases.line(fmt::format("if (rt::isCallTo({}, {}, {}, entry_point, input_count, output_count))",
                           quote(function.name), function.inputs.size(), function.outputs.size()));
    cases.line(fmt::format("  return rt::Status({}_{}(context, {}error));", prefix, function.name, arguments));
  }
  for (const Saver& saver : saversOf(LibraryParts(graph))) {
    code.open("WICK_EXPORT " + saver.head(prefix));
    code.line(fmt::format("return {}_status(rt::guarded(error, [&] {{ return rt::saveContext(context, path, {}); }}));",
                          prefix, saver.whole));
    code.close();
    code.gap();
  }
  const auto withoutLastNewline = [](std::string text) { return text.erase(text.size() - 1); };
  return filledIn("runtime/library/exports.cpp.in", form,
                  {{"functions", withoutLastNewline(code.str())}, {"cases", withoutLastNewline(cases.str())}});
}

}  // namespace wick::core
