"""Writes reference/*.txt with PyTorch. From the repository's root: python -m tests.ops.make_references

Each group listed at the end is one file, which a test reads. A case named "op/detail" runs that test's "op".
"""

import itertools
from pathlib import Path

import torch
import torch.nn.functional as F

from tests.ops.oracle import describe, indices, positive, real, tied, typed

DTYPES = ["bool", "uint8", "int32", "int64", "float32", "float64"]
END = 2**63 - 1
X, POSITIVE = real(3, 37), positive(3, 37)


def unary(case):
    case("exp", torch.exp, X)
    case("expm1", torch.expm1, X)
    case("log", torch.log, POSITIVE)
    case("log1p", torch.log1p, POSITIVE)
    case("sqrt", torch.sqrt, POSITIVE)
    case("rsqrt", torch.rsqrt, POSITIVE)
    case("sin", torch.sin, X)
    case("cos", torch.cos, X)
    case("tan", torch.tan, X.within(-1, 1))
    case("atan", torch.atan, X)
    case("arcs", lambda a: a.asin() + 2 * a.acos() + 4 * a.atanh(), X.within(-0.875, 0.875))
    case("hyperbolic", lambda a: a.sinh() + 2 * a.cosh() + 4 * a.asinh() + 8 * (a + 3.25).acosh(), X)
    case("tanh", torch.tanh, X)
    case("erf", torch.erf, X)
    case("sigmoid", torch.sigmoid, X)
    case("relu", torch.relu, X)
    case("abs", torch.abs, X)
    case("sign", torch.sign, X)
    case("square", torch.square, X)
    case("floor", torch.floor, X)
    case("ceil", torch.ceil, X)
    case("round", torch.round, X)
    case("negate", torch.neg, X)
    case("relu/zeros", torch.relu, tied(3, 37))
    case("abs/zeros", torch.abs, tied(3, 37))
    case("exp/scalar", torch.exp, real())
    case("exp/empty", torch.exp, real(0, 3))
    case("tanh/threaded", torch.tanh, real(301, 331), order=1)


def binary(case):
    case("add", torch.add, X, X)
    case("subtract", torch.sub, X, X)
    case("multiply", torch.mul, X, X)
    case("divide", torch.div, X, POSITIVE)
    case("remainder", torch.remainder, X, POSITIVE)
    case("truncated", lambda a, b: a.fmod(b) + a.div(b, rounding_mode="trunc") + 3 * a.trunc(), X, POSITIVE)
    case("pow", torch.pow, POSITIVE, X)
    case("maximum", torch.maximum, X, X)
    case("minimum", torch.minimum, X, X)
    case("where", torch.where, typed("bool", 3, 37), X, real(37))
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "logical_and", "logical_or"):
        case(name, getattr(torch, name), tied(3, 37), tied(37))
    case("logical_not", torch.logical_not, tied(3, 37))
    case("remainder/negative", torch.remainder, X, X.within(-2.25, -0.25))
    case("maximum/ties", torch.maximum, tied(3, 37), tied(3, 37))
    case("minimum/ties", torch.minimum, tied(3, 37), tied(3, 37))
    case("multiply/outer", torch.mul, real(3, 1), real(1, 37))
    case("multiply/ranks", torch.mul, real(2, 1, 3, 1), real(5, 1, 7))
    case("subtract/scalar", torch.sub, real(), X)
    case("divide/rows", torch.div, X, positive(3, 1))
    case("add/empty", torch.add, real(0, 3), real(3))
    case("literals", lambda a: (2 - a) * 0.5 + 3 / a - a / 4 + 2**a + a % 0.75, POSITIVE)
    case("powers", lambda a: a**2 + a**3 + a**0 + a**1 + a**4, X)
    case("roots", lambda a: a**0.5 + a**-1.5, POSITIVE)
    case("clamp", lambda a: torch.where(a > 0, a, 0.125).clamp(0.5, 1), X)
    case("updates", lambda a, b: ((a + b) * a - 1) / b, X, POSITIVE)


def elementwise(case):
    unary(case)
    binary(case)


def dtypes(case):
    def plain(name, function, *inputs, **options):
        detail = "-".join(x.dtype + ("" if x.shape else "0d") for x in inputs)
        case(f"{name}/{detail}", function, *inputs, **{"order": 0, **options})

    def row(dtype):
        return typed(dtype, 37)

    for i, j in itertools.product(range(6), repeat=2):
        plain("add", torch.add, row(DTYPES[i]), row(DTYPES[j]))
        if i != j:
            source = row(DTYPES[i]).within(0, 2 if i == 0 else 4)
            case(f"cast/{DTYPES[i]}-{DTYPES[j]}", lambda a, to: a.to(getattr(torch, DTYPES[to])), source, k=[j])
    for a, b in [("uint8", "int64"), ("float32", "float64"), ("int32", "float64"), ("bool", "int32")]:
        plain("multiply", torch.mul, row(a), typed(b), order=1)
    for dtype in DTYPES:
        x, matrix, nonzero = row(dtype), typed(dtype, 3, 37), row(dtype).within(1, 2 if dtype == "bool" else 9)
        plain("multiply", torch.mul, x, x)
        plain("divide", torch.div, x, nonzero)
        plain("maximum", torch.maximum, x, x)
        plain("less", torch.lt, x, x)
        plain("timesWhole", lambda a: a * 3, x)
        plain("timesReal", lambda a: a * 0.5, x)
        plain("sqrt", torch.sqrt, nonzero)
        plain("isfinite", lambda a: a.isfinite() & ~a.isnan() & ~a.isinf(), x)
        plain("sum", lambda a: a.sum(1), matrix)
        plain("max", lambda a: a.amax(0), matrix)
        plain("min", lambda a: a.amin(1), matrix)
        plain("concat", lambda a, b: torch.cat([a, b]), x, row("int32"))
        plain("scatterAdd", lambda a, i, b: a.scatter_add(0, i, b), x, indices(0, 9, 37), x)
    for dtype in ("uint8", "int32", "int64"):
        x = row(dtype)
        plain("subtract", torch.sub, x, x)
        plain("remainder", torch.remainder, x, x.within(1, 9))
        plain("truncated", lambda a, b: a.fmod(b) + 9 * a.div(b, rounding_mode="trunc"), x, x.within(1, 9))
        plain("bits", lambda a, b: (a & b) + 3 * (a | 5) + 5 * (~a ^ b), x, x)
        plain("pow", torch.pow, x.within(0 if dtype == "uint8" else -3, 4), x.within(0, 7))
        plain("signs", lambda a: a.abs() + a.sign() * 3 + a.relu() * 5 + (-a).floor() * 7 + a.square(), x)
        plain("mean", lambda a: a.float().mean(), x)
        plain("prod", torch.prod, x.within(1, 3))
        plain("argmax", torch.argmax, x)
        plain("matmul", torch.matmul, typed(dtype, 3, 19), typed(dtype, 19, 5))
        plain("maxPool2d", lambda a: F.max_pool2d(a, 3, 2, 1), typed(dtype, 2, 2, 5, 7))
        plain("take", lambda a, i: a[i.long()], row("float32"), x.within(0, 37))
    case("remainder/negative", torch.remainder, row("int32"), row("int32").within(-9, -1))
    case("pow/negative", torch.pow, row("int64").within(-2, 3), row("int64").within(-3, 0))


def reduce(case):
    def along(function):
        return lambda a, keep, *axes: function(a, axes or tuple(range(a.ndim)), bool(keep))

    cube = real(3, 5, 19)
    total, mean, largest, least = map(along, (torch.sum, torch.mean, torch.amax, torch.amin))
    for k in [(0,), (1,), (0, 0), (0, 1), (1, -1), (0, 0, 1), (1, 2, 0), (0, 1, 2)]:
        case(f"sum/{','.join(map(str, k))}", total, cube, k=k)
    for k in [(0,), (1, 0), (0, -1), (0, 0, 2)]:
        case(f"mean/{','.join(map(str, k))}", mean, cube, k=k)
        case(f"max/{','.join(map(str, k))}", largest, cube, k=k)
    case("max/ties", largest, tied(3, 5, 19), k=(0, 1))
    case("min/ties", least, tied(3, 5, 19), k=(1, 2))
    case("min/all", least, cube, k=[0])
    case("sum/scalar", total, real(), k=[0])
    case("sum/emptyAxis", total, real(0, 3), k=(0, 0))
    case("sum/emptyResult", total, real(0, 3), k=(0, 1))
    for axis in (0, 1):
        case(f"sum/threaded{axis}", total, real(523, 601), k=(0, axis), order=1)
        case(f"max/threaded{axis}", largest, real(523, 601), k=(0, axis), order=1)
    case("sum/longColumns", total, positive(700001, 3), k=(0, 0), order=0)
    case("mean/longRows", mean, positive(3, 700001), k=(0, 1), order=0)
    case("sum/long", total, positive(4000037), k=[0], order=0)
    for name, function in [("argmax", torch.argmax), ("argmin", torch.argmin)]:
        case(f"{name}Flat", function, cube)
        for k in [(0, 0), (1, -1)]:
            case(f"{name}/{k[1]}", lambda a, keep, axis, f=function: f(a, axis, bool(keep)), tied(3, 5, 19), k=k)
    for name, function in [("all", torch.all), ("any", torch.any)]:
        case(name, along(function), tied(3, 5, 19).within(-1 if name == "all" else 0, 2), k=(0, 0))
        case(f"{name}/empty", along(function), tied(0, 3), k=(1, 0))
    case("prod", along(lambda a, axes, keep: a.prod(axes[0], keep)), real(3, 5), k=(1, 1))
    case("prod/zeros", along(lambda a, axes, keep: a.prod(axes[0], keep)), tied(7, 3), k=(0, 1))
    case("prod/all", lambda a, _: a.prod(), real(2, 3), k=[0], order=1)
    case("prod/empty", along(lambda a, axes, keep: a.prod(axes[0], keep)), real(3, 0), k=(0, 1))
    case("sumTo", lambda a: a.sum_to_size(5, 1), cube)
    case("standardize", lambda a: F.layer_norm(a, [19]), cube)


def shape(case):
    def sliced(a, axis, start, stop, step):
        return a.movedim(axis, 0)[start:stop:step].movedim(0, axis)

    cube = real(3, 5, 19)
    for sizes in [(-1,), (19, 15), (5, -1, 3), (1, 15, 1, 19)]:
        case(f"reshape/{len(sizes)}", lambda a, *k: a.reshape(k), cube, k=sizes)
    case("reshape/empty", lambda a, *k: a.reshape(k), real(0, 6), k=(2, 0, 3))
    case("flatten", torch.flatten, cube, k=(1, -1))
    case("flatten/scalar", torch.flatten, real(), k=(0, -1))
    case("unsqueeze", torch.unsqueeze, cube, k=[-2])
    case("squeeze", lambda a: a.squeeze(), real(1, 5, 1, 3))
    case("squeezeAxes", lambda a, *k: a.squeeze(k), real(1, 5, 1, 3), k=(1, 2))
    case("permute", lambda a, *k: a.permute(k), cube, k=(-1, 0, 1))
    case("permute/threaded", lambda a, *k: a.permute(k), real(67, 53, 61), k=(1, 2, 0), order=1)
    case("transpose", torch.transpose, cube, k=(0, -2))
    case("reverseAxes", lambda a: a.permute(2, 1, 0), cube)
    case("broadcastTo", lambda a, *k: a.broadcast_to(k), real(5, 1), k=(3, 5, 19))
    case("reshapePermuted", lambda a: a.permute(2, 0, 1).reshape(-1, 3).T.flatten(), cube)
    case("reshapeSliced", lambda a: a[:, 1:4, ::2].reshape(-1, 6).flip(0), cube)
    case("reshapeBroadcast", lambda a: a.broadcast_to(3, 5, 19).reshape(15, 19), real(5, 1))
    for k in [(2, 1, 18, 3), (0, -2, END, 1), (1, -100, -1, 2), (-1, 7, 100, 1), (1, 4, 2, 1)]:
        case(f"slice/{k[1]}", sliced, cube, k=k)
        case(f"stagedSlice/{k[1]}", sliced, cube, k=k, order=1)
    for name, function, k in [("narrow", torch.narrow, (2, -9, 7)), ("select", torch.select, (1, -2))]:
        case(name, function, cube, k=k)
        case(f"staged{name.title()}", function, cube, k=k)
    case("rows", lambda a: a[0] * a[-1] + a[0][1], cube)
    case("overlap", lambda a: a[:, :, 1:] * a[:, :, :-1], cube)
    case("flip", lambda a, *k: a.flip(k), cube, k=(0, -1))
    case("flipAll", lambda a: a * a.flip(0, 1, 2), cube)
    case("concat", lambda a, b, axis: torch.cat([a, b, a], axis), cube, real(3, 2, 19), k=[1])
    case("concat/last", lambda a, b, axis: torch.cat([a, b, a], axis), cube, real(3, 5, 1), k=[-1])
    case("concat/empty", lambda a, b, axis: torch.cat([a, b, a], axis), real(0, 7), real(2, 7), k=[0])
    case("stack", lambda a, b, axis: torch.stack([a, b], axis), X, X, k=[-1])
    case("stack/scalars", lambda a, b, axis: torch.stack([a, b], axis), real(), real(), k=[0])


def gather(case):
    def take(a, i, axis):
        return a[(slice(None),) * (axis % a.ndim) + (i,)]

    def scatter(a, i, b, axis):
        return a.scatter_add(axis, i % a.shape[axis], b)

    def gathered(a, i, axis):
        return a.gather(axis, i % a.shape[axis])

    cube = real(3, 5, 19)
    case("take/rows", take, real(5, 19), indices(-5, 5, 11), k=[0])
    case("take/middle", take, cube, indices(0, 5, 2, 4), k=[1])
    case("take/scalar", take, cube, indices(0, 19), k=[-1])
    case("take/empty", take, cube, indices(0, 3, 0), k=[0])
    case("take/threaded", take, real(53, 301), indices(0, 53, 1009), k=[0], order=1)
    case("takeFlat", torch.take, cube, indices(-285, 285, 7, 9))
    case("gather/first", gathered, cube, indices(-3, 3, 7, 5, 19), k=[0])
    case("gather/smaller", gathered, cube, indices(0, 19, 2, 4, 37), k=[-1])
    case("scatterAdd/first", scatter, real(3, 37), indices(-3, 3, 7, 37), real(7, 37), k=[0])
    case("scatterAdd/last", scatter, real(5, 3), indices(0, 3, 4, 37), real(4, 37), k=[1])
    case("scatterAdd/threaded", scatter, real(7), indices(0, 7, 200003), real(200003), k=[0], order=1)
    case("scatterAdd/wide", scatter, real(7, 331), indices(0, 7, 601, 331), real(601, 331), k=[0], order=1)
    case("scatterAdd/empty", scatter, real(7), indices(0, 7, 0), real(0), k=[0])
    case("reused", lambda a, i: a.scatter_add(0, i, a) * a + a[i], real(37), indices(0, 37, 37))


def loss(case):
    def reduced(function):
        return lambda a, b, how: function(a, b, reduction=("mean", "sum", "none")[how])

    for name, function in [("softmax", torch.softmax), ("logSoftmax", torch.log_softmax)]:
        for axis in (0, 1, -1):
            case(f"{name}/{axis}", function, real(3, 5, 19), k=[axis])
        case(f"{name}/empty", function, real(0, 3), k=[1])
    case("softmax/single", torch.softmax, real(3, 1), k=[1])
    case("softmax/threadedColumns", torch.softmax, real(301, 331), k=[0], order=1)
    case("logSoftmax/longRows", torch.log_softmax, real(3, 50021), k=[1], order=1)
    for how in range(3):
        case(f"crossEntropy/{how}", reduced(F.cross_entropy), real(19, 10), indices(0, 10, 19), k=[how])
        case(f"mseLoss/{how}", reduced(F.mse_loss), X, X, k=[how])
    case("crossEntropy/image", reduced(F.cross_entropy), real(2, 5, 3, 7), indices(0, 5, 2, 3, 7), k=[0])
    case("crossEntropy/one", reduced(F.cross_entropy), real(19), indices(0, 19), k=[0])
    case("nllLoss", reduced(F.nll_loss), real(19, 10), indices(0, 10, 19), k=[0])
    case("attention", lambda a, b, c: (a @ b.mT / 4).softmax(-1) @ c, real(2, 5, 7), real(2, 9, 7), real(2, 9, 3))


def matmul(case):
    for detail, a, b in [
        ("matrices", (13, 19), (19, 37)),
        ("dot", (37,), (37,)),
        ("row", (19,), (19, 37)),
        ("column", (13, 19), (19,)),
        ("outer", (13, 1), (1, 37)),
        ("batched", (3, 5, 19), (3, 19, 7)),
        ("sharedRight", (2, 3, 5, 19), (19, 7)),
        ("sharedLeft", (5, 19), (3, 19, 7)),
        ("broadcast", (2, 1, 5, 19), (3, 19, 7)),
        ("batchedRow", (19,), (3, 19, 7)),
        ("batchedColumn", (3, 5, 19), (19,)),
        ("emptyInner", (4, 0), (0, 5)),
        ("emptyRows", (0, 3), (3, 5)),
        ("emptyBatch", (0, 2, 3), (0, 3, 5)),
        ("threaded", (131, 523), (523, 149)),
    ]:
        case(f"matmul/{detail}", torch.matmul, real(*a), real(*b))
    case("leftTransposed", lambda a, b: a.mT @ b, real(19, 13), real(19, 37))
    case("rightTransposed", lambda a, b: a @ b.mT, real(3, 5, 19), real(3, 7, 19))
    case("bothTransposed", lambda a, b: a.mT @ b.mT, real(19, 13), real(37, 19))
    case("gram", lambda a: a @ a.mT, real(13, 19))
    case("strided", lambda a, b: a[1::2, ::3] @ b.flip(0)[:, 2:], real(13, 19), real(7, 37))
    case("repeated", lambda a, b: a.broadcast_to(13, 19) @ b.broadcast_to(19, 7), real(19), real(19, 1))
    case("heads", lambda a, b: a.permute(1, 2, 0) @ b.permute(2, 0, 1), real(19, 3, 5), real(19, 7, 3))
    case("linear", F.linear, real(3, 5, 19), real(7, 19), real(7))
    case("linearWithoutBias", F.linear, real(19), real(7, 19))


def blas(case):
    case("matmul", torch.matmul, real(1025, 1027), real(1027, 1031), order=1)
    case("bothTransposed", lambda a, b: a.mT @ b.mT, real(2, 1027, 1025), real(2, 1031, 1027), order=0)


def conv(case):
    def conv2d(a, b, c, *k):
        return F.conv2d(a, b, c, k[0:2], k[2:4], k[4:6], k[6])

    # Options: stride, padding and dilation along the height and the width, then groups.
    for detail, x, w, k in [
        ("plain", (3, 2, 7, 9), (5, 2, 3, 2), (1, 1, 0, 0, 1, 1, 1)),
        ("strided", (19, 3, 8, 9), (2, 3, 3, 3), (2, 3, 1, 2, 1, 1, 1)),
        ("dilated", (2, 2, 9, 8), (3, 2, 3, 2), (1, 2, 2, 0, 2, 3, 1)),
        ("groups", (3, 4, 6, 5), (6, 2, 3, 3), (1, 1, 1, 1, 1, 1, 2)),
        ("depthwise", (2, 3, 6, 7), (3, 1, 3, 3), (2, 2, 1, 1, 1, 1, 3)),
        ("pointwise", (1, 7, 4, 5), (9, 7, 1, 1), (2, 2, 2, 2, 1, 1, 1)),
        ("wholeImage", (5, 1, 4, 3), (1, 1, 4, 3), (1, 1, 0, 0, 1, 1, 1)),
        ("unbatched", (2, 7, 9), (5, 2, 3, 2), (1, 1, 0, 0, 1, 1, 1)),
        ("empty", (0, 2, 7, 9), (5, 2, 3, 2), (1, 1, 0, 0, 1, 1, 1)),
        ("threaded", (37, 5, 13, 11), (11, 5, 3, 3), (1, 1, 1, 1, 1, 1, 1)),
    ]:
        case(f"conv2d/{detail}", conv2d, real(*x), real(*w), real(w[0]), k=k)
    chains(case)


def pool(case):
    def largest(a, *k):
        return F.max_pool2d(a, k[0:2], k[2:4], k[4:6], k[6:8], bool(k[8]))

    def average(a, *k):
        return F.avg_pool2d(a, k[0:2], k[2:4], k[4:6], bool(k[6]), bool(k[7]))

    image = real(2, 3, 7, 10)
    case("defaults", lambda a: F.max_pool2d(a, 2) * F.avg_pool2d(a, 2), real(3, 7, 10))
    # Options: kernel, stride, padding and dilation along the height and the width, then ceil mode.
    case("maxPool2d/overlap", largest, image, k=(3, 2, 1, 1, 0, 0, 1, 1, 0))
    case("maxPool2d/padding", largest, image.within(-3, -1), k=(3, 3, 2, 2, 1, 1, 1, 1, 0))
    case("maxPool2d/dilation", largest, image, k=(2, 2, 1, 3, 1, 0, 2, 3, 0))
    case("maxPool2d/ceil", largest, image, k=(2, 3, 2, 2, 1, 0, 1, 1, 1))
    case("maxPool2d/ties", largest, tied(2, 3, 7, 10), k=(2, 3, 2, 1, 0, 1, 1, 1, 0))
    case("maxPool2d/global", largest, image, k=(7, 10, 1, 1, 0, 0, 1, 1, 0))
    case("maxPool2d/empty", largest, real(0, 3, 4, 4), k=(2, 2, 2, 2, 0, 0, 1, 1, 0), order=1)
    case("maxPool2d/threaded", largest, real(19, 7, 30, 37), k=(3, 3, 2, 2, 0, 0, 1, 1, 0), order=1)
    # Options: kernel, stride and padding, then ceil mode and whether padding counts.
    case("avgPool2d/overlap", average, image, k=(3, 2, 1, 1, 0, 0, 0, 1))
    for ceil, counts in itertools.product((0, 1), repeat=2):
        case(f"avgPool2d/{ceil}{counts}", average, image, k=(2, 3, 2, 2, 1, 1, ceil, counts))


def chains(case):
    """Ops that are fused with each other, or that meet the layout of a convolution's result."""

    def conv(a, b, c=None):
        return F.conv2d(a, b, c, padding=1)

    def carried(a, b):
        for _ in range(3):
            a = conv(a, b).tanh() + a
        return a

    x, w, bias = real(5, 3, 6, 7), real(3, 3, 3, 3).within(-0.25, 0.25), real(3)
    case("block", lambda a, b, c: F.max_pool2d(conv(a, b, c), 2).relu().flatten(1), x, w, bias)
    case("residual", lambda a, b: (conv(conv(a, b).relu(), b) + a).relu(), x, w)
    case("sliced", lambda a, b: conv(a, b)[1:, :, ::2].flip(3)[:, 1], x, w)
    case("joined", lambda a, b: F.avg_pool2d(torch.cat([conv(a, b), a], 1), 2), x, w)
    case("readTwice", lambda a, b: conv(a, b) * conv(a, b).mean((0, 2, 3), True), x, w)
    case("classifier", lambda a, b, c: F.linear(conv(a, b).flatten(1), c).log_softmax(1), x, w, real(4, 126))
    case("product", lambda a, b: conv(a, b) @ conv(a, b).mT, x, w, order=1)
    case("channelsLast", lambda a, b: conv(a.permute(0, 3, 1, 2), b).permute(0, 2, 3, 1), real(5, 6, 7, 3), w)
    case("asWeight", lambda a, b: F.conv2d(a, conv(b, b)), x, w, order=1)
    case("picked", lambda a, b, i: conv(a, b).softmax(1)[i], x, w, indices(0, 5, 4), order=1)
    case("carried", carried, x, w, order=0)
    case("chosen", lambda a, b: conv(a, b) if a.sum() > -1000 else a, x, w, order=0)


def activation(case):
    wide = X.within(-8, 8)
    for name, function in [("silu", F.silu), ("logSigmoid", F.logsigmoid), ("mish", F.mish), ("gelu", F.gelu)]:
        case(name, function, wide)
    case("geluTanh", lambda a: F.gelu(a, approximate="tanh"), wide)
    # Whole numbers land on every kink.
    kinks = tied(3, 37).within(-8, 9)
    case("leakyRelu", lambda a: F.leaky_relu(a) + F.leaky_relu(a + 0.5, 0.25), kinks)
    case("elu", lambda a: F.elu(a) + F.elu(a + 0.5, 0.25), kinks, order=1)
    case("softplus", lambda a: F.softplus(4 * a) + F.softplus(a, 0.5, 2.25), kinks)
    case("hardtanh", lambda a: F.hardtanh(a) + F.hardtanh(a, -2, 3.5) + 2 * F.relu6(a), kinks)
    case("hardswish", F.hardswish, kinks)
    case("glu", F.glu, real(6, 5), k=[0])
    case("clamp", lambda a: a.clamp(-2, 3) + 2 * a.clamp_min(0.5) + 4 * a.clamp_max(1) + a.clamp(2, 1), kinks)
    case("clampTensors", torch.clamp, X, real(37), real(3, 1))
    case("clampBytes", lambda a: a.clamp(3, 200), typed("uint8", 37))


def statistics(case):
    def spread(function):
        return lambda a, less, keep, *axes: function(a, axes or None, correction=less, keepdim=bool(keep))

    cube = real(3, 5, 7)
    case("var/all", spread(torch.var), cube, k=(1, 0))
    case("var/axes", spread(torch.var), cube, k=(0, 1, 0, -1))
    case("stddev", spread(torch.std), cube, k=(1, 0, 1))
    case("logsumexp/axes", lambda a, keep, *axes: a.logsumexp(axes, bool(keep)), cube.within(96, 104), k=(0, 0, 2))
    case("logsumexp/kept", lambda a, keep, *axes: a.logsumexp(axes, bool(keep)), cube, k=(1, -1))
    case("norm", torch.norm, cube)
    for halves in (0, 1, 2, 6, -2):
        case(f"normOfRows/{halves}", lambda a, halves: a.norm(halves / 2, -1, True), real(3, 7), k=[halves])
    case("normOfRows/zeros", lambda a, halves: a.norm(halves / 2, -1, True), tied(37, 2), k=[4], order=1)
    case("extremeNorms", lambda a: a.norm(torch.inf, 0) + 2 * a.norm(-torch.inf, 0), cube)


def arrange(case):
    def padded(a, mode, *widths):
        return F.pad(a, widths, ("constant", "reflect", "replicate", "circular")[mode])

    def weighted(parts, axis):
        return torch.cat([part * (i + 1) for i, part in enumerate(parts)], axis)

    cube = real(3, 5, 7)
    case("maskedFill", lambda a, b: a.masked_fill(b, -3.5), cube, typed("bool", 5, 1))
    case("maskedFillTensor", torch.masked_fill, cube, typed("bool", 7), real())
    case("triangles", lambda a, k: a.tril() + 2 * a.triu() + 4 * a.tril(k) + 8 * a.triu(-k), cube, k=[-2])
    case("tril", torch.tril, typed("bool", 5, 7))
    case("oneHot", F.one_hot, indices(0, 7, 3, 5), k=[7])
    for mode in range(4):
        case(f"pad/{mode}", padded, cube, k=(mode, 2, 3, 4, 0))
        case(f"stagedPad/{mode}", padded, cube, k=(mode, -2, 3, 2, -1), order=1)
    case("padWith", lambda a: F.pad(a, (0, 1, 0, 0, 2, -1), value=7), typed("int32", 3, 5, 7))
    case("chunk/even", lambda a, count, axis: weighted(a.chunk(count, axis), axis), real(3, 12), k=(3, -1))
    case("chunk/fewer", lambda a, count, axis: weighted(a.chunk(count, axis), axis), real(9, 2), k=(4, 0))
    case("split", lambda _, b: weighted(b.split(3, 1), 1), real(), real(5, 7))
    case("splitSizes", lambda a: weighted(a.split([1, 0, 4], 1), 1), cube)
    case("unflatten", lambda a: a.unflatten(1, (2, -1)), real(3, 10, 7))
    case("repeat", lambda a, *k: a.repeat(k), real(3, 5), k=(2, 1, 3))
    case("tile", lambda a, *k: a.tile(k), cube, k=(2, 3))
    case("roll", lambda a: a.roll(-9, 2) + 2 * a.roll((1, 5), (0, 1)) + 4 * a.roll(11), cube)
    case("stagedRoll", torch.roll, cube, k=(-7, 1))
    case("eye", lambda a: a * torch.eye(3, 5) + torch.eye(5)[1], real(3, 5))
    case("linspace", lambda a: a[0] + (a[1] - a[0]) * torch.linspace(0, 1, 7, dtype=a.dtype), real(2))


def window(case):
    def transposed(a, b, c, *k):
        return F.conv_transpose2d(a, b, c, k[0:2], k[2:4], k[4:6], k[6], k[7:9])

    signal, image = real(2, 4, 11), real(2, 3, 7, 10)
    case("conv1d", F.conv1d, signal, real(6, 2, 3), real(6), k=(2, 1, 3, 2))
    case("convTranspose1d", F.conv_transpose1d, real(4, 5), real(4, 3, 3), real(6), k=(3, 1, 2, 2, 2))
    # Options: stride, padding and output padding, then groups, then dilation.
    for detail, w, k in [
        ("strided", (4, 3, 3, 2), (2, 3, 1, 0, 1, 2, 1, 1, 1)),
        ("beyondStride", (4, 1, 2, 3), (1, 2, 2, 1, 1, 2, 2, 2, 3)),
    ]:
        case(f"convTranspose2d/{detail}", transposed, real(2, 4, 5, 3), real(*w), real(w[1] * k[6]), k=k)
    case("maxPool1d", lambda a, *k: F.max_pool1d(a, *k, True), signal, k=(3, 2, 1, 2))
    case("avgPool1d", lambda a, *k: F.avg_pool1d(a, *k, True, False), signal, k=(4, 3, 1))
    case("defaults", lambda a: F.max_pool1d(a, 2) * F.avg_pool1d(a, 2), real(4, 11))
    case("adaptiveAvgPool1d", F.adaptive_avg_pool1d, signal, k=[4])
    case("adaptiveMaxPool1d", F.adaptive_max_pool1d, real(4, 3), k=[7])
    for k in [(1, 1), (7, 5), (3, 4)]:
        case(f"adaptiveAvgPool2d/{k[0]}", lambda a, *k: F.adaptive_avg_pool2d(a, k), image, k=k)
        source = image if k == (1, 1) else tied(2, 3, 7, 10)
        case(f"adaptiveMaxPool2d/{k[0]}", lambda a, *k: F.adaptive_max_pool2d(a, k), source, k=k)


def order(case):
    def both(result):
        return torch.cat([result.values, result.indices.to(result.values.dtype)])

    def sort(a, axis, descending):
        return both(a.sort(dim=axis, descending=bool(descending), stable=True))

    def argsort(a, axis, descending):
        return a.argsort(dim=axis, descending=bool(descending), stable=True)

    case("sort/rows", sort, X, k=(-1, 0))
    case("sort/ties", sort, tied(19, 2, 3), k=(0, 1), order=1)
    case("sort/single", sort, real(3, 1), k=(1, 0), order=0)
    case("argsort/bytes", argsort, typed("uint8", 2, 257), k=(1, 0))
    case("argsort/bools", argsort, typed("bool", 16), k=(0, 1))
    case("argsort/vocabulary", argsort, real(50021), k=(0, 1))
    case("topk", lambda a, k: both(a.topk(k)) + both(a.topk(k, 1, False)), X, k=[5], order=1)
    # PyTorch's topk orders ties as it likes, so this one is checked against its stable sort.
    many = tied(3001, 2).within(0, 300)
    case("topkOfMany", lambda a, k: a.argsort(dim=0, descending=True, stable=True)[:k], many, k=[23])
    case("cumsum/middle", torch.cumsum, real(2, 19, 3), k=[1])
    case("cumsum/long", torch.cumsum, positive(300007), k=[-1], order=0)
    case("cumsum/bytes", torch.cumsum, typed("uint8", 3, 16), k=[1])
    case("cumsum/empty", torch.cumsum, real(0, 3), k=[0], order=0)
    case("cumprod/zeros", torch.cumprod, tied(2, 5, 3).within(0, 4), k=[1], order=1)
    case("scatter", lambda a, b, c: a.scatter(1, b.argsort(1)[:2, :4], c), real(3, 7), real(3, 7), real(2, 4), order=1)
    case("scatterNumber", lambda a, i: a.scatter(0, i, 2.5), real(5, 7), indices(0, 5, 3, 7))
    case("indexAdd", lambda a, i, b: a.index_add(1, i, b), real(2, 3, 5), indices(0, 3, 7), real(2, 7, 5))
    for k in [(0, 0, 1), (-3, -1, 1), (4, 0, 2), (9, 1, 2)]:
        case(f"diagonal/{k[0]}", torch.diagonal, real(3, 5, 7), k=k, order=1)


def einsum(case):
    """The name of a case is its equation."""
    for equation, *shapes in [
        ("bhqd,bhkd->bhqk", (2, 3, 5, 7), (2, 3, 4, 7)),
        (" i j , j k -> k i ", (5, 19), (19, 7)),
        ("ij,jk,k", (5, 6), (6, 7), (7,)),
        ("bn,anm,bm->ba", (2, 5), (3, 5, 4), (2, 4)),
        ("...ij,j...k->i...", (2, 1, 3, 5), (5, 4, 2)),
        ("ij,ij->j", (1, 5), (3, 5)),
        ("b,aB", (2,), (3, 4)),
        ("i...iji->j", (3, 2, 3, 5, 3)),
        ("ii,", (4, 4), ()),
        ("ij,kj->ik", (3, 0), (1, 0)),
    ]:
        case(
            equation.replace(" ", "_"), lambda *x, e=equation: torch.einsum(e, *x), *(real(*s) for s in shapes), order=1
        )
    case("ij,j", lambda a, b: torch.einsum("ij,j", a, b), typed("int32", 3, 5), typed("int32", 5))
    case("outer", torch.outer, real(3), real(5))


def criteria(case):
    def classes(a, b, c, how, weighted, ignored, eighths):
        weight = c.detach() if weighted else None
        return F.cross_entropy(a, b, weight, None, ignored, None, ("mean", "sum", "none")[how], eighths / 8)

    def ctc(a, b, c, how, blank):
        # The last example has more labels than frames.
        labels = (b + blank + 1) % a.shape[2]
        reduction = ("mean", "sum", "none")[how]
        frames = torch.cat([c, torch.tensor([2])])
        return F.ctc_loss(a.log_softmax(2), labels, frames, torch.tensor([4, 0, 1, 3, 4]), blank, reduction, True)

    def decoded(a, lengths, blank):
        rows = []
        for path, length in zip(a.argmax(2).T, lengths, strict=True):
            labels = [label for label, _ in itertools.groupby(path[:length].tolist()) if label != blank]
            rows.append([*labels, *[-1] * (len(a) - len(labels)), len(labels)])
        return torch.tensor(rows)

    # Options: the reduction, whether classes have weights, the ignored label, and the smoothing in eighths.
    for k in [(0, 1, -100, 0), (0, 0, 2, 1), (0, 1, 0, 2), (2, 1, 4, 8)]:
        case(
            f"crossEntropy/{k[2]}", classes, real(3, 5, 7), indices(0, 5, 3, 7), positive(5), k=k, order=1 + (k[2] == 0)
        )
    shares = real(7, 5).within(0, 1)
    case("crossEntropy/shares", classes, real(7, 5), shares, positive(5), k=(0, 1, -100, 1), order=1)
    case("nllLoss", lambda a, b: F.nll_loss(a, b, ignore_index=-1, reduction="sum"), real(19, 3), indices(-1, 3, 19))
    kinks = tied(3, 37).within(-2, 3)
    case("l1Loss", F.l1_loss, kinks, kinks)
    case("smoothL1Loss", lambda a, b: F.smooth_l1_loss(a, b) + F.smooth_l1_loss(a, b, reduction="none", beta=0.5), X, X)
    case("huberLoss", lambda a, b: F.huber_loss(a, b, "sum", 2), kinks, kinks, order=1)
    inside = shares.within(0.0625, 0.9375)
    case("binary", lambda a, b, c: F.binary_cross_entropy(a, b, c.detach()), inside, shares, positive(5), order=1)
    case("withLogits", F.binary_cross_entropy_with_logits, tied(7, 5).within(-8, 8), shares)
    case(
        "weightedLogits",
        lambda a, b, c: F.binary_cross_entropy_with_logits(a, b.to(a.dtype), c.detach(), pos_weight=c.detach() + 1),
        real(7, 5),
        typed("bool", 7, 5),
        positive(5),
        order=1,
    )
    case("klDiv", lambda a, b: F.kl_div(a, b, reduction="batchmean"), real(7, 5), inside)
    case("klDivOfLogs", lambda a, b: F.kl_div(a, b, reduction="none", log_target=True), real(7, 5), real(7, 5), order=1)
    for k in [(0, 0), (2, 2)]:
        case(f"ctcLoss/{k[0]}", ctc, real(11, 5, 4), indices(0, 3, 5, 4), indices(8, 12, 4), k=k, order=1)
    case("ctcGreedyDecode", decoded, real(19, 7, 3), indices(0, 20, 7), k=[1])


def write(group):
    cases = []
    group(lambda *args, **options: cases.append(describe(*args, **options)))
    (Path(__file__).parent / "reference" / f"{group.__name__}.txt").write_text("".join(cases))


if __name__ == "__main__":
    for each in (elementwise, dtypes, reduce, shape, gather, loss, matmul, blas, conv, pool):
        write(each)
    for each in (activation, statistics, arrange, window, order, einsum, criteria):
        write(each)
