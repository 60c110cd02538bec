#pragma once

#include <wick/backends/tune/subject.hpp>
#include <wick/codegen/toolchain/cache.hpp>

namespace wick::core::tuning {

/// A schedule, and what came of it. With none it is the backend's own choice.
struct Candidate {
  std::optional<Schedule> schedule;
  std::filesystem::path program = {};
  double seconds = 0;
  std::string fault = {};  ///< Why it does not count, if it does not.
};

/// Compiles and runs the candidates for one kernel, each in a child process with a time limit.
class Bench {
 public:
  /// Runs the plain schedule, whose results all others must give.
  Bench(const Subject& subject, const Backend& backend, std::vector<Hardware> devices, const Cache& cache);

  const Candidate& plain() const { return plain_; }
  /// Compiles on all cores, and then checks and times on all devices.
  void measure(std::span<Candidate> candidates) const;
  /// Whether the second is clearly the faster, each time that the two run back to back on one device. Both get new
  /// times.
  bool isBeatenBy(Candidate& champion, Candidate& challenger) const;

 private:
  void compile(Candidate& candidate) const;
  void run(Candidate& candidate, size_t device, const char* mode) const;

  const Subject& subject_;
  const Backend& backend_;
  std::vector<Hardware> devices_;
  const Cache& cache_;
  TempDir folder_;
  double limit_ = 120;
  Candidate plain_{Schedule()};
};

}  // namespace wick::core::tuning
