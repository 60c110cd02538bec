#include <doctest/doctest.h>
#include <malloc.h>

#include <sstream>
#include <thread>
#include <wick/wick.hpp>

#include "library/loaded.hpp"

// One library with many entry points, optimised and not.

namespace wick::test {
namespace {

using Numbers = std::vector<double>;

const char* const hostileName = "a\"); exit(1); // %s%n */ @prefix@ ?\?/\n\\";

void tensorEntryPoints() {
  const nn::Linear layer(3, 20);
  libraryWeights(layer);
  entryPoint("affine", {{"x", float32, {"rows", 3}}}, {"y"}, [&](const Rep<Tensor>& x) { return layer(x); });

  const Input a{"a", float32, {"n"}};
  entryPoint("pair", {a, {"b", float32, {"n"}}}, {"sums", "dot"},
             [](const Rep<Tensor>& x, const Rep<Tensor>& y) { return std::tuple(x + y, sum(x * y)); });
  entryPoint("add", {a, {"b", float32, {"m"}}}, {"sums"},
             [](const Rep<Tensor>& x, const Rep<Tensor>& y) { return x + y; });
  const Rep<Tensor> table = Tensor::fromData({4}, {10, 20, 30, 40});
  entryPoint("look_up", {{"indices", int64, {"n"}}}, {"values"},
             [&](const Rep<Tensor>& indices) { return take(table, indices, 0); });
  entryPoint("views", {{"x", uint8, {"n", "m"}}}, {"same", "turned", "again", "table"},
             [&](const Rep<Tensor>& x) { return std::tuple(x, transpose(x, 0, 1), x, table); });
  entryPoint(
      "choose", {{"flags", boolean, {"n"}}, {"yes", int32, {}}}, {"chosen", "others"},
      [](const Rep<Tensor>& flags, const Rep<Tensor>& yes) { return std::tuple(where(flags, yes, -yes), !flags); });
  entryPoint("hostile", {{hostileName, float32, {hostileName}}, {"int", float32, {}}}, {"context", "int"},
             [](const Rep<Tensor>& x, const Rep<Tensor>& y) { return std::tuple(x * y, y); });
}

void controlEntryPoints() {
  const Input count{"count", int64, {}};
  entryPoint("iota", {count}, {"values"}, [](const Rep<Tensor>& n) { return Tensor::arange(item<int64_t>(n)); });
  entryPoint("hungry", {count}, {"total"},
             [](const Rep<Tensor>& n) { return sum(cumsum(Tensor::arange(item<int64_t>(n)), 0)); });
  entryPoint("doubled", {{"x", float32, {4}}, count}, {"y"}, [](const Rep<Tensor>& x, const Rep<Tensor>& n) {
    Var<Tensor> y = x;
    forLoop(0, item<int64_t>(n), [&](const Rep<int64_t>&) { y = y * 2; });
    return Rep<Tensor>(y);
  });
  entryPoint("slope", {{"x", float64, {}}}, {"slope"}, [](const Rep<Tensor>& x) {
    const auto roots = [](const Rep<double>& start) -> Rep<double> {
      Var<double> v = start;
      whileLoop([&] { return v > 2.0; }, [&] { v = sqrt(v); });
      return v;
    };
    return grad(roots)(item<double>(x));
  });
  entryPoint("power", {{"x", float64, {}}, count}, {"slope"}, [](const Rep<Tensor>& x, const Rep<Tensor>& n) {
    const auto power =
        recursive<Rep<double>(Rep<double>, Rep<int64_t>)>([](auto self, const Rep<double>& y, const Rep<int64_t>& k) {
          return cond(
              k == 0, [] { return Rep<double>(1.0); }, [&] { return y * self(y, k - 1); });
        });
    return grad([&](const Rep<double>& y) { return power(y, item<int64_t>(n)); })(item<double>(x));
  });
}

void statefulEntryPoints() {
  Var<int64_t> calls = 100;
  Var<Tensor> seen(Tensor::zeros({0}), {.varying = {0}});
  entryPoint("append", {{"x", float32, {"n"}}}, {"all"}, [&](const Rep<Tensor>& x) {
    calls += 1;
    seen = concat({seen, x}, 0);
    return Rep<Tensor>(seen);
  });
  entryPoint("calls", {}, {"count"}, [&] { return Rep<int64_t>(calls); });
  entryPoint("forget", {}, {}, [&] { seen = Tensor::zeros({0}); });
}

Library& manyEntryPoints(bool optimize = true) {
  const auto snippet = [] {
    tensorEntryPoints();
    controlEntryPoints();
    statefulEntryPoints();
  };
  static std::map<bool, Library> libraries;
  return libraries.try_emplace(optimize, snippet, asLibrary(optimize)).first->second;
}

/// The weights of the layer, in a file.
struct LayerFile {
  TempDir folder;
  std::string path = folder / "layer.safetensors";
  Values weight = Values::waves({20, 3}, 1), bias = Values::waves({20}, 2);

  LayerFile() { writeWeights(path, {{"weight", weight}, {"bias", bias}}); }

  Numbers applyTo(const Values& input) const {
    const Numbers x = input.numbers(), w = weight.numbers(), b = bias.numbers();
    Numbers y;
    for (size_t row = 0; row < x.size(); row += 3)
      for (size_t j = 0; j < b.size(); ++j)
        y.push_back(b[j] + x[row] * w[3 * j] + x[row + 1] * w[3 * j + 1] + x[row + 2] * w[3 * j + 2]);
    return y;
  }

  void checkUsable(Opened& opened) const {
    const Values x = Values::waves({5, 3}, 3);
    CHECK(distance(opened("affine", {x}), applyTo(x)) < 1e-6);
  }
};

Values floats(const std::vector<float>& elements) { return Values::of({std::ssize(elements)}, elements); }
Values integer(int64_t value) { return Values::of<int64_t>({}, {value}); }
Values real(double value) { return Values::of<double>({}, {value}); }

void checkResults(Library& library) {
  const LayerFile layer;
  Opened opened(library, layer.path);
  for (const int64_t rows : {1, 70, 0, 3}) {
    const Values x = Values::waves({rows, 3}, 4);
    const Values y = opened.call("affine", {x})[0];
    CHECK(y.shape == std::vector<int64_t>{rows, 20});
    CHECK(distance(y.numbers(), layer.applyTo(x)) < 1e-6);
  }
  CHECK(opened.call("pair", {floats({1, 2}), floats({3, 5})}, 2) ==
        std::vector{floats({4, 7}), Values::of<float>({}, {13})});
  CHECK(opened("look_up", {Values::of<int64_t>({3}, {3, 0, 3})}) == Numbers{40, 10, 40});
  const Values pixels = Values::of<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(opened.call("views", {pixels}, 4) ==
        std::vector{pixels, Values::of<uint8_t>({3, 2}, {1, 4, 2, 5, 3, 6}), pixels, floats({10, 20, 30, 40})});
  CHECK(opened.call("choose", {{6, {2}, {1, 0}}, Values::of<int32_t>({}, {7})}, 2) ==
        std::vector<Values>{Values::of<int32_t>({2}, {7, -7}), {6, {2}, {0, 1}}});
  CHECK(opened.call("hostile", {floats({1, 2}), Values::of<float>({}, {3})}, 2)[0] == floats({3, 6}));

  CHECK(opened("iota", {integer(3)}) == Numbers{0, 1, 2});
  CHECK(opened("hungry", {integer(4)}) == Numbers{10});
  const std::vector arguments{floats({1, 2, 3, 4}), integer(3)};
  CHECK(opened("doubled", arguments) == Numbers{8, 16, 24, 32});
  CHECK(arguments[0] == floats({1, 2, 3, 4}));
  CHECK(opened("doubled", {arguments[0], integer(0)}) == Numbers{1, 2, 3, 4});
  CHECK(opened("slope", {real(16)}) == Numbers{0.03125});
  CHECK(opened("slope", {real(4)}) == Numbers{0.25});
  CHECK(opened("power", {real(2), integer(5)}) == Numbers{80});
  CHECK(opened("power", {real(3), integer(2)}) == Numbers{6});

  CHECK(opened("append", {floats({1, 2})}) == Numbers{1, 2});
  layer.checkUsable(opened);
  CHECK(opened("append", {floats({3})}) == Numbers{1, 2, 3});
  opened.call("forget", {}, 0);
  CHECK(opened("append", {floats({4})}) == Numbers{4});
  CHECK(opened("calls") == Numbers{103});  // the calls that only asked for sizes did not count
  CHECK(Opened(library, layer.path)("calls") == Numbers{100});
}

}  // namespace

TEST_CASE("entry points give their results") { checkResults(manyEntryPoints()); }

TEST_CASE("entry points give their results at -O0") { checkResults(manyEntryPoints(false)); }

TEST_CASE("steady calls take no more memory") {
  const LayerFile layer;
  Opened opened(manyEntryPoints(), layer.path);
  const auto heapAfter = [&](int rounds) {
    for (int i = 0; i < rounds; ++i) {
      opened("slope", {real(1e300)});
      opened("power", {real(1), integer(100)});
      opened("affine", {Values::waves({9, 3}, 0)});
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t before = heapAfter(10);
  CHECK(heapAfter(2000) < before + 16384);
}

TEST_CASE("a wrong argument is a status with a message, and leaves the context usable") {
  const LayerFile layer;
  Library& library = manyEntryPoints();
  Opened opened(library, layer.path);
  const Values good = Values::waves({2, 3}, 0);
  std::array<float, 41> room{};
  rt::InputTensor x = good.view();
  rt::OutputTensor y{room.data(), 160, 0, 0, 0, {}};
  const auto refuses = [&](Status status, Status expected, const std::string& message) {
    CHECK(status == expected);
    CHECK(library.message == message);
    CHECK(room == std::array<float, 41>{});
    layer.checkUsable(opened);
  };
  const auto refusesInput = [&](const auto& spoil, const std::string& cause) {
    rt::InputTensor spoiled = x;
    spoil(spoiled);
    refuses(library.invoke("affine", opened.context, &spoiled, &y), Status::invalidArgument,
            "affine: x: float32[rows, 3] " + cause);
  };
  refusesInput([](auto& t) { t.shape[1] = 4; }, "was given float32[2, 4], and not float32[2, 3]");
  refusesInput([](auto& t) { t.rank = 1; }, "was given float32[2]");
  refusesInput([](auto& t) { t.rank = 99; }, "was given float32 of rank 99");
  refusesInput([](auto& t) { t.rank = -1; }, "was given float32 of rank -1");
  refusesInput([](auto& t) { t.dtype = 2; }, "was given float64[2, 3], and not float32[2, 3]");
  refusesInput([](auto& t) { t.dtype = 0; }, "was given dtype 0 [2, 3], and not float32[2, 3]");
  refusesInput([](auto& t) { t.shape[0] = -2; }, "has an extent that is negative, or too many elements");
  refusesInput([](auto& t) { t.shape[0] = INT64_MAX; }, "has an extent that is negative, or too many elements");
  refusesInput([](auto& t) { t.data = nullptr; }, "has null for its data");
  refusesInput([&](auto& t) { t.data = good.bytes.data() + 1; }, "has data that is not aligned");

  void* const null = nullptr;
  constexpr Status invalid = Status::invalidArgument;
  refuses(library.invoke("affine", null, &x, &y), invalid, "affine: the context is null");
  refuses(library.invoke("affine", opened.context, null, &y), invalid, "affine: x: float32[rows, 3] is null");
  refuses(library.invoke("affine", opened.context, &x, null), invalid, "affine: y is null");
  refuses(library.invoke("open", layer.path.c_str(), null), invalid, "the place for the model is null");
  refuses(library.invoke("create_context", opened.model, null), invalid, "the place for the context is null");
  void* context = &x;
  refuses(library.invoke("create_context", null, &context), invalid, "the model is null");
  CHECK(context == nullptr);
  const size_t one = 1;
  refuses(library.invoke("call", opened.context, null, &x, one, &y, one), invalid, "the entry point's name is null");
  refuses(library.invoke("call", opened.context, "affine", null, one, &y, one), invalid, "the array of inputs is null");
  refuses(library.invoke("call", opened.context, "%s%n", &x, one, &y, one), invalid,
          "there is no entry point named %s%n");
  refuses(library.invoke("call", opened.context, "pair", &x, one, &y, one), invalid,
          "pair takes 2 inputs and 2 outputs, and was given 1 and 1");

  y.data = nullptr;
  refuses(library.invoke("affine", opened.context, &x, &y), invalid, "affine: y has a capacity, and null for its data");
  y = {room.data(), 159, 0, 0, 0, {}};
  refuses(library.invoke("affine", opened.context, &x, &y), Status::outputTooSmall,
          "affine: y needs 160 bytes, and has room for 159");
  CHECK(y.bytes == 160);

  y.capacity = 160;
  using Affine = Status (*)(void*, const rt::InputTensor*, rt::OutputTensor*, rt::Message*);
  const auto affine = reinterpret_cast<Affine>(library.find("affine"));
  CHECK(affine(nullptr, &x, &y, nullptr) == invalid);
  CHECK(affine(opened.context, &x, &y, nullptr) == Status::ok);
  CHECK(room[39] != 0);
  CHECK(room[40] == 0);
}

TEST_CASE("wrong values are a status with a message, and leave the context usable") {
  const LayerFile layer;
  Opened opened(manyEntryPoints(), layer.path);
  const auto fails = [&](const std::string& name, const std::vector<Values>& inputs, size_t outputs, Status expected,
                         const std::string& cause) {
    opened.attempt(name, inputs, outputs);
    CHECK(opened.status == expected);
    CHECK_MESSAGE(contains(opened.library.message, cause), opened.library.message);
    layer.checkUsable(opened);
  };
  fails("pair", {floats({1, 2}), floats({1})}, 2, Status::invalidArgument,
        "b: float32[n] was given float32[1], and not float32[2]");
  fails("choose", {{6, {1}, {2}}, Values::of<int32_t>({}, {7})}, 2, Status::invalidArgument, "other than 0 or 1");
  fails("hostile", {integer(1), integer(1)}, 2, Status::invalidArgument, "a\"); exit(1); // %s%n */ @prefix@");
  fails("add", {floats({1, 2}), floats({1, 2, 3})}, 1, Status::failed, "calls_test.cpp:");
  fails("look_up", {Values::of<int64_t>({2}, {0, 4})}, 1, Status::failed, "index 4");
  fails("power", {real(1), integer(-1)}, 1, Status::failed, "recursion");
  fails("hungry", {integer(int64_t{1} << 50)}, 1, Status::outOfMemory, "out of memory");
  CHECK(opened("power", {real(2), integer(5)}) == Numbers{80});
  CHECK(opened("hungry", {integer(4)}) == Numbers{10});
}

TEST_CASE("a bad file of weights is a status that names the cause") {
  const LayerFile layer;
  const std::string path = layer.folder / "bad.safetensors";
  const auto refuses = [&](const std::string& weights, const std::string& cause) {
    const Opened opened(manyEntryPoints(), weights);
    CHECK(opened.status == Status::badWeights);
    CHECK(opened.model == nullptr);
    CHECK_MESSAGE(contains(opened.library.message, weights), opened.library.message);
    CHECK_MESSAGE(contains(opened.library.message, cause), opened.library.message);
  };
  refuses("", "needs a file of weights");
  refuses(path, "No such file");
  refuses(layer.folder.path(), "");
  writeFile(path, "");
  refuses(path, "is empty");
  writeFile(path, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n");
  refuses(path, "LFS");
  const std::string whole = readFile(layer.path);
  for (const size_t length : {size_t{5}, size_t{40}, whole.size() - 1}) {
    writeFile(path, whole.substr(0, length));
    refuses(path, "truncated");
  }
  writeWeights(path, {{"weight", layer.weight}});
  refuses(path, "has no tensor \"bias\"");
  writeWeights(path, {{"weight", Values::waves({3, 20}, 0)}, {"bias", layer.bias}});
  refuses(path, "[3, 20]");
}

TEST_CASE("weights of another dtype, or out of alignment, are converted") {
  const LayerFile layer;
  const std::string header = R"({"weight":{"dtype":"F32","shape":[20,3],"data_offsets":[0,240]},)"
                             R"("bias":{"dtype":"F64","shape":[20],"data_offsets":[240,400]}} )";
  REQUIRE(header.size() % 4 != 0);
  writeFile(layer.path, integer(std::ssize(header)).bytes + header + layer.weight.bytes +
                            Values::of({20}, layer.bias.numbers()).bytes);
  Opened opened(manyEntryPoints(), layer.path);
  layer.checkUsable(opened);
}

TEST_CASE("a context that another thread is using is refused") {
  const LayerFile layer;
  Library& library = manyEntryPoints();
  const Opened opened(library, layer.path);
  using Hungry = Status (*)(void*, const rt::InputTensor*, rt::OutputTensor*, rt::Message*);
  const auto hungry = reinterpret_cast<Hungry>(library.find("hungry"));
  std::atomic<int> refusals = 0, wrong = 0;
  const auto contend = [&] {
    const Values count = integer(100'000);
    const rt::InputTensor input = count.view();
    for (int i = 0; i < 100'000 && refusals == 0; ++i) {
      int64_t total = 0;
      rt::OutputTensor output{&total, sizeof total, 0, 0, 0, {}};
      rt::Message error{};
      const Status status = hungry(opened.context, &input, &output, &error);
      refusals += static_cast<int>(contains(error.message, "is in use by another thread"));
      wrong +=
          static_cast<int>(status == Status::ok ? total != 166'666'666'650'000 : status != Status::invalidArgument);
    }
  };
  std::thread other(contend);
  contend();
  other.join();
  CHECK(refusals > 0);
  CHECK(wrong == 0);
}

TEST_CASE("the header says what each entry point takes and gives, and is C") {
  const Library& library = manyEntryPoints();
  const std::string& header = library.source.header;
  CHECK(contains(header,
                 "//   takes x: float32[rows, 3]\n//   gives y: float32[rows, 20]\n"
                 "model_status model_affine(model_context* context, const model_input* x, model_output* y, "));
  CHECK(contains(header, "gives values: int64[?]"));
  CHECK(library.find("save_state") == nullptr);  // it could not hold what `append` keeps
  const TempDir folder;
  writeFile(folder / "model.h", header);
  writeFile(folder / "use.c",
            "#include \"model.h\"\n#include \"model.h\"\nvoid (*f)(void) = (void (*)(void))model_hostile;\n");
  printedBy({"cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", folder / "use.c"});
}

TEST_CASE("tensors of a named size take turns in a few buffers") {
  const auto chain = [] {
    entryPoint("chain", {{"x", float32, {"n", 64}}}, {"y"}, [](Rep<Tensor> x) {
      for (int i = 0; i < 12; ++i) x = matmul(x, Tensor::fill({64, 64}, i + 2));
      return x;
    });
  };
  std::istringstream text(generate(chain, BackendCpu{}, asLibrary()));
  int buffers = 0;
  for (std::string line; std::getline(text, line);)
    buffers += static_cast<int>(line.starts_with("  rt::Buffer<float> "));
  CHECK(buffers == 2);
}

TEST_CASE("weights are packed when the model is opened") {
  const std::string& text = manyEntryPoints().source.text;
  const size_t packing = text.rfind("rt::packMatrix<float>(");
  REQUIRE(packing != std::string::npos);
  CHECK(text.find("void prepare(") < packing);
  CHECK(packing < text.find("void Context::"));
  CHECK(text.find("void Context::") < text.find("rt::packedMatmul<float>("));
}

}  // namespace wick::test
