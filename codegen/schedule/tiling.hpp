#pragma once

#include <wick/codegen/kernel/expr_writer.hpp>

namespace wick::core {

/// A kernel's last nest, rewritten for a tiled schedule. Each axis becomes `start + member + members * offset`. The
/// code around a tile gives the start its value, the member is a GPU's thread, and the offset is unrolled or
/// vectorised.
///
/// Where a tile does not divide an axis, the last one steps back and overlaps its neighbour. So every tile is whole and
/// reads nothing out of range. It stores only what is new, unless storing twice does no harm.
struct Tiling {
  struct Cut {
    Dim extent;
    int64_t members, points;  ///< Threads along the axis, and the points that each has.
    Axis nominal;             ///< Where the tile would start, if it did not step back.
    Axis start, member, offset;

    int64_t size() const { return members * points; }
    bool overlaps() const { return start.id != nominal.id; }
  };

  /// An operand's elements for one tile, in local memory. `source` is the element at each point of `axes`, in order.
  struct Panel {
    Value name;
    std::vector<Axis> axes;
    Expr source;

    int64_t size() const;
    Dim position() const;
  };

  Tiling(const Kernel& kernel, const Schedule& schedule);

  int64_t promotedBytes() const;
  /// The offsets that have several points, but for that of the axis `except`, outermost first.
  std::vector<Axis> offsets(const Schedule& schedule, int64_t except = -1) const;
  /// Names the panels, and leaves the rest to `others`.
  ExprWriter::Namer namer(ExprWriter::Namer others) const;
  /// What must hold of the run-time sizes for one tile to fit. Empty if nothing. `spell` writes a size.
  std::string testOfFit(const std::function<std::string(const Dim&)>& spell) const;

  std::vector<Cut> cuts;
  std::vector<Panel> panels;
  /// On a GPU, panels hold only some of a sum's first axis at a time. This counts those parts, and the sum runs over
  /// one.
  std::optional<Axis> part;
  FlatNest nest;
  std::vector<Expr> sums;  ///< The nest's reductions.

 private:
  void promote(const Kernel& kernel, const Schedule& schedule);
};

}  // namespace wick::core
