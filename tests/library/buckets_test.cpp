#include <doctest/doctest.h>

#include <wick/wick.hpp>

#include "library/loaded.hpp"

namespace wick::test {
namespace {

void attentionProduct() {
  Var<int64_t> rows = 0;
  const Input values{"values", float32, {"L", "E"}};
  entryPoint("attend", {{"scores", float32, {"L", "L"}}, {"values", float32, {"L", 40}}}, {"mixed"},
             [&](const Rep<Tensor>& scores, const Rep<Tensor>& mixed) {
               rows += scores.size(0);
               return matmul(scores, mixed);
             });
  entryPoint("rows", {}, {"rows"}, [&] { return Rep<int64_t>(rows); });
  // What staging knew of the sizes tells which code ran.
  entryPoint("bounds", {values}, {"most_l", "most_e"}, [](const Rep<Tensor>& x) {
    const auto most = [&](size_t axis) { return Rep<int64_t>(std::min<int64_t>(x.shape()[axis].bounds().high, 999)); };
    return std::tuple(most(0), most(1));
  });
}

Library& bucketedLibrary() {
  static Library library(attentionProduct, asLibrary(true, {{"L", {1, 2, 8, 32, 100}}, {"E", {4}}}));
  return library;
}

}  // namespace

TEST_CASE("the product is right in every bucket, at its edges, and beyond the last") {
  Opened opened(bucketedLibrary());
  double rows = 0;
  for (const int64_t length : {101, 0, 1, 2, 3, 7, 8, 9, 13, 31, 32, 33, 100, 260, 5}) {
    CAPTURE(length);
    const Values scores = Values::waves({length, length}, 1), values = Values::waves({length, 40}, 2);
    const std::vector<double> a = scores.numbers(), b = values.numbers();
    std::vector<double> expected(b.size());
    for (int64_t i = 0; i < length * 40; ++i)
      for (int64_t k = 0; k < length; ++k) expected[i] += a[i / 40 * length + k] * b[k * 40 + i % 40];
    CHECK(distance(opened("attend", {scores, values}), expected) < 1e-4);
    rows += static_cast<double>(length);
  }
  CHECK(opened("rows") == std::vector{rows});  // the buckets share their state
}

TEST_CASE("an output is computed in its buffer in every bucket, and is right when that is misaligned or is an input") {
  Library& library = bucketedLibrary();
  const std::string& text = library.source.text;
  for (size_t at = 0; (at = text.find("void Context::attend_l_", at + 1)) != std::string::npos;)
    CHECK(text.find("call.place(", at) < text.find("\n}", at));

  Opened opened(library);
  for (const int64_t length : {2, 7, 33, 120}) {
    const Values scores = Values::waves({length, length}, 1), values = Values::waves({length, 40}, 2);
    const std::string expected = opened.call("attend", {scores, values})[0].bytes;
    const size_t bytes = values.bytes.size();
    for (const size_t offset : {size_t{0}, size_t{8}, bytes, bytes + 1}) {  // on the values, across them, and after
      CAPTURE(length);
      CAPTURE(offset);
      std::string memory = values.bytes + std::string(bytes + 64, '-');
      const rt::InputTensor a = scores.view();
      rt::InputTensor b = values.view();
      b.data = memory.data();
      rt::OutputTensor c{&memory[offset], bytes, 0, 0, 0, {}};
      REQUIRE(library.invoke("attend", opened.context, &a, &b, &c) == Status::ok);
      CHECK(memory.substr(offset, bytes) == expected);
      CHECK(memory.find_first_not_of('-', offset + bytes) == std::string::npos);
    }
  }
}

TEST_CASE("the dispatcher takes the smallest bucket that holds every size, or else the general code") {
  Opened opened(bucketedLibrary());
  const auto boundsAt = [&](int64_t length, int64_t width) {
    const std::vector<Values> bounds = opened.call("bounds", {Values::waves({length, width}, 0)}, 2);
    return std::pair{bounds[0].numbers()[0], bounds[1].numbers()[0]};
  };
  for (const auto& [length, most] : {std::pair{1, 1.0}, {2, 2}, {3, 8}, {8, 8}, {9, 32}, {33, 100}, {100, 100}})
    CHECK(boundsAt(length, 3) == std::pair{most, 4.0});
  CHECK(boundsAt(0, 3) == std::pair{999.0, 999.0});
  CHECK(boundsAt(101, 3) == std::pair{999.0, 999.0});
  CHECK(boundsAt(8, 5) == std::pair{999.0, 999.0});
}

TEST_CASE("a bucket checks its arguments as the general code does") {
  Opened opened(bucketedLibrary());
  for (const int64_t length : {1, 5, 200}) {
    opened.attempt("attend", {Values::waves({length, length}, 0), Values::waves({length + 1, 40}, 0)});
    CHECK(opened.status == Status::invalidArgument);
    CHECK(contains(opened.library.message, "values: float32[L, 40] was given"));
  }
}

}  // namespace wick::test
