#pragma once

// The tensor ops.

#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/bitwise.hpp>
#include <wick/tensor/elementwise/clamp.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/elementwise/math.hpp>
#include <wick/tensor/ops/activation.hpp>
#include <wick/tensor/ops/adaptive_pool.hpp>
#include <wick/tensor/ops/conv.hpp>
#include <wick/tensor/ops/ctc.hpp>
#include <wick/tensor/ops/cumsum.hpp>
#include <wick/tensor/ops/einsum.hpp>
#include <wick/tensor/ops/gather.hpp>
#include <wick/tensor/ops/loss.hpp>
#include <wick/tensor/ops/mask.hpp>
#include <wick/tensor/ops/matmul.hpp>
#include <wick/tensor/ops/pad.hpp>
#include <wick/tensor/ops/pool.hpp>
#include <wick/tensor/ops/random.hpp>
#include <wick/tensor/ops/reduce.hpp>
#include <wick/tensor/ops/repeat.hpp>
#include <wick/tensor/ops/sampling.hpp>
#include <wick/tensor/ops/shape.hpp>
#include <wick/tensor/ops/slice.hpp>
#include <wick/tensor/ops/softmax.hpp>
#include <wick/tensor/ops/sort.hpp>
#include <wick/tensor/ops/split.hpp>
#include <wick/tensor/ops/statistics.hpp>

// NOLINTBEGIN(misc-unused-using-decls,misc-unused-alias-decls)
namespace wick {

// Elementwise ops. Operators are found through their operands.
using core::abs, core::acos, core::acosh, core::asin, core::asinh, core::atan, core::atanh, core::bitwiseAnd,
    core::bitwiseNot, core::bitwiseOr, core::bitwiseXor, core::cast, core::ceil, core::clamp, core::clampMax,
    core::clampMin, core::cos, core::cosh, core::erf, core::exp, core::expm1, core::floor, core::fmod, core::isfinite,
    core::isinf, core::isnan, core::log, core::log1p, core::maximum, core::minimum, core::pow, core::relu, core::round,
    core::rsqrt, core::sigmoid, core::sign, core::sin, core::sinh, core::sqrt, core::square, core::tan, core::tanh,
    core::trunc, core::truncDivide, core::where;

// Activations.
using core::Gelu, core::elu, core::gelu, core::glu, core::hardswish, core::hardtanh, core::leakyRelu, core::logSigmoid,
    core::mish, core::relu6, core::silu, core::softplus;

// Reductions.
using core::Axes, core::VarianceOptions, core::all, core::any, core::argmax, core::argmin, core::logsumexp, core::max,
    core::mean, core::min, core::norm, core::prod, core::stddev, core::sum, core::sumTo, core::var;

// Shapes and indexing.
using core::broadcastTo, core::concat, core::diagonal, core::flatten, core::flip, core::gather, core::indexAdd,
    core::narrow, core::onesLike, core::permute, core::reshape, core::scatter, core::scatterAdd, core::select,
    core::selectScatter, core::slice, core::sliceScatter, core::squeeze, core::stack, core::take, core::transpose,
    core::unflatten, core::unsqueeze, core::zerosLike;

// Padding, splitting, repeating and masking.
using core::PadMode, core::chunk, core::maskedFill, core::oneHot, core::pad, core::repeat, core::roll, core::split,
    core::tile, core::tril, core::triu;

// Convolution and pooling.
using core::Size2d, core::adaptiveAvgPool1d, core::adaptiveAvgPool2d, core::adaptiveMaxPool1d, core::adaptiveMaxPool2d,
    core::avgPool1d, core::avgPool2d, core::conv1d, core::conv2d, core::convTranspose1d, core::convTranspose2d,
    core::maxPool1d, core::maxPool2d;

// Products.
using core::einsum, core::linear, core::matmul, core::outer;

// Order.
using core::Sorted, core::argsort, core::cumprod, core::cumsum, core::sort, core::topk;

// Losses.
using core::BinaryLossOptions, core::ClassLossOptions, core::CtcDecoded, core::CtcOptions, core::Reduction,
    core::binaryCrossEntropy, core::binaryCrossEntropyWithLogits, core::crossEntropy, core::ctcGreedyDecode,
    core::ctcLoss, core::huberLoss, core::klDiv, core::l1Loss, core::logSoftmax, core::mseLoss, core::nllLoss,
    core::smoothL1Loss, core::softmax;

// Random numbers.
using core::bernoulli, core::categorical, core::dropout, core::manualSeed, core::multinomial;

}  // namespace wick
// NOLINTEND(misc-unused-using-decls,misc-unused-alias-decls)
