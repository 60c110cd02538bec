// Finds the minimum of the Rosenbrock function by Newton's method. The Hessian is a derivative of a derivative, taken
// inside a loop that runs until the gradient vanishes.
//
//     wick run examples/newton.cpp -- --x -1.2 --y 1
#include <wick/wick.hpp>

using namespace wick;

Rep<Tensor> rosenbrock(const Rep<Tensor>& p) { return square(1 - p[0]) + 100 * square(p[1] - square(p[0])); }

/// The solution of a x = b for two unknowns, by Cramer's rule.
Rep<Tensor> solve(const Rep<Tensor>& a, const Rep<Tensor>& b) {
  const auto determinant = a[0][0] * a[1][1] - a[0][1] * a[1][0];
  return stack({a[1][1] * b[0] - a[0][1] * b[1], a[0][0] * b[1] - a[1][0] * b[0]}) / determinant;
}

void snippet() {
  Rep<Tensor> point = stack({arg<double>("x", -1.2, "where to start"), arg<double>("y", 1.0, "where to start")});
  for (Rep<int64_t> step = 1; step <= 100; ++step) {
    const auto gradient = grad(rosenbrock)(point);
    if (item<double>(max(abs(gradient))) <= 1e-9) break;
    point -= solve(hessian(rosenbrock)(point), gradient);
    print("step {}: f = {:.3e}", step, item<double>(rosenbrock(point)));
  }
  print("minimum at {:.6f}", point.transferToCPU());
}
