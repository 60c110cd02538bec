#pragma once

#include <string>
#include <string_view>

// Names, formats and paths may hold any bytes. These keep them text in what is drawn and shown.

namespace wick::core::view {

/// Valid UTF-8 on one line: a control character other than a tab, or a stray byte, becomes its escape in C. A text of
/// more than `most` characters is cut, and ends in an ellipsis.
std::string printable(std::string_view text, size_t most = std::string::npos);

/// Text for an HTML-like label of Graphviz, which has entities and its own escapes such as `\N`.
std::string dotText(std::string_view text);

/// A JSON string of printable lines that can stand inside a `<script>`, since it holds no `<`.
std::string jsonString(std::string_view text);

}  // namespace wick::core::view
