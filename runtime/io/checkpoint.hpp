#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include <wick/runtime/clock.hpp>
#include <wick/runtime/io/replay.hpp>
#include <wick/runtime/io/safetensors_reader.hpp>
#include <wick/runtime/io/safetensors_writer.hpp>
#include <wick/runtime/io/state_reader.hpp>
#include <wick/runtime/io/stop.hpp>

namespace wick::rt {

/// Saves and restores a nest of loops. Each calls `begin` or `beginOuter`, and if told to, `sync` for each variable
/// and then `end`. The first time, that reads them from the file if there is one. Later, an outer loop's are held in
/// memory, and the innermost writes the file. `dtype` names the weights' number formats, and `all` the program's.
class Checkpoint {
 public:
  void open(const std::string& path, double seconds, std::string_view dtype = "", std::string_view all = "float32",
            bool announces = true) {
    path_ = path, dtype_ = dtype, precision_ = all, seconds_ = seconds, savedAt_ = steadySeconds();
    if (path.empty()) return;
    static std::set<std::string> inUse;
    if (!inUse.insert(path).second) fail(path + ": is given to two Checkpointers, and each needs a file of its own");
    if (access(path.c_str(), F_OK) != 0) return void(AtomicFile(path));  // fails now if it cannot be written
    reader_.open(path);
    const std::string version = reader_.file->metadata["wick.checkpoint"];
    if (version.empty()) fail(path + ": is not a checkpoint; loadWeights reads a file of weights");
    if (version != "1") fail(path + ": is a checkpoint of version " + version + ", and this program knows only 1");
    const std::string saved = reader_.file->metadata.try_emplace("wick.precision", "float32").first->second;
    if (saved != precision_) fail(path + ": has the number format " + jsonString(saved) + ", not " + precision_);
    ++checkpointsOpened;
    if (announces) std::fprintf(stderr, "resuming from %s\n", path.c_str());
  }

  /// Whether it is time to save.
  [[nodiscard]] bool due() const {
    return !path_.empty() && (stopSignal != 0 || steadySeconds() - savedAt_ >= seconds_);
  }

  bool beginOuter(int64_t level, int64_t done, int64_t count) {
    position_ = {done, count};
    loops_.resize(level);
    loops_.emplace_back();
    innermost_ = false;
    return !path_.empty();
  }

  /// `room` is the most that this loop's entries take in the file's header.
  bool begin(int64_t level, int64_t done, int64_t count, int64_t room) {
    if (!beginOuter(level, done, count)) return false;
    innermost_ = true;
    if (!std::exchange(listening_, true))
      earlierHandlers_ = {std::signal(SIGINT, noteSignal), std::signal(SIGTERM, noteSignal)};
    if (reader_.file) return true;
    if (!due() && !finished()) return false;
    for (const Loop& loop : loops_)
      for (const Held& held : loop.held)
        room += static_cast<int64_t>(6 * held.name.size() + 20 * held.shape.size() + 100);
    writer_.metadata("format", "pt");
    writer_.metadata("wick.checkpoint", "1");
    if (precision_ != "float32") writer_.metadata("wick.dtype", dtype_), writer_.metadata("wick.precision", precision_);
    writer_.open(path_, room + 100);
    for (const Loop& loop : loops_)
      for (const Held& held : loop.held) held.write(writer_, held);
    return true;
  }

  template <class T>
  [[gnu::noinline]] void sync(const std::string& name, const Extents& shape, T* elements) {
    if (reader_.file) reader_.read(name, shape, elements);
    if (innermost_) return reader_.file ? void() : writer_.write(name, shape, elements);
    const auto* bytes = reinterpret_cast<const char*>(elements);
    const auto write = [](SafetensorsWriter& to, const Held& held) {
      to.write(held.name, held.shape, reinterpret_cast<const T*>(held.bytes.data()));
    };
    loops_.back().held.push_back(
        {name, shape, {bytes, bytes + StoredArray{.place = name, .shape = shape}.count() * sizeof(T)}, write});
  }

  /// Saves bytes that never change. On resuming they must be the same.
  void keep(const std::string& name, const Extents& shape, const uint8_t* bytes) {
    std::vector<uint8_t> saved(bytes, bytes + shape[0]);
    const StoredArray* array = reader_.file ? reader_.file->select(name) : nullptr;
    sync(name, shape, saved.data());
    if (array != nullptr && (array->shape != shape || !std::equal(saved.begin(), saved.end(), bytes)))
      fail(path_ + ": was saved with other data: its " + name + " differs");
  }

  /// Returns the number of trips that the loop has done.
  int64_t end(bool mayGrow, bool mayStop = true) {
    const int64_t count = position_[1];
    sync("wick.position" + std::to_string(loops_.size() - 1), {2}, position_.data());
    const auto [done, savedCount] = std::exchange(position_, {position_[0], count});
    loops_.back().onLastTrip = done + 1 >= count;
    if (reader_.file) {
      if (!mayGrow && savedCount != count)
        fail(path_ + ": was saved in a loop of " + std::to_string(savedCount) + " trips, which now has " +
             std::to_string(count));
      if (done < 0 || done > count - (innermost_ ? 0 : 1))
        fail(path_ + ": was saved in trip " + std::to_string(done + (innermost_ ? 0 : 1)) +
             " of a loop that now has only " + std::to_string(count));
      if (!innermost_) return done;
      reader_.finish(true, true);
      ++checkpointsRestored;
    } else if (innermost_) {
      writer_.commit();
      savedAt_ = steadySeconds();
    }
    if (innermost_ && mayStop && stopSignal != 0)
      throw Interruption("stopped, and saved " + path_ + " to resume from", stopSignal);
    if (innermost_ && finished()) std::signal(SIGINT, earlierHandlers_[0]), std::signal(SIGTERM, earlierHandlers_[1]);
    return done;
  }

 private:
  /// A copy of a variable of an outer loop.
  struct Held {
    std::string name;
    Extents shape;
    std::vector<char> bytes;
    void (*write)(SafetensorsWriter&, const Held&);
  };
  struct Loop {
    std::vector<Held> held;
    bool onLastTrip = false;
  };

  /// Another signal stops the program at once, but not within a second: `timeout` and job launchers send each twice.
  static void noteSignal(int number) {
    static std::atomic<double> first = 0;
    std::signal(SIGPIPE, SIG_IGN);
    if (stopSignal == 0) first = steadySeconds();
    stopSignal = number;
    if (first > 0 && steadySeconds() > first + 1) std::signal(number, SIG_DFL), std::raise(number);
  }

  [[nodiscard]] bool finished() const {
    return position_[0] >= position_[1] &&
           std::all_of(loops_.begin(), loops_.end() - 1, [](const Loop& loop) { return loop.onLastTrip; });
  }

  std::array<void (*)(int), 2> earlierHandlers_{};
  std::string path_, dtype_, precision_;
  double seconds_ = 0, savedAt_ = 0;
  StateReader<SafetensorsFile> reader_;  // open until the innermost loop has been restored
  SafetensorsWriter writer_;
  std::vector<Loop> loops_;
  std::array<int64_t, 2> position_{};  // of the loop that began last: trips done, and trips in all
  bool innermost_ = false, listening_ = false;
};

}  // namespace wick::rt
