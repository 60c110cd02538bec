// `wick tune` and its file. No test here depends on which schedule is the faster.
#include <doctest/doctest.h>

#include <csignal>
#include <wick/backends/tune/bench.hpp>
#include <wick/backends/tune/tune.hpp>
#include <wick/codegen/schedule/tuning_file.hpp>
#include <wick/runtime/io/npy.hpp>
#include <wick/runtime/io/npy_writer.hpp>

#include "command/workspace.hpp"
#include "support/cuda.hpp"
#include "support/expectations.hpp"

namespace wick::test {
namespace {

constexpr const char* distanceText =
    "def distance(float(M, K) A, float(K, N) B) -> (C) { C(m, n) +=! fabs(A(m, k) - B(k, n)) }\n";

void distanceSnippet() {
  const auto drawn = [](const Shape& shape) {
    return Tensor::rand(shape).transferToCPU().transferToGPU();
  };  // not fused
  print("{}", Comprehension(distanceText)(drawn({8, 24}), drawn({24, 32})).transferToCPU());
}

/// The kernel of that snippet's comprehension.
tuning::Subject distanceSubject(const Backend& backend) {
  std::optional<tuning::Subject> found;
  generateScheduled(distanceSnippet, backend, {},
                    [&](const Kernel& kernel, const Program& program, std::span<const NodeId> nodes) {
                      if (kernel.name == "C_kernel") found = tuning::Subject::of(kernel, program, nodes);
                      return std::nullopt;
                    });
  return found.value();
}

/// A machine with two devices, on which what a schedule does can be planted. Each run notes its device in a file.
struct PlantedBackend : BackendCpu {
  std::function<std::string(const std::optional<Schedule>&)> after;
  std::filesystem::path log;

  std::vector<Hardware> hardware() const override {
    return {{"planted", {{"DEVICE", "a"}}}, {"planted", {{"DEVICE", "b"}}}};
  }

  CompileCommand compileCommand(const SourceFile& file) const override {
    return quickToCompile({{}, BackendCpu::compileCommand(file)}).command;
  }

  void begin(SourceFile& file) const override {
    file.include("<csignal>");
    file.include("<unistd.h>");
    file.main.line(fmt::format(R"(std::fputs(std::getenv("DEVICE"), std::fopen("{}", "a")), std::fflush(nullptr);)",
                               log.native()));
  }

  void emitKernel(SourceFile& file, const Kernel& kernel) const override {
    BackendCpu::emitKernel(file, kernel);
    if (kernel.name == "C_kernel") file.main.line(after(kernel.schedule));
  }
};

struct TuningFolder : Workspace {
  TuningFolder() { writeFile(folder / "f.tc", distanceText); }

  Outcome emit() const { return wick({"emit", "f.tc", "--fix", "M=8", "--fix", "K=24", "--fix", "N=32", "-o", "-"}); }

  /// The sample of the file's first version, as if it had been made here.
  static std::string sampleFile() {
    std::string text = readFile(WICK_SOURCE_DIR "/tests/comprehension/tuning_v1.json");
    const std::string name = "CPU of the sample";
    return text.replace(text.find(name), name.size(), BackendCpu().hardware()[0].name);
  }
};

constexpr const char* sampleSchedule = "// Schedule: order 1,0 tile 3,16 block 2,1 vector 1 threads 0 unroll 2\n";

}  // namespace

TEST_SUITE("comprehension") {
  TEST_CASE_FIXTURE(TuningFolder, "builds use a tuning file of the first version, and wick run calls a definition") {
    CHECK(!contains(emit().out, sampleSchedule));
    writeFile(folder / "wick-tuning.json", readFile(WICK_SOURCE_DIR "/tests/comprehension/tuning_v1.json"));
    CHECK(!contains(emit().out, sampleSchedule));  // other hardware
    writeFile(folder / "wick-tuning.json", sampleFile());
    CHECK(contains(emit().out, sampleSchedule));

    rt::NpyWriter().write(folder / "a.npy", {8, 24}, std::vector<float>(192, 1).data());
    rt::NpyWriter().write(folder / "b.npy", {24, 32}, std::vector<float>(768, 3).data());
    output({"run", "f.tc", "--input", "A=a.npy", "--input", "B=b.npy", "--grad", "B"});
    const auto holds = [&](const char* name, int64_t rows, float value) {
      rt::NpyReader file;
      file.open(folder / name, rows, int64_t{32});
      std::vector<float> values(rows * 32);
      file.read({}, values.data());
      return values == std::vector(values.size(), value);
    };
    CHECK(holds("output_0.npy", 8, 48));
    CHECK(holds("grad_B.npy", 24, 8));
    checkRefused({"run", "f.tc", "--input", "A=a.npy", "--input", "B=a.npy"},
                 "f.tc:1:35: sizes disagree: K is 24, but B has 8 there");
    checkRefused({"emit", "f.tc", "--entry", "other"}, "choose with --entry among distance");
    checkRefused({"emit", "f.tc", "--fix", "L=3"}, R"(its open sizes are "K", "M", "N")");
    checkRefused({"emit", "f.tc", "--tuning", "absent.json"}, "there is no such file");
  }

  TEST_CASE_FIXTURE(TuningFolder, "a damaged tuning file is reported and ignored, and never overwritten") {
    const std::string good = sampleFile();
    const auto with = [&](const std::string& from, const std::string& to) {
      return std::string(good).replace(good.find(from), from.size(), to);
    };
    const std::string untuned = emit().out;
    for (const std::string& text :
         {std::string(), good.substr(0, 200), std::string(100000, '['), std::string("[1]"),
          with("\"version\": 1", "\"version\": 2"), with("[3,16]", "\"wide\""), with("[3,16]", "[3,-16]"),
          with("\"vector\":1", "\"vector\":7"), "<<<<<<< HEAD\n" + good}) {
      writeFile(folder / "wick-tuning.json", text);
      const Outcome outcome = emit();
      CHECK_MESSAGE(outcome.err.starts_with("wick-tuning.json: warning: "), text.substr(0, 300));
      CHECK(contains(outcome.err, "is ignored: "));
      CHECK(outcome.out == untuned);
    }
    TuningFile::store(folder / "wick-tuning.json", {"1", "here", "k", "", {}, 1, 2});
    CHECK(readFile(folder / "wick-tuning.json.old") == "<<<<<<< HEAD\n" + good);
    CHECK(!TuningFile(folder / "wick-tuning.json").isDamaged());
  }

  TEST_CASE_FIXTURE(TuningFolder, "a candidate that is wrong, crashes or hangs does not count, and all devices work") {
    PlantedBackend backend;
    backend.log = folder / "devices";
    backend.after = [](const std::optional<Schedule>& schedule) {
      constexpr std::array planted{";", ";", "tensor_2[5] *= 1.01F;", "std::raise(SIGSEGV);", "pause();"};
      return planted.at(schedule.value_or(Schedule()).unroll);
    };
    const tuning::Subject subject = distanceSubject(backend);
    const Cache cache = Cache::fromEnvironment();
    const tuning::Bench bench(subject, backend, backend.hardware(), cache);
    std::vector<tuning::Candidate> candidates;
    for (const int64_t unroll : {4, 1, 2, 3}) candidates.push_back({Schedule{{0, 1}, {2, 16}, {1, 1}, 1, 0, unroll}});
    bench.measure(candidates);
    CHECK(candidates[0].fault == "it ran out of time");
    CHECK(candidates[1].fault == "");
    CHECK(candidates[1].seconds > 0);
    CHECK(candidates[2].fault == "error: element 5 differs from the plain schedule's");
    CHECK(contains(candidates[3].fault, "signal 11"));
    CHECK(contains(readFile(backend.log), "b"));
  }

  TEST_CASE_FIXTURE(TuningFolder,
                    "a search that is stopped keeps its best, and one that finds nothing faster keeps nothing") {
    // 30 ms on each call outweighs any noise.
    PlantedBackend backend;
    backend.log = folder / "devices";
    const Options options{.tuning = folder / "tuned.json"};
    const std::unique_ptr<FILE, int (*)(FILE*)> quiet(std::fopen("/dev/null", "w"), std::fclose);
    backend.after = [](const std::optional<Schedule>& schedule) { return schedule ? "usleep(30000);" : ";"; };
    CHECK(contains(
        tune(distanceSnippet, backend, options, {.seconds = 200, .mostCandidates = 1, .progress = quiet.get()}),
        "as it is"));
    CHECK(!contains(exists(folder / "tuned.json") ? readFile(options.tuning) : "", "C_kernel"));

    backend.after = [&](const std::optional<Schedule>& schedule) {
      if (exists(folder / "tuned.json") && contains(readFile(options.tuning), "C_kernel")) std::raise(SIGINT);
      return schedule ? ";" : "usleep(30000);";
    };
    CHECK(contains(tune(distanceSnippet, backend, options, {.seconds = 200, .progress = quiet.get()}), " us, from "));
    CHECK(TuningFile(options.tuning).find(distanceSubject(BackendCpu()).kernel(), "planted").has_value());
  }

  TEST_CASE_FIXTURE(TuningFolder, "a GPU's candidates are checked against its plain schedule too") {
    const std::string tool = folder / "nvidia-smi";
    writeFile(tool, "#!/bin/sh\necho '0, GPU-aa, NVIDIA H100'; echo '1, GPU-bb, NVIDIA H100'\n", FileKind::program);
    environment["PATH"] = folder.path().native() + ":" + environmentVariable("PATH");
    environment["CUDA_VISIBLE_DEVICES"] = "";
    checkRefused({"tune", "f.tc", "--backend", "cuda"}, "there is no device to tune on");
    environment["CUDA_VISIBLE_DEVICES"] = "1,GPU-a";
    CHECK(contains(wick({"tune", "f.tc", "--backend", "cuda"}).err, "on 2 x GPU NVIDIA H100"));

    if (!canRunCuda()) return;
    const tuning::Subject subject = distanceSubject(BackendCuda());
    const Schedule shared{.order = {0, 1}, .tile = {2, 2}, .block = {3, 8}, .promote = true};
    REQUIRE(Freedom(subject.kernel()).faultOf(shared) == "");
    CHECK(runCuda(subject.trial(BackendCuda(), Schedule()), {"record", folder / "results", "0"}).status == 0);
    const Source tiled = subject.trial(BackendCuda(), shared);
    CHECK(contains(tiled.text, "__shared__ float panel"));
    const Outcome outcome = runCuda(tiled, {"check", folder / "results", "0"});
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
  }
}

}  // namespace wick::test
