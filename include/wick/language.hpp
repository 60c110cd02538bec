#pragma once

// Staged values, control flow, and what a program takes from its surroundings.

#include <wick/staging/control_flow.hpp>
#include <wick/staging/entry_point.hpp>
#include <wick/staging/program.hpp>
#include <wick/staging/recursive.hpp>
#include <wick/staging/rep.hpp>
#include <wick/staging/timing.hpp>
#include <wick/staging/transfer.hpp>
#include <wick/staging/tree.hpp>
#include <wick/staging/var.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/native/statements.hpp>
#include <wick/tensor/ops/scan.hpp>
#include <wick/tensor/tensor.hpp>

// NOLINTBEGIN(misc-unused-using-decls,misc-unused-alias-decls)
namespace wick {

// Values, and their types.
using core::Rep, core::Var, core::Parameter, core::Tensor, core::Path, core::Text, core::Dim, core::Shape, core::DType,
    core::boolean, core::uint8, core::int32, core::int64, core::float32, core::float64, core::Error, core::Here;

// Control flow.
using core::cond, core::whileLoop, core::forLoop, core::range, core::scan, core::recursive;

// What the rewriter turns C++'s own control flow into.
namespace native = core::native;

// The program's surroundings, and devices.
using core::arg, core::setting, core::print, core::progress, core::medianStepMs, core::item, core::bounded,
    core::withGPU, core::withCPU, core::isEmpty, core::elapsedSeconds, core::peakMemoryMib;

// The functions of a library.
using core::entryPoint, core::Input, core::libraryWeights;

// Trees.
using core::forEachLeaf;

}  // namespace wick
// NOLINTEND(misc-unused-using-decls,misc-unused-alias-decls)
