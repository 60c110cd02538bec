#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <wick/staging/text/syntax.hpp>

#include "wir/samples.hpp"

namespace wick::test {
namespace {

std::string faultIn(const std::string& text, const std::vector<std::string>& gradients = {}) {
  try {
    generate(runnable(text, gradients), BackendCpu{});
  } catch (const Error& error) {
    return error.what();
  }
  return "no fault";
}

/// A function whose third line starts `lines`.
std::string functionWith(const std::string& lines) {
  return "wick graph 1\nfunction(%x: float32[2, 3], %i: int64[2, 3], %v: float32[%n], %k: int64) {\n" + lines +
         "\nyield(%x)\n}\n";
}

std::string repeatedText(const std::string& part, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += part;
  return text;
}

/// Every family of primitives that takes attributes on trust, and a derivative's tapes.
void mutationSample() {
  const auto n = arg<int64_t>("n", 2);
  const auto loss = [&](const Rep<Tensor>& w) {
    Var<Tensor> h = avgPool2d(maxPool2d(conv2d(Tensor::rand({n, 2, 6, 6}), w), 2), 1);
    forLoop(0, n, [&](const Rep<int64_t>& i) { h = softmax(h * h[i], 1); });
    const Rep<Tensor> rows = layerNorm(flatten(h, 1), {8});
    return sum(matmul(take(rows, argmax(rows, 1), 0), transpose(concat({rows, rows}, 0))));
  };
  data::saveNpy("out.npy", grad(loss)(data::npy("w.npy", float32, {2, 2, 3, 3}).transferToGPU()));
}

/// Replaces, drops or repeats a word, a number or a line. Most mutants get past the parser.
std::string mutated(std::string text, std::mt19937_64& random) {
  const auto isPart = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '%'; };
  const auto someWord = [&] {
    size_t start = random() % text.size();
    while (!isPart(text[start])) start = (start + 1) % text.size();
    while (start > 0 && isPart(text[start - 1])) --start;
    size_t end = start;
    while (end < text.size() && isPart(text[end])) ++end;
    return std::pair(start, end - start);
  };
  const auto family = [&](size_t at) { return text[at] == '%' ? 0 : std::isdigit(text[at]) != 0 ? 1 : 2; };
  const std::vector<std::string> numbers{"0",  "1",    "2", "5", "-1", "0.5", "4294967296", "9223372036854775807",
                                         "%1", "1, 1", ""};
  const auto [start, length] = someWord();
  const size_t line = text.rfind('\n', start) + 1;
  const size_t lineLength = text.find('\n', start) + 1 - line;
  const uint64_t kind = random() % 16;
  if (kind == 0) return text.erase(line, lineLength);
  if (kind == 1) return text.insert(line, text.substr(line, lineLength));
  if (kind == 2) return text.replace(random() % text.size(), 1, 1, static_cast<char>(random()));
  if (kind == 3) return text.substr(0, start);
  if (family(start) == 1) return text.replace(start, length, numbers[random() % numbers.size()]);
  auto other = someWord();
  while (family(other.first) != family(start)) other = someWord();
  return text.replace(start, length, text.substr(other.first, other.second));
}

/// Each mutant is either emitted, or refused as the user's mistake.
void checkMutants(const std::string& text, const std::vector<std::string>& gradients, uint64_t count) {
  std::string bare;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) bare += line.substr(0, line.find("  # ")) + "\n";
  uint64_t refused = 0;
  for (uint64_t seed = 0; seed < count; ++seed) {
    std::mt19937_64 random(seed);
    const std::string mutant = mutated(bare, random);
    const auto differs = std::ranges::mismatch(mutant, bare).in1 - mutant.begin();
    INFO("seed ", seed, ": ", mutant.substr(mutant.rfind('\n', differs) + 1, 200));
    try {
      const Snippet snippet = runnable(mutant, gradients);
      seed % 2 == 0 ? generate(snippet, BackendCpu{}) : generate(snippet, BackendCuda{});
    } catch (const Error& error) {
      ++refused;
      CHECK_MESSAGE(std::string_view(error.what()).starts_with("f.wir:"), std::string(error.what()));
    } catch (const std::exception& error) {
      FAIL_CHECK(std::string(error.what()));
    }
  }
  CHECK(refused > count / 2);
  CHECK(refused < count);
}

}  // namespace

TEST_SUITE("wir") {
  TEST_CASE("a fault in a node names its line and its cause") {
    const std::string window = "stride = [1, 1], padding = [0, 0], dilation = [1, 1], ceil = 0";
    const std::vector<std::pair<std::string, std::string>> faults{
        {"%y = slice(%x) {axis = 0, start = 9223372036854775807, length = %n, step = 1}",
         "3: slice: the slice starts at a position that does not fit in 64 bits"},
        {"%y = frobnicate(%x)", "3: frobnicate: there is no such primitive"},
        {"%y = add(%x, %z)", "3: add: %z is not defined here"},
        {"%x = exp(%x)", "3: exp: %x is defined already"},
        {"%y = exp(%x, %x)", "3: exp: takes one input"},
        {"%y = exp(%i)", "3: exp: needs a floating dtype: int64[2, 3]"},
        {"%y = add(%x, %i)", "3: add: dtypes differ"},
        {"%y = add(%i, 0.5)", "3: add: 0.5 is not a value of int64"},
        {"%y = add(%x, 1e300)", "3: add: 1e+300 is not a value of float32"},
        {"%y = add(%x, 99999999999999999999)", "3: expected a number that fits in int64"},
        {"%y = add(%x, %x) {alpha = 2}", "3: add: takes no attribute alpha"},
        {"%y: float32[3, 2] = exp(%x)", "3: exp: %y is float32[2, 3], but is declared as float32[3, 2]"},
        {"%y: float24 = exp(%x)", "3: expected a dtype"},
        {"%y = matmul(%x, %x)", "3: matmul: inner sizes differ: float32[2, 3] and float32[2, 3]"},
        {"%y = sum(%x) {axis = 1}", "3: sum: takes no attribute axis\n  hint: it takes axes"},
        {"%y = sum(%x) {axes = [2]}", "3: sum: axis 2 is out of range"},
        {"%y = softmax(%x)", "3: softmax: needs the attribute axis, an integer"},
        {"%y = softmax(%x) {axis = [1]}", "3: softmax: the attribute axis must be an integer"},
        {"%y = permute(%x) {order = [0, 0]}", "3: permute: the order must list each axis once"},
        {"%y = slice(%x) {axis = 1, start = 2, length = 2, step = 1}", "3: slice: the slice ends past its axis"},
        {"%y = slice(%x) {axis = 1, start = 1, length = 3, step = -1}", "3: slice: the slice starts before its axis"},
        {"%y = reshape(%x) {shape = [-2, -3]}", "3: reshape: a size cannot be negative"},
        {"%y = reshape(%v) {shape = [n]}", "3: reshape: a size is made of integers and values\n  hint: write %n"},
        {"%y = max_pool2d(%x) {kernel = [1, 1], " + window + "}", "3: max_pool2d: needs tensors of four axes"},
        {"%y: int64 from 0 to 4 = extent() {value = 5}", "3: extent: %y is 5, above its bound of 4"},
        {"print(%x) {format = \"{} {}\"}", "3: print"},
        {"print() {format = \"open}", "3: a string is not closed on its line"},
        {"%y = arg() {name = \"y\", default = [1]}", "3: arg: a function cannot read flags"},
        {"%t = new_tape() {dtype = int64, placement = host}\n%o = push(%t, %x)",
         "4: push: the value must be int64[2, 3]"},
        {"%y = branch(%k)\nregion() { yield(%x) }\nregion() { yield(%x) }", "3: branch: the test must be bool"},
        {"%y = branch(true)\nregion() { yield(%x) }\nregion() { yield(%i) }",
         "5: yield: value 1 must be float32[2, 3]"},
        {"%t, %y = loop(2, %x)\nregion(%j, %h) {\n%g = sum(%h)\nyield(2, %g)\n}",
         "6: yield: value 2 must be float32[2, 3], not float32"},
        {"%t = loop(9)\nregion(%j: int64 from 0 to 3) { yield(9) }", "4: region: there are 9 trips"},
        {"%t = loop(2)\nregion(%j) { yield(2) }\n%y = negate(%j)", "5: negate: %j is not defined here"},
        {"%y = call(%x, %k)", "3: call: the last input must be the handle"},
        {"%y = size() {value = " + repeatedText("(", 5000) + "}", "3: brackets are nested more than 200 deep"},
        {repeatedText("checkpoint()\nregion() {\n", 5000), "402: regions are nested more than 200 deep"},
        {"%y = reshape(%x) {shape = [6" + repeatedText(", 1", 64) + "]}", "3: reshape: a tensor has more than 64 axes"},
        {"%y = size() {value = 1" + repeatedText(" * (%n + %k + 1)", 200) + "}", "3: size: a size"},
    };
    for (const auto& each : faults) {
      const std::string& message = each.second;
      const std::string fault = faultIn(functionWith(each.first));
      CHECK_MESSAGE(fault.starts_with("f.wir:" + message), fault, " is not ", message);
    }
  }

  TEST_CASE("so does a fault in the file as a whole") {
    CHECK(faultIn("").starts_with("f.wir:1: expected `wick graph 1`, but found the end of the file"));
    CHECK(faultIn("wick graph 2\n") == "f.wir:1: the format's version is 2, and this Wick reads version 1");
    CHECK(faultIn("wick graph 1\nfunction(%x: float32) {\n").starts_with("f.wir:2: expected a node or `yield(...)`"));
    CHECK(faultIn("wick graph 1\nfunction(%x) { yield(%x) }")
              .starts_with("f.wir:2: function: the parameter %x needs a type"));
    CHECK(contains(faultIn(std::string(syntax::mostBytes + 1, ' ')), "at most 256 MiB"));
    CHECK(contains(faultIn(functionWith(""), {"i"}), "--grad: \"i\" is int64, and not floating"));
    CHECK(contains(faultIn(functionWith(""), {"y"}), "no parameter \"y\"\n  hint: its parameters are \"x\", \"i\""));
    CHECK(contains(faultIn("wick graph 1\nfunction(%x: float32) {\n%y = custom(%x, %x, %x)\nyield(%y)\n}", {"x"}),
                   "f.wir:3: custom: graph text does not hold the derivative"));
  }

  TEST_CASE("mutants are emitted or refused") {
    checkMutants(graphText(mutationSample), {}, 50);
    checkMutants(std::string(controlFunction), {"x"}, 80);
  }
}

TEST_SUITE("slow") {
  TEST_CASE("many mutants are emitted or refused") {
    checkMutants(graphText(mutationSample), {}, 5000);
    checkMutants(std::string(controlFunction), {"x"}, 5000);
  }
}

}  // namespace wick::test
