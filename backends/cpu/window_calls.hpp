#pragma once

#include <wick/codegen/lower/claim.hpp>

#include <optional>

namespace wick::core {

/// Claims a floating node for Wick's own CPU kernels if it is a convolution or one of its gradients, or a max pooling
/// that its loop form would do badly.
std::optional<Claim> claimSlidingWindow(const Graph& graph, const Node& node);

/// The layout of images in inference.
inline Layout channelsLast() { return {0, 2, 3, 1}; }

/// A max pooling or its gradient, for images whose pixels lie between their other two dimensions.
std::optional<Claim> claimMaxPooling(const Graph& graph, const Node& node, const Layout& layout);

/// The `rt::ConvShape` of a call whose input image has the shape `x`.
std::string spellConvShape(const LibraryCall& call, const Shape& x, const Dim& filters);

/// Writes a call whose last arguments are its output and its epilogue, if it has one.
void callWithEpilogue(SourceFile& file, const LibraryCall& call, const std::string& function,
                      std::vector<std::string> arguments);

}  // namespace wick::core
