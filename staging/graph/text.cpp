#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/text_rows.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/primitive.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

namespace wick::core {
namespace {

/// The kind of an attribute that may be written with whole numbers alone; else nothing.
std::string_view numericKind(const Attribute& value) {
  return std::holds_alternative<int64_t>(value)                ? "integer"
         : std::holds_alternative<Dim>(value)                  ? "size"
         : std::holds_alternative<Integers>(value)             ? "integers"
         : std::holds_alternative<Shape>(value)                ? "sizes"
         : std::holds_alternative<std::vector<Literal>>(value) ? "literals"
                                                               : "";
}

template <class Range, class F>
std::string joined(const Range& items, F spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

/// Spells the parts of a node, given a name for each value.
struct Speller {
  std::function<std::string(Value)> name;

  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(const std::string& text) const { return quote(text); }
  std::string operator()(DType dtype) const { return std::string(dtype.name()); }
  std::string operator()(Placement placement) const { return placement == Placement::host ? "host" : "device"; }
  std::string operator()(const Literal& literal) const { return std::visit(*this, literal); }

  std::string operator()(double value) const {
    const std::string text = fmt::format("{}", value);
    const uint64_t fraction = std::bit_cast<uint64_t>(value) & ((1ULL << 52) - 1);
    if (std::isnan(value) && fraction != 1ULL << 51) return fmt::format("{}({})", text, fraction);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }

  std::string operator()(const Dim& dim) const {
    return toString(dim, [&](const Dim::Atom& atom) {
      using Kind = Dim::Atom::Kind;
      if (!atom.operands) return name(Value{atom.id});
      const char* function = atom.kind == Kind::floorDiv ? "floordiv" : atom.kind == Kind::min ? "min" : "max";
      return fmt::format("{}({}, {})", function, (*this)(atom.operands->first), (*this)(atom.operands->second));
    });
  }

  template <class T>
  std::string operator()(const std::vector<T>& items) const {
    return "[" + joined(items, *this) + "]";
  }

  std::string attributes(const Attributes& all) const {
    return joined(all.entries(), [&](const Attributes::Entry& entry) {
      const std::string_view kind = numericKind(entry.value);
      const bool usual = kind.empty() || kind == usualKind(entry.name, kind.ends_with('s'));
      return fmt::format("{}{}{} = {}", entry.name, usual ? "" : ": ", usual ? "" : kind,
                         std::visit(*this, entry.value));
    });
  }
};

class Printer {
 public:
  /// Takes each line, with the origin if it is a node's own, and says whether to go on.
  using Sink = std::function<bool(TextRow, const Origin*)>;

  Printer(const Graph& graph, ValueNumbers& numbers, Sink sink)
      : graph_(graph),
        isFunction_(!graph[Graph::root()].params.empty() || !graph[Graph::root()].results.empty()),
        numbers_(numbers),
        sink_(std::move(sink)) {}

  void print() {
    if (isFunction_) {
      region("function", tensorParameters(), Graph::root(), {}, "");
    } else {
      nodes(Graph::root(), "");
    }
  }

 private:
  // Values are numbered as they appear, so the text does not depend on what was recorded and then dropped.
  Value number(Value value) { return {numbers_.try_emplace(value, numbers_.size()).first->second}; }

  std::string uses(const std::vector<Value>& values) {
    return joined(values, [&](Value value) { return spell_.name(number(value)); });
  }

  /// A size over those numbers. Its terms are then in their order too, which is the same when the text is read back.
  Dim renumbered(const Dim& dim) {
    return dim.substitute([&](const Dim::Atom& atom) {
      const Value value{atom.id};
      return std::optional(Dim::symbol(number(value), graph_[value].bounds));
    });
  }

  /// A function's sizes are defined by the first shape that mentions them.
  std::vector<Value> tensorParameters() const {
    std::vector<Value> params = graph_[Graph::root()].params;
    std::unordered_set<Value> sizes;
    for (const Value param : params) forEachSymbol(graph_.type(param).shape, [&](Value size) { sizes.insert(size); });
    std::erase_if(params, [&](Value param) { return sizes.contains(param); });
    return params;
  }

  std::string definitions(const std::vector<Value>& values) {
    return joined(values, [&](Value value) {
      const ValueInfo& info = graph_[value];
      std::string text = spell_.name(number(value));
      if (!info.name.empty()) text += " " + quote(info.name);
      Shape shape = info.type.shape;
      for (Dim& size : shape) size = renumbered(size);
      text += ": " + spell_(info.type.dtype) + (shape.empty() ? "" : spell_(shape));
      if (info.type.placement == Placement::device || (isFunction_ && !shape.empty()))
        text += " on " + spell_(info.type.placement);
      if (info.bounds.low != INT64_MIN) text += fmt::format(" from {}", info.bounds.low);
      if (info.bounds.high != INT64_MAX) text += fmt::format(" to {}", info.bounds.high);
      return text;
    });
  }

  void row(std::string text, NodeId node, const Origin* origin = nullptr) {
    going_ = going_ && sink_({std::move(text), node}, origin);
  }

  void region(std::string_view keyword, const std::vector<Value>& params, RegionId id, NodeId holder,
              const std::string& indent) {
    row(fmt::format("{}{}({}) {{", indent, keyword, definitions(params)), holder);
    nodes(id, indent + "  ");
    row(fmt::format("{}  yield({})", indent, uses(graph_[id].results)), holder);
    row(indent + "}", holder);
  }

  void nodes(RegionId parent, const std::string& indent) {
    for (const NodeId id : graph_[parent].nodes) {
      if (!going_) return;
      const Node& node = graph_[id];
      std::string text = indent + (node.outputs.empty() ? "" : definitions(node.outputs) + " = ");
      text += fmt::format("{}({})", node.primitive->name, uses(node.inputs));
      Attributes attributes = node.attributes;
      attributes.replaceDims([&](const Dim& dim) { return renumbered(dim); });
      if (!attributes.entries().empty()) text += " {" + spell_.attributes(attributes) + "}";
      row(std::move(text), id, &node.origin);
      for (const RegionId inner : node.regions) region("region", graph_[inner].params, inner, id, indent + "  ");
    }
  }

  const Graph& graph_;
  bool isFunction_;
  ValueNumbers& numbers_;
  Sink sink_;
  bool going_ = true;
  Speller spell_{[](Value value) { return fmt::format("%{}", value.index); }};
};

std::string originComment(const Origin& origin) {
  const std::string_view path = origin.line.file;  // one that has no lines keeps its 0, which marks this as an origin
  const std::string line = quote(fmt::format("{}:{}", path.substr(path.rfind('/') + 1), origin.line.number));
  std::string op(origin.op);
  std::ranges::replace_if(op, std::not_fn(fitsOpName), '_');
  return fmt::format("  # {} {}{}", line.substr(1, line.size() - 2), op, origin.backward ? " backward" : "");
}

}  // namespace

std::string toText(const Graph& graph) {
  std::string text = fmt::format("wick graph {}\n", graphTextVersion);
  ValueNumbers numbers;
  Printer(graph, numbers, [&](const TextRow& row, const Origin* origin) {
    text.append(row.text).append(origin != nullptr ? originComment(*origin) : "") += '\n';
    return true;
  }).print();
  return text;
}

std::vector<TextRow> toRows(const Graph& graph, ValueNumbers& numbers, size_t most) {
  std::vector<TextRow> rows;
  Printer(graph, numbers, [&](TextRow row, const Origin* /*origin*/) {
    if (rows.size() < most) rows.push_back(std::move(row));
    return rows.size() < most;
  }).print();
  return rows;
}

std::string toText(const Attributes& attributes) {
  return Speller{[](Value value) { return fmt::format("%{}", value.index); }}.attributes(attributes);
}

std::string_view usualKind(std::string_view attribute, bool isList) {
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, attribute) != names.end();
  };
  if (!isList)
    return among({"a", "b", "value", "count", "start", "length", "low", "extent", "stride", "mask"}) ? "size"
                                                                                                     : "integer";
  if (among({"shape", "reads", "writes", "updates"})) return "sizes";
  return among({"value", "values", "default", "eps", "momentum"}) ? "literals" : "integers";
}

bool fitsOpName(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == ':' || c == ' ';
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) {  // two question marks could start a trigraph
      result += {'\\', c};
    } else if (c == '\n') {
      result += "\\n";
    } else if (byte < 0x20 || byte >= 0x7f) {
      result += fmt::format("\\{:03o}", byte);
    } else {
      result += c;
    }
  }
  return result + '"';
}

}  // namespace wick::core
