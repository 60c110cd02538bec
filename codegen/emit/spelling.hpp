#pragma once

#include <wick/codegen/emit/source_file.hpp>
#include <wick/staging/graph/graph.hpp>

#include <functional>
#include <string>

// How constants, sizes and origins are written in C++.

namespace wick::core {

/// A literal with exactly this value, in any locale. An integer's type may be narrower than its dtype.
std::string spellLiteral(const Literal& value, DType dtype);

/// The same, with exactly the dtype's C++ type.
std::string spellTypedLiteral(const Literal& value, DType dtype);

/// A size or an index. `leaf` names its symbols and axes, and any other atom that `isNamed`.
std::string spellDim(SourceFile& file, const Dim& dim, const std::function<std::string(const Dim::Atom&)>& leaf,
                     const std::function<bool(const Dim::Atom&)>& isNamed = {});

/// "mnist.cpp:31", safe in a comment whatever the file is called.
std::string spellLine(Line line);

/// Whether two nodes may come from one call of an op: they have its name, its line and its direction in common.
bool sameOp(const Origin& a, const Origin& b);

/// An op's name, as a hint for an identifier: "conv2d", or "conv2d_grad" in the backward pass.
std::string nameHint(const Origin& origin);

}  // namespace wick::core
