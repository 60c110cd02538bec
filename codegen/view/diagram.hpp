#pragma once

#include <wick/codegen/view/modules.hpp>

#include <optional>
#include <string>
#include <vector>

namespace wick::core::view {

/// How many nodes share a box.
struct Folding {
  /// What a box stands for outside the folded modules. Only `node` shows every value.
  enum class Grain : uint8_t { node, call, line };

  Grain grain = Grain::node;
  size_t depth = 0;                    ///< A module is one box if its path has this many parts, or if it is a layer.
  std::vector<std::string> open = {};  ///< Modules that are not folded, whatever their depth.
  /// Whether a line that is staged again and again is one box, though arrows then go round in circles.
  bool joinsRepeats = false;
  size_t regionDepth = SIZE_MAX;  ///< Control flow inside this many regions goes into the box of its line.
};

/// What a picture shows, before it is laid out. All its text is plain.
struct Diagram {
  /// A region. The first is the whole picture.
  struct Frame {
    std::string title;
    size_t parent;
    bool backward;
  };

  struct Box {
    /// A port is where values enter or leave a region.
    enum class Kind : uint8_t { op, effect, transfer, port, module };

    Kind kind;
    size_t frame;
    bool backward;
    bool onDevice = false;
    std::string title = {};
    std::vector<std::string> details = {};
    std::vector<Line> lines = {};  ///< Of all its nodes.
  };

  struct Arrow {
    /// `saved` goes from a folded forward box to a backward one. `order` is not drawn, and keeps a region below its
    /// head.
    enum class Kind : uint8_t { value, saved, nextTrip, order };

    size_t from, to;
    Kind kind;
    bool onDevice = false;
    std::string label = {};
  };

  std::vector<Frame> frames;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  std::vector<std::string> notes = {};  ///< What a reader should know of the folding.
};

/// The diagram of a graph, or nothing if it has more than `mostBoxes`.
std::optional<Diagram> diagramOf(const Graph& graph, const Modules& modules, const Folding& folding, size_t mostBoxes);

}  // namespace wick::core::view
