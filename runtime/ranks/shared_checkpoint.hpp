#pragma once

#include <wick/runtime/io/checkpoint.hpp>
#include <wick/runtime/ranks/world.hpp>

namespace wick::rt {

/// The checkpoint of ranks that all have the same state. Each restores it from the one file, which only the first
/// writes. They agree on when to save and when to stop.
class SharedCheckpoint : public Checkpoint {
 public:
  explicit SharedCheckpoint(World& world) : world_(world) {}

  void open(const std::string& path, double seconds, std::string_view dtype = "",
            std::string_view precision = "float32") {
    saves_ = !path.empty();
    if (!saves_) return;
    int64_t seen = access(path.c_str(), F_OK) == 0 ? 1 : 0;
    if (world_.leads() || seen != 0) Checkpoint::open(path, seconds, dtype, precision, world_.leads());
    world_.allReduce(World::sum, {}, &seen);  // and no rank replaces the file before all have it open
    if (seen != 0 && seen != world_.size()) fail(path + ": only some of the ranks can see this checkpoint");
    if (world_.leads()) return;
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int caught) { stopSignal = caught; });
  }

  bool due() {
    if (!saves_) return false;
    std::array<int64_t, 2> state{world_.leads() && Checkpoint::due() ? 1 : 0, stopSignal};
    world_.allReduce(World::maximum, {2}, state.data());
    world_.stopsTogether = state[1] != 0;
    if (world_.stopsTogether) stopSignal = static_cast<int>(state[1]);
    return state[0] != 0 || world_.stopsTogether;
  }

  bool begin(int64_t level, int64_t done, int64_t count, int64_t room) {
    if (!world_.leads() && world_.stopsTogether)
      throw Interruption("rank " + std::to_string(world_.rank()) + " stopped", stopSignal);
    innermost_ = true;
    return Checkpoint::begin(level, done, count, room);
  }

  int64_t end(bool mayGrow) {
    const int64_t done = Checkpoint::end(mayGrow, world_.stopsTogether);  // a later signal waits for `due`
    if (!world_.leads() && innermost_) Checkpoint::open("", 0);           // restored, and with no more to do
    return done;
  }

 private:
  World& world_;
  bool saves_ = false, innermost_ = false;
};

}  // namespace wick::rt
