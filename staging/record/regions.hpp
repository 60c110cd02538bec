#pragma once

#include <wick/staging/record/trace.hpp>

#include <functional>
#include <vector>

// Branches and loops over plain graph values. The typed forms in control_flow.hpp, and the transforms, are built on
// these.

namespace wick::core {

/// Stages a region's body and returns its results.
using Body = std::function<std::vector<Value>()>;

/// Records a branch, and returns what the arms return. Variables that either arm assigns are updated.
std::vector<Value> recordBranch(Value predicate, const Body& whenTrue, const Body& whenFalse);

/// Records a region that derivatives run again instead of saving from, and returns what it returns. Variables that it
/// assigns are updated.
std::vector<Value> recordCheckpoint(const Body& body);

/// A new variable from outside the regions opened since `depth` were open, for when only they can tell its type.
/// `initial` is staged there too.
std::shared_ptr<Variable> declareOutside(size_t depth, const std::function<Value()>& initial,
                                         std::vector<size_t> varying = {});

/// Records a loop: its body is whatever is staged between construction and `close`. Variables that the body assigns are
/// carried from trip to trip.
class LoopRecorder {
 public:
  /// `control` is the number of trips, or a bool that says whether to make the first.
  explicit LoopRecorder(Value control);

  /// The number of trips made before this one.
  Value trip() const { return trip_; }
  RegionId body() const { return body_.id(); }
  /// Ends the body. With a bool control, `again` says whether to make another trip. Returns the number of trips made.
  Value close(Value again = {});

 private:
  Value control_;
  OpenRegion body_;
  Value trip_;
};

}  // namespace wick::core
