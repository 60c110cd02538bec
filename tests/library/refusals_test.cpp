#include <doctest/doctest.h>

#include <wick/wick.hpp>

#include "library/loaded.hpp"

// What cannot be a library. Nothing here is compiled.

namespace wick::test {
namespace {

const Input vectorInput{"x", float32, {"n"}};

Rep<Tensor> twice(const Rep<Tensor>& x) { return x * 2; }

void offerTwice() { entryPoint("twice", {vectorInput}, {"y"}, twice); }

void checkRefused(const std::string& cause, const Snippet& snippet, const Options& options = asLibrary(),
                  const Backend& backend = BackendCpu{}) {
  try {
    generate(snippet, backend, options);
    FAIL_CHECK("it was not refused for: ", cause);
  } catch (const Error& error) {
    CHECK_MESSAGE(contains(error.what(), cause), std::string(error.what()));
  }
}

Options withLibrary(LibraryOptions library) { return {.library = std::move(library)}; }

}  // namespace

TEST_CASE("a wrong entry point is an error at its line") {
  checkRefused("refusals_test.cpp:16: entryPoint: \"twice\" was declared already", [] { offerTwice(), offerTwice(); });
  checkRefused("cannot name a C function", [] { entryPoint("a(); //", {vectorInput}, {"y"}, twice); });
  checkRefused("every library has its own model_open", [] { entryPoint("open", {vectorInput}, {"y"}, twice); });
  checkRefused("returns 1 values, and 2 outputs are named", [] { entryPoint("f", {vectorInput}, {"y", "z"}, twice); });
  checkRefused("has the extent -1", [] { entryPoint("f", {{"x", float32, {-1}}}, {"y"}, twice); });
  checkRefused("has 9 axes", [] { entryPoint("f", {{"x", float32, {1, 1, 1, 1, 1, 1, 1, 1, 1}}}, {"y"}, twice); });
  checkRefused("two inputs are named", [] {
    entryPoint("f", {vectorInput, vectorInput}, {"y"}, [](const Rep<Tensor>& x, const Rep<Tensor>&) { return x; });
  });
  checkRefused("inside another", [] { entryPoint("f", {}, {}, offerTwice); });
  checkRefused("two weights are named \"weight\"", [] {
    libraryWeights(nn::Linear(1, 1));
    libraryWeights(nn::Linear(1, 1));
  });
}

TEST_CASE("a library does nothing that a program's surroundings are needed for") {
  checkRefused("a library does not print", [] { entryPoint("f", {}, {}, [] { print("hello"); }); });
  checkRefused("a library has no flags", [] { entryPoint("f", {}, {"y"}, [x = arg<double>("x", 1)] { return x; }); });
  checkRefused("a library uses no clock", [] { entryPoint("f", {}, {"y"}, [] { return elapsedSeconds(); }); });
  checkRefused("call libraryWeights instead", [] {
    const nn::Linear layer(1, 1);
    loadWeights(layer, "weights.safetensors");
    offerTwice();
  });
}

TEST_CASE("options that do not go with a library are errors") {
  checkRefused("only a library has entry points", offerTwice, {});
  checkRefused("declare one with entryPoint", [] { print("hello"); });
  const auto keepsTotal = [] {
    Var<Tensor> total = Tensor::zeros({2});
    entryPoint("add", {{"x", float32, {2}}}, {}, [&](const Rep<Tensor>& x) { total += x; });
  };
  checkRefused("keeps state on the host only", keepsTotal, asLibrary(), BackendCuda{});
  checkRefused("a library prints nothing", offerTwice, {.profile = true, .library = LibraryOptions{}});
  for (const char* prefix : {"", "2d", "a b", "a\n#error"})
    checkRefused("cannot start a name in C", offerTwice, withLibrary({.prefix = prefix}));
  const auto withLayer = [] {
    const nn::Linear layer(1, 1);
    libraryWeights(layer);
    entryPoint("f", {{"x", float32, {1, 1}}}, {"y"}, layer);
  };
  checkRefused("has no values yet", withLayer, withLibrary({.embedWeights = true}));
  checkRefused(
      "has no tensor \"weight\"", withLayer,
      withLibrary({.embedWeights = true, .weightsFile = WICK_SOURCE_DIR "/tests/library/state_1.safetensors"}));
}

TEST_CASE("wrong buckets are errors") {
  checkRefused("must be rising sizes from 1 up", offerTwice, asLibrary(true, {{"n", {4, 4}}}));
  checkRefused("must be rising sizes from 1 up", offerTwice, asLibrary(true, {{"n", {0, 4}}}));
  checkRefused("are given twice", offerTwice, asLibrary(true, {{"n", {4}}, {"n", {8}}}));
  checkRefused("the sizes are \"n\"", offerTwice, asLibrary(true, {{"m", {4}}}));
  std::vector<int64_t> many(257);
  std::iota(many.begin(), many.end(), 1);
  checkRefused("more than 256 buckets", offerTwice, asLibrary(true, {{"n", many}}));
}

}  // namespace wick::test
