#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <random>
#include <set>
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tools/bench.hpp>

namespace wick::core::tools {
namespace {

using NamedSizes = std::map<std::string, int64_t>;

constexpr size_t mostTimedCalls = 10'000'000;

/// From the files, and from `--size`.
NamedSizes sizesFor(const Invocation& invocation, const std::vector<Input>& inputs,
                    const std::map<size_t, Array>& given) {
  NamedSizes sizes;
  std::set<std::string> names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t axis = 0; axis < inputs[i].shape.size(); ++axis) {
      const auto* name = std::get_if<std::string>(&inputs[i].shape[axis]);
      if (name == nullptr) continue;
      names.insert(quote(*name));
      if (given.contains(i) && axis < given.at(i).shape.size()) sizes.emplace(*name, given.at(i).shape[axis]);
    }
  }
  for (const std::string& pair : invocation.timing.sizes) {
    const auto [name, number] = splitAtEquals(pair);
    if (!names.contains(quote(name)))
      throw Error(Line(), "--size: no input has the size " + quote(name),
                  names.empty() ? "" : fmt::format("the sizes are {}", fmt::join(names, ", ")));
    if (const int64_t size = std::stoll(number); sizes.emplace(name, size).first->second != size)
      throw Error(fmt::format("--size: {} is {} already", quote(name), sizes[name]));
  }
  return sizes;
}

template <class T>
void fillWithNormals(std::string& bytes) {
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run times the same input
  std::normal_distribution<T> normal;
  for (size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    const T value = normal(random);
    std::memcpy(&bytes[at], &value, sizeof(T));
  }
}

/// Integers are zeros, since those are valid as indices.
Array madeUp(const Input& input, const NamedSizes& sizes) {
  Array array{input.name, onnx::proto::ElementType::of(input.dtype)};
  for (const Input::Extent& extent : input.shape) {
    const auto* name = std::get_if<std::string>(&extent);
    array.shape.push_back(name == nullptr ? std::get<int64_t>(extent) : sizes.contains(*name) ? sizes.at(*name) : 1);
  }
  if (array.count() > INT32_MAX)
    throw Error(fmt::format("{} is too large to make up: {}", quote(input.name), typeText(array)));
  const auto bytes = std::make_shared<std::string>(array.count() * input.dtype.bytes(), '\0');
  if (input.dtype == float32) fillWithNormals<float>(*bytes);
  if (input.dtype == float64) fillWithNormals<double>(*bytes);
  array.bytes = bytes;
  return array;
}

/// The milliseconds that each call took, sorted. There is one at least.
std::vector<double> timesOver(double seconds, EntryCall& entry) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  const auto first = Clock::now();
  do {
    const auto start = Clock::now();
    entry.call();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  } while (std::chrono::duration<double>(Clock::now() - first).count() < seconds && times.size() < mostTimedCalls);
  std::ranges::sort(times);
  return times;
}

}  // namespace

void bench(const Invocation& invocation, EntryCall& entry) {
  const std::vector<Input>& declared = entry.signature().inputs;
  const std::map<size_t, Array> given = entry.readInputs(invocation.inputs);
  const NamedSizes sizes = sizesFor(invocation, declared, given);
  std::vector<Array> inputs;
  std::string report;
  for (const Input& input : declared) {
    const bool hasFile = given.contains(inputs.size());
    inputs.push_back(hasFile ? given.at(inputs.size()) : madeUp(input, sizes));
    report += fmt::format("{}: {}{}\n", onnx::printable(input.name), typeText(inputs.back()),
                          hasFile                    ? ""
                          : input.dtype.isFloating() ? ", random"
                                                     : ", zeros");
  }
  entry.prepare(std::move(inputs));
  const double first = timesOver(0, entry)[0];
  timesOver(invocation.timing.seconds / 4, entry);  // to warm up
  const std::vector<double> times = timesOver(invocation.timing.seconds, entry);
  fmt::print("{}calls: {}\nmedian: {:.4g} ms\n99th percentile: {:.4g} ms\n", report, times.size(),
             percentile(times, 50), percentile(times, 99));
  fmt::print("least: {:.4g} ms\nmost: {:.4g} ms\nfirst call: {:.4g} ms\n", times.front(), times.back(), first);
  if (times.size() < 100)
    fmt::print(stderr, "With under 100 calls the 99th percentile is the most. Raise --seconds.\n");
}

}  // namespace wick::core::tools
