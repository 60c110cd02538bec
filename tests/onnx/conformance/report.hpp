#pragma once

#include "cases.hpp"

namespace wick::conformance {

/// A Markdown table with the verdicts of each suite.
std::string totalsOf(const std::vector<Case>& cases);

/// The page of the docs that lists the operators.
std::string pageOfOperators(const std::vector<Case>& cases);

}  // namespace wick::conformance
