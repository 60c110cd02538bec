#pragma once

#include <wick/backends/jit/specialization.hpp>

#include <condition_variable>
#include <map>
#include <set>

namespace wick::core::detail {

/// Those of one jitted function that are loaded. Threads share it, and one that compiles holds up only those who want
/// the same specialisation.
class Specializations {
 public:
  Specializations(JitOptions options, Line line);

  /// The one for this key, which stands for all that staging can see of the arguments. It is made if need be, and stays
  /// loaded at least as long as the result lives.
  std::shared_ptr<Specialization> get(const std::vector<int64_t>& key, std::span<const HostView> arguments,
                                      const JitBody& body);

  JitCounts counts();

 private:
  struct Loaded {
    std::shared_ptr<Specialization> specialization;
    uint64_t lastUse;
  };

  std::shared_ptr<Specialization> add(const std::vector<int64_t>& key, std::shared_ptr<Specialization> made);

  const JitOptions options_;
  const Line line_;
  std::mutex staging_;  ///< The user's function runs on one thread at a time.
  std::mutex mutex_;    ///< For all that follows.
  std::condition_variable finished_;
  std::set<std::vector<int64_t>> underWay_;
  std::map<std::vector<int64_t>, Loaded> loaded_;
  uint64_t uses_ = 0;
  JitCounts counts_;
};

}  // namespace wick::core::detail
