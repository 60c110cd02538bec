// Stored weights, and the kernels that pack them. The oracle is the portable backend, given the weights as constants.
#include <wick/staging/stored.hpp>

#include "exact.hpp"
#include "staging/transcript.hpp"
#include "support/expectations.hpp"

using namespace wick;
using namespace wick::test;

namespace {

Rep<Tensor> weightsOf(bool stored, const std::string& name, const Shape& shape) {
  std::vector<float> values(numel(shape).constantTerm());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 7 % 3) - 1;
  if (!stored) return Tensor::fromData(shape, values);
  auto bytes =
      std::make_shared<std::string>(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size());
  return Rep<Tensor>::wrap(core::storeTensor(name, float32, shape, std::move(bytes))).transferToGPU();
}

void stageInference(bool stored) {
  const auto first = weightsOf(stored, "a\"); exit(1); //", {20, 3, 3, 3});
  const auto second = weightsOf(stored, "w", {20, 20, 3, 3});
  const auto head = weightsOf(stored, "w", {17, 20});  // the same name, for other numbers
  const auto mixer = weightsOf(stored, "__metadata__", {17, 33});
  weightsOf(stored, "unread", {1000});
  for (const auto& batch : range(hidden(3))) {
    const auto x = smallIntegers({batch, 3, 31, 30}, 1);
    const auto pooled = maxPool2d(relu(conv2d(x, first, smallIntegers({20}, 2), 1, 1)), 3, 2, 1);
    const auto mixed = relu(conv2d(pooled, second, {}, 1, 1) + pooled);
    showSum(mixed);
    const auto scores = linear(clamp(permute(mixed, {0, 2, 3, 1}), 0, 9), head);
    showSum(matmul(scores, mixer) + matmul(scores * 2, mixer));
  }
}

}  // namespace

TEST_CASE("packed weights give what plain loops do, and are packed once") {
  const Outcome expected =
      run(quickToCompile(generateSource([] { stageInference(false); }, Backend{}, {.optimize = false})));
  REQUIRE_MESSAGE(expected.status == 0, expected.err);
  const Source source = generateSource([] { stageInference(true); }, BackendCpu{});
  CHECK(run(quickToCompile(source)).out == expected.out);
  CHECK_FALSE(contains(source.weights, "unread"));
  const std::string main = source.text.substr(source.text.find("int main"));
  const std::string loop = main.substr(main.find("for ("));
  for (const char* call : {"rt::packFilters<", "rt::packMatrix<"})
    CHECK((contains(main, call) && !contains(loop, call)));
  for (const char* call : {"rt::packedConv2d<", "rt::packedMatmul<", "rt::maxPool2d<"}) CHECK(contains(loop, call));

  Source other = quickToCompile(source);
  other.weights = generateSource([] { showSum(weightsOf(true, "v", {4})); }, BackendCpu{}).weights;
  const Outcome refused = run(other);
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "does not match the model: it has no"));
}

TEST_CASE("a snippet with stored weights cannot have its own --weights") {
  const auto snippet = [] { showSum(weightsOf(true, "w", {4}) * arg<float>("weights", 1)); };
  CHECK_THROWS_WITH_AS(generate(snippet, BackendCpu{}), doctest::Contains("rename this flag"), Error);
}
