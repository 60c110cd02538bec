#pragma once

#include <wick/staging/graph/dtype.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

// Plain arrays, which exist now: what a jitted function takes and gives. They are dense and row-major.

namespace wick::core {
namespace detail {

/// The C++ types that have a dtype.
template <class T>
concept HostElement = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, int32_t> ||
                      std::same_as<T, int64_t> || std::same_as<T, uint8_t> || std::same_as<T, bool>;

/// A vector, an array or a span of them.
template <class R>
concept HostElements = std::ranges::contiguous_range<R> && HostElement<std::ranges::range_value_t<R>>;

template <HostElement T>
inline constexpr DType hostDType = std::same_as<T, float>     ? float32
                                   : std::same_as<T, double>  ? float64
                                   : std::same_as<T, int32_t> ? int32
                                   : std::same_as<T, int64_t> ? int64
                                   : std::same_as<T, uint8_t> ? uint8
                                                              : boolean;

}  // namespace detail

/// The extents of a plain array: `{2, 3}`, or a vector of them. There are at most eight, and none is negative.
class HostShape {
 public:
  HostShape() = default;
  HostShape(std::initializer_list<int64_t> extents) : HostShape(std::span(extents.begin(), extents.size())) {}
  HostShape(const std::vector<int64_t>& extents) : HostShape(std::span(extents)) {}
  HostShape(std::span<const int64_t> extents);

  size_t size() const { return rank_; }
  int64_t operator[](size_t axis) const;
  const int64_t* begin() const { return extents_.data(); }
  const int64_t* end() const { return extents_.data() + rank_; }
  bool operator==(const HostShape& other) const = default;

 private:
  std::array<int64_t, 8> extents_{};
  size_t rank_ = 0;
};

/// Someone else's elements, with a shape. It copies nothing, so they must outlive it.
class HostView {
 public:
  HostView(const void* data, const HostShape& shape, DType dtype);
  template <detail::HostElement T>
  HostView(const T* data, const HostShape& shape) : HostView(data, shape, detail::hostDType<T>) {}
  /// It is an `Error` if the shape has another number of elements.
  template <detail::HostElements R>
  HostView(const R& elements, const HostShape& shape) : HostView(std::ranges::data(elements), shape) {
    requireSize(std::ranges::size(elements));
  }
  /// With one axis.
  template <detail::HostElements R>
  HostView(const R& elements) : HostView(std::ranges::data(elements), {std::ranges::ssize(elements)}) {}

  DType dtype() const { return dtype_; }
  const HostShape& shape() const { return shape_; }
  /// The number of elements.
  size_t size() const { return size_; }
  const void* data() const { return data_; }

  /// It is an `Error` unless T is the elements' type.
  template <detail::HostElement T>
  std::span<const T> elements() const {
    requireType(detail::hostDType<T>);
    return {static_cast<const T*>(data_), size_};
  }
  /// The only element.
  template <detail::HostElement T>
  T item() const {
    requireSize(1);
    return elements<T>()[0];
  }

 protected:
  void requireSize(size_t count) const;
  void requireType(DType dtype) const;

 private:
  const void* data_;
  HostShape shape_;
  DType dtype_;
  size_t size_ = 1;
};

namespace detail {
class JitCall;
}

/// An array that owns its elements, and is a view of them. A copy has its own.
class HostArray : public HostView {
 public:
  /// With no elements: float32[0].
  HostArray() noexcept;
  /// A copy of the elements.
  explicit HostArray(const HostView& view);
  HostArray(const HostArray& other) : HostArray(static_cast<const HostView&>(other)) {}
  HostArray(HostArray&& other) noexcept : HostArray() { swap(other); }
  HostArray& operator=(HostArray other) noexcept {
    swap(other);
    return *this;
  }
  ~HostArray() = default;

  static HostArray zeros(const HostShape& shape, DType dtype = float32);
  /// The shape, then row-major values, which are converted to `dtype` as C++ would.
  static HostArray fromData(const HostShape& shape, const std::vector<double>& values, DType dtype = float32);

  using HostView::data, HostView::elements;
  void* data() { return memory_.get(); }
  template <detail::HostElement T>
  std::span<T> elements() {
    requireType(detail::hostDType<T>);
    return {static_cast<T*>(data()), size()};
  }

 private:
  friend detail::JitCall;
  struct Free {
    void operator()(void* memory) const;
  };

  void swap(HostArray& other) noexcept;
  /// Takes another type, with elements that have no values yet. The memory is kept if there is enough.
  void become(const HostShape& shape, DType dtype);

  std::unique_ptr<void, Free> memory_;
  size_t capacity_ = 0;  ///< In bytes.
};

}  // namespace wick::core
