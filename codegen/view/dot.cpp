#include <wick/codegen/view/dot.hpp>
#include <wick/codegen/view/markup.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::view {
namespace {

/// Blue and orange differ for the colour-blind too. page/page.css has the same.
struct Colours {
  std::string_view line, fill, frame;
};

constexpr Colours forwardColours{"#2b6cb0", "#d9e8fb", "#f5f9fe"};
constexpr Colours backwardColours{"#c05621", "#fde3c8", "#fffaf4"};
constexpr std::string_view transferFill = "#c9f0cf", quietText = "#555555", savedLine = "#a8b8cc";

const Colours& coloursOf(bool backward) { return backward ? backwardColours : forwardColours; }

std::string inSmallType(std::string_view text) {
  return fmt::format(R"(<font point-size="9" color="{}">{}</font>)", quietText, dotText(text));
}

std::string boxStatement(const Diagram::Box& box, size_t index) {
  using enum Diagram::Box::Kind;
  std::string label = dotText(box.title.empty() ? "?" : box.title);
  if (box.kind == module) label = "<b>" + label + "</b>";
  for (const std::string& detail : box.details)
    if (!detail.empty()) label += "<br/>" + inSmallType(detail);
  const Colours& colours = coloursOf(box.backward);
  const std::string_view shape = box.kind == module     ? "box3d"
                                 : box.kind == effect   ? "note"
                                 : box.kind == transfer ? "octagon"
                                                        : "box";
  return fmt::format(R"(n{0} [id="box{0}", label=<{1}>, shape={2}, color="{3}", fillcolor="{4}"{5}{6}];)", index, label,
                     shape, colours.line,
                     box.kind == port       ? "#ffffff"
                     : box.kind == transfer ? transferFill
                                            : colours.fill,
                     box.kind == port ? R"(, style="filled,rounded")" : "", box.onDevice ? ", penwidth=2.5" : "");
}

std::string arrowStatement(const Diagram& diagram, const Diagram::Arrow& arrow) {
  using enum Diagram::Arrow::Kind;
  if (arrow.kind == order) return fmt::format("n{} -> n{} [style=invis];", arrow.from, arrow.to);
  const std::string_view colour = arrow.kind == saved ? savedLine : coloursOf(diagram.boxes[arrow.from].backward).line;
  std::string attributes = fmt::format(R"(color="{}")", colour);
  if (!arrow.label.empty()) attributes += fmt::format(", label=< {} >", dotText(arrow.label));
  if (arrow.onDevice && arrow.kind == value) attributes += ", penwidth=2";
  // An arrow that goes back up is laid out as its reverse, so that a region reads from top to bottom.
  if (arrow.kind == nextTrip)
    return fmt::format("n{} -> n{} [{}, style=dashed, dir=back];", arrow.to, arrow.from, attributes);
  return fmt::format("n{} -> n{} [{}{}];", arrow.from, arrow.to, attributes, arrow.kind == value ? ", weight=4" : "");
}

/// It explains only what the diagram has.
std::string legendOf(const Diagram& diagram) {
  using Kind = Diagram::Box::Kind;
  std::string swatches, arrows;
  const auto swatch = [&](std::string_view text, std::string_view fill, std::string_view line, int border, auto has) {
    if (std::ranges::any_of(diagram.boxes, has))
      swatches += fmt::format(R"(<td bgcolor="{}" color="{}" border="{}">{}</td>)", fill, line, border, text);
  };
  swatch("forward", forwardColours.fill, forwardColours.line, 1, [](const auto& box) { return !box.backward; });
  swatch("backward", backwardColours.fill, backwardColours.line, 1, [](const auto& box) { return box.backward; });
  swatch("thick: on the device", "#ffffff", forwardColours.line, 3, [](const auto& box) { return box.onDevice; });
  swatch("transfer", transferFill, forwardColours.line, 1, [](const auto& box) { return box.kind == Kind::transfer; });
  swatch("white: into or out of a region", "#ffffff", forwardColours.line, 1,
         [](const auto& box) { return box.kind == Kind::port; });
  const auto has = [&](Diagram::Arrow::Kind kind) {
    return std::ranges::count(diagram.arrows, kind, &Diagram::Arrow::kind) > 0;
  };
  std::vector<std::string> notes = diagram.notes;
  if (std::ranges::count(diagram.boxes, Kind::effect, &Diagram::Box::kind) > 0) arrows += "A dog-ear marks an effect. ";
  if (has(Diagram::Arrow::Kind::nextTrip)) arrows += "Dashed arrows go to the next trip. ";
  if (has(Diagram::Arrow::Kind::saved)) arrows += "Pale arrows bring forward values to the backward half.";
  if (!arrows.empty()) notes.insert(notes.begin(), arrows);

  std::string rows;
  if (!swatches.empty())
    rows = fmt::format(R"(<tr><td><table border="0" cellspacing="4" cellpadding="3"><tr>{}</tr></table></td></tr>)",
                       swatches);
  for (const std::string& note : notes) rows += fmt::format("<tr><td>{}</td></tr>", inSmallType(note));
  return rows;
}

class DotWriter {
 public:
  explicit DotWriter(const Diagram& diagram)
      : diagram_(diagram), boxes_(diagram.frames.size()), frames_(diagram.frames.size()) {
    for (size_t i = 0; i < diagram.boxes.size(); ++i) boxes_[diagram.boxes[i].frame].push_back(i);
    for (size_t i = 1; i < diagram.frames.size(); ++i) frames_[diagram.frames[i].parent].push_back(i);
  }

  void writeFrame(std::string& text, size_t frame, const std::string& indent) const {
    for (const size_t box : boxes_[frame]) text += indent + boxStatement(diagram_.boxes[box], box) + '\n';
    for (const size_t inner : frames_[frame]) {
      const Diagram::Frame& own = diagram_.frames[inner];
      const Colours& colours = coloursOf(own.backward);
      text += fmt::format("{}subgraph cluster{} {{\n", indent, inner);
      text += fmt::format(R"({}  graph [label=<{}>, labeljust=l, style="filled,rounded", color="{}", fillcolor="{}"];)",
                          indent, dotText(own.title), colours.line, colours.frame);
      text += '\n';
      writeFrame(text, inner, indent + "  ");
      text += indent + "}\n";
    }
  }

 private:
  const Diagram& diagram_;
  std::vector<std::vector<size_t>> boxes_, frames_;  // directly inside each frame
};

}  // namespace

std::string toDot(const Diagram& diagram, std::string_view title) {
  std::string text = "digraph wick {\n";
  text += "  graph [fontname=Helvetica, fontsize=11, labelloc=t, nodesep=0.25, ranksep=0.22, pad=0.15];\n";
  text += "  node [fontname=Helvetica, fontsize=11, style=filled, height=0.25, margin=\"0.1,0.07\"];\n";
  text += fmt::format("  edge [fontname=Helvetica, fontsize=9, fontcolor=\"{}\", arrowsize=0.6];\n", quietText);
  DotWriter(diagram).writeFrame(text, 0, "  ");
  for (const Diagram::Arrow& arrow : diagram.arrows) text += "  " + arrowStatement(diagram, arrow) + '\n';
  return text +
         fmt::format(
             "  label=<<table border=\"0\"><tr><td><font point-size=\"15\">{}</font></td></tr>{}</table>>;\n}}\n",
             dotText(title), legendOf(diagram));
}

}  // namespace wick::core::view
