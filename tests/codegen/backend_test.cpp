#include <wick/tensor/primitives.hpp>

#include "staging/transcript.hpp"

using namespace wick;
using namespace wick::test;

namespace {

/// A backend as a user would write one. Each device array is a block of its own, transfers are counted, and products of
/// matrices go to its own function.
class BackendToy : public Backend {
 public:
  bool hasDeviceMemory() const override { return true; }

  void begin(SourceFile& file) const override {
    file.include("<cstdio>");
    file.main.line("int Uploads = 0, Downloads = 0, Products = 0;");  // Wick's own names are all in lower case
  }
  void end(SourceFile& file) const override {
    file.main.line(R"(std::fprintf(stderr, "%d up, %d down, %d products", Uploads, Downloads, Products);)");
  }

  void mallocArena(SourceFile& file, Placement placement, int64_t bytes) const override {
    if (placement == Placement::host) Backend::mallocArena(file, placement, bytes);
  }

  void mallocArray(SourceFile& file, const Array& array) const override {
    if (array.placement == Placement::host || !array.offset) return Backend::mallocArray(file, array);
    const std::string block = file.names.fresh("device_block");
    file.use("runtime/memory.hpp");
    file.main.line(fmt::format("rt::Arena {}({});", block, array.bytes));
    file.main.line(fmt::format("auto* const {} = {}.at<{}>(0);", array.name, block, array.dtype.cType()));
  }

  void copyArray(SourceFile& file, const Copy& copy) const override {
    if (copy.source != copy.target) file.main.line(copy.target == Placement::device ? "++Uploads;" : "++Downloads;");
    file.include("<algorithm>");
    file.main.call("std::copy_n", {copy.from, copy.count, copy.to});
  }

  std::optional<Claim> claim(const Graph& graph, const Node& node) const override {
    if (node.primitive != &prim::matmul || graph.type(node.outputs[0]).rank() != 2) return std::nullopt;
    return Claim{{{}, {}}, {}, emitProduct};
  }

 private:
  static void emitProduct(SourceFile& file, const LibraryCall& call) {
    const std::string name =
        file.define("toy_product", "c = a b", "void",
                    R"((const float* a, const float* b, float* c, int64_t m, int64_t k, int64_t n) {
  for (int64_t i = 0; i < m * n; ++i) {
    c[i] = 0;
    for (int64_t j = 0; j < k; ++j) c[i] += a[i / n * k + j] * b[j * n + i % n];
  }
}
)");
    const Shape& a = call.inputs[0].type.shape;
    file.main.line("++Products;");
    file.main.call(name, {call.inputs[0].pointer, call.inputs[1].pointer, call.output.pointer, call.text(a[0]),
                          call.text(a[1]), call.text(call.output.type.shape[1])});
  }
};

}  // namespace

TEST_SUITE("codegen") {
  TEST_CASE("a backend from outside allocates, copies and claims an op") {
    const auto snippet = [] {
      const auto x = Tensor::fromData({2, 3}, {1, 2, 3, 4, 5, 6});  // one upload
      Var<Tensor> w = Tensor::ones({3, 1});
      Var<Tensor> last = Tensor::zeros({3, 1});
      for ([[maybe_unused]] const auto& i : range(hidden(2))) {
        last = w;
        w -= grad([&](const Rep<Tensor>& v) { return sum(matmul(x, v)); })(w);  // only the backward product is needed
      }
      const auto rows = matmul(Tensor::ones({hidden(2), 3}), w);
      print("{} {} {}", flatten(last).transferToCPU(), flatten(rows).transferToCPU(), item<float>(sum(w)));
    };
    for (const bool optimize : {true, false}) {
      CAPTURE(optimize);
      const Source source = generateSource(snippet, BackendToy{}, {.optimize = optimize});
      CHECK(source.text == generate(snippet, BackendToy{}, {.optimize = optimize}));
      CHECK(contains(source.text, "device_block"));
      const Outcome outcome = run(source);
      CHECK(outcome.out == "[-4. -6. -8.] [-39. -39.] -39\n");
      // The gradient is the same on both trips.
      CHECK(outcome.err == (optimize ? "1 up, 3 down, 2 products" : "1 up, 3 down, 3 products"));
    }
  }

  TEST_CASE("a backend with device memory must say how to allocate it") {
    struct Forgetful : Backend {
      bool hasDeviceMemory() const override { return true; }
    };
    const auto snippet = [] { print("{}", Tensor::rand({20}).transferToCPU()); };
    CHECK_THROWS_WITH_AS(generate(snippet, Forgetful{}), doctest::Contains("override mallocArena"), Error);
  }

  TEST_CASE("a backend with device memory allows no mixing, even without a transfer") {
    const auto snippet = [] { print("{}", Tensor::ones({2})); };
    CHECK_NOTHROW(generate(snippet, BackendCpu{}));
    CHECK_THROWS_WITH_AS(generate(snippet, BackendToy{}), doctest::Contains("transferToCPU"), Error);
  }
}
