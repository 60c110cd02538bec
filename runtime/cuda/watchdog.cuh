#pragma once

#include <wick/runtime/cuda/launch.cuh>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace wick::rt {

WICK_KERNEL markFinished(int64_t* finished, int64_t count) { *finished = count; }

/// Ends the process when work on one of two streams stands still. The host is then stuck in some call to CUDA, which
/// has no time limit, so another thread watches the counts that the streams write into the host's memory.
class Watchdog {
 public:
  Watchdog(double seconds, std::string complaint) : seconds_(seconds), complaint_(std::move(complaint)) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() {
    mutex_.lock(), done_ = true, mutex_.unlock();
    wake_.notify_one();
    thread_.join();
  }

  /// Watches `queue` and the work that it puts on a stream. Each `lane`, 0 or 1, always has the same stream.
  template <class Queue>
  void watch(int lane, cudaStream_t stream, const Queue& queue) {
    mutex_.lock(), ++started_[lane], mutex_.unlock();
    queue();
    markFinished<<<1, 1, 0, stream>>>(finishedOnDevice_ + lane, started_[lane]);
    check(cudaGetLastError(), "launch a kernel");
  }

 private:
  using Counts = std::array<int64_t, 2>;

  void run() {
    std::unique_lock lock(mutex_);
    Counts before{};
    double stillFor = 0;  // in ticks and not by the clock, so a job that was suspended as a whole goes on
    while (!wake_.wait_for(lock, std::chrono::seconds(1), [&] { return done_; })) {
      const Counts now{finished_[0], finished_[1]};
      stillFor = now == started_ || now != before ? 0 : stillFor + 1;
      before = now;
      if (stillFor > seconds_) std::_Exit(report(Failure(complaint_)));
    }
  }

  double seconds_;
  std::string complaint_;
  PinnedBlock block_{sizeof(Counts)};
  const volatile int64_t* finished_ = (new (block_.data()) Counts{})->data();
  int64_t* finishedOnDevice_ = static_cast<int64_t*>(block_.onDevice());
  std::mutex mutex_;  // guards the next two
  Counts started_{};
  bool done_ = false;
  std::condition_variable wake_;
  std::thread thread_{[this] { run(); }};
};

}  // namespace wick::rt
