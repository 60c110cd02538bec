#include "library/loaded.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/runtime/io/safetensors_writer.hpp>

namespace wick::test {
namespace {

template <class T>
std::vector<double> widened(const std::string& bytes) {
  const auto* first = reinterpret_cast<const T*>(bytes.data());
  return {first, first + bytes.size() / sizeof(T)};
}

}  // namespace

Values Values::waves(const std::vector<int64_t>& shape, int seed) {
  std::vector<float> elements(std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies()));
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = static_cast<float>(std::sin(1.7 * static_cast<double>(i * (i % 5 + 1)) + seed));
  return of(shape, elements);
}

std::vector<double> Values::numbers() const {
  constexpr std::array readers{widened<float>,   widened<double>,  widened<int32_t>,
                               widened<int64_t>, widened<uint8_t>, widened<uint8_t>};
  return readers.at(dtype - 1)(bytes);
}

rt::InputTensor Values::view() const {
  rt::InputTensor tensor{bytes.data(), dtype, static_cast<int32_t>(shape.size()), {}};
  std::ranges::copy(shape, tensor.shape);
  return tensor;
}

double distance(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size()) return INFINITY;
  double most = 0;
  for (size_t i = 0; i < a.size(); ++i)
    most = std::isnan(a[i] - b[i]) ? INFINITY : std::max(most, std::abs(a[i] - b[i]));
  return most;
}

void writeWeights(const std::filesystem::path& path, const std::map<std::string, Values>& weights) {
  rt::SafetensorsWriter file;
  file.open(path, 200 * std::ssize(weights));
  for (const auto& [name, values] : weights)
    file.write(name, values.shape, reinterpret_cast<const float*>(values.bytes.data()));
  file.commit();
}

Options asLibrary(bool optimize, std::vector<Buckets> buckets) {
  return {.optimize = optimize, .library = LibraryOptions{.buckets = std::move(buckets)}};
}

Library::Library(const std::filesystem::path& path, std::string prefix) : prefix_(std::move(prefix)) { load(path); }

Library::Library(const Snippet& snippet, const Options& options)
    : source(generateSource(snippet, BackendCpu{{.blas = false}}, options)) {
  if (!options.optimize) std::ranges::replace(source.command.flags, "-O2", "-O0");  // which compiles sooner
  load(compile(source));
}

void Library::load(const std::filesystem::path& path) {
  setenv("WICK_POISON", "1", 1);
  setenv("WICK_STACK_MB", "8", 1);
  handle_ = dlopen(path.c_str(), RTLD_NOW);
  REQUIRE_MESSAGE(handle_ != nullptr, std::string(dlerror()));
}

void* Library::find(const std::string& name) const { return dlsym(handle_, (prefix_ + "_" + name).c_str()); }

Opened::Opened(Library& loaded, const std::string& weights)
    : library(loaded), status(library.invoke("open", weights.empty() ? nullptr : weights.c_str(), &model)) {
  if (status == Status::ok) status = library.invoke("create_context", model, &context);
}

Opened::~Opened() {
  reinterpret_cast<void (*)(void*)>(library.find("destroy_context"))(context);
  reinterpret_cast<void (*)(void*)>(library.find("close"))(model);
}

std::vector<Values> Opened::attempt(const std::string& entryPoint, const std::vector<Values>& inputs, size_t outputs) {
  std::vector<rt::InputTensor> views(inputs.size());
  std::ranges::transform(inputs, views.begin(), &Values::view);
  std::vector<rt::OutputTensor> rooms(outputs);
  const auto once = [&] {
    status = library.invoke("call", context, entryPoint.c_str(), views.data(), views.size(), rooms.data(), outputs);
  };
  once();
  std::vector<Values> results(outputs);
  for (size_t i = 0; i < outputs; ++i) {
    rt::OutputTensor& room = rooms[i];
    results[i] = {room.dtype, {room.shape, room.shape + room.rank}, std::string(room.bytes, '\xff')};
    room.data = results[i].bytes.data();
    room.capacity = room.bytes;
  }
  if (status == Status::outputTooSmall) once();
  return results;
}

std::vector<Values> Opened::call(const std::string& entryPoint, const std::vector<Values>& inputs, size_t outputs) {
  REQUIRE_MESSAGE(context != nullptr, library.message);
  std::vector<Values> results = attempt(entryPoint, inputs, outputs);
  REQUIRE_MESSAGE(status == Status::ok, library.message);
  REQUIRE(library.message.empty());
  return results;
}

std::vector<double> Opened::operator()(const std::string& entryPoint, const std::vector<Values>& inputs) {
  return call(entryPoint, inputs)[0].numbers();
}

std::string printedBy(const std::vector<std::string>& arguments, const std::filesystem::path& folder) {
  const Outcome outcome = capture({.arguments = arguments, .directory = folder});
  REQUIRE_MESSAGE(outcome.status == 0, arguments[0], ": ", outcome.err);
  return outcome.out;
}

}  // namespace wick::test
