#pragma once

#include <wick/backends/jit/host_array.hpp>
#include <wick/backends/jit/options.hpp>
#include <wick/staging/error.hpp>
#include <wick/staging/graph/id.hpp>

#include <forward_list>
#include <functional>

// One call of a jitted function, once its arguments and results have been taken apart into lists.

namespace wick::core::detail {

struct Specialization;
class Specializations;

std::shared_ptr<Specializations> makeSpecializations(const JitOptions& options, Line line);
JitCounts countsOf(Specializations& specializations);

/// What the function returned while it was staged.
struct JitResults {
  std::vector<Value> leaves;
  std::vector<size_t> groups;  ///< The length of each part that the caller gets as a vector.
};

/// Stages the function, from a value for each leaf of the arguments.
using JitBody = std::function<JitResults(const Value*)>;

/// Its steps are: add the arguments, specialise, add a place for each result, and run.
class JitCall {
 public:
  /// `types` is an address that stands for the staged types of the arguments.
  JitCall(const void* types, size_t argumentCount);
  JitCall(const JitCall&) = delete;
  JitCall& operator=(const JitCall&) = delete;
  ~JitCall();

  void addArray(const HostView& array);
  void addInteger(int64_t value) { addArray({&integers_.emplace_front(value), {}}); }
  /// Notes how many elements a vector of arguments has.
  void addLength(size_t length) { key_.push_back(static_cast<int64_t>(length)); }

  void specialize(Specializations& specializations, const JitBody& body);

  void addPlace(HostArray& array);
  void addPlace(std::vector<HostArray>& group);
  /// Memory of the caller's, which must have just the room for the result.
  void addPlace(void* data, size_t count, DType dtype);

  void run();

 private:
  struct Place;

  Place& nextPlace(const void* data, size_t bytes);
  [[noreturn]] void failWith(const std::string& message) const;

  std::vector<int64_t> key_;
  std::vector<HostView> arguments_;
  std::forward_list<int64_t> integers_;
  std::shared_ptr<Specialization> specialization_;
  std::vector<Place> places_;
  size_t nextGroup_ = 0;
  std::vector<std::vector<HostArray>> replacedGroups_;  ///< which may be arguments too
};

}  // namespace wick::core::detail
