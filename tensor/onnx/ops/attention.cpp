#include <wick/tensor/nn/attention.hpp>
#include <wick/tensor/onnx/ops/common.hpp>
#include <wick/tensor/ops/matmul.hpp>
#include <wick/tensor/ops/softmax.hpp>

// The operators of transformers. Inside, tensors are [batch, heads, time, width].

namespace wick::core::onnx::ops {
namespace {

/// An input of rank 3 has its heads side by side in its last axis, and an attribute says how many.
Rep<Tensor> withHeads(const Op& op, size_t input, std::string_view countName) {
  Rep<Tensor> x = ranked(op, input, 3, 4);
  if (x.rank() == 3) return transpose(unflatten(x, 2, {positive(op, countName), -1}), 1, 2);
  ignore(op, countName);
  return x;
}

Rep<Tensor> headsAsGiven(const Op& op, const Rep<Tensor>& y) {
  return op[0].rank() == 3 ? flatten(transpose(y, 1, 2), 2) : y;
}

/// Keys or values, with each head repeated for the heads of the queries that share it.
Rep<Tensor> sharedAmong(const Rep<Tensor>& x, const Dim& heads) {
  const Shape s = x.shape();
  if (s[1] == heads) return x;
  const Dim sharers = Dim::floorDiv(heads, s[1]);
  requireEqual(sharers * s[1], heads, "the heads of the keys must divide those of the queries");
  return reshape(broadcastTo(unsqueeze(x, 2), {s[0], s[1], sharers, s[2], s[3]}), {s[0], heads, s[2], s[3]});
}

/// The node's mask, its lengths and, if `causalAfter` says how many keys are past, its causality, as one mask.
std::optional<Rep<Tensor>> attentionMask(const Op& op, const Dim& queries, const Dim& keys,
                                         const std::optional<Dim>& causalAfter) {
  std::optional<Rep<Tensor>> mask;
  if (op.has(3)) {
    const Rep<Tensor> given = ranked(op, 3, 1, 4);
    const Dim length = given.shape().back();
    const Dim missing = op.opset() < 24 || length == 1 ? 0 : Dim::max(keys - length, 0);
    mask = given.dtype() == boolean ? padAxis(given, -1, 0, missing)
                                    : padAxis(cast(given, op[0].dtype()), -1, 0, missing, -infinity);
  }
  const auto allowOnly = [&](const Rep<Tensor>& allowed) {
    mask = !mask ? allowed : mask->dtype() == boolean ? *mask && allowed : where(allowed, *mask, -infinity);
  };
  const Rep<Tensor> key = Tensor::arange(keys);
  if (causalAfter) allowOnly(key <= unsqueeze(Tensor::arange(queries), 1) + Rep<int64_t>(*causalAfter));
  if (op.has(6)) allowOnly(key < alongAxis(op[6], 0, 4));
  return mask;
}

/// The stages of attention that the last output can show: the scores, then masked, then capped, and the weights.
Outputs attentionStages(const Rep<Tensor>& q, const Rep<Tensor>& k, const AttentionOptions& options, double cap) {
  const Rep<double> scale = options.scale ? Rep<double>(*options.scale) : rsqrt(q.size(-1));
  const Rep<Tensor> scores = matmul(q, transpose(k, 2, 3)) * scale;
  const auto& mask = options.mask;
  const Rep<Tensor> masked = !mask                      ? scores
                             : mask->dtype() == boolean ? where(*mask, scores, -infinity)
                                                        : scores + *mask;
  // What the mask hides stays hidden under a cap, and a query that sees nothing gets zeros.
  const Rep<Tensor> hidden = masked == -infinity;
  const Rep<Tensor> capped = cap > 0 ? where(hidden, -infinity, cap * tanh(masked / cap)) : masked;
  const Rep<Tensor> blind = all(hidden, -1, true);
  return {scores, masked, capped, where(blind, 0, softmax(where(blind, 0, capped), -1))};
}

Outputs convertAttention(const Op& op) {
  ignore(op, "softmax_precision");
  const Rep<Tensor> q = withHeads(op, 0, "q_num_heads");
  Rep<Tensor> k = withHeads(op, 1, "kv_num_heads");
  Rep<Tensor> v = withHeads(op, 2, "kv_num_heads");
  const Dim past = op.has(4) ? ranked(op, 4, 4, 4).shape()[2] : 0;
  if (op.has(4)) k = concat({op[4], k}, 2);
  if (op.has(5)) v = concat({op[5], v}, 2);
  const Rep<Tensor> keys = sharedAmong(k, q.shape()[1]);
  const Rep<Tensor> values = sharedAmong(v, q.shape()[1]);

  const double cap = op.realOr("softcap", 0);
  const int64_t shown = op.integerOr("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3) op.refuse("qk_matmul_output_mode must be from 0 to 3");
  const bool fused = cap <= 0 && !op.wants(3);
  const bool causal = flag(op, "is_causal");
  AttentionOptions options{.causal = causal && fused && past == 0};
  options.mask =
      attentionMask(op, q.shape()[2], k.shape()[2], causal && !options.causal ? std::optional(past) : std::nullopt);
  if (op.hasAttribute("scale")) options.scale = op.real("scale");
  if (fused) return {headsAsGiven(op, scaledDotProductAttention(q, keys, values, options)), k, v};
  const Outputs stages = attentionStages(q, keys, options, cap);
  return {headsAsGiven(op, matmul(stages[3], values)), k, v, stages[shown]};
}

Outputs convertRotaryEmbedding(const Op& op) {
  const Rep<Tensor> x = withHeads(op, 0, "num_heads");
  const int64_t given = op.integerOr("rotary_embedding_dim", 0);
  const Dim turned = given == 0 ? x.shape()[3] : given;
  const auto table = [&](size_t input) {
    return unsqueeze(op.has(3) ? take(ranked(op, input, 2, 2), ranked(op, 3, 2, 2), 0) : ranked(op, input, 3, 3), 1);
  };
  const Rep<Tensor> cosine = table(1);
  const Rep<Tensor> sine = table(2);
  // The two numbers of a pair are neighbours, or else lie in the two halves.
  const bool neighbours = flag(op, "interleaved");
  const Rep<Tensor> pairs = unflatten(narrow(x, 3, 0, turned), 3, neighbours ? Shape{-1, 2} : Shape{2, -1});
  const int64_t axis = neighbours ? 4 : 3;
  const Rep<Tensor> a = select(pairs, axis, 0);
  const Rep<Tensor> b = select(pairs, axis, 1);
  const Rep<Tensor> y = flatten(stack({cosine * a - sine * b, sine * a + cosine * b}, axis), 3);
  return {headsAsGiven(op, turned == x.shape()[3] ? y : concat({y, slice(x, 3, turned)}, 3))};
}

const Converter attentionConverters[]{
    {"Attention", convertAttention, "Softmax is computed in the inputs' dtype."},
    {"RotaryEmbedding", convertRotaryEmbedding},
};

}  // namespace
}  // namespace wick::core::onnx::ops
