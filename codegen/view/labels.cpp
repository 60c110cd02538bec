#include <wick/codegen/view/labels.hpp>
#include <wick/codegen/view/markup.hpp>
#include <wick/staging/graph/control.hpp>
#include <wick/staging/graph/tape.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::view {
namespace {

constexpr size_t longestQuotation = 40, mostListedOps = 3, mostListedValues = 2;

std::string typeLabel(const Type& type) {
  std::vector<std::string> sizes;
  sizes.reserve(type.rank());
  for (const Dim& dim : type.shape) {
    const int64_t most = dim.bounds().high;
    sizes.push_back(dim.constant() ? std::to_string(most) : most == INT64_MAX ? "?" : fmt::format("≤{}", most));
  }
  return sizes.empty() ? std::string(type.dtype.name())
                       : fmt::format("{}[{}]", type.dtype.name(), fmt::join(sizes, ", "));
}

std::string quotation(std::string_view text) { return "“" + printable(text, longestQuotation) + "”"; }

std::string spelled(const Literal& literal, DType dtype) {
  if (const auto* text = std::get_if<std::string>(&literal)) return quotation(*text);
  if (const auto* real = std::get_if<double>(&literal)) return fmt::format("{:.6g}", *real);
  const int64_t whole = std::get<int64_t>(literal);
  return dtype != boolean ? std::to_string(whole) : whole != 0 ? "true" : "false";
}

std::string transferLabel(const Graph& graph, const Node& node) {
  return graph.type(node.outputs[0]).placement == Placement::device ? "host → device" : "device → host";
}

/// Tapes and calls have the origin of the region around them, which would say nothing of what they do.
std::string_view opLabel(const Node& node) {
  const Primitive* primitive = node.primitive;
  if (primitive == &prim::newTape) return "new tape";
  if (primitive == &prim::push || primitive == &prim::writeTape) return "save on tape";
  if (primitive == &prim::pop || primitive == &prim::readTape || primitive == &prim::newCursor) return "read tape";
  return primitive == &prim::call ? "call itself" : node.origin.op;
}

void noteNode(Diagram::Box& box, const Graph& graph, const Node& node) {
  const Line line = node.origin.line;
  const auto same = [&](Line other) {
    return other.number == line.number && std::string_view(other.file) == line.file;
  };
  if (line.number != 0 && std::ranges::none_of(box.lines, same)) box.lines.push_back(line);
  for (const Value output : node.outputs)
    box.onDevice = box.onDevice || graph.type(output).placement == Placement::device;
}

}  // namespace

std::string counted(size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string placeLabel(const Origin& origin) {
  return (origin.line.number == 0 ? "" : origin.line.str()) + (origin.backward ? " backward" : "");
}

std::string regionLabel(const Node& node) {
  const std::string op = node.origin.op == node.primitive->name ? "" : fmt::format(" ({})", node.origin.op);
  return fmt::format("{}{} · {}", node.primitive->name, op, placeLabel(node.origin));
}

std::string literalLabel(const Graph& graph, Value value) {
  const auto literal = graph.type(value).rank() == 0 ? literalOf(graph, value) : std::nullopt;
  return literal ? spelled(*literal, graph.type(value).dtype) : "";
}

std::string valuesLabel(const Graph& graph, std::span<const Value> values) {
  if (values.size() > mostListedValues) return counted(values.size(), "value");
  std::vector<std::string> types;
  for (const Value value : values) types.push_back(typeLabel(graph.type(value)));
  return fmt::format("{}", fmt::join(types, ", "));
}

void labelNode(Diagram::Box& box, const Graph& graph, const Node& node) {
  noteNode(box, graph, node);
  box.title = node.primitive == &prim::transfer ? transferLabel(graph, node) : std::string(node.primitive->name);
  std::vector<std::string> operands;
  operands.reserve(node.inputs.size());
  for (const Value input : node.inputs) operands.push_back(literalLabel(graph, input));
  if (std::ranges::any_of(operands, [](const std::string& operand) { return !operand.empty(); })) {
    std::ranges::replace(operands, std::string(), std::string("•"));
    box.title += printable(fmt::format("({})", fmt::join(operands, ", ")), longestQuotation);
  }
  if (node.primitive == &prim::constant)
    box.title += " " + spelled(literalOf(graph, node.outputs[0]).value(), graph.type(node.outputs[0]).dtype);
  if (const auto* format = node.attributes.find<std::string>("format")) box.details.push_back(quotation(*format));
  if (node.outputs.size() == 1 && !graph[node.outputs[0]].name.empty())
    box.details.push_back(quotation(graph[node.outputs[0]].name));
  // The op explains a primitive that is only a part of it, or of its derivative.
  const bool explains = node.origin.op != node.primitive->name && node.origin.backward;
  box.details.push_back(placeLabel(node.origin) + (explains ? fmt::format(" of {}", node.origin.op) : ""));
}

void labelGroup(Diagram::Box& box, const Graph& graph, std::span<const NodeId> nodes) {
  std::vector<std::string_view> ops;
  size_t count = 0;
  bool transfers = false;
  const auto note = [&](const Node& node) {
    noteNode(box, graph, node);
    if (std::ranges::count(ops, opLabel(node)) == 0) ops.push_back(opLabel(node));
    transfers = transfers || node.primitive == &prim::transfer;
    ++count;
  };
  for (const NodeId id : nodes) {
    note(graph[id]);
    for (const RegionId inner : graph[id].regions) forEachNode(graph, inner, note);
  }
  const Node& first = graph[nodes[0]];
  const bool isTransfer = box.kind == Diagram::Box::Kind::transfer;
  if (isTransfer) box.title = transferLabel(graph, first);
  const std::string listed =
      fmt::format("{}{}", fmt::join(std::span(ops).first(std::min(ops.size(), mostListedOps)), ", "),
                  ops.size() > mostListedOps ? ", …" : "");
  if (box.title.empty()) {
    box.title = listed;
  } else if (!isTransfer) {
    box.details.push_back(listed);
  }
  if (const auto* format = first.attributes.find<std::string>("format"); format != nullptr && count == 1)
    box.details.push_back(quotation(*format));
  if (count == 1 && first.outputs.size() == 1 && !graph[first.outputs[0]].name.empty())
    box.details.push_back(quotation(graph[first.outputs[0]].name));
  if (transfers && !isTransfer) box.details.emplace_back("with transfers");
  const std::string place = box.lines.size() == 1 ? placeLabel({box.lines[0], {}, box.backward})
                            : box.backward        ? "backward"
                                                  : "";
  box.details.push_back(count == 1 ? place : place + (place.empty() ? "" : " · ") + counted(count, "node"));
}

}  // namespace wick::core::view
