#pragma once

// Calling a staged function from an ordinary C++ program. This brings the language, the ops and derivatives too.

#include <wick/autodiff.hpp>
#include <wick/backends/jit/jit.hpp>
#include <wick/language.hpp>
#include <wick/ops.hpp>

// NOLINTBEGIN(misc-unused-using-decls,misc-unused-alias-decls)
namespace wick {

using core::jit, core::Jitted, core::JitOptions, core::JitCounts, core::HostArray, core::HostView, core::HostShape;

}  // namespace wick
// NOLINTEND(misc-unused-using-decls,misc-unused-alias-decls)
