#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/statement/primitives.hpp>
#include <wick/tensor/ops/matmul.hpp>
#include <wick/tensor/ops/shape.hpp>

#include <algorithm>

namespace wick::core::tc {
namespace {

Places followedBy(Places front, const Places& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// The axes of a product, in groups.
struct ProductAxes {
  const Statement& statement;
  Places batch, rows, columns, inner;

  Dim count(const Places& group) const {
    Dim total = 1;
    for (const Place& place : group) total = total * bareAxis(place, statement.axes)->extent;
    return total;
  }

  /// Whether a load is a matrix of these two groups, or a stack of them, and if so whether it is transposed.
  std::optional<bool> turned(const Term& load, const Places& down, const Places& across) const {
    for (const Places& front : {batch, Places()}) {
      if (load.at == followedBy(followedBy(front, down), across)) return false;
      if (load.at == followedBy(followedBy(front, across), down)) return true;
    }
    return std::nullopt;
  }

  Rep<Tensor> matrices(const Term& load, const Places& down, const Places& across) const {
    const bool transposed = turned(load, down, across).value();
    Shape shape{count(transposed ? across : down), count(transposed ? down : across)};
    if (load.at.size() > down.size() + across.size()) shape.insert(shape.begin(), count(batch));
    const Rep<Tensor> stack = reshape(Rep<Tensor>::wrap(load.tensor), shape);
    return transposed ? transpose(stack, -1, -2) : stack;
  }

  std::optional<Rep<Tensor>> product(const Term& left, const Term& right) const {
    const bool hasBatch =
        left.at.size() + right.at.size() >= batch.size() + rows.size() + columns.size() + 2 * inner.size();
    if (!hasBatch || !turned(left, rows, inner) || !turned(right, inner, columns)) return std::nullopt;
    Shape shape;
    for (const Place& place : statement.target) shape.push_back(count({place}));
    const Rep<Tensor> a = matrices(left, rows, inner);
    return reshape(matmul(a, matrices(right, inner, columns)), shape);
  }
};

}  // namespace

std::optional<Rep<Tensor>> asMatrixProduct(const Statement& statement) {
  const Term& value = statement[statement.value];
  if (statement.combine != Combine::add || !statement.spans.empty() || value.function == nullptr ||
      value.function->name != "multiply" || !value.dtype.isFloating())
    return std::nullopt;
  const Term& a = statement[value.operands[0]];
  const Term& b = statement[value.operands[1]];
  for (const Term* factor : {&a, &b})
    if (factor->kind != Term::Kind::load || !coversExactly(factor->at, typeOf(factor->tensor).shape, statement.axes))
      return std::nullopt;

  const Places& out = statement.target;
  Places inner = a.at;
  std::erase_if(inner, [&](const Place& place) { return std::ranges::count(out, place) > 0; });
  if (inner.empty() || inner.size() + out.size() != statement.axes.size()) return std::nullopt;
  // Products with no rows or no columns are left to loops, unless there is just one.
  for (auto rows = out.begin(); rows != out.end(); ++rows) {
    for (auto columns = rows == out.begin() ? rows : rows + 1; columns != out.end(); ++columns) {
      const ProductAxes groups{statement, {out.begin(), rows}, {rows, columns}, {columns, out.end()}, inner};
      if (auto result = groups.product(a, b)) return result;
      if (auto result = groups.product(b, a)) return result;
    }
  }
  return std::nullopt;
}

}  // namespace wick::core::tc
