#pragma once

#include <wick/staging/graph/graph.hpp>

namespace wick::core {

/// An origin's op, to name values after. The op of an imported node goes on after a space with the node's own name,
/// which is for messages only.
inline std::string bareOp(const Origin& origin) { return std::string(origin.op.substr(0, origin.op.find(' '))); }

}  // namespace wick::core
