#include <wick/backends/cpu/attention_calls.hpp>
#include <wick/backends/cpu/backend_cpu.hpp>
#include <wick/backends/cpu/host_rows.hpp>
#include <wick/backends/cpu/packed_calls.hpp>
#include <wick/backends/cpu/window_calls.hpp>
#include <wick/codegen/kernel/host_epilogue.hpp>
#include <wick/codegen/kernel/host_loops.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace wick::core {
namespace {

// OpenBLAS draws level with Wick's kernel once every side of a product is this long. See docs/cpu-kernels.md.
constexpr int64_t leastSideForBlas = 1024;

// A product of no more terms than this is left to its loop form, which fuses with its neighbours and compiles sooner.
constexpr double mostTermsInALoop = 128;

// The most rows and terms, and a quarter of the most columns, of a product in runtime/cpu/small_matmul.hpp.
constexpr int64_t smallSide = 32;

bool mayBeSmall(const LibraryCall& call) {
  const Shape& a = call.inputs[0].type.shape;
  return a.size() == 2 && a[0].bounds().low <= smallSide && a[1].bounds().low <= smallSide &&
         call.output.type.shape[1].bounds().low <= 4 * smallSide && call.inputs[1].strides[1] == 1;
}

std::string matrix(const LibraryCall& call, const LibraryCall::Operand& operand) {
  const Shape& strides = operand.strides;
  return fmt::format("{{{}, {}, {}{}}}", operand.pointer, call.text(strides.end()[-2]), call.text(strides.back()),
                     strides.size() == 3 ? ", " + call.text(strides[0]) : "");
}

/// Whether a matrix lies by rows or by columns, as BLAS needs.
bool suitsBlas(const Shape& shape, const Shape& strides) {
  const size_t row = shape.size() - 2;
  const size_t column = row + 1;
  return (strides[column] == 1 && provablyAtMost(shape[column], strides[row])) ||
         (strides[row] == 1 && provablyAtMost(shape[row], strides[column]));
}

std::optional<Claim> claimProduct(const Shape& a, const Shape& b, bool mayUseBlas) {
  auto terms = static_cast<double>(b.back().bounds().high);
  for (const Dim& size : a) terms *= static_cast<double>(size.bounds().high);
  if (terms <= mostTermsInALoop) return std::nullopt;
  const bool blas = mayUseBlas && std::ranges::all_of(Shape{a.end()[-2], a.back(), b.back()}, [](const Dim& side) {
                      return side.bounds().low >= leastSideForBlas;
                    });
  const auto forwards = [](const Shape&, const Shape& strides) {
    return std::ranges::none_of(strides, [](const Dim& stride) { return stride.bounds().high < 0; });
  };
  const Claim::Input input{.acceptsStrides = blas ? suitsBlas : +forwards};
  const auto emit = [blas](SourceFile& file, const LibraryCall& call) {
    const Shape& c = call.output.type.shape;
    const auto [piece, function] = blas               ? std::pair("runtime/cpu/blas.hpp", "blasMatmul")
                                   : mayBeSmall(call) ? std::pair("runtime/cpu/small_matmul.hpp", "matmulSmallFirst")
                                                      : std::pair("runtime/cpu/matmul.hpp", "matmul");
    file.use(piece);
    std::vector<std::string> arguments{call.text(c.size() == 3 ? c[0] : 1), call.text(c.end()[-2]), call.text(c.back()),
                                       call.text(call.inputs[0].type.shape.back())};
    for (const auto& operand : {call.inputs[0], call.inputs[1], call.output})
      arguments.push_back(matrix(call, operand));
    if (call.epilogue != nullptr) arguments.push_back(defineHostEpilogue(file, *call.epilogue));
    file.main.call(fmt::format("rt::{}<{}>", function, call.output.type.dtype.cType()), arguments);
  };
  Claim claim{{input, input}, {}, emit};
  if (!blas) claim.blocks = {a.size() == 3 ? a[0] * a[1] : a[0], b.back()};
  return claim;
}

}  // namespace

CompileCommand BackendCpu::compileCommand(const SourceFile& file) const {
  CompileCommand command = Backend::compileCommand(file);
  command.flags.emplace_back("-march=native");
#ifdef __x86_64__
  command.flags.emplace_back("-mprefer-vector-width=512");
#endif
  // A library without OpenBLAS is to need no other, so it has threads only if its user adds -fopenmp.
  const bool threads = file.mentions("#pragma omp parallel") && (options_.blas || !file.library);
  if (file.mentions("#pragma omp")) command.flags.emplace_back(threads ? "-fopenmp" : "-fopenmp-simd");
  if (file.includes("<cblas.h>")) command.libraries.emplace_back("-lopenblas");
  return command;
}

std::string BackendCpu::arrayAt(DType dtype, Placement /*placement*/, const std::string& offset) const {
  return fmt::format("arena.at<{}>({})", dtype.cType(), offset);
}

std::optional<Claim> BackendCpu::claim(const Graph& graph, const Node& node) const {
  const DType dtype = graph.type(node.outputs[0]).dtype;
  if (dtype != float32 && dtype != float64) return std::nullopt;
  const Primitive* primitive = node.primitive;
  if (primitive == &prim::matmul)
    return claimProduct(graph.type(node.inputs[0]).shape, graph.type(node.inputs[1]).shape, options_.blas);
  return claimSlidingWindow(graph, node);
}

void BackendCpu::schedule(Program& program) const { fuseRows(program, hostRows()); }

std::vector<JointClaim> BackendCpu::claimJointly(const Graph& graph) const {
  std::vector<JointClaim> claims = claimHostAttention(graph);
  std::ranges::move(claimPackedCalls(graph), std::back_inserter(claims));
  return claims;
}

// A virtual machine's name for its processor says little, so the family and the model follow.
std::vector<Hardware> BackendCpu::hardware() const {
  std::map<std::string, std::string> fields;
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();)
    if (const size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  std::string name = "CPU";
  for (const char* field : {"model name", "cpu family", "model", "CPU implementer", "CPU part"})
    if (fields.contains(field)) name += " " + fields[field];
  return {{name}};
}

void BackendCpu::emitKernel(SourceFile& file, const Kernel& kernel) const {
  emitHostKernel(file, kernel, {.openMp = true});
}

}  // namespace wick::core
