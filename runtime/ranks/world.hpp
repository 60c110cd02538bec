#pragma once

#include <wick/runtime/clock.hpp>
#include <wick/runtime/fail.hpp>

#include <mpi.h>

#include <climits>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace wick::rt {

/// The processes of a job, which mpirun or Slurm started. A program that was started alone is the only one. All must
/// call the same collectives in the same order, with tensors of the same shapes.
class World {
 public:
  using Shape = std::initializer_list<int64_t>;
  enum Reduction : int64_t { sum, maximum, minimum };

  World() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    MPI_Comm_rank(machine, &localRank_);
    MPI_Comm_free(&machine);
    if (const char* seconds = std::getenv("WICK_RANK_SECONDS"); seconds != nullptr && std::atof(seconds) > 0)
      patience_ = std::atof(seconds);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// A rank that fails takes the others with it, once its message is out. They would wait for it in vain.
  ~World() {
    if (std::uncaught_exceptions() == 0 || stopsTogether || size_ == 1) {
      MPI_Finalize();
    } else {
      std::atexit([] { MPI_Abort(MPI_COMM_WORLD, 1); });
    }
  }

  /// Set once all ranks have agreed to stop.
  bool stopsTogether = false;

  [[nodiscard]] int64_t rank() const { return rank_; }
  [[nodiscard]] int64_t size() const { return size_; }
  /// Its number among the ranks of its machine.
  [[nodiscard]] int localRank() const { return localRank_; }
  /// Whether it is the one that writes logs and checkpoints.
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  /// The seconds that a rank waits for the others, and what it says when it gives up.
  [[nodiscard]] double patience() const { return patience_; }
  [[nodiscard]] std::string waitedTooLong(const char* what) const {
    return "rank " + std::to_string(rank_) + " has waited too long in " + what +
           ": another rank has stopped, or calls other collectives; $WICK_RANK_SECONDS sets how long";
  }

  /// Waits until all ranks have come here.
  void meet() {
    check(MPI_Ibarrier(MPI_COMM_WORLD, &request_));
    wait(request_, "saving a file");
  }

  template <class T>
  void allReduce(int64_t how, Shape shape, T* elements) {
    MPI_Op op = how == sum ? MPI_SUM : how == maximum ? MPI_MAX : MPI_MIN;
    check(MPI_Iallreduce(MPI_IN_PLACE, elements, countOf(shape), typeOf<T>(), op, MPI_COMM_WORLD, &request_));
    wait(request_, "allReduce");
  }

  template <class T>
  void broadcast(int64_t root, Shape shape, T* elements) {
    check(MPI_Ibcast(elements, countOf(shape), typeOf<T>(), static_cast<int>(root), MPI_COMM_WORLD, &request_));
    wait(request_, "broadcast");
  }

  /// In these two, `shape` is that of the result.
  template <class T>
  void allGather(const T* part, Shape shape, T* whole) {
    const int count = countOf(shape) / size_;
    check(MPI_Iallgather(part, count, typeOf<T>(), whole, count, typeOf<T>(), MPI_COMM_WORLD, &request_));
    wait(request_, "allGather");
  }
  template <class T>
  void reduceScatter(const T* whole, Shape shape, T* part) {
    check(MPI_Ireduce_scatter_block(whole, part, countOf(shape), typeOf<T>(), MPI_SUM, MPI_COMM_WORLD, &request_));
    wait(request_, "reduceScatter");
  }

  /// Copies a tensor into a bucket, or zeros unless it `counts`. After the `last`, the bucket is summed over the ranks
  /// while the program goes on.
  template <class T>
  void pack(int64_t number, bool last, bool counts, Shape shape, T* elements) {
    Bucket& bucket = buckets_[number];
    const size_t bytes = sizeof(T) * countOf(shape);
    if (bucket.bytes.size() <= bucket.filled + bytes) bucket.bytes.resize(bucket.filled + bytes + 1);
    char* const into = &bucket.bytes[bucket.filled];
    counts ? std::memcpy(into, elements, bytes) : std::memset(into, 0, bytes);
    bucket.filled += bytes;
    if (last) {
      const int count = countOf({static_cast<int64_t>(bucket.filled / sizeof(T))});
      bucket.filled = bucket.taken = 0;
      check(MPI_Iallreduce(MPI_IN_PLACE, bucket.bytes.data(), count, typeOf<T>(), MPI_SUM, MPI_COMM_WORLD,
                           &bucket.request));
    }
    // MPI moves data only while it is being called.
    for (auto& [each, sent] : buckets_) isDone(sent.request);
  }

  /// Takes the next tensor's sum out of a bucket.
  template <class T>
  void unpack(int64_t number, Shape shape, T* elements) {
    Bucket& bucket = buckets_[number];
    wait(bucket.request, "the sum of the gradients");
    std::memcpy(elements, &bucket.bytes[bucket.taken], sizeof(T) * countOf(shape));
    bucket.taken += sizeof(T) * countOf(shape);
  }

  static int countOf(Shape shape) {
    int64_t count = 1;
    for (const int64_t extent : shape) count *= extent;
    if (count > INT_MAX) fail("a collective cannot take 2^31 elements or more");
    return static_cast<int>(count);
  }

 private:
  struct Bucket {
    std::vector<char> bytes;
    size_t filled = 0, taken = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  template <class T>
  static MPI_Datatype typeOf() {
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
    return sizeof(T) == 1 ? MPI_UINT8_T : sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
  }

  void check(int status) const {
    if (status == MPI_SUCCESS) return;
    std::string cause(MPI_MAX_ERROR_STRING, ' ');
    int length = 0;
    MPI_Error_string(status, cause.data(), &length);
    fail("MPI failed on rank " + std::to_string(rank_) + ": " + cause.substr(0, length));
  }

  bool isDone(MPI_Request& request) const {
    int done = 0;
    check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    return done != 0;
  }

  void wait(MPI_Request& request, const char* what) const {
    for (const double start = steadySeconds(); !isDone(request);)
      if (steadySeconds() - start > patience_) fail(waitedTooLong(what));
  }

  int rank_ = 0, size_ = 1, localRank_ = 0;
  double patience_ = 1800;
  MPI_Request request_ = MPI_REQUEST_NULL;
  std::map<int64_t, Bucket> buckets_;
};

}  // namespace wick::rt
