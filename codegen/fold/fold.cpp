#include <wick/codegen/fold/fold.hpp>
#include <wick/codegen/fold/kernel_templates.hpp>
#include <wick/codegen/fold/layers.hpp>
#include <wick/codegen/fold/routines.hpp>
#include <wick/codegen/fold/tidy.hpp>
#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/tensor/ops/window.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace wick::core {
namespace {

/// Whether a name in a statement is something of the language's or of a header's, and so no variable.
bool isGlobalWord(const std::string& name) {
  constexpr std::string_view words =
      " auto bool char const double else false float for if int int8_t int16_t int32_t int64_t maybe_unused nullptr"
      " size_t sizeof static true uint8_t uint16_t uint32_t uint64_t void ";
  return words.find(" " + name + " ") != std::string_view::npos ||
         name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
}

void nameSize(const Dim& size, std::string_view name, SizeNames& names) {
  if (const auto constant = size.constant()) names.emplace(*constant, name);
}

class ProgramFolder {
 public:
  explicit ProgramFolder(MainScope& scope)
      : scope_(scope), program_(scope.program), file_(scope.file), old_(scope.code) {
    for (const auto& [id, claimed] : program_.claimed)
      convolves_ = convolves_ || program_.graph[id].primitive == &prim::conv2d;
    for (const auto& [value, scalar] : scope.variables())
      if (scalar.declaredThere) declaredAt_[scalar.line] = scalar.name;
  }

  void run() {
    readSteps();
    kernels_ = foldKernels(file_, sizesAtCalls());
    Layers layers(scope_, stretches_);
    for (size_t i = 0; i < scope_.plan.arrays.size(); ++i)
      if (!layers.access(i).empty()) renames_[scope_.plan.arrays[i].name] = layers.access(i);
    findVariables(layers);
    for (Stretch& stretch : stretches_)
      for (Step& step : stretch.steps) {
        for (Tokens& statement : step.statements) statement = renamed(statement);
        for (const size_t i : step.writes)
          step.written.insert(layers.access(i).empty() ? scope_.plan.arrays[i].name : layers.access(i));
      }
    file_.layers = layers.definitions();
    for (int height = 0; height <= layers.height(); ++height)
      file_.layers += foldRoutines(stretches_, height, variables_, file_.names);
    rewriteMain(layers);
  }

 private:
  void nameSizes(const Shape& shape, SizeNames& names) const {
    if (shape.size() == 4 && convolves_) {
      nameSize(shape[1], "channels", names);
      nameSize(shape[2], "height", names);
      nameSize(shape[3], "width", names);
      nameSize(shape[2] * shape[3], "area", names);
      nameSize(shape[0] * shape[2] * shape[3], "positions", names);
    } else if (shape.size() >= 2) {
      nameSize(shape.end()[-2], "rows", names);
      nameSize(shape.back(), "columns", names);
    }
  }

  /// Nothing if the node is no convolution, nor a gradient of one.
  SizeNames convolutionSizes(const Node& node) const {
    const bool forward = node.primitive == &prim::conv2d;
    const bool toInput = node.primitive == &prim::conv2dInputGrad;
    if (!forward && !toInput && node.primitive != &prim::conv2dWeightGrad) return {};
    const Shape& x = program_.graph.type(toInput ? node.outputs[0] : node.inputs[0]).shape;
    const Shape& w = program_.graph.type(forward || toInput ? node.inputs[1] : node.outputs[0]).shape;
    const Window window = Window::of(node.attributes);
    SizeNames names{{window.kernel[0], "kernel"}, {window.stride[0], "stride"}, {window.padding[0], "padding"}};
    nameSize(w[0], "filters", names);
    nameSize(x[1], "channels", names);
    nameSize(x[2], "height", names);
    nameSize(x[3], "width", names);
    return names;
  }

  Step::Kind kindOf(NodeId id, const Step& step) const {
    const Primitive* primitive = program_.graph[id].primitive;
    if (const auto fused = program_.fused.find(id); fused != program_.fused.end()) {
      const bool plain =
          step.reads.empty() && step.writes.empty() && !anyExpr(rootsOf(fused->second.form.nests[0]), mayFail);
      return plain ? Step::Kind::arithmetic : Step::Kind::work;
    }
    if (primitive->runtimeCall) return Step::Kind::method;
    if (primitive == &prim::require) return Step::Kind::check;
    return program_.claimed.contains(id) || primitive == &prim::transfer ? Step::Kind::work : Step::Kind::fixed;
  }

  Step readStep(const MainScope::WrittenStep& written) const {
    const Node& node = program_.graph[written.nodes[0]];
    Step step{Step::Kind::fixed, {}, node.origin, written.end - 1};
    for (size_t line = written.first; line < written.end; ++line) {
      step.statements.push_back(tokenize(std::string_view(old_[line]).substr(2 * static_cast<size_t>(written.depth))));
      if (const auto found = declaredAt_.find(line); found != declaredAt_.end()) step.defines.push_back(found->second);
    }
    const auto note = [&](const std::vector<Value>& values, std::vector<size_t>& arrays) {
      for (const Value value : values) {
        if (program_.isScalar(value)) continue;
        arrays.push_back(scope_.plan.arrayOf.at(value));
        nameSizes(program_.graph.type(value).shape, step.sizes);
      }
    };
    for (const NodeId id : written.nodes) {
      note(program_.reads(id), step.reads);
      note(program_.graph[id].outputs, step.writes);
    }
    if (SizeNames names = convolutionSizes(node); !names.empty()) step.sizes = std::move(names);
    step.kind = kindOf(written.nodes[0], step);
    const auto isNamed = [&](size_t array) { return !program_.graph[scope_.plan.tenants[array]].name.empty(); };
    step.phase = node.primitive->runtimeCall                 ? node.primitive->runtimeCall->method
                 : step.reads.empty()                        ? "initialize"
                 : std::ranges::all_of(step.writes, isNamed) ? "update"
                                                             : "forward";
    return step;
  }

  void readSteps() {
    for (const MainScope::WrittenStep& written : scope_.steps) {
      if (stretches_.empty() || stretches_.back().endLine != written.citation)
        stretches_.push_back({written.citation, 0, written.depth, written.region, {}});
      stretches_.back().endLine = written.end;
      if (written.first < written.end) stretches_.back().steps.push_back(readStep(written));
    }
  }

  std::unordered_map<std::string, SizeNames> sizesAtCalls() const {
    std::unordered_map<std::string, SizeNames> sizes;
    for (const SourceFile::Function& function : file_.functions) sizes[function.name];
    for (const Stretch& stretch : stretches_)
      for (const Step& step : stretch.steps)
        for (const Token& token : std::views::join(step.statements))
          if (const auto found = sizes.find(token.text); found != sizes.end() && found->second.empty())
            found->second = step.sizes;
    return sizes;
  }

  /// Notes the runtime object that a line declares, if it does: `rt::Tape<float> tape(gpu);`.
  void findObject(const std::string& line) {
    Tokens tokens = tokenize(line);
    const auto end = std::ranges::find_if(
        tokens, [](const Token& token) { return token.text == "(" || token.text == ";" || token.text == "="; });
    if (end - tokens.begin() < 2 || !tokens[0].text.starts_with("rt::") || end[-1].kind != Token::Kind::name) return;
    tokens[0].space.clear();
    const std::string type = spellTokens({tokens.begin(), end - 1});
    variables_[end[-1].text] = {type.ends_with('&') ? type : type + "&"};
  }

  void findVariables(const Layers& layers) {
    for (size_t line = 0; line < scope_.arrayLines.back(); ++line) findObject(old_[line]);
    for (size_t line = 0; line < file_.setup.size(); ++line) findObject(file_.setup[line]);
    for (size_t i = 0; i < scope_.plan.arrays.size(); ++i) {
      const Array& array = scope_.plan.arrays[i];
      if (array.offset || array.home == Home::borrowed)
        variables_[layers.access(i).empty() ? array.name : layers.access(i)] = {
            fmt::format("{}{}*", array.home == Home::borrowed ? "const " : "", array.dtype.cType())};
    }
    for (const auto& [value, scalar] : scope_.variables())
      if (scalar.dtype != detail::handle) variables_[scalar.name] = {std::string(scalar.dtype.cType())};
    for (size_t line = 0; line < old_.size(); ++line)
      for (const Token& token : tokenize(old_[line]))
        if (const auto found = variables_.find(token.text); found != variables_.end()) found->second.lastMention = line;

    for (Stretch& stretch : stretches_)
      for (Step& step : stretch.steps)
        if (std::ranges::any_of(step.statements, [&](const Tokens& tokens) { return hasStrangeName(tokens); })) {
          step.kind = Step::Kind::fixed;
          step.layer = nullptr;
        }
  }

  /// A name that is not accounted for may be a variable that a function could not see.
  bool hasStrangeName(const Tokens& tokens) const {
    return std::ranges::any_of(tokens, [&](const Token& token) {
      return token.kind == Token::Kind::name && !variables_.contains(token.text) && !renames_.contains(token.text) &&
             !kernels_.contains(token.text) && !isGlobalWord(token.text);
    });
  }

  /// A line of `main` in terms of the merged kernels and the layers.
  Tokens renamed(const Tokens& tokens) const {
    Tokens result;
    const KernelCall* call = nullptr;
    size_t afterCallee = 0;
    for (const Token& token : tokens) {
      result.push_back(token);
      if (token.kind != Token::Kind::name) continue;
      if (const auto array = renames_.find(token.text); array != renames_.end()) result.back().text = array->second;
      if (const auto kernel = kernels_.find(token.text); kernel != kernels_.end()) {
        call = &kernel->second;
        result.back().text = call->callee[0].text;
        result.insert(result.end(), call->callee.begin() + 1, call->callee.end());
        afterCallee = result.size();
      }
    }
    if (call == nullptr) return result;
    // The arguments follow the kernel in brackets of their own, or, for an epilogue, in those that it stands in.
    const bool called = result[afterCallee].text == "(";
    for (const Token& argument : call->arguments) {
      auto bracket = result.begin() + static_cast<std::ptrdiff_t>(afterCallee) + (called ? 1 : 0);
      for (int depth = 0; depth > 0 || bracket->text != ")"; ++bracket)
        depth += bracket->text == "(" ? 1 : bracket->text == ")" ? -1 : 0;
      const bool first = bracket[-1].text == "(";
      bracket = result.insert(bracket, {argument.kind, argument.text, first ? "" : " "});
      if (!first) result.insert(bracket, {Token::Kind::other, ","});
    }
    return result;
  }

  void copyLines(size_t first, size_t end) {
    std::string text;
    for (size_t line = first; line < end; ++line)
      if (!old_.isVacant(line)) text.append(spellTokens(renamed(tokenize(old_[line])))) += '\n';
    scope_.code.setDepth(0);
    scope_.code.lines(withJoinedDeclarations(text));
  }

  void rewriteMain(Layers& layers) {
    Code& code = scope_.code = Code();
    const std::vector<size_t>& arrayLines = scope_.arrayLines;
    copyLines(0, arrayLines.front());
    for (size_t i = 0; i + 1 < arrayLines.size(); ++i)
      if (layers.access(i).empty()) copyLines(arrayLines[i], arrayLines[i + 1]);
    code.setDepth(1);
    layers.declare(code);
    file_.beginSteps();
    size_t next = arrayLines.back();
    for (const Stretch& stretch : stretches_) {
      copyLines(next, stretch.firstLine);
      code.setDepth(stretch.depth);
      writeSteps(code, stretch.steps, true);
      next = stretch.endLine;
    }
    copyLines(next, old_.size());
  }

  MainScope& scope_;
  const Program& program_;
  SourceFile& file_;
  const Code old_;
  bool convolves_ = false;
  std::unordered_map<size_t, std::string> declaredAt_;
  std::vector<Stretch> stretches_;
  std::unordered_map<std::string, KernelCall> kernels_;
  std::unordered_map<std::string, std::string> renames_;  // of arrays
  MainVariables variables_;
};

}  // namespace

void foldProgram(MainScope& scope) {
  // A long chain of calls to a few kernels, outside any layer, has nothing to say once.
  constexpr size_t stepsToAKernel = 100;
  const bool hasLayers = std::ranges::any_of(
      scope.plan.tenants, [&](Value tenant) { return scope.graph[tenant].name.find('.') != std::string::npos; });
  if (hasLayers || scope.steps.size() <= stepsToAKernel * scope.file.functions.size()) ProgramFolder(scope).run();
}

}  // namespace wick::core
