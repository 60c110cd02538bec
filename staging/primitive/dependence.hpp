#pragma once

#include <wick/staging/primitive/loop_form.hpp>

#include <optional>
#include <string>
#include <vector>

namespace wick::core {

/// Which pairs of a box's points touch the same element, one through each of two accesses to a tensor. isl decides
/// that, for all values of the sizes at once. A subscript that is not affine, or that comes from data, may be anything.
class Dependence {
 public:
  /// Nothing stands for a subscript that comes from data.
  using Subscripts = std::vector<std::optional<Dim>>;

  Dependence(std::vector<Axis> axes, const Subscripts& first, const Subscripts& second);

  /// Whether every subscript was understood, so that a pair that may meet does, at some sizes.
  bool isExact() const { return exact_; }
  /// Whether two different points may meet.
  bool exists() const;
  /// Whether points that differ along an axis may meet. If not, threads can share it, whatever loops lie inside.
  bool crosses(uint32_t axis) const;
  /// Whether points that differ along that axis alone may meet. If not, it can fill the lanes of a vector.
  bool runsAlong(uint32_t axis) const;

 private:
  /// An index in isl's notation, with the axes of the point `point`.
  std::optional<std::string> affine(const Dim& index, char point);
  std::string parameterFor(const Dim& size);
  /// Whether some pair that meets also satisfies `condition`.
  bool possible(const std::string& condition) const;
  size_t positionOf(uint32_t axis) const;

  std::vector<Axis> axes_;
  std::vector<Dim> parameters_;
  std::string constraints_;
  bool exact_ = true;
};

}  // namespace wick::core
