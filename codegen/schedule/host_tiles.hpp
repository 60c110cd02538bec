#pragma once

#include <wick/codegen/schedule/tiling.hpp>

namespace wick::core {

/// Writes a kernel's last nest for the host, under a tiled schedule. `writePlain` writes it as it is, for run-time
/// sizes that are too small for one tile.
void writeHostTiles(SourceFile& file, Code& body, Names& names, const Kernel& kernel, const Schedule& schedule,
                    const std::function<void()>& writePlain);

}  // namespace wick::core
