// Fits the four rates of the Lotka-Volterra equations to observations, by gradient descent through an ODE solver that
// chooses its own step sizes. How many steps it takes, and which it rejects, is known only at run time.
//
//     wick run examples/lotka_volterra.cpp
#include <wick/wick.hpp>

using namespace wick;

/// How fast the prey and the predators change.
Rep<Tensor> slope(const Rep<Tensor>& rates, const Rep<Tensor>& state) {
  const auto prey = state[0];
  const auto predators = state[1];
  return stack({rates[0] * prey - rates[1] * prey * predators, rates[3] * prey * predators - rates[2] * predators});
}

/// Advances by `duration` with the Bogacki-Shampine pair, whose two orders differ by an estimate of the error.
Rep<Tensor> solve(const Rep<Tensor>& rates, Rep<Tensor> state, double duration, const Rep<double>& tolerance) {
  Rep<double> left = duration;
  Rep<double> proposal = duration;
  while (left > 0) {
    const auto h = minimum(proposal, left);
    const auto k1 = slope(rates, state);
    const auto k2 = slope(rates, state + h / 2 * k1);
    const auto k3 = slope(rates, state + h * 3 / 4 * k2);
    const auto next = state + h * (2 * k1 + 3 * k2 + 4 * k3) / 9;
    const auto k4 = slope(rates, next);
    // The step size is a choice of method, not part of the solution, so no derivative goes through it.
    const auto error = stopGradient(item<double>(max(abs(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * k4) / 72))));
    if (error <= tolerance) {
      state = next;
      left -= h;
    }
    proposal = h * minimum(maximum(0.9 * pow(tolerance / error, 1.0 / 3), 0.2), 5.0);
  }
  return state;
}

/// The populations at ten times, a quarter apart.
Rep<Tensor> trajectory(const Rep<Tensor>& rates, const Rep<double>& tolerance) {
  const auto advance = [&](const Rep<Tensor>& state, const Rep<int64_t>&) {
    const auto next = solve(rates, state, 0.25, tolerance);
    return std::pair{next, next};
  };
  return scan(advance, Tensor::ones({2}, float64), 10).second;
}

struct Model {
  Parameter rates = Tensor::fromData({4}, {1.0, 0.7, 2.0, 0.7}, float64);
  WICK_MODULE(Model, rates);
};

void snippet() {
  const auto tolerance = arg<double>("tolerance", 1e-6, "the error allowed in one step");
  const auto observed = trajectory(Tensor::fromData({4}, {1.5, 1.0, 3.0, 1.0}, float64), 1e-9);
  const auto loss = [&](const Model& model) { return mseLoss(trajectory(model.rates, tolerance), observed); };

  const Model model;
  optim::Adam adam(model, {.lr = 0.05});
  for (const auto& step : range(arg<int64_t>("steps", 2000, "steps of gradient descent"))) {
    const auto [value, gradient] = valueAndGrad(loss)(model);
    adam.step(gradient);
    if (step % 400 == 0) print("step {:4}: loss {:.2e}", step, item<double>(value));
  }
  print("rates {:.2f}", model.rates.transferToCPU());
}
