#include <wick/codegen/emit/line_map.hpp>
#include <wick/codegen/emit/tokens.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>

#include <algorithm>

namespace wick::core {
namespace {

void addSnippetLine(std::vector<Line>& lines, Line line) {
  const auto same = [&](Line other) {
    return other.number == line.number && std::string_view(other.file) == line.file;
  };
  if (line.number != 0 && std::ranges::none_of(lines, same)) lines.push_back(line);
}

class LineMapper {
 public:
  LineMapper(const Program& program, const SourceFile& file, std::string_view text, const SourceFile::Places& places)
      : program_(program), graph_(program.graph), file_(file), text_(text), places_(places) {
    for (size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1) starts_.push_back(at);
    origins_.resize(starts_.size());
    ofFunctions_.resize(file.functions.size());
    for (size_t i = 0; i < file.functions.size(); ++i) functions_[file.functions[i].name] = i;
    forEachNode(graph_, Graph::root(), [&](const Node& node) { written_.insert(&node); });
  }

  std::vector<std::vector<Line>> map(const std::vector<MainSpan>& spans) {
    for (const MainSpan& span : spans) {
      const std::vector<Line> lines = linesOf(span);
      for (size_t i = span.setup.first; i < span.setup.end; ++i) paint(places_.setup[i], lines);
      for (size_t i = span.main.first; i < span.main.end; ++i) {
        // A comment names one line, and may head the steps of several.
        const bool cites = bytesAt(places_.main[i]).find_first_not_of(' ') == bytesAt(places_.main[i]).find("//");
        paint(places_.main[i], cites ? linesOf({{span.nodes[0]}, {}, {}, MainSpan::Kind::control}) : lines);
        if (span.kind == MainSpan::Kind::step) creditFunctions(bytesAt(places_.main[i]), lines);
      }
    }
    // A function is defined after those that it uses.
    for (size_t i = ofFunctions_.size(); i-- > 0;) {
      creditFunctions(file_.functions[i].text, std::vector(ofFunctions_[i]));
      paint(places_.functions[i], ofFunctions_[i]);
    }
    return std::move(origins_);
  }

 private:
  std::string_view bytesAt(SourceFile::Places::Bytes bytes) const {
    return text_.substr(bytes.first, bytes.end - bytes.first);
  }

  std::vector<Line> linesOf(const MainSpan& span) const {
    std::vector<Line> lines;
    for (const NodeId id : span.nodes) addSnippetLine(lines, graph_[id].origin.line);
    if (span.kind != MainSpan::Kind::step) return lines;
    for (const NodeId id : span.nodes)
      if (const auto fused = program_.fused.find(id); fused != program_.fused.end())
        for (const Origin& origin : fused->second.origins) addSnippetLine(lines, origin.line);
    addAbsorbed(span.nodes, lines);
    return lines;
  }

  /// A view, such as a transpose, has no code but the indices of its readers. Scalar constants are left out, since
  /// equal ones have been merged whatever their lines.
  void addAbsorbed(std::vector<NodeId> pending, std::vector<Line>& lines) const {
    std::unordered_set<NodeId> seen;
    while (!pending.empty()) {
      const Node& reader = graph_[pending.back()];
      pending.pop_back();
      for (const Value input : reader.inputs) {
        const NodeId id = graph_[input].node;
        if (!id || written_.contains(&graph_[id]) || !seen.insert(id).second) continue;
        if (graph_[id].primitive == &prim::constant && graph_.type(input).rank() == 0) continue;
        addSnippetLine(lines, graph_[id].origin.line);
        pending.push_back(id);
      }
    }
  }

  void creditFunctions(std::string_view code, const std::vector<Line>& lines) {
    for (const Token& token : tokenize(code))
      if (const auto found = functions_.find(token.text); found != functions_.end())
        for (const Line line : lines) addSnippetLine(ofFunctions_[found->second], line);
  }

  void paint(SourceFile::Places::Bytes bytes, const std::vector<Line>& lines) {
    for (auto start = std::ranges::lower_bound(starts_, bytes.first); start != starts_.end() && *start < bytes.end;
         ++start)
      if (text_[*start] != '\n') origins_[start - starts_.begin()] = lines;
  }

  const Program& program_;
  const Graph& graph_;
  const SourceFile& file_;
  std::string_view text_;
  const SourceFile::Places& places_;
  std::vector<size_t> starts_;  // of the text's lines
  std::vector<std::vector<Line>> origins_, ofFunctions_;
  std::unordered_map<std::string, size_t> functions_;
  std::unordered_set<const Node*> written_;  // the nodes that fusion left in the program
};

}  // namespace

std::vector<std::vector<Line>> originsOfLines(const Program& program, const std::vector<MainSpan>& spans,
                                              const SourceFile& file, std::string_view text,
                                              const SourceFile::Places& places) {
  return LineMapper(program, file, text, places).map(spans);
}

}  // namespace wick::core
