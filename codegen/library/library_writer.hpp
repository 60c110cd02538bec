#pragma once

#include <wick/codegen/emit/scope.hpp>
#include <wick/codegen/library/c_interface.hpp>

#include <functional>

// A library has the same arrays and steps as a program, under other roofs:
//
//     struct Model { the weights, and what the root leaves for the entries };
//     struct Context { what `main` would declare };
//     void prepare(Model& model) { the root's steps }
//     void Context::predict(Call& call) { an entry's steps }

namespace wick::core {

/// Opens the context's struct, for the arrays to be declared in.
void beginLibrary(MainScope& scope, const LibraryForm& form);

/// Writes all the rest. `writeSteps` writes those of a region.
void writeLibrary(MainScope& scope, const LibraryForm& form, const std::function<void(RegionId)>& writeSteps);

}  // namespace wick::core
