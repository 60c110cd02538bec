// The parts that translations are made of: nodes, constants and sizes.
#include <wick/tensor/onnx/export/writer.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::onnx::exporting {
namespace {

template <class T>
void appendAs(std::string& bytes, const Literal& value) {
  const auto* real = std::get_if<double>(&value);
  const T element = real != nullptr ? static_cast<T>(*real) : static_cast<T>(std::get<int64_t>(value));
  bytes.append(reinterpret_cast<const char*>(&element), sizeof(T));
}

std::string packed(DType dtype, const std::vector<Literal>& values) {
  const auto append = dtype == float32   ? appendAs<float>
                      : dtype == float64 ? appendAs<double>
                      : dtype == int64   ? appendAs<int64_t>
                      : dtype == int32   ? appendAs<int32_t>
                                         : appendAs<uint8_t>;
  std::string bytes;
  for (const Literal& value : values) append(bytes, convert(value, dtype));
  return bytes;
}

std::string keyOf(const Dim& dim) {
  return toString(dim, [](const Dim::Atom& atom) {
    if (!atom.operands) return fmt::format("s{}", atom.id);
    return fmt::format("f{}({}, {})", static_cast<int>(atom.kind), keyOf(atom.operands->first),
                       keyOf(atom.operands->second));
  });
}

}  // namespace

Name Writer::fresh(const std::string& wanted) {
  Name name = wanted;
  while (!taken_.try_emplace(name, 1).second) name = fmt::format("{}_{}", wanted, ++taken_[wanted]);
  return name;
}

Name Writer::op(std::string_view type, std::vector<Name> inputs, proto::Attributes attributes) {
  Name name = fresh(std::string(type));
  blocks_.back().nodes.push_back({std::string(type), std::move(inputs), {name}, std::move(attributes)});
  return name;
}

// Constants are nodes and not initializers, which importers take for weights to train.
Name Writer::constant(DType dtype, const Integers& shape, const std::vector<Literal>& values) {
  const proto::Tensor tensor{"", proto::ElementType::of(dtype), shape,
                             std::make_shared<const std::string>(packed(dtype, values))};
  Name& name = knownConstants_[{tensor.type.code, shape, *tensor.bytes}];
  if (name.empty()) constants_.push_back({"Constant", {}, {name = fresh("Constant")}, {{"value", tensor}}});
  return name;
}

Name Writer::integers(const Integers& values) {
  return constant(int64, {std::ssize(values)}, {values.begin(), values.end()});
}

Name Writer::atom(const Dim::Atom& atom) {
  if (!atom.operands) return (*this)[Value{atom.id}];
  const auto& [a, b] = *atom.operands;
  const std::vector<Name> both{size(a), size(b)};
  if (atom.kind != Dim::Atom::Kind::floorDiv) return op(atom.kind == Dim::Atom::Kind::min ? "Min" : "Max", both);
  // Div truncates, and it has no result for a divisor of zero, where a size is zero.
  const bool mayBeZero = !provablyDiffer(b, 0);
  const Name zero = op("Equal", {both[1], scalar(0)});
  const Name divisor = mayBeZero ? op("Where", {zero, scalar(1), both[1]}) : both[1];
  const bool isFloor = a.bounds().low >= 0 && b.bounds().low >= 0;
  const Name quotient = op("Div", {isFloor ? both[0] : op("Sub", {both[0], op("Mod", {both[0], divisor})}), divisor});
  return mayBeZero ? op("Where", {zero, scalar(0), quotient}) : quotient;
}

Name Writer::size(const Dim& dim) {
  if (const auto known = dim.constant()) return scalar(*known);
  const std::string key = keyOf(dim);
  for (const Block& block : blocks_)
    if (const auto found = block.sizes.find(key); found != block.sizes.end()) return found->second;
  Name total = dim.constantTerm() != 0 ? scalar(dim.constantTerm()) : "";
  for (const Dim::Term& term : dim.terms()) {
    Name product = term.coefficient != 1 ? scalar(term.coefficient) : "";
    for (const Dim::Atom& factor : term.factors)
      product = product.empty() ? atom(factor) : op("Mul", {product, atom(factor)});
    total = total.empty() ? product : op("Add", {total, product});
  }
  return blocks_.back().sizes[key] = total;
}

Name Writer::sizes(const Shape& shape) {
  Integers known;
  std::string key;
  for (const Dim& dim : shape) {
    if (dim.constant()) known.push_back(dim.constantTerm());
    key += keyOf(dim) + ";";
  }
  if (known.size() == shape.size()) return integers(known);
  for (const Block& block : blocks_)
    if (const auto found = block.sizes.find(key); found != block.sizes.end()) return found->second;
  std::vector<Name> parts;
  parts.reserve(shape.size());
  for (const Dim& dim : shape)
    parts.push_back(dim.constant()      ? integers({dim.constantTerm()})
                    : shape.size() == 1 ? op("Unsqueeze", {size(dim), integers({0})})
                                        : sizes({dim}));
  return blocks_.back().sizes[key] = parts.size() == 1 ? parts[0] : op("Concat", parts, {{"axis", 0}});
}

Name Writer::cast(const Name& x, DType from, DType to) {
  return from == to ? x : op("Cast", {x}, {{"to", proto::ElementType::of(to).code}});
}

Name Writer::reshape(const Name& x, const Shape& shape) { return op("Reshape", {x, sizes(shape)}, {{"allowzero", 1}}); }

Name Writer::positions(const Dim& count, size_t after) {
  const Name list = op("Range", {scalar(0), size(count), scalar(1)});
  Shape shape(1 + after, 1);
  shape[0] = count;
  return after == 0 ? list : reshape(list, shape);
}

}  // namespace wick::core::onnx::exporting
