#pragma once

#include <optional>
#include <string_view>

namespace wick::core::view {

/// The text of a file such as "codegen/view/page/page.js". CMake writes the definition.
std::optional<std::string_view> pageFile(std::string_view name);

}  // namespace wick::core::view
