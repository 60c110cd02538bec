"""Writes the cases in models/ whose graphs are spelled out here, with ONNX Runtime's results.

From the repository's root: python -m tests.onnx.make_written
"""

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime

from tests.onnx.layout import fresh_folder, save_call

RANDOM = np.random.default_rng(0)
END = 2**63 - 1


def reals(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def ints(values: int | list[int]) -> np.ndarray:
    return np.array(values, dtype=np.int64)


def case(
    name: str,
    opset: int,
    text: str,
    calls: list[list[np.ndarray]],
    edit: Callable[[onnx.ModelProto], None] | None = None,
    expected: list[np.ndarray] | None = None,
) -> None:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>\n{text}')
    if edit:
        edit(model)
    folder = fresh_folder(name)
    onnx.save(model, folder / "model.onnx")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for number, inputs in enumerate(calls):
        feed = {declared.name: array for declared, array in zip(session.get_inputs(), inputs, strict=True)}
        save_call(folder, number, inputs, expected or session.run(None, feed), {})


def scramble(model: onnx.ModelProto) -> None:
    """Reverses the nodes, and gives values and nodes names that must stay text, and stay distinct."""
    names = {"x": 'a"); exit(1); //', "s": "/fc/Gemm", "c": "_fc_Gemm", "w": "%s%n $a {}\\", "high": "int"}
    graph = model.graph
    graph.node.reverse()
    for named in [*graph.input, *graph.output, *graph.initializer]:
        named.name = names.get(named.name, named.name)
    for position, node in enumerate(graph.node):
        node.name = f'{position} */ "\n#error $b {{}} %n\\'
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def sizes() -> None:
    table = ", ".join(f"{value:.2f}" for value in reals(24))
    case(
        "symbolic_sizes",
        18,
        f"""g (float[N, L, 4] x) => (float[N, 2, L, 2] heads, float[?, ?] rows, int64[N, L] places, float[N] means)
        <float[6, 4] table = {{{table}}}, int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}},
         int64[1] open = {{-1}}, int64[2] keep = {{0, -1}}, int64 first = {{0}}, int64 second = {{1}}> {{
          shape = Shape(x)
          n = Gather(shape, zero)
          l = Slice(shape, one, two)
          positions = Slice(table, zero, l)
          placed = Add(x, positions)
          split = Concat <axis = 0> (n, l, two, open)
          apart = Reshape(placed, split)
          heads = Transpose <perm = [0, 2, 1, 3]> (apart)
          rows = Reshape(heads, keep)
          length = Squeeze(l, zero)
          counted = Range(first, length, second)
          wanted = Concat <axis = 0> (n, open)
          ones = ConstantOfShape <value = int64[1] {{1}}> (two)
          isOpen = Equal(wanted, open)
          target = Where(isOpen, ones, wanted)
          places = Expand(counted, target)
          total = ReduceSum <keepdims = 0> (rows, one)
          count = Size(positions)
          divisor = CastLike(count, total)
          means = Div(total, divisor)
        }}""",
        [[reals(2, 3, 4)], [reals(1, 6, 4)]],
    )
    case(
        "slices",
        18,
        f"""g (float[N] x, int64[1] a, int64[1] b) => (float[?] rest, float[?] back, float[N] gaps, float[?] chosen)
        <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] last = {{-1}}, int64[1] down = {{-2}},
         int64[1] end = {{{END}}}, int64[1] start = {{{-END}}}> {{
          rest = Slice(x, one, end)
          back = Slice(x, last, start, zero, down)
          final = Slice(x, last, end)
          gaps = Sub(x, final)
          chosen = Slice(x, a, b, zero, last)
        }}""",
        [[reals(6), ints([4]), ints([-5])], [reals(3), ints([-9]), ints([-END - 1])]],
    )
    case(
        "sizes_from_data",
        18,
        """g (float[N, 2] x, int64[2] wide, int64[3] split) => (float[?, 2] stretched, float[?, ?, ?] reshaped) {
          stretched = Expand(x, wide)
          reshaped = Reshape(stretched, split)
        }""",
        [[reals(1, 2), ints([3, 1]), ints([0, -1, 1])], [reals(4, 2), ints([1, 2]), ints([-1, 0, 2])]],
    )


def forms() -> None:
    case(
        "opset_11_scrambled",
        11,
        """g (float[N, 2, 2] x, float[3, 4] w, int64[2] at) => (float[N, 2, 2] s, float[N, 1, 3] c, float[2, 4] picked)
        <float[3, 4] w = {1, 2, 3, 4, 5, 6, 7, 8, -9, -8, -7, -6}, float high = {0.5}> {
          s = Softmax <axis = 1> (x)
          flat = Flatten(x)
          product = Gemm <transB = 1> (flat, w, "")
          clipped = Clip(product, "", high)
          c = Unsqueeze <axes = [1]> (clipped)
          picked = Gather(w, at)
        }""",
        [[reals(3, 2, 2), ints([2, -3])]],
        scramble,
    )
    case(
        "sequences",
        18,
        """g (float[N, 5] x) => (float[N, 2, 2] y, int64 count) <int64 two = {2}, int64 first = {0}> {
          parts = SplitToSequence <axis = 1> (x, two)
          count = SequenceLength(parts)
          whole = SequenceErase(parts)
          head = SequenceAt(whole, first)
          tail = SequenceErase(whole, first)
          swapped = SequenceInsert(tail, head)
          y = ConcatFromSequence <axis = -1, new_axis = 1> (swapped)
        }""",
        [[reals(2, 5)]],
    )

    def add_overload(model: onnx.ModelProto) -> None:
        model.functions[2].name = model.graph.node[2].op_type = "Leaky"
        model.functions[2].overload = model.graph.node[2].overload = "negated"

    case(
        "functions",
        18,
        """g (float[N] x) => (float[N] usual, float[N] twice, float[N] other) {
          usual = local.Leaky(x)
          twice = local.Twice <factor = 0.75> (x)
          other = local.Other(x)
        }
        <domain: "local", opset_import: ["" : 18]>
        Leaky <slope: float = 0.25> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <factor> (x) => (y) {
          usual = local.Leaky <slope: float = @factor> (x)
          y = local.Leaky <slope: float = @factor> (usual)
        }
        <domain: "local", opset_import: ["" : 18]>
        Other (x) => (y) { y = Neg(x) }""",
        [[np.array([-4, 3], np.float32)]],
        add_overload,
        # In closed form, since ONNX Runtime 1.24 takes the last overload of a name for all of them.
        [np.array(values, np.float32) for values in ([-1, 3], [-2.25, 3], [4, -3])],
    )


def control() -> None:
    case(
        "if_sizes_differ",
        18,
        """g (float[2] x, bool doubles) => (float[?] y, int64 count) {
          y = If(doubles) <
            then_branch = t () => (float[4] both) { both = Concat <axis = 0> (x, x) },
            else_branch = e () => (float[2] minus) { minus = Neg(x) }>
          count = Size(y)
        }""",
        [[reals(2), np.array(True)], [reals(2), np.array(False)]],
    )
    case(
        "loop_stops_early",
        18,
        """g (float[1] x, int64 most, bool starts) => (float[1] a, float[1] b, float[?] seen, float[?, 1] sums)
        <float limit = {100}> {
          a, b, seen, sums = Loop(most, starts, x, x, x) <body = body (int64 i, bool on, float[1] p, float[1] q,
              float[?] all) => (bool again, float[1] p2, float[1] q2, float[?] all2, float[1] row) {
            p2 = Add(p, q)
            q2 = Identity(p)
            all2 = Concat <axis = 0> (all, p2)
            real = Cast <to = 1> (i)
            row = Add(p2, real)
            top = ReduceMax <keepdims = 0> (p2)
            again = Less(top, limit)
          }>
        }""",
        [
            [np.ones(1, np.float32), ints(most), np.array(starts)]
            for most, starts in ((END, True), (3, True), (5, False))
        ],
    )
    case(
        "scan_axes",
        18,
        """g (float[2] start, float[2, T] xs, float[T, 2] ys) => (float[2] last, float[2, T] rows) {
          last, rows = Scan(start, xs, ys) <num_scan_inputs = 2, scan_input_axes = [1, 0],
              scan_input_directions = [0, 1],
              scan_output_axes = [-1], scan_output_directions = [1],
              body = body (float[2] h, float[2] x, float[2] y) => (float[2] next, float[2] row) {
            product = Mul(h, x)
            next = Add(product, y)
            row = Sub(next, start)
          }>
        }""",
        [[reals(2), reals(2, 3), reals(3, 2)]],
    )


if __name__ == "__main__":
    sizes()
    forms()
    control()
