#include <wick/codegen/view/markup.hpp>

#include <fmt/core.h>

#include <array>

namespace wick::core::view {
namespace {

/// The bytes of the first character, or 0 if it is no UTF-8, or one that XML forbids or that does not print.
size_t printableBytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= 0x20 && lead != 0x7f) || lead == '\t' ? 1 : 0;
  const size_t count = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (count == 0 || count > text.size()) return 0;
  uint32_t code = lead & (0x7fU >> count);
  for (const char next : text.substr(1, count - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<uint32_t, 5> least{0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code < least[count] || code > 0x10ffff || surrogate || code == 0xfffe || code == 0xffff ? 0 : count;
}

}  // namespace

std::string printable(std::string_view text, size_t most) {
  std::string result;
  for (; !text.empty() && most > 0; --most) {
    const size_t count = printableBytes(text);
    if (count > 0) {
      result += text.substr(0, count);
    } else {
      result += text[0] == '\n' ? "\\n" : fmt::format("\\{:03o}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(count > 0 ? count : 1);
  }
  return text.empty() ? result : result + "…";
}

std::string dotText(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '\\') {
      result += "\\\\";
    } else if (std::string_view("&<>\"'[]").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += c == '\t' ? ' ' : c;
    }
  }
  return result;
}

std::string jsonString(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (c == '<' || static_cast<unsigned char>(c) < 0x20) {
      result += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result + '"';
}

}  // namespace wick::core::view
