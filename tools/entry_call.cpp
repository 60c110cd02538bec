#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/staging/entry_signatures.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/proto/files.hpp>
#include <wick/tools/entry_call.hpp>
#include <wick/tools/imported.hpp>
#include <wick/tools/stage.hpp>

namespace wick::core::tools {
namespace {

/// In the order of their numbers in the C interface, which start at 1.
constexpr std::array passableTypes{float32, float64, int32, int64, uint8, boolean};

std::filesystem::path weightsFor(const Invocation& invocation, const Reply& library, const Cache& cache) {
  if (!invocation.request.weightsFile.empty() || library.weights.empty()) return invocation.request.weightsFile;
  return cachedWeights(library, cache);
}

}  // namespace

EntryCall::EntryCall(const Invocation& invocation, const Reply& library, const Cache& cache)
    : signature_(chooseEntryPoint(signaturesOfWords(library.entryPoints),
                                  isImported(invocation.request.source) ? "" : invocation.request.entryPoint)),
      library_(compileProgram(library.text, library.command, cache), invocation.request.prefix,
               weightsFor(invocation, library, cache)) {}

std::map<size_t, Array> EntryCall::readInputs(const std::vector<std::string>& pairs) const {
  std::vector<std::string> names;
  names.reserve(signature_.inputs.size());
  for (const Input& input : signature_.inputs) names.push_back(quote(input.name));
  std::map<size_t, Array> arrays;
  for (const std::string& pair : pairs) {
    const auto [name, file] = splitAtEquals(pair);
    const size_t position = std::ranges::find(names, quote(name)) - names.begin();
    if (position == names.size())
      throw Error(Line(), "--input: there is no input " + quote(name),
                  fmt::format("they are {}", fmt::join(names, ", ")));
    if (!arrays.emplace(position, onnx::proto::readArray(file, signature_.inputs[position].dtype)).second)
      throw Error("--input: " + quote(name) + " is given twice");
  }
  return arrays;
}

void EntryCall::prepare(std::vector<Array> inputs) {
  inputs_ = std::move(inputs);
  passed_.clear();
  for (const Array& array : inputs_) {
    if (array.shape.size() > rt::mostAxes)
      throw Error(fmt::format("{} has more than {} axes", array.name, rt::mostAxes));
    const auto code = std::ranges::find(passableTypes, array.type.dtype()) - passableTypes.begin() + 1;
    passed_.push_back({array.bytes->data(), static_cast<int32_t>(code), static_cast<int32_t>(array.shape.size()), {}});
    std::ranges::copy(array.shape, passed_.back().shape);
  }
  room_.resize(signature_.outputs.size());
  returned_.resize(signature_.outputs.size());
}

rt::Status EntryCall::tryCall() { return library_.call(signature_.name.c_str(), passed_, returned_, message_); }

void EntryCall::call() {
  rt::Status status = tryCall();
  if (status == rt::Status::outputTooSmall) {
    for (size_t i = 0; i < room_.size(); ++i) {
      room_[i].resize(returned_[i].bytes);
      returned_[i] = {room_[i].data(), room_[i].size(), 0, 0, 0, {}};
    }
    status = tryCall();
  }
  if (status != rt::Status::ok) throw Error(message_.message);
}

std::vector<Array> EntryCall::outputs() const {
  std::vector<Array> arrays;
  for (const rt::OutputTensor& each : returned_) {
    const size_t i = arrays.size();
    arrays.push_back({signature_.outputs[i], onnx::proto::ElementType::of(passableTypes.at(each.dtype - 1)),
                      Integers(each.shape, each.shape + each.rank),
                      std::make_shared<std::string>(room_[i], 0, each.bytes)});
  }
  return arrays;
}

std::string typeText(const Array& array) {
  return fmt::format("{}[{}]", array.type.name(), fmt::join(array.shape, ", "));
}

}  // namespace wick::core::tools
