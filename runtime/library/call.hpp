#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

#include <wick/runtime/library/status.hpp>
#include <wick/runtime/library/workspace.hpp>

namespace wick::rt {

/// One call of an entry point: it checks what the caller gave, and hands back the outputs. The template's parameters
/// are the structs of the C interface. The checks are inlined, since most of them concern constants.
template <class Input, class Output, class Error>
class Call {
 public:
  using Shape = std::initializer_list<int64_t>;

  /// The lists must outlive the call.
  Call(const char* name, std::initializer_list<const Input*> inputs, std::initializer_list<Output*> outputs,
       Error* error)
      : name_(name), inputs_(inputs), outputs_(outputs), error_(error) {}

  /// Runs a function of the context.
  template <class Context>
  Status run(std::type_identity_t<Context>* context, void (Context::*function)(Call&)) noexcept {
    return guarded(error_, [&] {
      if (context == nullptr) refuse("the context", "is null");
      const Workspace::Loan loan(context->workspace);
      if (!loan) refuse("the context", "is in use by another thread: give each thread its own");
      (context->*function)(*this);
      return fits_ ? Status::ok : Status::outputTooSmall;
    });
  }

  /// An input's extent along an axis, or 0 if it has none. `input` then tells what is wrong.
  [[nodiscard]] int64_t size(int position, int axis) const {
    const Input* given = inputs_.begin()[position];
    return given != nullptr && axis < given->rank ? given->shape[axis] : 0;
  }

  /// The same in a bucket, where the dispatcher has found it within these bounds. The compiler learns them too.
  [[nodiscard, gnu::always_inline]] int64_t size(int position, int axis, int64_t low, int64_t high) const {
    const int64_t extent = inputs_.begin()[position]->shape[axis];
    if (extent < low || extent > high) __builtin_unreachable();
    return extent;
  }

  /// The elements of an input that must have this shape. `declared` is how the header shows it.
  template <class T, bool onHost = true>
  [[gnu::always_inline]] const T* input(int position, const char* declared, Shape shape) const {
    const Input* given = inputs_.begin()[position];
    if (given == nullptr) refuse(declared, "is null");
    bool alike = given->dtype == dtypeCode<T> && given->rank == static_cast<int32_t>(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) alike = alike && given->shape[axis] == shape.begin()[axis];
    if (!alike) refuseAsOther(declared, *given, dtypeCode<T>, shape);
    const size_t bytes = bytesOf(shape, sizeof(T));
    if (bytes == SIZE_MAX) refuse(declared, "has an extent that is negative, or too many elements");
    if (bytes > 0 && given->data == nullptr) refuse(declared, "has null for its data");
    if (reinterpret_cast<uintptr_t>(given->data) % sizeof(T) != 0) refuse(declared, "has data that is not aligned");
    for (size_t i = 0; onHost && std::is_same_v<T, bool> && i < bytes; ++i)
      if (static_cast<const unsigned char*>(given->data)[i] > 1) refuse(declared, "holds a byte other than 0 or 1");
    return static_cast<const T*>(bytes > 0 ? given->data : given);  // even no elements need an address
  }

  /// Tells the caller an output's type and size, and notes whether there is room for it.
  template <class T>
  [[gnu::always_inline]] void expect(int position, const char* name, Shape shape) {
    Output* output = outputs_.begin()[position];
    if (output == nullptr) refuse(name, "is null");
    output->dtype = dtypeCode<T>;
    output->rank = static_cast<int32_t>(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) output->shape[axis] = shape.begin()[axis];
    output->bytes = bytesOf(shape, sizeof(T));
    if (output->bytes == SIZE_MAX) refuse(name, "would have a negative extent, or too many elements, for these inputs");
    if (output->data == nullptr && output->capacity > 0) refuse(name, "has a capacity, and null for its data");
    if (output->bytes > output->capacity) noteTooSmall(name, *output);
  }

  /// Whether every output has room.
  [[nodiscard]] bool fits() const { return fits_; }

  /// The caller's buffer for an output.
  template <class T>
  [[nodiscard]] T* room(int position) const {
    return static_cast<T*>(outputs_.begin()[position]->data);
  }

  /// Where to compute an output: in that buffer, unless it is empty, misaligned or overlaps another argument.
  template <class T>
  T* place(int position, T* own, size_t alignment = sizeof(T)) const {
    return isApart(position, alignment) ? room<T>(position) : own;
  }

  /// Copies an output's elements to the caller, or its one value.
  template <class T>
  void give(int position, const T* elements) {
    const Output* output = outputs_.begin()[position];
    if (output->bytes > 0 && output->data != elements) std::memmove(output->data, elements, output->bytes);
  }
  template <class T>
  void giveScalar(int position, T value) {
    std::memcpy(outputs_.begin()[position]->data, &value, sizeof(T));
  }

 private:
  /// SIZE_MAX if there can be no such tensor. Even in an empty one, no product of the extents overflows.
  [[gnu::always_inline]] static size_t bytesOf(Shape shape, int64_t bytes) {
    bool empty = false;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = shape.begin()[axis];
      empty = empty || extent == 0;
      if (extent < 0 || (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) || bytes > int64_t{1} << 46)
        return SIZE_MAX;
    }
    return empty ? 0 : static_cast<size_t>(bytes);
  }

  [[nodiscard]] bool isApart(int position, size_t alignment) const {
    constexpr size_t widths[] = {0, 4, 8, 4, 8, 1, 1};
    const Output* const* own = outputs_.begin() + position;
    const auto start = reinterpret_cast<uintptr_t>((*own)->data);
    const auto misses = [&](const void* data, size_t bytes) {
      return start + (*own)->bytes <= reinterpret_cast<uintptr_t>(data) ||
             reinterpret_cast<uintptr_t>(data) + bytes <= start;
    };
    bool apart = (*own)->bytes > 0 && start % alignment == 0;
    for (const Input* input : inputs_) {
      size_t bytes = widths[input->dtype];
      for (int32_t axis = 0; axis < input->rank; ++axis) bytes *= static_cast<size_t>(input->shape[axis]);
      apart = apart && misses(input->data, bytes);
    }
    for (const Output* const& other : outputs_) apart = apart && (&other == own || misses(other->data, other->bytes));
    return apart;
  }

  static std::string typeText(int32_t dtype, int64_t rank, const int64_t* shape) {
    constexpr const char* names[] = {"float32", "float64", "int32", "int64", "uint8", "bool"};
    std::string text = dtype >= 1 && dtype <= 6 ? names[dtype - 1] : "dtype " + std::to_string(dtype) + " ";
    if (rank < 0 || rank > mostAxes) return text + " of rank " + std::to_string(rank);
    text += '[';
    for (int64_t axis = 0; axis < rank; ++axis) text.append(axis > 0 ? ", " : "").append(std::to_string(shape[axis]));
    return text + ']';
  }

  [[gnu::cold, gnu::noinline]] void noteTooSmall(const char* name, const Output& output) {
    if (std::exchange(fits_, false) && error_ != nullptr)
      std::snprintf(error_->message, sizeof(error_->message), "%s: %s needs %zu bytes, and has room for %zu", name_,
                    name, output.bytes, output.capacity);
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* subject, const char* cause) const {
    throw Refusal(Status::invalidArgument, std::string(name_) + ": " + subject + " " + cause);
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuseAsOther(const char* declared, const Input& given, int32_t dtype,
                                                            Shape shape) const {
    std::string cause = "was given " + typeText(given.dtype, given.rank, given.shape);
    const auto rank = static_cast<int64_t>(shape.size());
    if (given.rank == rank) cause += ", and not " + typeText(dtype, rank, shape.begin());
    refuse(declared, cause.c_str());
  }

  const char* name_;
  std::initializer_list<const Input*> inputs_;
  std::initializer_list<Output*> outputs_;
  Error* error_;
  bool fits_ = true;
};

/// Whether a call by name is to this entry point. It must then have the right numbers of arguments.
inline bool isCallTo(const char* entryPoint, size_t inputs, size_t outputs, const char* name, size_t inputCount,
                     size_t outputCount) {
  if (std::strcmp(name, entryPoint) != 0) return false;
  if (inputCount == inputs && outputCount == outputs) return true;
  throw Refusal(Status::invalidArgument, std::string(name) + " takes " + std::to_string(inputs) + " inputs and " +
                                             std::to_string(outputs) + " outputs, and was given " +
                                             std::to_string(inputCount) + " and " + std::to_string(outputCount));
}

}  // namespace wick::rt
