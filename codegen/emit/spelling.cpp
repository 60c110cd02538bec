#include <wick/codegen/emit/spelling.hpp>
#include <wick/staging/graph/origin.hpp>
#include <wick/staging/graph/text.hpp>

#include <fmt/core.h>

#include <cmath>

namespace wick::core {

std::string spellLiteral(const Literal& value, DType dtype) {
  if (const auto* text = std::get_if<std::string>(&value)) return quote(*text);
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    if (dtype == boolean) return *whole != 0 ? "true" : "false";
    return *whole == INT64_MIN ? "INT64_MIN" : std::to_string(*whole);
  }
  const double real = std::get<double>(value);
  const bool single = dtype == float32;
  if (!std::isfinite(real)) {
    const char* name = std::isnan(real) ? "NAN" : "INFINITY";
    return (std::signbit(real) ? "-" : "") + (single ? name : fmt::format("double({})", name));
  }
  std::string text = single ? fmt::format("{}", static_cast<float>(real)) : fmt::format("{}", real);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return single ? text + "f" : text;
}

std::string spellTypedLiteral(const Literal& value, DType dtype) {
  const std::string text = spellLiteral(value, dtype);
  if (const auto* string = std::get_if<std::string>(&value))
    return string->find('\0') == std::string::npos ? fmt::format("std::string({})", text)
                                                   : fmt::format("std::string({}, {})", text, string->size());
  return dtype.isInteger() ? fmt::format("{}{{{}}}", dtype.cType(), text) : text;
}

std::string spellDim(SourceFile& file, const Dim& dim, const std::function<std::string(const Dim::Atom&)>& leaf,
                     const std::function<bool(const Dim::Atom&)>& isNamed) {
  return toString(dim, [&](const Dim::Atom& atom) {
    using Kind = Dim::Atom::Kind;
    if (!atom.operands || (isNamed && isNamed(atom))) return leaf(atom);
    const auto& [a, b] = *atom.operands;
    const std::string first = spellDim(file, a, leaf, isNamed);
    const std::string second = spellDim(file, b, leaf, isNamed);
    if (atom.kind == Kind::floorDiv && a.bounds().low >= 0 && b.constant() > 0)
      return fmt::format("({} / {})", a.asAtom() != nullptr ? first : "(" + first + ")", second);
    file.use("runtime/scalar.hpp");
    const char* function = atom.kind == Kind::floorDiv ? "floorDiv"
                           : atom.kind == Kind::min    ? "minimum<int64_t>"
                                                       : "maximum<int64_t>";
    return fmt::format("rt::{}({}, {})", function, first, second);
  });
}

std::string spellLine(Line line) {
  const std::string text = quote(line.str());
  return text.substr(1, text.size() - 2);
}

bool sameOp(const Origin& a, const Origin& b) {
  return a.op == b.op && a.backward == b.backward && a.line.number == b.line.number;
}

std::string nameHint(const Origin& origin) { return bareOp(origin) + (origin.backward ? "_grad" : ""); }

}  // namespace wick::core
