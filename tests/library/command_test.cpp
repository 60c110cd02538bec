#include <doctest/doctest.h>

#include <regex>
#include <set>
#include <sstream>
#include <wick/runtime/library/mapped_weights.hpp>
#include <wick/wick.hpp>

#include "command/workspace.hpp"
#include "library/loaded.hpp"

// Libraries as the command makes them, and as other languages use them.

namespace wick::test {
namespace {

const std::string libraryExamples = WICK_SOURCE_DIR "/examples/library/";

/// The first group of each line that matches.
std::set<std::string> matchesIn(const std::string& text, const std::string& pattern) {
  std::set<std::string> found;
  const std::regex expression(pattern);
  std::istringstream lines(text);
  std::smatch match;
  for (std::string line; std::getline(lines, line);)
    if (std::regex_search(line, match, expression)) found.insert(match[1]);
  return found;
}

/// The example's two libraries, and the weights that train.py makes with them.
struct ExampleCnn {
  TempDir folder;
  std::string trained;

  std::string operator()(const std::vector<std::string>& command) const { return printedBy(command, folder.path()); }

  ExampleCnn() {
    const std::string source = libraryExamples + "cnn.cpp";
    (*this)({WICK_COMMAND, "build", source, "--library", "--no-blas", "-o", "libcnn.so"});
    (*this)({WICK_COMMAND, "build", source, "--library", "--set", "train=true", "-o", "libtrainer.so"});
    trained = (*this)({"python3", "-B", libraryExamples + "train.py", "libtrainer.so", "libcnn.so", "cnn.safetensors"});
  }
};

const ExampleCnn& exampleCnn() {
  static const ExampleCnn cnn;
  return cnn;
}

/// Whether this Wick was built without ONNX.
bool lacksOnnx() {
  const std::string model = WICK_SOURCE_DIR "/tests/onnx/models/trainable/cnn.onnx";
  return contains(capture({.arguments = {WICK_COMMAND, "opt", model}}).err, "libonnx-dev");
}

/// The floats at the end of one of ONNX's tensor files.
Values lastFloats(const std::filesystem::path& path, const std::vector<int64_t>& shape) {
  Values values = Values::waves(shape, 0);
  const std::string bytes = readFile(path);
  values.bytes = bytes.substr(bytes.size() - values.bytes.size());
  return values;
}

}  // namespace

TEST_CASE("the CNN is trained from Python, and classifies from Python and from C") {
  const ExampleCnn& run = exampleCnn();
  CHECK_MESSAGE(contains(run.trained, "classes 0 1 2 3 4 5 6 7 8 9\n"), run.trained);
  run({"cc", "-std=c99", "-Wall", "-Wextra", "-Werror", libraryExamples + "classify.c", "-I.", "-L.", "-lcnn",
       "-Wl,-rpath,$ORIGIN", "-o", "classify"});
  CHECK(run({run.folder / "classify", "cnn.safetensors"}) == "class 3\n");
  const Outcome missing = capture({.arguments = {run.folder / "classify", "absent.safetensors"}});
  CHECK(missing.status == 1);
  CHECK(missing.err.starts_with("absent.safetensors: "));
}

TEST_CASE("the CNN is small, exports only its own names, and needs only the C++ runtime") {
  const ExampleCnn& run = exampleCnn();
  CHECK(file_size(run.folder / "libcnn.so") < 200'000);
  CHECK(matchesIn(run({"nm", "-D", "--defined-only", "libcnn.so"}), R"( (\S+)$)") ==
        std::set<std::string>{"cnn_call", "cnn_close", "cnn_create_context", "cnn_destroy_context", "cnn_open",
                              "cnn_predict"});
  CHECK(matchesIn(run({"nm", "-D", "--defined-only", "libtrainer.so"}), R"( (?!trainer_)(\S+)$)").empty());
  std::set<std::string> needed = matchesIn(run({"readelf", "-d", "libcnn.so"}), R"(NEEDED.*\[(.*)\.so)");
  CHECK(needed.erase("libstdc++") == 1);
  std::erase_if(needed,
                [](const auto& n) { return n == "libc" || n == "libm" || n == "libgcc_s" || n.starts_with("ld-"); });
  CHECK(needed.empty());
}

TEST_CASE("a library can neither exit nor print, and has no variable that threads share") {
  const ExampleCnn& run = exampleCnn();
  const std::string loud = R"( U (_*(exit|abort|raise|signal|sigaction|v?f?printf(_chk)?|f?puts|f?putc|fwrite|perror)"
                           R"(|stdout|stderr|ZSt4c(out|err))\b))";
  // What the C runtime and the unwinder put there has a dot in its name, or starts with two underscores.
  const std::string writable = R"( O \.(?:bss|data)\s.* (?!__)([^. ]+)$)";
  for (const char* library : {"libcnn.so", "libtrainer.so"}) {
    CAPTURE(library);
    CHECK(matchesIn(run({"nm", "-D", library}), loud).empty());
    CHECK(matchesIn(run({"objdump", "-t", library}), writable).empty());
  }
  writeFile(run.folder / "bad.c",
            "#include <stdlib.h>\nstatic int calls;\nvoid f(void) { if (++calls > 9) exit(1); }\n");
  run({"cc", "-shared", "-fPIC", "bad.c", "-o", "bad.so"});
  CHECK(matchesIn(run({"nm", "-D", "bad.so"}), loud) == std::set<std::string>{"exit"});
  CHECK(matchesIn(run({"objdump", "-t", "bad.so"}), writable) == std::set<std::string>{"calls"});
}

TEST_CASE("the CNN is clean under ThreadSanitizer with eight threads") {
  const ExampleCnn& run = exampleCnn();
  run({WICK_COMMAND, "emit", libraryExamples + "cnn.cpp", "--library", "--no-blas", "-o", "cnn.cpp"});
  const Source sanitized{
      readFile(run.folder / "cnn.cpp"),
      {"g++", {"-std=c++20", "-O1", "-march=native", "-fopenmp-simd", "-fsanitize=thread", "-c"}, {}}};
  copy_file(compile(sanitized), run.folder / "cnn.o");
  const std::string driver = WICK_SOURCE_DIR "/tests/library/threads.c";
  run({"gcc", "-fsanitize=thread", "-pthread", "-I.", driver, "cnn.o", "-lstdc++", "-lm", "-o", "threads"});
  // An older sanitizer cannot start where the kernel spreads addresses widely.
  std::vector<std::string> command{run.folder / "threads", run.folder / "cnn.safetensors"};
  if (capture({.arguments = {"setarch", "-R", "true"}}).status == 0) command.insert(command.begin(), {"setarch", "-R"});
  const Outcome clean = capture({.arguments = command});
  CHECK(clean.err == "");
  CHECK(clean.out == "8 threads agree\n");
  command.emplace_back("race");
  CHECK(
      contains(capture({.arguments = command, .environment = {{"TSAN_OPTIONS", "halt_on_error=1"}}}).err, "data race"));
}

TEST_CASE("two libraries link into one C program, one from graph text and one with its weights inside") {
  const TempDir folder;
  const auto run = [&](const std::vector<std::string>& command) { return printedBy(command, folder.path()); };
  writeFile(folder / "square.wir",
            "wick graph 1\nfunction(%x: float32[%n]) {\n  %y = multiply(%x, %x)\n  yield(%y)\n}\n");
  run({WICK_COMMAND, "emit", "square.wir", "--library", "--grad", "x", "--prefix", "Sq", "-o", "square.cpp"});
  writeWeights(folder / "trained", {{"weight", Values::of<float>({1, 2}, {10, -0.5})}});
  const auto layer = [] {
    const nn::Linear linear(2, 1, {.bias = false});
    libraryWeights(linear);
    entryPoint("run", {{"x", float32, {2}}}, {"y"}, linear);
  };
  const Source embedded = generateSource(layer, BackendCpu{}, {.library = {{"dot", true, {}, folder / "trained"}}});
  remove(folder / "trained");
  writeFile(folder / "dot.cpp", embedded.text);
  writeFile(folder / "dot.h", embedded.header);
  writeFile(folder / "main.c", R"(#include <stdio.h>
#include "dot.h"
#include "square.h"
int main(void) {
  float x[2] = {3, 4}, squares[2], slopes[2], total;
  Sq_model* a; Sq_context* p; dot_model* b; dot_context* q;
  if (Sq_open(NULL, &a, NULL) || Sq_create_context(a, &p, NULL) || dot_open(NULL, &b, NULL) ||
      dot_create_context(b, &q, NULL) ||
      Sq_run(p, &(Sq_input){x, SQ_FLOAT32, 1, {2}}, &(Sq_output){squares, 8}, &(Sq_output){slopes, 8}, NULL) ||
      dot_run(q, &(dot_input){squares, DOT_FLOAT32, 1, {2}}, &(dot_output){&total, 4}, NULL))
    return 1;
  printf("%g %g %g %d\n", total, slopes[0], slopes[1], Sq_open("weights", &a, NULL) == SQ_BAD_WEIGHTS);
}
)");
  run({"g++", "-std=c++20", "-c", "square.cpp", "dot.cpp"});
  CHECK(matchesIn(run({"nm", "square.o", "dot.o"}), R"( [TDBR] (?!Sq_|dot_)(\S+)$)").empty());
  CHECK(matchesIn(run({"nm", "-C", "square.o", "dot.o"}), R"( [VWu] (wick::.*))").empty());
  run({"gcc", "main.c", "square.o", "dot.o", "-lstdc++", "-lm", "-o", "both"});
  CHECK(run({folder / "both"}) == "82 6 8 1\n");
}

TEST_CASE("an ONNX model is a library for any batch and length, with its weights beside it or inside") {
  const std::filesystem::path model = WICK_SOURCE_DIR "/tests/onnx/models/attention_dynamo";
  const TempDir folder;
  const auto matchesPyTorch = [&](Opened&& opened) {
    for (const auto& [set, shape] : std::map<std::string, std::vector<int64_t>>{{"0", {2, 3, 4}}, {"1", {1, 5, 4}}}) {
      const std::filesystem::path data = model / ("test_data_set_" + set);
      CHECK(distance(opened("run", {lastFloats(data / "input_0.pb", shape)}),
                     lastFloats(data / "output_0.pb", shape).numbers()) < 1e-5);
    }
  };
  if (lacksOnnx()) return;
  printedBy({WICK_COMMAND, "build", model / "model.onnx", "--library", "--embed-weights", "--buckets", "length=4", "-o",
             folder / "libmy-net.so"});
  CHECK(contains(readFile(folder / "my-net.h"), "takes x: float32[batch, length, 4]"));
  CHECK(!exists(folder / "my-net.safetensors"));
  Library library(folder / "libmy-net.so", "my_net");
  matchesPyTorch(Opened(library));

  printedBy(
      {WICK_COMMAND, "emit", model / "model.onnx", "--library", "--buckets", "length=4", "-o", folder / "net.cpp"});
  matchesPyTorch(Opened(library, folder / "net.safetensors"));
}

TEST_CASE("a header and weights replace those that Wick emitted, and no others") {
  if (lacksOnnx()) return;
  const Workspace work;
  const std::string model = WICK_SOURCE_DIR "/tests/onnx/models/attention_dynamo/model.onnx";
  for (int time = 0; time < 2; ++time) work.output({"emit", model, "--library", "-o", "net.cpp"});
  for (const std::string name : {"mine.h", "mine.safetensors"}) {
    writeFile(work.folder / name, "my own");
    work.checkRefused({"emit", model, "--library", "-o", "mine.cpp"}, "would overwrite " + name);
    work.checkRefused({"build", model, "--library", "-o", "libmine.so.1"}, "would overwrite " + name);
    CHECK(readFile(work.folder / name) == "my own");
    CHECK(!exists(work.folder / "mine.cpp"));
    remove(work.folder / name);
  }
  work.checkRefused({"emit", model, "--library", "-o", "net.h"}, "a file that goes beside it");
}

TEST_CASE("an imported model takes a training step inside a library as it does in PyTorch") {
  const std::string files = WICK_SOURCE_DIR "/tests/onnx/models/trainable/";
  const auto snippet = [&] {
    const wick::onnx::Model features(files + "cnn.onnx", {.outputs = {"/Mul"}});
    nn::freeze(features.parameters("conv.bias"));
    optim::SGD sgd(features, {.lr = 0.1});
    entryPoint("step", {{"x", float32, {"batch", 2, 4, 4}}}, {}, [&](const Rep<Tensor>& x) {
      sgd.step(grad([&](const wick::onnx::Model& net) { return sum(square(net(x, nn::train))); })(features));
    });
  };
  if (lacksOnnx()) return;
  Library library(snippet, asLibrary(false));
  const TempDir folder;
  writeFile(folder / "first", library.source.weights);
  rt::MappedWeights torch((files + "expected.safetensors").c_str());
  const auto valuesIn = [](const rt::MappedWeights& file, const std::string& name) {
    Values values = Values::waves(file.entries().at(name).shape, 0);
    file.read(name, values.shape, reinterpret_cast<float*>(values.bytes.data()));
    return values;
  };
  Opened opened(library, folder / "first");
  opened.call("step", {valuesIn(torch, "x")}, 0);
  REQUIRE(library.invoke("save_weights", opened.context, (folder / "trained").c_str()) == Status::ok);
  const rt::MappedWeights trained((folder / "trained").c_str());
  for (const char* name : {"conv.weight", "conv.bias", "norm.weight", "norm.running_mean", "norm.running_var"})
    CHECK_MESSAGE(distance(valuesIn(trained, name).numbers(), valuesIn(torch, name).numbers()) < 1e-5, name);
}

TEST_CASE("the text of a library's graph is refused as a source") {
  const TempDir folder;
  writeFile(folder / "entry.wir", graphText([] { entryPoint("one", {}, {"y"}, [] { return Rep<double>(1.0); }); }));
  const Outcome outcome = capture({.arguments = {WICK_COMMAND, "emit", folder / "entry.wir", "--library", "-o", "-"}});
  CHECK(contains(outcome.err, "entry.wir:2: entry: the graph of a library cannot be read back"));
}

}  // namespace wick::test
