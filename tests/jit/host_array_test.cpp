#include "jit/helpers.hpp"

using namespace wick;
using namespace wick::test;

TEST_CASE("a view copies nothing, and an array owns its elements") {
  Floats memory{1, 2, 3, 4, 5, 6};
  const HostView view(memory, {2, 3});
  CHECK(view.data() == memory.data());
  CHECK(view.shape() == HostShape{2, 3});
  CHECK(HostView(memory).shape() == HostShape{6});
  CHECK(HostView(&memory[4], {}).item<float>() == 5);

  HostArray array(view);
  HostArray copy = array;
  memory[0] = 10;
  array.elements<float>()[1] = 20;
  CHECK(listOf(view) == Floats{10, 2, 3, 4, 5, 6});
  CHECK(listOf(array) == Floats{1, 20, 3, 4, 5, 6});
  CHECK(listOf(copy) == Floats{1, 2, 3, 4, 5, 6});

  const void* elements = array.data();
  copy = std::move(array);
  CHECK(HostView(copy).data() == elements);
  CHECK(array.size() == 0);  // NOLINT(bugprone-use-after-move): it must not still view them
}

TEST_CASE("arrays are made as tensors are") {
  CHECK(listOf<int32_t>(HostArray::zeros({2}, int32)) == std::vector{0, 0});
  CHECK(listOf<uint8_t>(HostArray::fromData({2}, {0, 255}, uint8)) == std::vector<uint8_t>{0, 255});
  CHECK(listOf<bool>(HostArray::fromData({2}, {0, 2}, boolean)) == std::vector{false, true});
  CHECK(HostArray::fromData({}, {0.1}, float64).item<double>() == 0.1);
  CHECK(HostArray::zeros({3, 0}).shape()[0] == 3);
}

TEST_CASE("a wrong array is refused") {
  const Floats three{1, 2, 3};
  checkError([&] { HostView(three, {2, 2}).size(); }, {"float32[2, 2] has 4 elements, not 3"});
  checkError([&] { HostView(three).elements<double>(); }, {"float32[3]", "as double", "as float"});
  checkError([&] { HostView(three).item<float>(); }, {"has 3 elements, not 1"});
  checkError([&] { HostView(three).shape()[1]; }, {"[3] has no axis 1"});
  checkError([] { HostView(nullptr, {2}, float32).size(); }, {"is null"});
  checkError([] { HostArray::zeros({2, -1}); }, {"[2, -1] has a negative extent"});
  checkError([] { HostArray::zeros({1LL << 40, 0, 1LL << 40}); }, {"too many elements"});
  checkError([] { HostArray::zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}); }, {"8 axes"});
  checkError([] { HostArray::fromData({2}, {1}); }, {"has 2 elements, not 1"});
  checkError([] { HostArray::fromData({1}, {256}, uint8); }, {"256 is out of the range of uint8"});
}
