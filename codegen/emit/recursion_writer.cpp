#include <wick/codegen/emit/recursion_writer.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace wick::core {

std::string RecursionWriter::tensorStack(Value value) {
  const DType dtype = scope_.graph.type(value).dtype;
  const Placement placement = scope_.program.placement(value);
  auto& [name, bytes] = tensorStacks_[{dtype.name(), placement}];
  if (name.empty()) {
    name = scope_.file.names.fresh("frame_tensors");
    bytes = dtype.bytes();
    scope_.backend.mallocTape(scope_.file, name, dtype, placement);
  }
  return name;
}

void RecursionWriter::findTapes(RegionId body) {
  const Graph& graph = scope_.graph;
  tapeBytes_.clear();
  for (const Value value : capturedValues(graph, body))
    if (const Node* tape = graph.definedBy(value, prim::newTape))
      tapeBytes_.push_back(fmt::format("{} * {}.size()", tape->attributes.get<DType>("dtype").bytes(), scope_(value)));
}

void RecursionWriter::enter(int resumeAt, Line line) {
  std::vector<std::string> sizes = tapeBytes_;
  for (const auto& [name, bytes] : std::views::values(tensorStacks_))
    sizes.push_back(fmt::format("{} * {}.size()", bytes, name));
  code_.line(fmt::format("{}.enter({}, {}, {});", stack_, resumeAt,
                         sizes.empty() ? "0" : fmt::format("{}", fmt::join(sizes, " + ")), quote(line.str())));
}

void RecursionWriter::writeFunction(NodeId id, const std::function<void()>& writeBody) {
  const Node& node = scope_.graph[id];
  const Region& body = scope_.graph[node.regions[0]];
  if (stack_.empty()) {
    scope_.file.use("runtime/call_stack.hpp");
    stack_ = scope_.file.names.fresh("stack");
    scope_.file.setup.line(fmt::format("rt::CallStack {};", stack_));
  }
  const bool outermost = !scope_.hoisted;
  const size_t declarations = code_.placeholder();
  if (outermost) {
    scope_.hoisted.emplace();
    findTapes(node.regions[0]);
  }
  for (const Value output : node.outputs)
    if (scope_.program.isScalar(output)) scope_.declareVariable(output, "result");

  scope_.copy(scope_.plan.beforeNode[id]);
  enter(0, node.origin.line);
  const size_t firstLine = code_.size();
  for (size_t i = 0; i < node.inputs.size(); ++i)
    if (scope_.program.isScalar(node.inputs[i])) scope_.declareVariable(body.params[i], "argument");
  scope_.assignAtOnce(body.params, node.inputs);
  const std::string label = scope_.file.names.fresh(node.origin.backward ? "recurse_backward" : "recurse");
  Function& function = functions_[body.params.back()] = {&node, firstLine, code_.placeholder(), label};

  writeBody();
  scope_.copy(scope_.plan.afterRegion[node.regions[0]]);
  scope_.assignAtOnce(node.outputs, body.results);
  code_.open(fmt::format("switch ({}.leave())", stack_));
  for (size_t i = 0; i < function.resumeLabels.size(); ++i)
    code_.line(fmt::format("case {}: goto {};", i + 1, function.resumeLabels[i]));
  code_.line("default: break;  // the outermost call is done");
  code_.close();
  if (!function.resumeLabels.empty()) code_.fill(function.labelLine, {label + ":"});
  scope_.repeats.emplace_back(function.labelLine, code_.size());
  if (!outermost) return;
  for (const Call& call : std::exchange(calls_, {})) saveScalars(call);
  declareHoisted(declarations);
}

void RecursionWriter::writeCall(NodeId id) {
  const Node& node = scope_.graph[id];
  Function& function = functions_.at(node.inputs.back());
  const std::vector<Value>& kept = scope_.plan.keptAcross[id];
  const auto elements = [&](Value value) {
    return fmt::format("{}, {}", scope_(value), scope_(numel(scope_.graph.type(value).shape)));
  };
  for (const Value value : kept) code_.line(fmt::format("{}.push({});", tensorStack(value), elements(value)));
  const size_t save = code_.placeholder();
  const std::string resume = function.resumeLabels.emplace_back(scope_.file.names.fresh("resume"));
  enter(static_cast<int>(function.resumeLabels.size()), node.origin.line);
  scope_.copy(scope_.plan.beforeNode[id]);
  const std::vector<Value>& params = scope_.graph[function.node->regions[0]].params;
  const std::span arguments = std::span(node.inputs).first(node.inputs.size() - 1);
  // Passing a parameter on unchanged takes no code, but is a read all the same: earlier calls must keep it.
  for (size_t i = 0; i < arguments.size(); ++i)
    if (arguments[i] == params[i]) scope_(params[i]);
  scope_.assignAtOnce(params, arguments);
  code_.line(fmt::format("goto {};", function.label));

  code_.line(resume + ":;");
  calls_.push_back({&function, node.origin.line, save, code_.placeholder()});
  scope_.copy(scope_.plan.afterCall[id]);
  for (size_t i = 0; i < node.outputs.size(); ++i)
    if (scope_.program.isScalar(node.outputs[i])) scope_.define(node.outputs[i], scope_(function.node->outputs[i]));
  for (const Value value : std::views::reverse(kept)) {
    scope_.reserve(scope_.arrayOf(value), value);
    code_.line(fmt::format("{}.pop({});", tensorStack(value), elements(value)));
  }
}

// Which scalars a frame still needs is read off the finished code: those set before the call that are read after it, or
// that are older than a loop around the call and read anywhere in that loop.
void RecursionWriter::saveScalars(const Call& call) {
  std::vector<std::string> names;
  for (const MainScope::ScalarVariable& variable : std::views::values(scope_.variables())) {
    if (variable.line < call.function->firstLine || variable.line > call.save) continue;
    size_t from = call.restore;
    for (const auto& [first, last] : scope_.repeats)
      if (first > call.function->labelLine && first >= variable.line && first < call.save && call.save < last)
        from = std::min(from, first);
    if (variable.reads.empty() || variable.reads.back() < from) continue;
    if (variable.dtype == detail::handle)
      throw Error(call.line, "recursive: a derivative of control flow is still under way at a recursive call",
                  "finish the derivative before the call, or take it after");
    if (variable.dtype == detail::text)
      throw Error(call.line, "recursive: a path cannot be kept across a recursive call", "capture it from outside");
    names.push_back(variable.name);
  }
  if (names.empty()) return;
  code_.fill(call.save, {fmt::format("{}.push({});", stack_, fmt::join(names, ", "))});
  code_.fill(call.restore, {fmt::format("{}.pop({});", stack_, fmt::join(names, ", "))});
}

void RecursionWriter::declareHoisted(size_t place) {
  constexpr size_t longestLine = 90;
  std::map<std::string_view, std::vector<std::string>> rows;
  for (const auto& [dtype, name] : scope_.hoisted.value()) {
    std::vector<std::string>& own = rows[dtype.cType()];
    if (own.empty() || own.back().size() > longestLine) own.emplace_back();
    own.back() += (own.back().empty() ? "" : ", ") + name + "{}";
  }
  std::vector<std::string> lines;
  for (const auto& [type, own] : rows)
    for (const std::string& row : own) lines.push_back(fmt::format("[[maybe_unused]] {} {};", type, row));
  if (scope_.program.isLibrary) {  // an earlier call may have failed, and left its frames
    lines.push_back(stack_ + ".clear();");
    for (const auto& [name, bytes] : std::views::values(tensorStacks_)) lines.push_back(name + ".clear();");
  }
  code_.fill(place, lines);
  scope_.hoisted.reset();
}

}  // namespace wick::core
