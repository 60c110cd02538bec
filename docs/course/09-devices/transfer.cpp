// A gradient that starts on the host, is computed on the device, and comes back.
#include <wick/wick.hpp>
using namespace wick;

Rep<Tensor> energy(Rep<Tensor> onHost) {
  Rep<Tensor> weights = Tensor::arange(4, float32);  // constructors allocate on the device
  Rep<Tensor> x = setting<bool>("forget", false) ? onHost : onHost.transferToGPU();
  return sum(weights * x * x);
}

void snippet() {
  Rep<Tensor> x = Tensor::fill({4}, arg<float>("x", 3)).transferToCPU();  // as if read from a file
  print("{}", grad(energy)(x));
}
