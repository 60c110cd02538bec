#include <wick/staging/graph/text.hpp>
#include <wick/staging/text/scanner.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/order.hpp>
#include <wick/tensor/onnx/proto/files.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wick::core::onnx {
namespace {

std::string nodeName(const proto::Node& node) {
  return !node.name.empty() || node.outputs.empty() ? quote(node.name) : "giving " + quote(node.outputs[0]);
}

/// Walks a model as staging will, but enters each function once, so that a refusal is quick and complete.
class SupportSurvey {
 public:
  explicit SupportSurvey(const ModelFile& file) : file_(file) {
    if (measure(file.graph(), file.model().opset, 0).nodes > ModelFile::mostNodes)
      throw Error(file.line(), fmt::format("the model has more than {} nodes once its functions are written out",
                                           ModelFile::mostNodes));
    for (const proto::ValueInfo& input : file.graph().inputs) noteType("input", input);
    for (const proto::ValueInfo& output : file.graph().outputs) noteType("output", output);
  }

  void refuseWhatWickLacks() const {
    if (lacking_.empty()) return;
    constexpr size_t mostListed = 12;
    std::string message = "the model needs what Wick does not support:";
    for (const auto& [what, users] : lacking_) {
      const auto listed = std::span(users).first(std::min(users.size(), mostListed));
      message += fmt::format("\n  {}: {}", what, fmt::join(listed, ", "));
      if (users.size() > mostListed) message += fmt::format(" and {} more", users.size() - mostListed);
    }
    throw Error(file_.line(), message);
  }

 private:
  struct Expansion {
    int64_t nodes = 0;
    size_t levels = 0;
  };

  void noteType(std::string_view role, const proto::ValueInfo& info) {
    const std::string user = fmt::format("{} {}", role, quote(info.name));
    if (!info.container.empty()) lacking_[fmt::format("type {} outside the model", info.container)].push_back(user);
    if (info.type.code != 0 && !info.type.dtype()) lacking_["dtype " + info.type.name()].push_back(user);
  }

  [[noreturn]] void refuse(const proto::Node& node, std::string_view cause) const {
    throw Error(file_.origin(node).line, fmt::format("{}: {}", describe(node), cause));
  }

  Expansion measure(const proto::Graph& graph, int64_t opset, size_t depth) {
    Expansion total;
    for (const proto::Tensor& tensor : graph.initializers) noteType("initializer", {tensor.name, tensor.type});
    for (const proto::Node& node : graph.nodes) {
      const auto add = [&](const std::function<Expansion()>& measureInner) {
        const Expansion inner = depth < proto::mostLevels ? measureInner() : Expansion();
        if (depth + 1 + inner.levels > proto::mostLevels)
          refuse(node, fmt::format("subgraphs and functions are nested more than {} deep", proto::mostLevels));
        total = {std::min(total.nodes + inner.nodes, ModelFile::mostNodes + 1),
                 std::max(total.levels, inner.levels + 1)};
      };
      ++total.nodes;
      if (const proto::Function* function = file_.callee(node)) {
        add([&] { return measureCall(node, *function, opset, depth + 1); });
      } else if (!node.domain.empty() || !operators().contains(node.type)) {
        const std::string name = node.domain.empty() ? node.type : node.domain + "." + node.type;
        lacking_["operator " + printable(name)].push_back("node " + nodeName(node));
      } else if (opset < 1) {
        refuse(node, "the model imports no version of ONNX's own operators");
      }
      for (const proto::Graph* subgraph : subgraphsOf(node)) add([&] { return measure(*subgraph, opset, depth + 1); });
    }
    return total;
  }

  Expansion measureCall(const proto::Node& call, const proto::Function& function, int64_t opset, size_t depth) {
    const auto isGraph = [](const auto& entry) {
      return std::holds_alternative<std::shared_ptr<proto::Graph>>(entry.second);
    };
    if (std::ranges::any_of(call.attributes, isGraph) || std::ranges::any_of(function.defaults, isGraph))
      refuse(call, "a local function cannot take a graph as an attribute");
    const auto [entry, isNew] = functions_.try_emplace(&function);
    if (isNew) entry->second = measure(function.body, function.opset != 0 ? function.opset : opset, depth);
    if (!entry->second) refuse(call, "the graph has a cycle: this function calls itself");
    return entry->second.value();
  }

  const ModelFile& file_;
  std::map<const proto::Function*, std::optional<Expansion>> functions_;  // nothing while it is being measured
  std::map<std::string, std::vector<std::string>> lacking_;
};

}  // namespace

ModelFile::ModelFile(const std::string& path, const std::vector<std::string>& outputs)
    : model_(proto::readModel(path)) {
  line_.file = syntax::lasting(path).data();
  putInOrder(model_.graph, line_);
  if (!outputs.empty()) keepOnly(model_.graph, outputs, line_);
  if (model_.graph.outputs.empty()) throw Error(line_, "the model has no output");
  for (const proto::Tensor& tensor : model_.graph.initializers) initializers_[tensor.name] = &tensor;
  for (proto::Function& function : model_.functions) {
    putInOrder(function.body, line_);
    if (!functions_.try_emplace({function.domain, function.body.name, function.overload}, &function).second)
      throw Error(line_, "two functions are named " + quote(function.body.name));
  }
  SupportSurvey(*this).refuseWhatWickLacks();
}

const proto::Tensor* ModelFile::initializer(std::string_view name) const {
  const auto found = initializers_.find(name);
  return found == initializers_.end() ? nullptr : found->second;
}

const proto::Function* ModelFile::callee(const proto::Node& node) const {
  const auto found = functions_.find({node.domain, node.type, node.overload});
  return found == functions_.end() ? nullptr : found->second;
}

Origin ModelFile::origin(const proto::Node& node) const {
  Origin result{line_, syntax::lasting(describe(node))};
  result.line.number = node.number;
  return result;
}

std::string printable(std::string_view name) {
  const std::string quoted = quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

std::string describe(const proto::Node& node) {
  std::string text;
  // The message of a run-time check has `$a` and `$b` for its values.
  for (const char c : printable(node.type) + " " + nodeName(node)) text += c == '$' ? "\\044" : std::string(1, c);
  return text;
}

std::vector<proto::Graph*> subgraphsOf(const proto::Node& node) {
  std::vector<proto::Graph*> graphs;
  for (const auto& entry : node.attributes)
    if (const auto* graph = std::get_if<std::shared_ptr<proto::Graph>>(&entry.second)) graphs.push_back(graph->get());
  return graphs;
}

}  // namespace wick::core::onnx
