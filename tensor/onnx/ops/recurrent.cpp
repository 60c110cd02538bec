#include <wick/tensor/onnx/ops/activations.hpp>
#include <wick/tensor/ops/matmul.hpp>
#include <wick/tensor/ops/scan.hpp>
#include <wick/tensor/ops/split.hpp>

#include <fmt/core.h>

// RNN, GRU and LSTM differ in their step. All take (X, W, R, B, lengths, initial states...), where the first axis of
// the weights is the direction.

namespace wick::core::onnx::ops {
namespace {

using State = std::vector<Rep<Tensor>>;

/// What a step needs, for one direction.
struct Direction {
  Rep<Tensor> weight, bias;  ///< Those of the state: [gates * hidden, hidden] and [gates * hidden].
  std::vector<Activation> activations;
  std::optional<double> clip;
  std::optional<Rep<Tensor>> peepholes;
  bool variant;  ///< A GRU's "linear_before_reset", or an LSTM's "input_forget".

  Rep<Tensor> gate(size_t activation, const Rep<Tensor>& x) const {
    return activations[activation](clip ? clamp(x, -*clip, *clip) : x);
  }
  Rep<Tensor> recur(const Rep<Tensor>& h) const { return linear(h, weight, bias); }
};

/// `x` is the input's share of the gates, [batch, gates * hidden].
State plainStep(const Direction& cell, const Rep<Tensor>& x, const State& state) {
  return {cell.gate(0, x + cell.recur(state[0]))};
}

/// The gates are update, reset and candidate.
State gruStep(const Direction& cell, const Rep<Tensor>& x, const State& state) {
  const Rep<Tensor>& h = state[0];
  const Dim hidden = h.shape()[1];
  const auto rows = [&](const Rep<Tensor>& input, const Dim& first, const Dim& count) {
    const Rep<Tensor> weight = narrow(cell.weight, 0, first, count);
    return linear(input, weight, narrow(cell.bias, 0, first, count));
  };
  const State given = chunk(x, 3, 1);
  const State own = cell.variant ? chunk(cell.recur(h), 3, 1) : chunk(rows(h, 0, hidden * 2), 2, 1);
  const Rep<Tensor> update = cell.gate(0, given[0] + own[0]);
  const Rep<Tensor> reset = cell.gate(0, given[1] + own[1]);
  const Rep<Tensor> candidate =
      cell.gate(1, given[2] + (cell.variant ? reset * own[2] : rows(reset * h, hidden * 2, hidden)));
  return {candidate + update * (h - candidate)};
}

/// The gates are input, output, forget and candidate, which is not PyTorch's order.
State lstmStep(const Direction& cell, const Rep<Tensor>& x, const State& state) {
  const State gates = chunk(x + cell.recur(state[0]), 4, 1);
  const auto seeing = [&](size_t gate, const Rep<Tensor>& c) {
    return cell.gate(0, cell.peepholes ? gates[gate] + select(*cell.peepholes, 0, gate) * c : gates[gate]);
  };
  const Rep<Tensor> input = seeing(0, state[1]);
  const Rep<Tensor> kept = (cell.variant ? 1 - input : seeing(2, state[1])) * state[1];
  const Rep<Tensor> c = kept + input * cell.gate(1, gates[3]);
  const Rep<Tensor> output = seeing(1, c);
  return {output * cell.activations[2](c), c};
}

struct Network {
  State (*step)(const Direction&, const Rep<Tensor>&, const State&);
  int64_t gates;
  size_t states;
  std::vector<std::string> activations;  ///< The defaults.
  std::string_view variant = {};
};

/// The activations of all directions. Each takes as many of the node's constants as it has use for.
std::vector<Activation> activationsOf(const Op& op, const Network& network, size_t directions) {
  const size_t count = network.activations.size();
  const auto names = op.hasAttribute("activations") ? op.texts("activations") : network.activations;
  if (names.size() != count && names.size() != 2 * count)
    op.refuse(fmt::format("there must be {} activations for each direction", count));
  std::vector<Activation> all;
  for (size_t i = 0; i < count * directions; ++i) all.push_back(activationNamed(names[i % names.size()]));
  const auto handOut = [&](std::string_view name, std::optional<double> Activation::*constant) {
    const std::vector<double> values = op.hasAttribute(name) ? op.reals(name) : std::vector<double>();
    auto next = values.begin();
    for (Activation& each : all)
      if (each.*constant && next != values.end()) each.*constant = *next++;
  };
  handOut("activation_alpha", &Activation::alpha);
  handOut("activation_beta", &Activation::beta);
  return all;
}

/// Runs one direction along x [time, batch, gates * hidden], and gives the outputs and then the last state. Outside
/// `live`, the state stands still and the output is zero.
State sweep(const Network& network, const Direction& cell, const Rep<Tensor>& x, const State& initial,
            const std::optional<Rep<Tensor>>& live, bool reverse) {
  const auto inOrder = [&](const Rep<Tensor>& sequence) { return reverse ? flip(sequence, 0) : sequence; };
  State inputs{inOrder(x)};
  if (live) inputs.push_back(inOrder(*live));
  const Origin origin = Trace::current().origin();
  const auto step = [&](const State& state, const State& now) {
    const OpScope scope(origin);
    State next = network.step(cell, now[0], state);
    if (live)
      for (size_t part = 0; part < next.size(); ++part) next[part] = where(now[1], next[part], state[part]);
    return std::pair{next, next[0]};
  };
  const auto [last, steps] = scan(step, initial, inputs);
  State results{live ? where(*live, inOrder(steps), 0) : inOrder(steps)};
  for (const Rep<Tensor>& part : last) results.push_back(part);
  return results;
}

Outputs convertNetwork(const Op& op, const Network& network) {
  ignore(op, "output_sequence");
  const std::string way = choice(op, "direction", {"forward", "reverse", "bidirectional"});
  const size_t directions = way == "bidirectional" ? 2 : 1;
  const bool batchFirst = flag(op, "layout");
  const auto timeFirst = [&](size_t input) {
    return batchFirst ? transpose(ranked(op, input, 3, 3), 0, 1) : ranked(op, input, 3, 3);
  };
  Rep<Tensor> x = timeFirst(0);
  const Shape own = ranked(op, 2, 3, 3).shape();
  const Dim& hidden = own[2];
  if (hidden == 0) op.refuse("the state is empty");
  requireEqual(own[0], directions, "the weights are not for that many directions");
  requireEqual(own[1], hidden * network.gates, "the state's weights do not have a square for each gate");
  if (op.hasAttribute("hidden_size"))
    requireEqual(hidden, op.integer("hidden_size"), "hidden_size is not the weights'");
  const Rep<Tensor> biases =
      op.has(3) ? unflatten(ranked(op, 3, 2, 2), 1, {2, own[1]}) : Tensor::zeros({directions, 2, own[1]}, x.dtype());
  std::optional<Rep<Tensor>> live;
  if (op.has(4)) {
    live = alongAxis(Tensor::arange(x.shape()[0]), 0, 3) < alongAxis(op[4], 1, 3);
    x = where(*live, x, 0);  // a NaN in the padding would reach the gradient
  }
  const std::vector<Activation> activations = activationsOf(op, network, directions);
  const int64_t count = std::ssize(network.activations);

  std::vector<State> results(1 + network.states);
  for (size_t d = 0; d < directions; ++d) {
    const Rep<Tensor> bias = select(biases, 0, d);
    const auto first = activations.begin() + static_cast<int64_t>(d) * count;
    const Direction cell{select(op[2], 0, d),
                         select(bias, 0, 1),
                         {first, first + count},
                         op.hasAttribute("clip") ? std::optional(op.real("clip")) : std::nullopt,
                         op.has(7) ? std::optional(reshape(select(op[7], 0, d), {3, hidden})) : std::nullopt,
                         !network.variant.empty() && flag(op, network.variant)};
    const Shape shape{x.shape()[1], hidden};
    State initial;
    for (size_t input = 5; input < 5 + network.states; ++input)
      initial.push_back(op.has(input) ? broadcastTo(select(timeFirst(input), 0, d), shape)
                                      : Tensor::zeros(shape, x.dtype()));
    const Rep<Tensor> weight = select(op[1], 0, d);
    const Rep<Tensor> shares = linear(x, weight, select(bias, 0, 0));
    const State swept = sweep(network, cell, shares, initial, live, way == "reverse" || d == 1);
    for (size_t i = 0; i < results.size(); ++i) results[i].push_back(swept[i]);
  }
  Outputs outputs{batchFirst ? transpose(stack(results[0], 2), 0, 1) : stack(results[0], 1)};
  for (size_t i = 1; i < results.size(); ++i) outputs.push_back(stack(results[i], batchFirst ? 1 : 0));
  return outputs;
}

Outputs convertRNN(const Op& op) { return convertNetwork(op, {plainStep, 1, 1, {"Tanh"}}); }

Outputs convertGRU(const Op& op) {
  return convertNetwork(op, {gruStep, 3, 1, {"Sigmoid", "Tanh"}, "linear_before_reset"});
}

Outputs convertLSTM(const Op& op) {
  return convertNetwork(op, {lstmStep, 4, 2, {"Sigmoid", "Tanh", "Tanh"}, "input_forget"});
}

const Converter recurrentConverters[]{{"GRU", convertGRU}, {"LSTM", convertLSTM}, {"RNN", convertRNN}};

}  // namespace
}  // namespace wick::core::onnx::ops
