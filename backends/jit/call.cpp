#include <wick/backends/jit/specializations.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

namespace wick::core::detail {
namespace {

/// Each call in the process has the next number for its seed.
std::atomic<int64_t> jitCalls = 0;

int32_t interfaceCode(DType dtype) {
  return dtype == float32   ? rt::dtypeCode<float>
         : dtype == float64 ? rt::dtypeCode<double>
         : dtype == int32   ? rt::dtypeCode<int32_t>
         : dtype == int64   ? rt::dtypeCode<int64_t>
         : dtype == uint8   ? rt::dtypeCode<uint8_t>
                            : rt::dtypeCode<bool>;
}

rt::InputTensor asInput(const HostView& view) {
  rt::InputTensor input{view.data(), interfaceCode(view.dtype()), static_cast<int32_t>(view.shape().size()), {}};
  std::ranges::copy(view.shape(), input.shape);
  return input;
}

bool overlaps(const HostView& view, const void* data, size_t bytes) {
  const auto ours = reinterpret_cast<uintptr_t>(data), theirs = reinterpret_cast<uintptr_t>(view.data());
  return ours < theirs + view.size() * view.dtype().bytes() && theirs < ours + bytes;
}

}  // namespace

/// Where a result goes: into an array, or else into the caller's memory.
struct JitCall::Place {
  HostArray* array = nullptr;
  void* data = nullptr;
  size_t bytes = 0;
  std::optional<HostArray> detour = {};  ///< It gets the result first, if the place is also an argument.

  HostArray* written() { return detour ? &*detour : array; }
};

JitCall::JitCall(const void* types, size_t argumentCount) {
  constexpr size_t usualRank = 4;
  key_.reserve(1 + argumentCount * (2 + usualRank));
  key_.push_back(reinterpret_cast<intptr_t>(types));
  arguments_.reserve(argumentCount);
}

JitCall::~JitCall() = default;

void JitCall::addArray(const HostView& array) {
  key_.push_back(interfaceCode(array.dtype()));
  key_.push_back(std::ssize(array.shape()));
  key_.insert(key_.end(), array.shape().begin(), array.shape().end());
  arguments_.push_back(array);
}

void JitCall::specialize(Specializations& specializations, const JitBody& body) {
  try {
    specialization_ = specializations.get(key_, arguments_, body);
  } catch (const Error& error) {
    failWith(error.what());
  }
  places_.reserve(specialization_->results.size());
}

JitCall::Place& JitCall::nextPlace(const void* data, size_t bytes) {
  Place& place = places_.emplace_back();
  if (std::ranges::any_of(arguments_, [&](const HostView& each) { return overlaps(each, data, bytes); }))
    place.detour.emplace();
  return place;
}

void JitCall::addPlace(HostArray& array) { nextPlace(array.data(), array.capacity_).array = &array; }

void JitCall::addPlace(std::vector<HostArray>& group) {
  if (const size_t length = specialization_->groups[nextGroup_++]; group.size() != length)
    replacedGroups_.push_back(std::exchange(group, std::vector<HostArray>(length)));
  for (HostArray& array : group) addPlace(array);
}

void JitCall::addPlace(void* data, size_t count, DType dtype) {
  if (const DType given = specialization_->results[places_.size()].dtype; given != dtype)
    failWith(fmt::format("jit: result {} is {}, and its place holds {}", places_.size(), given.name(), dtype.name()));
  const size_t bytes = count * dtype.bytes();
  Place& place = nextPlace(data, bytes);
  place.data = data;
  place.bytes = bytes;
}

void JitCall::run() {
  const auto& results = specialization_->results;
  const int64_t seed = jitCalls.fetch_add(1, std::memory_order_relaxed);
  std::vector<rt::InputTensor> inputs;
  inputs.reserve(arguments_.size() + 1);
  for (const HostView& argument : arguments_) inputs.push_back(asInput(argument));
  inputs.push_back(asInput({&seed, {}}));

  std::vector<rt::OutputTensor> outputs(places_.size());
  const auto offer = [&](size_t i, const std::optional<HostShape>& shape) {
    HostArray* array = places_[i].written();
    if (array != nullptr && shape) array->become(*shape, results[i].dtype);
    outputs[i].data = array != nullptr ? array->data() : places_[i].data;
    outputs[i].capacity = array != nullptr ? array->capacity_ : places_[i].bytes;
  };
  for (size_t i = 0; i < outputs.size(); ++i) offer(i, results[i].shape);

  // A result whose shape depends on values may turn out too large. The library then says how large, and runs again.
  for (rt::Status status = rt::Status::outputTooSmall; status != rt::Status::ok;) {
    rt::Message message;
    status = specialization_->library->call(Specialization::entryPoint, inputs, outputs, message);
    if (status != rt::Status::ok && status != rt::Status::outputTooSmall) failWith(message.message);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (const int64_t each = results[i].dtype.bytes(); !places_[i].array && outputs[i].bytes != places_[i].bytes)
        failWith(fmt::format("jit: result {} has {} elements, and its place has {}", i, outputs[i].bytes / each,
                             places_[i].bytes / each));
      if (!results[i].shape) offer(i, std::span<const int64_t>(outputs[i].shape, outputs[i].rank));
    }
  }

  for (Place& place : places_) {
    if (!place.detour) continue;
    const HostArray& result = *place.detour;
    if (place.array != nullptr) place.array->become(result.shape(), result.dtype());
    void* data = place.array != nullptr ? place.array->data() : place.data;
    if (result.size() > 0) std::memcpy(data, result.data(), result.size() * result.dtype().bytes());
  }
}

void JitCall::failWith(const std::string& message) const {
  std::vector<std::string> types;
  types.reserve(arguments_.size());
  for (const HostView& each : arguments_)
    types.push_back(fmt::format("{}[{}]", each.dtype().name(), fmt::join(each.shape(), ", ")));
  throw Error(fmt::format("{}\n  note: in a jitted function, called with ({})", message, fmt::join(types, ", ")));
}

}  // namespace wick::core::detail
