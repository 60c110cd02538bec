#include "support/matches_cpu.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cctype>
#include <sstream>
#include <wick/wick.hpp>

#include "support/cuda.hpp"
#include "support/expectations.hpp"

namespace wick::test {
namespace {

using Runs = std::vector<std::vector<std::string>>;

std::string exportFolder() { return environmentVariable("WICK_CUDA_EXPORT"); }

void writeFiles(const std::filesystem::path& folder, const std::map<std::string, std::string>& files) {
  for (const auto& [name, bytes] : files) {
    std::filesystem::create_directories((folder / name).parent_path());
    writeFile(folder / name, bytes);
  }
}

/// A new folder with some files, which is the working directory while this lives.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::map<std::string, std::string>& files) {
    writeFiles(folder_.path(), files);
    std::filesystem::current_path(folder_.path());
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  TempDir folder_;
};

template <class Run>
std::vector<Outcome> outcomesOf(const Runs& runs, const Comparison& comparison, const Run& runOnce) {
  const WorkingFolder folder(comparison.files);
  std::vector<Outcome> outcomes;
  outcomes.reserve(runs.size());
  for (const auto& arguments : runs) outcomes.push_back(runOnce(arguments));
  return outcomes;
}

std::string errorLineOf(const Outcome& outcome) {
  std::istringstream lines(outcome.err);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with("error: ")) return line;
  return {};
}

std::vector<Tolerance> reportTolerances(const Comparison& comparison, const Outcome& cpu) {
  return comparison.ofReports ? comparison.ofReports(cpu.out) : std::vector<Tolerance>();
}

std::string asJson(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string asJson(const Tolerance& tolerance) {
  return fmt::format("[{}, {}]", tolerance.relative, tolerance.absolute);
}

template <class T>
std::string asJson(const std::vector<T>& items) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const T& item : items) parts.push_back(asJson(item));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

/// The name in lower case with dashes, and a hash that tells apart cases of one name.
std::string folderNameOf(const std::string& name, const std::string& contents) {
  std::string words;
  for (const unsigned char c : name.substr(0, 60) + ' ') {
    if (std::isalnum(c) != 0) {
      words += static_cast<char>(std::tolower(c));
    } else if (!words.empty() && !words.ends_with('-')) {
      words += '-';
    }
  }
  return fmt::format("{}{:08x}", words, static_cast<uint32_t>(std::hash<std::string>()(contents)));
}

void exportCase(const std::string& name, const Source& cuda, const Comparison& comparison, const Runs& runs,
                const std::vector<Outcome>& expected) {
  std::map<std::string, std::string> files{{"model.cu", cuda.text}};
  for (const auto& [path, bytes] : comparison.files) files["files/" + path] = bytes;
  std::vector<std::string> entries;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::string output = fmt::format("expected{}.txt", i);
    files[output] = expected[i].out;
    entries.push_back(
        fmt::format(R"(  {{"arguments": {}, "status": {}, "error": {}, "output": {}, "tolerance": {}, "reports": {}}})",
                    asJson(runs[i]), expected[i].status, asJson(errorLineOf(expected[i])), asJson(output),
                    asJson(comparison.tolerance), asJson(reportTolerances(comparison, expected[i]))));
  }
  const std::string listed = fmt::format("{}", fmt::join(entries, ",\n"));
  files["case.json"] = fmt::format("{{\"name\": {}, \"flags\": {}, \"libraries\": {}, \"runs\": [\n{}\n]}}\n",
                                   asJson(name), asJson(cuda.command.flags), asJson(cuda.command.libraries), listed);
  std::string contents;
  for (const auto& [path, bytes] : files) contents += bytes;
  writeFiles(std::filesystem::path(exportFolder()) / folderNameOf(name, contents), files);
}

/// Whether scripts/gpu-check selects the test case that is running.
bool isSelectedForGpus() {
  const doctest::TestCaseData& test = *doctest::getContextOptions()->currentTest;
  const std::string area = std::filesystem::path(test.m_file.c_str()).parent_path().filename();
  return area == "cuda" || area == "emulator" || contains(test.m_name, "on CUDA");
}

}  // namespace

bool canCompareWithCuda() {
  if (!exportFolder().empty() || canRunCuda()) return true;
  MESSAGE("skipped: the CUDA toolkit is not installed");
  return false;
}

bool canCompareWith(Device device) { return device == Device::cuda ? canCompareWithCuda() : exportFolder().empty(); }

Source generateFor(Device device, const Snippet& snippet, const Options& options) {
  return device == Device::cuda ? generateSource(snippet, BackendCuda{}, options)
                                : generateSource(snippet, BackendOpenCl{}, options);
}

Outcome matchesCpu(const std::string& name, const Source& cpu, const Source& other, const Comparison& comparison) {
  const Device device = other.command.compiler == "nvcc" ? Device::cuda : Device::openCl;
  INFO(name);
  CHECK_MESSAGE((device != Device::cuda || isSelectedForGpus()), "put \"on CUDA\" in the name of this test case");
  Runs runs = comparison.earlierRuns;
  runs.push_back(comparison.arguments);
  const auto expected = outcomesOf(runs, comparison, [&](const auto& arguments) { return run(cpu, arguments); });
  REQUIRE_MESSAGE(expected.back().status == comparison.status, "on the CPU: ", expected.back().err);
  if (!canCompareWith(device)) return expected.back();
  if (!exportFolder().empty()) {
    // The other machine is not asked for MPI.
    if (!contains(other.text, "<mpi.h>")) exportCase(name, other, comparison, runs, expected);
    return expected.back();
  }

  const Source built = device == Device::cuda && (haveGpu() || comparison.longRun) ? other : quickToCompile(other);
  const auto actual = outcomesOf(runs, comparison, [&](const auto& arguments) {
    return device == Device::cuda ? runCuda(built, arguments) : run(built, arguments);
  });
  for (size_t i = 0; i < runs.size(); ++i) {
    INFO("arguments: ", asJson(runs[i]));
    CHECK_MESSAGE(actual[i].status == expected[i].status, actual[i].err);
    CHECK(errorLineOf(actual[i]) == errorLineOf(expected[i]));
    const std::string difference = differenceBetween(actual[i].out, expected[i].out, comparison.tolerance,
                                                     reportTolerances(comparison, expected[i]));
    CHECK_MESSAGE(difference.empty(), difference);
  }
  return actual.back();
}

Outcome matchesCpu(const std::string& name, const Snippet& snippet, const Comparison& comparison,
                   const Options& options) {
  const Source cpu = quickToCompile(generateSource(snippet, BackendCpu{{.blas = false}}, options));
  return matchesCpu(options.optimize ? name : name + ", -O0", cpu, generateSource(snippet, BackendCuda{}, options),
                    comparison);
}

Source emitted(const std::filesystem::path& file, const std::string& backend, const std::vector<std::string>& options) {
  Process wick{.arguments = {WICK_COMMAND, "emit", file, "--backend", backend, "-o", "-"}};
  wick.arguments.insert(wick.arguments.end(), options.begin(), options.end());
  const Outcome outcome = capture(wick);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  // No word of the command is quoted, since the file has its usual name.
  std::istringstream words(outcome.out.substr(3, outcome.out.find('\n') - 3));
  CompileCommand command;
  words >> command.compiler;
  for (std::string word; words >> word;)
    if (word.starts_with('-') && word != "-o")
      (word.starts_with("-l") ? command.libraries : command.flags).push_back(word);
  return {outcome.out, command};
}

}  // namespace wick::test
