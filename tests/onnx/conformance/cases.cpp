#include "cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/codegen/generate.hpp>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/codegen/toolchain/process.hpp>
#include <wick/runtime/io/npy.hpp>
#include <wick/tensor/onnx/function.hpp>
#include <wick/tensor/onnx/model_file.hpp>
#include <wick/tensor/onnx/proto/files.hpp>

namespace wick::conformance {
namespace {

namespace fs = std::filesystem;
namespace proto = core::onnx::proto;

// Those of ONNX's own backend tests.
constexpr double relativeTolerance = 1e-3;
constexpr double absoluteTolerance = 1e-7;

/// PREFIX0SUFFIX, PREFIX1SUFFIX and so on, for as long as they exist.
std::vector<fs::path> numbered(const fs::path& folder, const std::string& prefix, const std::string& suffix) {
  std::vector<fs::path> paths;
  for (fs::path next; exists(next = folder / fmt::format("{}{}{}", prefix, paths.size(), suffix));)
    paths.push_back(next);
  return paths;
}

void collectOperators(const proto::Graph& graph, std::set<std::string>& operators) {
  for (const proto::Node& node : graph.nodes) {
    if (node.domain.empty()) operators.insert(node.type);
    for (const proto::Graph* subgraph : core::onnx::subgraphsOf(node)) collectOperators(*subgraph, operators);
  }
}

/// How one run is compared.
struct Comparison {
  bool elements;
  bool metNoise = false;  ///< The file has what rounding left of a zero, and the result is nearer to zero.
};

double realAt(const proto::Tensor& tensor, int64_t i) { return std::get<double>(convert(tensor[i], core::float64)); }

/// The rounding error of a float32 as large as the tensor's largest element.
double noiseOf(const proto::Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0, count = tensor.count(); i < count; ++i)
    if (std::isfinite(realAt(tensor, i))) largest = std::max(largest, std::abs(realAt(tensor, i)));
  return largest * std::numeric_limits<float>::epsilon();
}

/// Nothing if they agree.
std::string difference(const fs::path& file, const proto::Tensor& expected, Comparison& comparison) {
  const core::DType dtype = expected.type.dtype().value();
  rt::StoredFile stored(file);
  const rt::NpyArray header(stored, file);
  const char kind = dtype.isFloating() ? 'f' : dtype == core::boolean ? 'b' : dtype == core::uint8 ? 'u' : 'i';
  if (header.kind != kind || header.width != dtype.bytes()) return fmt::format("is not {}", dtype.name());
  if (header.shape != expected.shape)
    return fmt::format("has shape [{}], not [{}]", fmt::join(header.shape, ", "), fmt::join(expected.shape, ", "));
  const proto::Tensor actual = proto::readNpy(file, dtype);
  for (int64_t i = 0, count = comparison.elements ? expected.count() : 0; i < count; ++i) {
    if (actual[i] == expected[i]) continue;
    const double got = realAt(actual, i);
    const double wanted = realAt(expected, i);
    const bool close =
        std::isfinite(wanted) && std::abs(got - wanted) <= absoluteTolerance + relativeTolerance * std::abs(wanted);
    if (dtype.isFloating() && (close || (std::isnan(got) && std::isnan(wanted)))) continue;
    const bool isNoise = std::abs(got) < std::abs(wanted) && std::abs(wanted) < noiseOf(expected);
    if (!dtype.isFloating() || !isNoise) return fmt::format("has {} at {}, not {}", got, i, wanted);
    comparison.metNoise = true;
  }
  return {};
}

/// Nothing if the program ran, and gave what the folder expects.
std::string faultOfRun(const Case& one, std::vector<std::string> command, const fs::path& data,
                       Comparison& comparison) {
  const core::TempDir scratch;
  const std::vector<fs::path> inputs = numbered(data, "input_", ".pb");
  for (size_t i = 0; i < inputs.size(); ++i) {
    const fs::path file = scratch / fmt::format("input_{}.npy", i);
    proto::writeNpy(file, proto::readTensor(inputs[i]));
    command.push_back(fmt::format("--{}={}", core::inputFlag(one.function.parameters.at(i).name), file.native()));
  }
  command.push_back(fmt::format("--{}={}", core::outputFolderFlag, scratch.path().native()));
  const core::Exit exit = core::runProcess({.arguments = command,
                                            .environment = {{"WICK_POISON", "1"}, {"OMP_NUM_THREADS", "1"}},
                                            .errors = scratch / "errors"});
  if (!exit.succeeded()) return fmt::format("the program {}: {}", exit.describe(), core::readFile(scratch / "errors"));

  std::vector<fs::path> expected = numbered(data, "output_", ".pb");
  std::ranges::copy(numbered(data, "gradient_", ".pb"), std::back_inserter(expected));
  if (expected.size() != one.function.results.size()) return "the number of results differs";
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::string& result = one.function.results[i];
    const std::string fault = difference(scratch / (result + ".npy"), proto::readTensor(expected[i]), comparison);
    if (!fault.empty()) return fmt::format("{}: {} {}", data.filename().native(), result, fault);
  }
  return {};
}

}  // namespace

void Case::import(bool optimize) {
  try {
    const proto::Model model = proto::readModel(folder / "model.onnx");
    collectOperators(model.graph, operators);
    const auto isWicks = [](const proto::ValueInfo& info) { return info.type.dtype().has_value(); };
    onlyWicksTypes =
        std::ranges::all_of(model.graph.inputs, isWicks) && std::ranges::all_of(model.graph.outputs, isWicks);

    core::onnx::CallOptions call;
    const fs::path data = folder / "test_data_set_0";
    for (const proto::ValueInfo& input : model.graph.inputs)
      if (std::ranges::count(model.graph.initializers, input.name, &proto::Tensor::name) == 0)
        call.inputs.emplace(input.name, data / fmt::format("input_{}.pb", call.inputs.size()));
    for (const fs::path& file : numbered(data, "gradient_", ".pb"))
      call.gradients.push_back(proto::readTensor(file).name);
    function = core::onnx::readFunction(folder / "model.onnx", call);
    core::stage(programOf(function));
  } catch (const core::Error& error) {
    verdict = Verdict::refused;
    cause = error.what();
    return;
  } catch (const std::exception& error) {
    verdict = Verdict::wrong;
    cause = error.what();
    return;
  }
  try {
    // A GPU would hold it to the rules of placement.
    core::stage(programOf(function), {.separateDevice = true});
    core::generateSource(programOf(function), core::BackendCpu{}, {.optimize = optimize});
  } catch (const std::exception& error) {
    verdict = Verdict::wrong;
    cause = error.what();
  }
}

void Case::check(const std::vector<std::string>& command) {
  const bool draws =
      name.find("bernoulli") != std::string::npos ||
      (name.find("training_dropout") != std::string::npos && name.find("zero_ratio") == std::string::npos);
  const std::vector<fs::path> sets = numbered(folder, "test_data_set_", "");
  if (sets.empty()) cause = "it has no data";
  Comparison comparison{!draws};
  for (const fs::path& data : sets)
    if (cause.empty()) cause = faultOfRun(*this, command, data, comparison);
  verdict = draws ? Verdict::random : comparison.metNoise ? Verdict::noisy : Verdict::passed;
  if (!cause.empty()) verdict = Verdict::wrong;
}

std::vector<Case> casesIn(const fs::path& suite) {
  const fs::path whole = fs::canonical(suite);
  std::vector<Case> cases;
  for (const fs::directory_entry& entry : fs::directory_iterator(whole))
    if (exists(entry.path() / "model.onnx")) cases.push_back({entry.path(), whole.filename(), entry.path().filename()});
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

}  // namespace wick::conformance
