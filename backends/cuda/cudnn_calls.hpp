#pragma once

#include <wick/codegen/lower/claim.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the claims for cuDNN share. Each call goes through an object that keeps a plan for every shape that it meets.

namespace wick::core {

/// Declares such an object, `type NAME(cuDnn, arguments...)`, unless an equal one is there. Returns its name.
std::string declareCudnnObject(SourceFile& file, std::string_view piece, std::string_view hint, const std::string& type,
                               std::vector<std::string> arguments = {});

/// The shape with a full batch, if that is known while staging and worth planning for before the first step.
std::optional<Shape> shapeToPlanAhead(Shape shape);

/// "{n, 16, 24, 24}"
std::string spellExtents(const LibraryCall& call, const Shape& shape);

/// An input that must be dense and row-major, but may be a view, such as a reshaped tensor.
Claim::Input denseInput();

/// Whether a tensor is known to have 2^31 elements or more, which no descriptor can describe.
bool exceedsCudnn(const Shape& shape);

/// Has such an object make its plan before the program's first step. In a library, the first call does.
void planAhead(SourceFile& file, const std::string& object, const std::string& shapes);

}  // namespace wick::core
