#pragma once

#include <wick/tensor/onnx/datum.hpp>

// Ways to move a tensor's elements about. Each does so while staging if the tensor is followed and the result can be,
// and otherwise records Wick's op, which also reports what does not fit. Axes count from the front.

namespace wick::core::onnx {

/// One size may be -1.
Datum reshaped(const Datum& x, Shape shape);
Datum permuted(const Datum& x, const Integers& order);
Datum joined(const Data& parts, size_t axis);
Datum narrowed(const Datum& x, size_t axis, const Dim& start, const Dim& length);
/// Parts of these sizes, which must add up to that of the axis.
Data cutUp(const Datum& x, size_t axis, const Shape& sizes);
/// The slice at one position, without that axis. A negative position counts from the end.
Datum selected(const Datum& x, size_t axis, const Dim& position);
Datum broadcasted(const Datum& x, const Shape& shape);

/// `count` slices of x, of which number i is at `position(i)`. Nothing unless that can be done while staging.
std::optional<Datum> takenNow(const Datum& x, size_t axis, const Dim& count,
                              const std::function<int64_t(int64_t)>& position);

/// An axis of x counted from the front, where a negative one counts from the back.
size_t axisIn(const Datum& x, int64_t axis);

/// A size that the program reads from a tensor, checked not to be negative. Any other stays as it is spelled.
Dim validSize(const Dim& size);

}  // namespace wick::core::onnx
