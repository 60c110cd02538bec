#pragma once

#include <wick/runtime/clock.hpp>
#include <wick/runtime/fail.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <type_traits>
#include <vector>

namespace wick::rt {

/// The program in which the tuner tries one kernel. Its arguments are `record` or `check`, the file of results, and for
/// how many seconds to time the kernel.
class Trial {
 public:
  Trial(int argc, char** argv) {
    if (argc != 4) fail("usage: trial record|check FILE SECONDS");
    records_ = argv[1][0] == 'r';
    file_.reset(std::fopen(argv[2], records_ ? "wb" : "rb"));
    if (!file_) fail(std::string("cannot open ") + argv[2]);
    seconds_ = std::strtod(argv[3], nullptr);
  }

  /// Elements that are the same in every run, until the next call. Reals are positive, so that few functions give NaN,
  /// and integers lie below `limit`.
  template <class T>
  T* sample(int64_t count, int64_t limit) {
    T* const elements = room<T>(count);
    for (int64_t i = 0; i < count; ++i) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      const auto bits = static_cast<int64_t>(state_ >> 40);
      elements[i] = std::is_floating_point_v<T> ? static_cast<T>(0.25 + 0x1p-24 * static_cast<double>(bits))
                                                : static_cast<T>(bits % limit);
    }
    return elements;
  }

  /// Where a result is to be put for `verify`.
  template <class T>
  T* room(int64_t count) {
    scratch_.resize(std::max<size_t>(scratch_.size(), count));
    return reinterpret_cast<T*>(scratch_.data());
  }

  /// Writes that result to the file, or compares it with the file's. Sums may have been taken in another order.
  template <class T>
  void verify(int64_t count) {
    const T* const got = room<T>(count);
    const auto size = static_cast<size_t>(count);
    if (records_ && (std::fwrite(got, sizeof(T), size, file_.get()) != size || std::fflush(file_.get()) != 0))
      fail("cannot write the results");
    if (records_) return;
    const auto wanted =
        std::make_unique<T[]>(size);  // NOLINT(*-avoid-c-arrays): a vector of bools has no elements to read into
    if (std::fread(wanted.get(), sizeof(T), size, file_.get()) != size) fail("cannot read the results");
    double typical = 0;
    for (size_t i = 0; i < size; ++i)
      typical += std::isfinite(wanted[i]) ? std::fabs(wanted[i]) / static_cast<double>(count) : 0;
    const double tolerance = std::is_same_v<T, float> ? 1e-4 : std::is_same_v<T, double> ? 1e-11 : 0;
    for (size_t i = 0; i < size; ++i) {
      if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
      const auto exact = static_cast<double>(wanted[i]);
      if (tolerance == 0 ||
          !(std::fabs(static_cast<double>(got[i]) - exact) < tolerance * (std::fabs(exact) + typical)))
        fail("element " + std::to_string(i) + " differs from the plain schedule's");
    }
  }

  /// Says how many calls to make before the next `lap`, or 0 after printing the median seconds of one.
  int64_t lap() {
    const double now = steadySeconds();
    if (calls_ > 0 && now - lapStart_ < shortestLap && times_.empty()) {
      calls_ *= 2;
    } else if (calls_ > 0) {
      times_.push_back((now - lapStart_) / static_cast<double>(calls_));
      seconds_ -= now - lapStart_;
    }
    if (seconds_ <= 0 && times_.size() >= 3) {
      std::sort(times_.begin(), times_.end());
      std::printf("%.9g\n", times_[times_.size() / 2]);
      return 0;
    }
    lapStart_ = steadySeconds();
    return calls_ = std::max<int64_t>(calls_, 1);
  }

 private:
  static constexpr double shortestLap = 2e-4;

  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  bool records_;
  double seconds_, lapStart_ = 0;
  int64_t calls_ = 0;
  uint64_t state_ = 1;
  std::vector<double> scratch_, times_;
};

}  // namespace wick::rt
