// Ops that are plain functions over the others.
#include "ops/oracle.hpp"

using namespace wick;
using namespace wick::test;

namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

const Ops activations{
    {"silu", OP(silu(a))},
    {"logSigmoid", OP(logSigmoid(a))},
    {"mish", OP(mish(a))},
    {"gelu", OP(gelu(a))},
    {"geluTanh", OP(gelu(a, Gelu::tanh))},
    {"leakyRelu", OP(leakyRelu(a) + leakyRelu(a + 0.5, 0.25))},
    {"elu", OP(elu(a) + elu(a + 0.5, 0.25))},
    {"softplus", OP(softplus(4 * a) + softplus(a, 0.5, 2.25))},
    {"hardtanh", OP(hardtanh(a) + hardtanh(a, -2, 3.5) + 2 * relu6(a))},
    {"hardswish", OP(hardswish(a))},
    {"glu", OP(glu(a, k[0]))},
    {"clamp", OP(clamp(a, -2, atRunTime(3)) + 2 * clampMin(a, 0.5) + 4 * clampMax(a, 1) + clamp(a, 2, 1))},
    {"clampTensors", OP(clamp(a, b, c))},
    {"clampBytes", OP(clamp(a, 3, 200))},
};

/// The options from `first` on as axes, or all axes if there are none.
Axes axesFrom(const Integers& k, std::ptrdiff_t first) {
  return std::ssize(k) == first ? Axes() : Axes(Integers(k.begin() + first, k.end()));
}

const Ops statisticsOps{
    {"var", OP(var(a, axesFrom(k, 2), {.correction = k[0], .keepDims = k[1] != 0}))},
    {"stddev", OP(stddev(a, k[2]))},
    {"logsumexp", OP(logsumexp(a, axesFrom(k, 1), k[0] != 0))},
    {"norm", OP(norm(a))},
    {"normOfRows", OP(norm(a, static_cast<double>(k[0]) / 2, -1, true))},
    {"extremeNorms", OP(norm(a, unbounded, 0) + 2 * norm(a, -unbounded, 0))},
};

/// The parts joined again, each scaled by its number, so that a wrong cut shows.
Rep<Tensor> numberedParts(std::vector<Rep<Tensor>> parts, int64_t axis) {
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = parts[i] * (i + 1);
  return concat(parts, axis);
}

constexpr std::array padModes{PadMode::constant, PadMode::reflect, PadMode::replicate, PadMode::circular};

const Ops arrangements{
    {"maskedFill", OP(maskedFill(a, b, -3.5))},
    {"maskedFillTensor", OP(maskedFill(a, b, c))},
    {"triangles", OP(tril(a) + 2 * triu(a) + 4 * tril(a, k[0]) + 8 * triu(a, atRunTime(-k[0])))},
    {"tril", OP(tril(a))},
    {"oneHot", OP(oneHot(a, atRunTime(k[0])))},
    {"pad", OP(pad(a, {k[1], k[2], k[3], k[4]}, padModes[k[0]]))},
    {"stagedPad", OP(pad(a, {atRunTime(k[1]), atRunTime(k[2]), k[3], k[4]}, padModes[k[0]]))},
    {"padWith", OP(pad(a, {0, 1, 0, 0, 2, -1}, PadMode::constant, atRunTime(7)))},
    {"chunk", OP(numberedParts(chunk(a, k[0], k[1]), k[1]))},
    {"split", OP(numberedParts(split(b, 3, 1), 1))},
    {"splitSizes", OP(numberedParts(split(a, {1, 0, 4}, 1), 1))},
    {"unflatten", OP(unflatten(a, 1, {2, -1}))},
    {"repeat", OP(repeat(a, {k[0], k[1], atRunTime(k[2])}))},
    {"tile", OP(tile(a, {k[0], k[1]}))},
    {"roll", OP(roll(a, -9, 2) + 2 * roll(a, {1, 5}, {0, 1}) + 4 * roll(a, 11))},
    {"stagedRoll", OP(roll(a, atRunTime(k[0]), k[1]))},
    {"eye", OP(a* Tensor::eye(a.size(0), 5) + Tensor::eye(5)[1])},
    {"linspace", OP(Tensor::linspace(item<double>(a[0]), item<double>(a[1]), atRunTime(7), a.dtype()))},
};

const Ops windows{
    {"conv1d", OP(conv1d(a, b, c, k[0], k[1], k[2], k[3]))},
    {"convTranspose1d", OP(convTranspose1d(a, b, c, k[0], k[1], k[2], k[3], k[4]))},
    {"convTranspose2d", OP(convTranspose2d(a, b, c, {k[0], k[1]}, {k[2], k[3]}, {k[4], k[5]}, k[6], {k[7], k[8]}))},
    {"maxPool1d", OP(maxPool1d(a, k[0], k[1], k[2], k[3], true))},
    {"avgPool1d", OP(avgPool1d(a, k[0], k[1], k[2], true, false))},
    {"defaults", OP(maxPool1d(a, 2) * avgPool1d(a, 2))},
    {"adaptiveAvgPool1d", OP(adaptiveAvgPool1d(a, k[0]))},
    {"adaptiveMaxPool1d", OP(adaptiveMaxPool1d(a, k[0]))},
    {"adaptiveAvgPool2d", OP(adaptiveAvgPool2d(a, {k[0], k[1]}))},
    {"adaptiveMaxPool2d", OP(adaptiveMaxPool2d(a, {k[0], k[1]}))},
};

/// The values, and then the indices.
Rep<Tensor> valuesAndIndices(const Sorted& sorted) {
  const auto& [values, indices] = sorted;
  return concat({values, indices});
}

const Ops orders{
    {"sort", OP(valuesAndIndices(sort(a, k[0], k[1] != 0)))},
    {"argsort", OP(argsort(a, k[0], k[1] != 0))},
    {"topk", OP(valuesAndIndices(topk(a, k[0])) + valuesAndIndices(topk(a, atRunTime(k[0]), 1, false)))},
    {"topkOfMany", OP(topk(a, k[0], 0).indices)},
    {"cumsum", OP(cumsum(a, k[0]))},
    {"cumprod", OP(cumprod(a, k[0]))},
    {"scatter", OP(scatter(a, 1, narrow(narrow(argsort(b), 0, 0, 2), 1, 0, 4), c))},
    {"scatterNumber", OP(scatter(a, 0, b, 2.5))},
    {"indexAdd", OP(indexAdd(a, 1, b, c))},
    {"diagonal", OP(diagonal(a, k[0], k[1], k[2]))},
};

const Ops einsums{
    {"bhqd,bhkd->bhqk", OP(einsum("bhqd,bhkd->bhqk", a, b))},
    {"_i_j_,_j_k_->_k_i_", OP(einsum(" i j , j k -> k i ", a, b))},
    {"ij,jk,k", OP(einsum("ij,jk,k", a, b, c))},
    {"bn,anm,bm->ba", OP(einsum(std::string("bn,anm,bm->ba"), {a, b, c}))},
    {"...ij,j...k->i...", OP(einsum("...ij,j...k->i...", a, b))},
    {"ij,ij->j", OP(einsum("ij,ij->j", a, b))},
    {"b,aB", OP(einsum("b,aB", a, b))},
    {"i...iji->j", OP(einsum("i...iji->j", a))},
    {"ii,", OP(einsum("ii,", a, b))},
    {"ij,kj->ik", OP(einsum("ij,kj->ik", a, b))},
    {"ij,j", OP(einsum("ij,j", a, b))},
    {"outer", OP(outer(a, b))},
};

constexpr std::array lossReductions{Reduction::mean, Reduction::sum, Reduction::none};

ClassLossOptions classOptions(const Rep<Tensor>& weight, const Integers& k) {
  return {.weight = k[1] != 0 ? std::optional(stopGradient(weight)) : std::nullopt,
          .ignoreIndex = k[2] != -100 ? std::optional(k[2]) : std::nullopt,
          .reduction = lossReductions[k[0]],
          .labelSmoothing = static_cast<double>(k[3]) / 8};
}

/// The targets are padded with -1, and the last has more labels than frames.
Rep<Tensor> ctcOfLogits(const Rep<Tensor>& logits, const Rep<Tensor>& ids, const Rep<Tensor>& frames,
                        const Integers& k) {
  const auto lengths = Tensor::fromData({5}, {4, 0, 1, 3, 4}, int32);
  const auto labels = where(Tensor::arange(4) < unsqueeze(lengths, 1), (ids + k[1] + 1) % logits.size(2), -1);
  return ctcLoss(logSoftmax(logits, 2), labels, pad(frames, {0, 1}, PadMode::constant, 2), lengths,
                 {.blank = k[1], .reduction = lossReductions[k[0]], .zeroInfinity = true});
}

Rep<Tensor> labelsAndLengths(const CtcDecoded& decoded) {
  return concat({decoded.labels, unsqueeze(decoded.lengths, 1)}, 1);
}

const Ops criteria{
    {"crossEntropy", OP(crossEntropy(a, b, classOptions(c, k)))},
    {"nllLoss", OP(nllLoss(a, b, {.ignoreIndex = -1, .reduction = Reduction::sum}))},
    {"l1Loss", OP(l1Loss(a, b))},
    {"smoothL1Loss", OP(smoothL1Loss(a, b) + smoothL1Loss(a, b, Reduction::none, 0.5))},
    {"huberLoss", OP(huberLoss(a, b, Reduction::sum, 2))},
    {"binary", OP(binaryCrossEntropy(a, b, {.weight = stopGradient(c)}))},
    {"withLogits", OP(binaryCrossEntropyWithLogits(a, b))},
    {"weightedLogits",
     OP(binaryCrossEntropyWithLogits(a, b, {.weight = stopGradient(c), .posWeight = stopGradient(c) + 1}))},
    {"klDiv", OP(klDiv(a, b, Reduction::batchMean))},
    {"klDivOfLogs", OP(klDiv(a, b, Reduction::none, true))},
    {"ctcLoss", OP(ctcOfLogits(a, b, c, k))},
    {"ctcGreedyDecode", OP(labelsAndLengths(ctcGreedyDecode(a, b, k[0])))},
};

}  // namespace

TEST_COMPOSITES_AGAINST_PYTORCH("activation", activations)
TEST_COMPOSITES_AGAINST_PYTORCH("statistics", statisticsOps)
TEST_COMPOSITES_AGAINST_PYTORCH("arrange", arrangements)
TEST_COMPOSITES_AGAINST_PYTORCH("window", windows)
TEST_COMPOSITES_AGAINST_PYTORCH("order", orders)
TEST_COMPOSITES_AGAINST_PYTORCH("einsum", einsums)
TEST_COMPOSITES_AGAINST_PYTORCH("criteria", criteria)
