#include <wick/backends/jit/host_array.hpp>
#include <wick/staging/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>

namespace wick::core {
namespace {

constexpr std::align_val_t cacheLine{64};
constexpr int64_t mostHostElements = int64_t{1} << 46;

std::string typeOfView(const HostView& view) {
  return fmt::format("{}[{}]", view.dtype().name(), fmt::join(view.shape(), ", "));
}

size_t elementsOfShape(const HostShape& shape) {
  size_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

template <class T>
void convertInto(HostArray& array, const std::vector<double>& values) {
  if (array.dtype() != detail::hostDType<T>) return;
  std::ranges::transform(values, array.elements<T>().begin(), [&](double value) {
    using Limits = std::numeric_limits<T>;
    const bool fits = value >= static_cast<double>(Limits::lowest()) && value < static_cast<double>(Limits::max()) + 1;
    if (array.dtype().isInteger() && !fits)
      throw Error(fmt::format("HostArray: {} is out of the range of {}", value, array.dtype().name()));
    return static_cast<T>(value);
  });
}

}  // namespace

HostShape::HostShape(std::span<const int64_t> extents) : rank_(extents.size()) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("the shape [{}] {}", fmt::join(extents, ", "), cause));
  };
  if (rank_ > extents_.size()) refuse(fmt::format("has more than the {} axes that an array can have", extents_.size()));
  int64_t count = 1;
  for (const int64_t extent : extents) {
    if (extent < 0) refuse("has a negative extent");
    if (__builtin_mul_overflow(count, std::max<int64_t>(extent, 1), &count) || count > mostHostElements)
      refuse("has too many elements");
  }
  std::ranges::copy(extents, extents_.begin());
}

int64_t HostShape::operator[](size_t axis) const {
  if (axis >= rank_) throw Error(fmt::format("the shape [{}] has no axis {}", fmt::join(*this, ", "), axis));
  return extents_[axis];
}

HostView::HostView(const void* data, const HostShape& shape, DType dtype)
    : data_(data), shape_(shape), dtype_(dtype), size_(elementsOfShape(shape)) {
  if (dtype != float32 && dtype != float64 && dtype != int32 && dtype != int64 && dtype != uint8 && dtype != boolean)
    throw Error(fmt::format("a host array holds numbers or bools, not {}", dtype.name()));
  if (data == nullptr && size_ > 0) throw Error(fmt::format("HostView: the data of {} is null", typeOfView(*this)));
}

void HostView::requireSize(size_t count) const {
  if (count != size_) throw Error(fmt::format("{} has {} elements, not {}", typeOfView(*this), size_, count));
}

void HostView::requireType(DType dtype) const {
  if (dtype != dtype_)
    throw Error(fmt::format("the elements of {} were asked for as {}\n  hint: ask for them as {}", typeOfView(*this),
                            dtype.cType(), dtype_.cType()));
}

void HostArray::Free::operator()(void* memory) const { ::operator delete(memory, cacheLine); }

HostArray::HostArray() noexcept : HostView(nullptr, {0}, float32) {}

HostArray::HostArray(const HostView& view) : HostArray() {
  become(view.shape(), view.dtype());
  if (capacity_ > 0) std::memcpy(data(), view.data(), capacity_);
}

HostArray HostArray::zeros(const HostShape& shape, DType dtype) {
  HostArray array;
  array.become(shape, dtype);
  if (array.capacity_ > 0) std::memset(array.data(), 0, array.capacity_);
  return array;
}

HostArray HostArray::fromData(const HostShape& shape, const std::vector<double>& values, DType dtype) {
  HostArray array;
  array.become(shape, dtype);
  array.requireSize(values.size());
  for (const auto convert : {convertInto<float>, convertInto<double>, convertInto<int32_t>, convertInto<int64_t>,
                             convertInto<uint8_t>, convertInto<bool>})
    convert(array, values);
  return array;
}

void HostArray::swap(HostArray& other) noexcept {
  std::swap<HostView>(*this, other);
  std::swap(memory_, other.memory_);
  std::swap(capacity_, other.capacity_);
}

void HostArray::become(const HostShape& shape, DType dtype) {
  if (const size_t bytes = elementsOfShape(shape) * dtype.bytes(); bytes > capacity_) {
    memory_.reset(::operator new(bytes, cacheLine));
    capacity_ = bytes;
  }
  HostView::operator=(HostView(data(), shape, dtype));
}

}  // namespace wick::core
