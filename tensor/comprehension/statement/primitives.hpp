#pragma once

#include <wick/staging/primitive/rule.hpp>
#include <wick/tensor/comprehension/statement/statement.hpp>

namespace wick::core {

namespace prim {
/// A statement that gives every element of its result, since its target is some of its axes.
extern const Primitive statement;
/// Any other, whose result starts as its first input. The first only adds to that.
extern const Primitive statementAdd, statementUpdate;
}  // namespace prim

namespace tc {

/// The statement of a call.
Statement statementOf(const Call& call);

/// The rule of all three. `updates` says that the first input is the start.
Rule statementRule(Call call, bool updates);

/// The statement as a product of matrices, if it is one whose operands and result need not be moved for that.
std::optional<Rep<Tensor>> asMatrixProduct(const Statement& statement);

/// For a node that comes from a file: puts a check before each input that gives subscripts.
void checkDataSubscripts(Node& node);

}  // namespace tc
}  // namespace wick::core
