#pragma once

#include <wick/codegen/view/diagram.hpp>

namespace wick::core::view {

/// A diagram in Graphviz's language, under a title and a legend. In an SVG, box number 3 has the id "box3".
std::string toDot(const Diagram& diagram, std::string_view title);

}  // namespace wick::core::view
