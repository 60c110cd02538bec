#include <wick/codegen/emit/spelling.hpp>
#include <wick/codegen/emit/steps.hpp>
#include <wick/codegen/kernel/expr_writer.hpp>
#include <wick/codegen/kernel/flatten.hpp>
#include <wick/codegen/lower/epilogues.hpp>
#include <wick/codegen/lower/rows.hpp>
#include <wick/staging/graph/walk.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace wick::core {
namespace {

constexpr size_t mostOpsInAName = 3;

/// The distinct ops of some fused nodes, in the order of the program.
std::vector<std::string> opsOf(const Program& program, std::span<const NodeId> nodes) {
  std::vector<std::string> ops;
  for (const NodeId id : nodes)
    for (const Origin& origin : std::views::reverse(program.fused.at(id).origins))
      if (std::ranges::count(ops, nameHint(origin)) == 0) ops.push_back(nameHint(origin));
  return ops;
}

/// The staged values that a nest's extents and offsets mention, in order of first appearance.
void collectSymbols(const FlatNest& nest, std::vector<Value>& symbols) {
  const ValueVisitor add = [&](Value value) { symbols.push_back(value); };
  for (const Axis& axis : nest.axes) forEachSymbol(axis.extent, add);
  for (const Guard& guard : nest.guards) forEachSymbol(Shape{guard.index, guard.extent}, add);
  for (const Store& store : nest.stores)
    for (const Subscript& subscript : store.target.subscripts) forEachSymbol(subscript.index, add);
  forEachExpr(rootsOf(nest), [&](const ExprNode& expr) { forEachSymbol(dimsOf(expr), add); });
}

/// Lets an input's parameter serve for the output that overwrites it, if there is one.
bool passOnce(MainScope& scope, Kernel& kernel, Value output) {
  const auto input = std::ranges::find(kernel.parameters, scope(output), &Kernel::Parameter::argument);
  if (input == kernel.parameters.end()) return false;
  if (constexpr std::string_view constant = "const "; input->declaration.starts_with(constant))
    input->declaration.erase(0, constant.size());
  kernel.inPlace[output] = input->value;
  return true;
}

void addParameters(MainScope& scope, Kernel& kernel, const std::vector<Value>& outputs) {
  Names names;
  const auto add = [&](Value value, std::string_view hint, bool output) {
    if (std::ranges::count(kernel.parameters, value, &Kernel::Parameter::value) > 0) return;
    const std::string name = names.fresh(hint);
    const bool scalar = scope.program.isScalar(value);
    const std::string type = fmt::format("{}{}{}", scalar || output ? "" : "const ",
                                         scope.graph.type(value).dtype.cType(), scalar ? "" : "*");
    kernel.parameters.push_back({value, name, type + " " + name, {}, scope(value)});
  };
  constexpr std::string_view letters = "abcdefgh";
  std::vector<Value> symbols;
  for (const FlatNest& nest : kernel.nests) {
    forEachExpr(rootsOf(nest), [&](const ExprNode& expr) {
      if (expr.kind == ExprNode::Kind::load && std::ranges::count(outputs, expr.load.value) == 0)
        add(expr.load.value, letters.substr(kernel.parameters.size() % letters.size(), 1), false);
    });
    collectSymbols(nest, symbols);
  }
  if (kernel.row) forEachSymbol(kernel.row->extent, [&](Value value) { symbols.push_back(value); });
  const bool once = scope.file.folds || kernel.placement == Placement::device;
  for (const Value output : outputs)
    if (!scope.program.isScalar(output) && !(once && passOnce(scope, kernel, output))) add(output, "out", true);
  for (const Value symbol : symbols) add(symbol, "n", false);

  const auto size = [&](const Dim& dim) {
    const Dim::Atom* atom = dim.asAtom();
    const bool passed = atom != nullptr && !atom->operands && std::ranges::count(symbols, Value{atom->id}) > 0;
    return passed ? kernel.nameOf(Value{atom->id}) : dim.constant() ? std::to_string(dim.constantTerm()) : "?";
  };
  for (Kernel::Parameter& parameter : kernel.parameters)
    if (!scope.program.isScalar(parameter.value)) parameter.comment = scope.describe(parameter.value, size);
}

/// Whether a kernel is one elementwise loop, long enough that one function should serve tensors of every size, as an
/// optimizer's does.
bool isLoneLoop(const Kernel& kernel) {
  constexpr int64_t longestWrittenOut = 8;
  return !kernel.row && kernel.nests.size() == 1 && kernel.nests[0].axes.size() == 1 &&
         kernel.nests[0].axes[0].extent.constant() > longestWrittenOut &&
         !anyExpr(rootsOf(kernel.nests[0]), isReduction);
}

/// Makes the length of a kernel's one loop an argument. The bounds of its symbol still tell the backend how much work
/// there is.
void passLength(MainScope& scope, Kernel& kernel) {
  Dim& extent = kernel.nests[0].axes[0].extent;
  for (Kernel::Parameter& parameter : kernel.parameters) parameter.comment.clear();
  kernel.parameters.push_back({Value(), "length", "int64_t length", {}, scope(extent)});
  Bounds bounds = extent.bounds();
  bounds.high += bounds.high == bounds.low ? 1 : 0;  // or it would be taken for a constant
  extent = Dim::symbol(Value(), bounds);
}

void writeScalar(MainScope& scope, Value output, const FlatNest& nest) {
  const Expr& value = nest.stores[0].value;
  if (value->kind == ExprNode::Kind::constant)
    return scope.alias(output, spellTypedLiteral(value->constant, value->dtype));
  ExprWriter writer(
      scope.file, scope.code, scope.file.names, [&](Value v) { return scope(v); }, nest);
  scope.define(output, writer.value(value));
}

/// The nests of some nodes, which must be along rows if there are several. It has no parameters yet.
Kernel kernelOf(const Program& program, const Group& group) {
  const std::vector<std::string> ops = opsOf(program, group.nodes);
  const auto last = ops.end() - static_cast<std::ptrdiff_t>(std::min(ops.size(), mostOpsInAName));
  const Line line = program.fused.at(group.nodes[0]).origins[0].line;
  Kernel kernel{fmt::format("{}_kernel", fmt::join(last, ops.end(), "_")),
                fmt::format("{}, first used at {}", fmt::join(ops, ", "), spellLine(line)),
                program.placement(program.graph[group.nodes[0]].outputs[0]),
                {},
                {},
                {}};
  if (group.rows) kernel.row = Axis::fresh(*group.rows);
  for (const NodeId& id : group.nodes) {
    for (const Nest& nest : program.fused.at(id).form.nests) {
      if (std::ranges::any_of(nest.axes, [](const Axis& axis) { return axis.extent == 0; })) continue;
      kernel.nests.push_back(flatten(program, kernel.row ? withinRow(program, nest, *kernel.row).value() : nest));
      kernel.nests.back().comment = fmt::format("{}", fmt::join(opsOf(program, {&id, 1}), ", "));
    }
  }
  // Such a kernel will serve other ops as well.
  if (kernel.nests.size() == 1 && kernel.nests[0].stores.size() == 1 &&
      kernel.nests[0].stores[0].combine == Combine::assign &&
      kernel.nests[0].stores[0].value->kind == ExprNode::Kind::constant)
    kernel.name = "fill_kernel";
  return kernel;
}

/// Readies the arrays that some nodes write, and gives their kernel its parameters.
void prepareCall(MainScope& scope, Kernel& kernel, std::span<const NodeId> nodes) {
  std::vector<Value> outputs;
  for (const NodeId id : nodes) {
    const bool starts = static_cast<bool>(scope.program.fused.at(id).form.startsAs);
    if (starts) scope.copy(scope.plan.beforeNode[id]);
    for (const Value output : scope.graph[id].outputs) {
      if (!starts && !scope.program.isScalar(output)) scope.reserve(scope.arrayOf(output), output);
      outputs.push_back(output);
    }
  }
  if (!kernel.nests.empty()) addParameters(scope, kernel, outputs);
}

void writeBatch(MainScope& scope, const std::vector<NodeId>& nodes) {
  std::vector<Kernel> kernels;
  for (const NodeId& id : nodes) {
    Kernel& kernel = kernels.emplace_back(kernelOf(scope.program, {{id}}));
    prepareCall(scope, kernel, {&id, 1});
    passLength(scope, kernel);
  }
  scope.backend.emitBatch(scope.file, kernels);
}

}  // namespace

Kernel prepareEpilogue(MainScope& scope, const Group& group) {
  const auto [row, column, nest] = epilogueNest(scope.program, group.nodes[0], group.nodes[1]).value();
  Kernel kernel = kernelOf(scope.program, {{group.nodes[1]}});
  kernel.name.replace(kernel.name.rfind('_'), std::string::npos, "_epilogue");
  kernel.nests = {flatten(scope.program, nest)};
  prepareCall(scope, kernel, std::span(group.nodes).subspan(1));
  kernel.nests[0].axes = {row, column};  // only now, since the block gives their ranges and no parameter need
  return kernel;
}

void writeFused(MainScope& scope, const Group& group) {
  if (group.nodes.size() > 1 && !group.rows) return writeBatch(scope, group.nodes);
  Kernel kernel = kernelOf(scope.program, group);
  const Value output = scope.graph[group.nodes[0]].outputs[0];
  const bool scalar = scope.program.isScalar(output);
  if (scalar && !anyExpr(rootsOf(kernel.nests[0]), isReduction)) return writeScalar(scope, output, kernel.nests[0]);
  prepareCall(scope, kernel, group.nodes);
  if (kernel.nests.empty()) return;
  if (isLoneLoop(kernel)) passLength(scope, kernel);
  if (scalar) kernel.result = scope.declare(output);
  if (scope.chooser) kernel.schedule = scope.chooser(kernel, scope.program, group.nodes);
  scope.backend.emitKernel(scope.file, kernel);
}

}  // namespace wick::core
