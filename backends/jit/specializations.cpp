#include <wick/backends/jit/specializations.hpp>

#include <algorithm>

namespace wick::core::detail {

Specializations::Specializations(JitOptions options, Line line) : options_(std::move(options)), line_(line) {
  if (options_.maxLoaded == 0) throw Error(line, "jit: maxLoaded must be at least 1");
}

std::shared_ptr<Specialization> Specializations::get(const std::vector<int64_t>& key,
                                                     std::span<const HostView> arguments, const JitBody& body) {
  std::shared_ptr<Specialization> made, unloaded;  // unloading comes after the lock is released
  std::unique_lock lock(mutex_);
  for (;; finished_.wait(lock)) {
    if (const auto found = loaded_.find(key); found != loaded_.end()) {
      found->second.lastUse = ++uses_;
      return found->second.specialization;
    }
    if (underWay_.insert(key).second) break;
  }

  lock.unlock();
  std::exception_ptr failure;  // which is not kept: the next call tries again
  try {
    made = std::make_shared<Specialization>(arguments, body, options_, staging_, line_);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  underWay_.erase(key);
  finished_.notify_all();
  if (failure) std::rethrow_exception(failure);
  unloaded = add(key, made);
  return made;
}

// Gives the one that has to make room, if any.
std::shared_ptr<Specialization> Specializations::add(const std::vector<int64_t>& key,
                                                     std::shared_ptr<Specialization> made) {
  ++counts_.staged;
  counts_.compiled += made->wasCompiled ? 1 : 0;
  loaded_[key] = {std::move(made), ++uses_};
  if (loaded_.size() <= options_.maxLoaded) return nullptr;
  const auto oldest = std::ranges::min_element(loaded_, {}, [](const auto& each) { return each.second.lastUse; });
  return loaded_.extract(oldest).mapped().specialization;
}

JitCounts Specializations::counts() {
  const std::lock_guard lock(mutex_);
  return {counts_.staged, counts_.compiled, loaded_.size()};
}

std::shared_ptr<Specializations> makeSpecializations(const JitOptions& options, Line line) {
  return std::make_shared<Specializations>(options, line);
}

JitCounts countsOf(Specializations& specializations) { return specializations.counts(); }

}  // namespace wick::core::detail
