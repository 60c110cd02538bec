#pragma once

#include <wick/runtime/cuda/watchdog.cuh>
#include <wick/runtime/gpu/tape.hpp>
#include <wick/runtime/ranks/world.hpp>

#include <nccl.h>

namespace wick::rt {

/// Stops the program unless a call to NCCL succeeded.
inline void check(ncclResult_t status, const char* action) {
  if (status != ncclSuccess)
    fail(std::string("NCCL failed to ").append(action).append(": ").append(ncclGetErrorString(status)));
}

/// Gives each rank of a machine a GPU of its own. Where the launcher shows it just one, that is it.
inline void useOwnGpu(const World& world) {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0)
    check(cudaSetDevice(world.localRank() % count), "choose a GPU");
}

/// The collectives of a `World` for tensors on its GPUs. Buckets are summed on a stream of their own, beside the
/// backward pass.
class Nccl {
 public:
  using Shape = World::Shape;

  Nccl(Gpu& gpu, World& world)
      : gpu_(gpu), size_(world.size()), watchdog_(world.patience(), world.waitedTooLong("NCCL")) {
    ncclUniqueId id{};
    if (world.leads()) check(ncclGetUniqueId(&id), "start");
    world.broadcast(0, {sizeof id}, reinterpret_cast<uint8_t*>(&id));
    check(cudaStreamCreateWithFlags(side_.out(), cudaStreamNonBlocking), "create a stream");
    queue("join the ranks, each of which needs a GPU of its own", gpu_.stream(), [&](cudaStream_t) {
      return ncclCommInitRank(&ranks_, static_cast<int>(size_), id, static_cast<int>(world.rank()));
    });
  }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl() { std::uncaught_exceptions() > 0 ? ncclCommAbort(ranks_) : ncclCommDestroy(ranks_); }

  template <class T>
  void allReduce(int64_t how, Shape shape, T* elements) {
    const ncclRedOp_t op = how == World::sum ? ncclSum : how == World::maximum ? ncclMax : ncclMin;
    queue("reduce", gpu_.stream(), [&](cudaStream_t stream) {
      return ncclAllReduce(elements, elements, World::countOf(shape), typeOf<T>(), op, ranks_, stream);
    });
  }

  template <class T>
  void broadcast(int64_t root, Shape shape, T* elements) {
    queue("broadcast", gpu_.stream(), [&](cudaStream_t stream) {
      return ncclBroadcast(elements, elements, World::countOf(shape), typeOf<T>(), static_cast<int>(root), ranks_,
                           stream);
    });
  }

  template <class T>
  void allGather(const T* part, Shape shape, T* whole) {
    queue("gather", gpu_.stream(), [&](cudaStream_t stream) {
      return ncclAllGather(part, whole, World::countOf(shape) / size_, typeOf<T>(), ranks_, stream);
    });
  }

  template <class T>
  void reduceScatter(const T* whole, Shape shape, T* part) {
    queue("scatter", gpu_.stream(), [&](cudaStream_t stream) {
      return ncclReduceScatter(whole, part, World::countOf(shape), typeOf<T>(), ncclSum, ranks_, stream);
    });
  }

  template <class T>
  void pack(int64_t number, bool last, bool counts, Shape shape, T* elements) {
    Bucket& bucket = buckets_.try_emplace(number, gpu_).first->second;
    if (std::exchange(bucket.sent, last)) bucket.bytes.clear();
    const int64_t bytes = sizeof(T) * World::countOf(shape);
    char* const into = bucket.bytes.extend(bytes);
    counts ? gpu_.copy(into, reinterpret_cast<const char*>(elements), bytes) : gpu_.zero(into, bytes);
    if (!last) return;
    char* const first = bucket.bytes.at(bucket.taken = 0, 0);
    follow(side_, gpu_.stream(), bucket.filled);
    queue("reduce", side_, [&](cudaStream_t stream) {
      return ncclAllReduce(first, first, bucket.bytes.size() / sizeof(T), typeOf<T>(), ncclSum, ranks_, stream);
    });
    check(cudaEventRecord(bucket.summed, side_), "record an event");
  }

  template <class T>
  void unpack(int64_t number, Shape shape, T* elements) {
    Bucket& bucket = buckets_.at(number);
    if (bucket.taken == 0) check(cudaStreamWaitEvent(gpu_.stream(), bucket.summed, 0), "wait for an event");
    const int64_t bytes = sizeof(T) * World::countOf(shape);
    bucket.bytes.read(std::exchange(bucket.taken, bucket.taken + bytes), reinterpret_cast<char*>(elements), bytes);
  }

 private:
  struct Bucket {
    explicit Bucket(Gpu& gpu) : bytes(gpu) {
      for (auto* event : {&filled, &summed})
        check(cudaEventCreateWithFlags(event->out(), cudaEventDisableTiming), "create an event");
    }

    TapeOnDevice<char, Gpu, DeviceArena> bytes;
    Owned<cudaEvent_t, cudaEventDestroy> filled, summed;
    int64_t taken = 0;
    bool sent = false;
  };

  template <class T>
  static ncclDataType_t typeOf() {
    if constexpr (std::is_floating_point_v<T>)
      return sizeof(T) == 4 ? ncclFloat32 : ncclFloat64;
    else
      return sizeof(T) == 1 ? ncclUint8 : sizeof(T) == 4 ? ncclInt32 : ncclInt64;
  }

  template <class Call>
  void queue(const char* action, cudaStream_t stream, const Call& call) {
    watchdog_.watch(stream == gpu_.stream() ? 0 : 1, stream, [&] { check(call(stream), action); });
  }

  static void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
    check(cudaEventRecord(event, earlier), "record an event");
    check(cudaStreamWaitEvent(later, event, 0), "wait for an event");
  }

  Gpu& gpu_;
  int64_t size_;
  Watchdog watchdog_;
  ncclComm_t ranks_ = nullptr;
  Owned<cudaStream_t, cudaStreamDestroy> side_;
  std::map<int64_t, Bucket> buckets_;
};

}  // namespace wick::rt
