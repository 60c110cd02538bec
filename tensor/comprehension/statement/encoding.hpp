#pragma once

#include <wick/staging/primitive/loop_builder.hpp>
#include <wick/tensor/comprehension/statement/statement.hpp>

// A node holds its statement as text, in the language's own syntax, so that it can be compared, printed and read back:
//
//     v0 = x0(i0, i2); v1 = x1(i2, s0 * i1); v2 = multiply(v0, v1); y(i0, i1) += v2
//
// The x's are the node's inputs, the i's run over its "extents", the s's are its "sizes", and `real` is its "dtype".

namespace wick::core::tc {

/// What a node takes to be a statement.
struct Encoded {
  std::vector<Value> inputs;
  Attributes attributes;
};

/// `inputs` are those that come before the ones that the statement reads.
Encoded encode(const Statement& statement, std::vector<Value> inputs);

/// The statement of a node with inputs of these types. Unless `inputs` has their values, each load's `tensor` is the
/// number of an input. Text that makes no sense is an Error.
Statement decode(const Attributes& attributes, const std::vector<Type>& types, const std::vector<Value>& inputs = {});

/// A call's loop form. A check in it cites `origin`.
Expr applied(const Term& call, const std::vector<Expr>& operands, const Origin& origin);

}  // namespace wick::core::tc
