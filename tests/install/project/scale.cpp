#include <wick/wick.hpp>

#if __has_include(<factor.hpp>)  // The test writes it, and then changes it.
#include <factor.hpp>
#else
constexpr double factor = 0;
#endif

using namespace wick;

void snippet() {
  entryPoint("apply", {{"x", float32, {"n"}}}, {"y"}, [](Rep<Tensor> x) {
    if (x.size(0) > 1) x = x * factor;  // native control flow, so the rewriter is needed too
    return x + setting<double>("offset", 0.0);
  });
}
