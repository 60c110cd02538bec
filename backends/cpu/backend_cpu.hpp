#pragma once

#include <wick/codegen/backend.hpp>

namespace wick::core {

/// The options of `BackendCpu`.
struct CpuOptions {
  bool blas = true;  ///< Whether the largest products may go to OpenBLAS.
};

/// Emits C++ for the processor that compiles it: Wick's register-blocked kernels for products and convolutions,
/// OpenBLAS for the largest products, and vectorised, threaded loops for the rest.
class BackendCpu : public Backend {
 public:
  BackendCpu(CpuOptions options = {}) : options_(options) {}

  CompileCommand compileCommand(const SourceFile& file) const override;
  std::string arrayAt(DType dtype, Placement placement, const std::string& offset) const override;
  std::optional<Claim> claim(const Graph& graph, const Node& node) const override;
  void schedule(Program& program) const override;
  std::vector<JointClaim> claimJointly(const Graph& graph) const override;
  std::vector<Hardware> hardware() const override;
  void emitKernel(SourceFile& file, const Kernel& kernel) const override;

 private:
  CpuOptions options_;
};

}  // namespace wick::core
