#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tensor/onnx/proto/files.hpp>
#include <wick/tools/verify.hpp>

namespace wick::core::tools {
namespace {

struct Finding {
  bool agrees;
  std::string text;
};

std::string indexText(const Integers& shape, int64_t position) {
  Integers index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return fmt::format("[{}]", fmt::join(index, ", "));
}

double realOf(const Literal& element) { return std::get<double>(convert(element, float64)); }

std::string elementText(const Literal& element) {
  const auto* integer = std::get_if<int64_t>(&element);
  return integer != nullptr ? std::to_string(*integer) : fmt::format("{:.9g}", realOf(element));
}

/// Integers must be equal. So must infinities, and a NaN goes only with a NaN.
Finding compared(const Array& actual, const Array& expected, const Invocation::Verification& limits) {
  if (actual.shape != expected.shape)
    return {false, fmt::format("the file has shape [{}]", fmt::join(expected.shape, ", "))};
  const bool floating = actual.type.dtype().value().isFloating();
  int64_t misses = 0, worst = 0;
  double largest = 0, worstExcess = 0;
  for (int64_t i = 0, count = actual.count(); i < count; ++i) {
    const double got = realOf(actual[i]), wanted = realOf(expected[i]);
    if (floating ? got == wanted || (std::isnan(got) && std::isnan(wanted)) : actual[i] == expected[i]) continue;
    const bool finite = std::isfinite(got) && std::isfinite(wanted);
    const double difference = finite ? std::abs(got - wanted) : HUGE_VAL;
    const double excess =
        floating && finite ? difference - limits.atol - limits.rtol * std::abs(wanted) : difference + 1;
    largest = std::max(largest, difference);
    misses += excess > 0 ? 1 : 0;
    if (excess > worstExcess) std::tie(worstExcess, worst) = std::pair(excess, i);
  }
  if (misses == 0) return {true, fmt::format("the largest difference is {:.2g}", largest)};
  return {false,
          fmt::format("{} of {} elements differ; the worst, at {}, is {} and should be {}", misses, actual.count(),
                      indexText(actual.shape, worst), elementText(actual[worst]), elementText(expected[worst]))};
}

/// By the position of their output. Every output also goes by output_0, output_1, ...
std::map<size_t, std::string> expectedFiles(const Invocation& invocation, const std::vector<std::string>& outputs) {
  std::vector<std::string> numbered, quoted;
  for (const std::string& name : outputs) {
    numbered.push_back(fmt::format("output_{}", numbered.size()));
    quoted.push_back(quote(name));
  }
  std::map<size_t, std::string> files;
  for (const std::string& pair : invocation.verification.expected) {
    const auto [name, file] = splitAtEquals(pair);
    size_t position = std::ranges::find(outputs, name) - outputs.begin();
    if (position == outputs.size()) position = std::ranges::find(numbered, name) - numbered.begin();
    if (position == outputs.size())
      throw Error(Line(), "--expect: there is no output " + quote(name),
                  fmt::format("they are {}", fmt::join(quoted, ", ")));
    if (!files.emplace(position, file).second) throw Error("--expect: " + quote(name) + " is given twice");
  }
  const std::vector<std::string> inData = filesInData(invocation, "output", numbered);
  for (const std::string& pair : inData) {
    const auto [name, file] = splitAtEquals(pair);
    files.emplace(std::ranges::find(numbered, name) - numbered.begin(), file);
  }
  if (files.empty())
    throw Error(Line(), "there is nothing to compare with",
                "add --expect NAME=FILE, or --data with a folder of output_0.npy, ...");
  return files;
}

std::vector<Array> allInputs(const Invocation& invocation, const EntryCall& entry) {
  std::vector<std::string> names;
  for (const Input& input : entry.signature().inputs) names.push_back(input.name);
  std::map<size_t, Array> given = entry.readInputs(invocation.inputs);
  given.merge(entry.readInputs(filesInData(invocation, "input", names)));
  std::vector<Array> inputs;
  for (const std::string& name : names) {
    if (!given.contains(inputs.size()))
      throw Error(Line(), fmt::format("the input {} has no file", quote(name)), "add --input " + name + "=FILE.npy");
    inputs.push_back(given[inputs.size()]);
  }
  return inputs;
}

}  // namespace

std::vector<std::string> filesInData(const Invocation& invocation, std::string_view kind,
                                     const std::vector<std::string>& names) {
  std::vector<std::string> pairs;
  const std::filesystem::path folder = invocation.verification.folder;
  for (size_t i = 0; i <= names.size() && !folder.empty(); ++i) {
    std::filesystem::path file = folder / fmt::format("{}_{}.npy", kind, i);
    if (!exists(file) && !exists(file.replace_extension(".pb"))) continue;
    if (i == names.size()) throw Error(fmt::format("{} is one {} more than there are", file.native(), kind));
    pairs.push_back(names[i] + "=" + file.native());
  }
  return pairs;
}

bool verify(const Invocation& invocation, EntryCall& entry) {
  const std::map<size_t, std::string> files = expectedFiles(invocation, entry.signature().outputs);
  entry.prepare(allInputs(invocation, entry));
  entry.call();
  const std::vector<Array> outputs = entry.outputs();
  std::string report;
  bool allAgree = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    report += fmt::format("{}: {}: ", onnx::printable(outputs[i].name), typeText(outputs[i]));
    if (!files.contains(i)) {
      report += "not checked\n";
      continue;
    }
    // A float64 reference is not rounded before it is compared.
    const DType dtype = outputs[i].type.dtype().value();
    const bool widens = dtype.isFloating() && !files.at(i).ends_with(".pb");
    const Finding finding =
        compared(outputs[i], onnx::proto::readArray(files.at(i), widens ? float64 : dtype), invocation.verification);
    report += fmt::format("{}: {}\n", finding.agrees ? "ok" : "FAILED", finding.text);
    allAgree = allAgree && finding.agrees;
  }
  fmt::print("{}", report);
  return allAgree;
}

}  // namespace wick::core::tools
