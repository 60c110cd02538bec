// Prints a program that checks the solutions.
#include <cstdio>
#include <optional>
#include <string>
#include <wick/tensor/primitives.hpp>
#include <wick/wick.hpp>

#include "../check.hpp"
#include "narrated.hpp"
using namespace wick;

// 1. The count is an expression of the emitted program, so the adding up has to be emitted too.
class BackendMetered : public course::BackendNarrated {
 public:
  void begin(SourceFile& file) const override {
    file.include("\"../check_plain.hpp\"");
    file.main.line("int64_t BytesUploaded = 0;");
  }

  void copyArray(SourceFile& file, const core::Copy& copy) const override {
    if (copy.source == core::Placement::host && copy.target == core::Placement::device)
      file.main.line("BytesUploaded += " + std::to_string(copy.dtype.bytes()) + " * (" + copy.count + ");");
    BackendNarrated::copyArray(file, copy);
  }

  // The model uploads 4 doubles.
  void end(SourceFile& file) const override {
    file.main.line(R"(plain::check("1. bytes uploaded", BytesUploaded, 4 * sizeof(double));)");
  }
};

// 2. A claim says how the inputs must lie in memory, here row-major, and gives the function that emits the call.
class BackendCompensated : public BackendMetered {
 public:
  std::optional<core::Claim> claim(const core::Graph& graph, const core::Node& node) const override {
    if (node.primitive != &core::prim::sum) return std::nullopt;
    const core::Type &input = graph.type(node.inputs[0]), &output = graph.type(node.outputs[0]);
    if (input.dtype != float64 || input.rank() != 1 || output.rank() != 0 || output.isHostScalar()) return std::nullopt;
    return core::Claim{.inputs = {{}}, .output = {}, .emit = emitSum};
  }

 private:
  static void emitSum(SourceFile& file, const core::LibraryCall& call) {
    file.include("<cmath>");
    const std::string name =
        file.define("compensated_sum", "Neumaier's sum", "void", R"((const double* x, int64_t n, double* y) {
  double sum = 0, lost = 0;
  for (int64_t i = 0; i < n; ++i) {
    const double next = sum + x[i];
    lost += std::abs(sum) >= std::abs(x[i]) ? (sum - next) + x[i] : (x[i] - next) + sum;
    sum = next;
  }
  *y = sum + lost;
}
)");
    file.main.call(name, {call.inputs[0].pointer, call.text(call.inputs[0].type.shape[0]), call.output.pointer});
  }
};

void model() {
  Rep<Tensor> x = Tensor::fromData({4}, {1.0, 1e100, 1.0, -1e100}, float64);
  course::check("2. 1 + 1e100 + 1 - 1e100", item<double>(sum(x)), 2);
}

int main() {
  std::fputs(generate(model, BackendCompensated{}).c_str(), stdout);
  return 0;
}
