#pragma once

#include <wick/tensor/onnx/step.hpp>

// The staged loop behind both Loop and Scan.

namespace wick::core::onnx {

/// When a loop runs. At least one of the two is given.
struct Trips {
  std::optional<Dim> most = {};
  std::optional<Datum> condition = {};  ///< Whether to make the first. With it, each trip says whether to make another.
};

/// Stages one trip, given its number and the carried values. It returns whether to go on, if the loop has a condition,
/// then the next carried values, and then one row for each stacked result.
using TripBody = std::function<Data(const Dim& trip, const Data& carried)>;

/// Returns the last carried values, and then the stacked rows.
///
/// ONNX does not say which sizes change from trip to trip, or whether the condition ever does. So the body is staged as
/// if none did, and staged again for as long as that shows otherwise. `plan` keeps what was found.
Data repeated(const Step& step, LoopPlan& plan, const Trips& trips, const Data& initial, const TripBody& body);

/// The tensor for a value that enters or leaves a staged region, which a sequence cannot do.
Value crossingValue(const Datum& datum);

}  // namespace wick::core::onnx
