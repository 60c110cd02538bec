#include <wick/backends/cuda/backend_cuda.hpp>
#include <wick/backends/cuda/batch_norm_calls.hpp>
#include <wick/backends/cuda/cuda_language.hpp>
#include <wick/backends/cuda/device_batch.hpp>
#include <wick/backends/cuda/library_calls.hpp>
#include <wick/backends/cuda/pooling_calls.hpp>
#include <wick/backends/gpu/batch_kernels.hpp>
#include <wick/backends/gpu/device_rows.hpp>
#include <wick/backends/gpu/split_reductions.hpp>
#include <wick/codegen/kernel/host_loops.hpp>
#include <wick/staging/formats/number_format.hpp>
#include <wick/tensor/primitives.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace wick::core {

CompileCommand BackendCuda::compileCommand(const SourceFile& file) const {
  // sm_75 is the oldest target of CUDA 13. The program also carries PTX, which the driver compiles for any newer GPU.
  CompileCommand command{"nvcc",
                         {"-std=c++20", "-O2", "-arch=sm_75", "-Xcompiler=-fno-math-errno,-fno-trapping-math,-fwrapv"},
                         Backend::compileCommand(file).libraries};
  // Machine code for Ampere, Ada and Hopper spares those the wait at the first start, and only ptxas runs again for it.
  for (const char* target : {"sm_80", "sm_90"})
    command.flags.push_back(fmt::format("-gencode=arch=compute_75,code={}", target));
  // nvcc remarks on what a snippet may well mean: a float over 0, integer constants that wrap, a byte compared with 0.
  command.flags.emplace_back("-diag-suppress=39,61,186");
  if (file.library) command.flags.insert(command.flags.end(), {"-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"});
  if (file.includes("<mpi.h>")) {
    command.flags.insert(command.flags.end(), {"-ccbin=mpicxx", "-DOMPI_SKIP_MPICXX"});
    command.libraries.emplace_back("-lnccl");
  }
  if (file.includes("<cublas_v2.h>")) command.libraries.emplace_back("-lcublas");
  if (file.includes("<cudnn.h>")) command.libraries.emplace_back("-lcudnn");
  return command;
}

std::optional<NativeFormat> BackendCuda::nativeFormat(DType format) const {
  if (format == float16) return NativeFormat{"__half", "<cuda_fp16.h>", "__float2half_rn", "__half2float"};
  if (format == bfloat16)
    return NativeFormat{"__nv_bfloat16", "<cuda_bf16.h>", "__float2bfloat16_rn", "__bfloat162float"};
  return std::nullopt;
}

void BackendCuda::joinRanks(SourceFile& file) const {
  file.use("runtime/cuda/nccl.cuh");
  file.main.line("rt::useOwnGpu(mpiWorld);");
}

std::string BackendCuda::deviceCollectives(SourceFile& file) const {
  file.setUpOnce("rt::Nccl ncclWorld{gpu, mpiWorld};");
  return "ncclWorld";
}

void BackendCuda::begin(SourceFile& file) const {
  file.use("runtime/cuda/gpu.hpp");
  file.main.line(options_.tf32 ? "rt::Gpu gpu{rt::Precision::tf32};" : "rt::Gpu gpu;");
}

void BackendCuda::mallocTape(SourceFile& file, const std::string& name, DType dtype, Placement placement) const {
  if (placement == Placement::host) return Backend::mallocTape(file, name, dtype, placement);
  file.use("runtime/cuda/tape.cuh");
  file.setup.line(fmt::format("rt::DeviceTape<{}> {}{{gpu}};", dtype.cType(), name));
}

std::optional<Claim> BackendCuda::claim(const Graph& graph, const Node& node) const {
  const Type& type = graph.type(node.outputs[0]);
  if (!suitsLibraries(type) && (type.placement == Placement::host || !nativeFormat(type.dtype))) return std::nullopt;
  if (node.primitive == &prim::matmul) return claimForCublas();
  if (auto convolution = claimForCudnn(node)) return convolution;
  return claimPooling(graph, node);
}

std::vector<JointClaim> BackendCuda::claimJointly(const Graph& graph) const {
  std::vector<JointClaim> claims = claimBatchNorms(graph);
  std::ranges::move(claimMaxPoolGradients(graph), std::back_inserter(claims));
  return claims;
}

void BackendCuda::schedule(Program& program) const {
  splitReductions(program);
  batchKernels(program);  // before rows take some of an optimizer's small tensors away from the rest
  fuseRows(program, deviceRows());
}

void BackendCuda::emitBatch(SourceFile& file, const std::vector<Kernel>& kernels) const {
  emitDeviceBatch(file, kernels);
}

void BackendCuda::emitKernel(SourceFile& file, const Kernel& kernel) const {
  if (kernel.placement == Placement::host) return emitHostKernel(file, kernel, {.openMp = false});
  emitDeviceKernel(file, kernel, CudaLanguage());
}

}  // namespace wick::core
