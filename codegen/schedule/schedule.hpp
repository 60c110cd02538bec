#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wick::core {

/// How a kernel's loops are arranged. That changes its speed, and the order of its sums, and nothing else.
///
/// With no `order` the loops are *plain*, as each backend writes them by itself. With one, the kernel's last nest is
/// cut into tiles, whose sums stay in registers while the terms go by. The lists have an entry for each axis of that
/// nest.
struct Schedule {
  std::vector<int64_t> order = {};  ///< The axes, outermost first.
  std::vector<int64_t> tile = {};   ///< The points of a tile along each axis.
  /// The tiles of a block along each axis. On the host a block is to stay in the cache, and 1 means that the axis is
  /// not blocked. On a GPU it is a block of threads, each of which has one tile.
  std::vector<int64_t> block = {};
  int64_t vector = -1;  ///< On the host, the axis whose points fill the lanes. The tile's other axes are unrolled.
  int64_t threads =
      -1;  ///< On the host, how many loops threads share. For plain loops, -1 is as many as pay, and 0 none.
  int64_t unroll = 1;    ///< On the host, how many terms of a sum are written out.
  bool promote = false;  ///< Whether operands that a tile reads badly or often are first copied to local memory.
  bool apart = false;    ///< Whether nests that could take each row through them all run one after another instead.
  int64_t team = 0;      ///< For plain loops on a GPU, the threads that share a sum. Zero leaves it to the backend.

  bool isTiled() const { return !order.empty(); }
  /// "plain", or "order 0,2,1 tile 1,4,32 vector 2 threads 1".
  std::string str() const;

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

}  // namespace wick::core
