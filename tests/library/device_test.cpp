// A library for CUDA, called from a `main` that is added to its source.
#include <doctest/doctest.h>

#include <wick/wick.hpp>

#include "library/loaded.hpp"
#include "support/cuda.hpp"

namespace wick::test {

TEST_CASE("a CUDA library reads and writes device memory, and scalars on the host") {
  const auto snippet = [] {
    const Rep<Tensor> shift = cumsum(Tensor::fromData({2}, {10.0, 20.0}), 0);
    entryPoint("run", {{"x", float32, {"n", 2}}, {"keep", boolean, {2}}, {"scale", float32, {}}}, {"y", "z", "total"},
               [&](const Rep<Tensor>& x, const Rep<Tensor>& keep, const Rep<Tensor>& scale) {
                 return std::tuple(matmul(transpose(x, 0, 1), x) * scale, where(keep, x + shift, 0.0), sum(x));
               });
  };
  Source source = generateSource(snippet, BackendCuda{}, asLibrary());
  CHECK(contains(source.header, "takes x: float32[n, 2], on the device\n"));
  CHECK(contains(source.header, "gives total: float32[]\n"));
  if (!canRunCuda()) return;
  std::erase(source.command.flags, "-shared");
  source.text += R"(
    int main() {
      struct Arrays { float y[4], x[4], z[4]; bool keep[2]; } host{{}, {1, 2, 3, 4}, {}, {false, true}}, *device;
      cudaMalloc(&device, sizeof host);
      cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);
      float scale = 2, total = 0;
      model_model* model;
      model_context* context;
      model_error error;
      const model_input in[]{{device->x, MODEL_FLOAT32, 2, {2, 2}}, {device->keep, MODEL_BOOL, 1, {2}},
                             {&scale, MODEL_FLOAT32, 0, {}}};
      model_output out[]{{device->y, 16}, {device->z, 16}, {&total, 4}};
      if (model_open(nullptr, &model, &error) || model_create_context(model, &context, &error) ||
          model_call(context, "run", in, 3, out, 3, &error)) return std::puts(error.message);
      cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
      for (int i = 0; i < 4; ++i) std::printf("%g %g ", host.y[i], host.z[i]);
      std::printf("%g", total);
      model_destroy_context(context);
      model_close(model);
      cudaFree(device);
    })";
  const Outcome outcome = runCuda(source);
  CHECK_MESSAGE(outcome.out == "20 0 28 32 28 0 40 34 10", outcome.err);
}

}  // namespace wick::test
