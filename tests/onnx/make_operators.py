"""Writes operators/ with onnx and ONNX Runtime. From the repository's root: python -m tests.onnx.make_operators

Each case is a model of one node, in float64, with the symbolic sizes n, h and w. ONNX Runtime runs its float32 twin at
two sets of sizes, and cases.txt gets a line for the case: its name, its inputs' shapes, and a digest for each set.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from tests.ops.oracle import sample

SIZES = [{"n": 2, "h": 7, "w": 6}, {"n": 3, "h": 6, "w": 9}]
WEIGHT_SEED = 50
IMAGE, SIGNAL, VOLUME = "n,4,h,w", "n,4,w", "n,2,h,4,w"


@dataclass
class Case:
    """An operand is the shape of an input, a constant, or None where it is left out."""

    name: str
    operator: str
    operands: list[str | np.ndarray | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1
    opset: int = 22

    def shapes(self) -> dict[str, list[str]]:
        return {f"x{i}": each.split(",") for i, each in enumerate(self.operands) if isinstance(each, str)}

    def model(self, real: int) -> onnx.ModelProto:
        names = ["" if each is None else f"x{i}" for i, each in enumerate(self.operands)]
        outputs = [f"y{i}" for i in range(self.outputs)]
        constants = [
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(each))
            for name, each in zip(names, self.operands, strict=True)
            if isinstance(each, np.ndarray)
        ]
        inputs = [
            helper.make_tensor_value_info(name, real, [int(size) if size.isdigit() else size for size in shape])
            for name, shape in self.shapes().items()
        ]
        nodes = [*constants, helper.make_node(self.operator, names, outputs, **self.attributes)]
        graph = helper.make_graph(nodes, self.name, inputs, [onnx.ValueInfoProto(name=name) for name in outputs])
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)])

    def digest(self, sizes: dict[str, int]) -> str:
        """How many elements the outputs have, and a weighted sum of them."""
        feed = {
            name: sample([sizes.get(size) or int(size) for size in shape], seed, -1, 1).float().numpy()
            for seed, (name, shape) in enumerate(self.shapes().items())
        }
        session = onnxruntime.InferenceSession(self.model(onnx.TensorProto.FLOAT).SerializeToString())
        y = np.concatenate([each.ravel() for each in session.run(None, feed)])
        return f"{y.size} {y @ sample(y.shape, WEIGHT_SEED, -1, 1).numpy():.8g}"


def whole(*values: Any) -> np.ndarray:
    return np.array(values, np.int64)


def windows() -> Iterator[Case]:
    same = {"auto_pad": "SAME_LOWER", "strides": [2, 3]}
    yield Case("conv_same", "Conv", [IMAGE, "6,2,3,4", "6"], {**same, "group": 2})
    uneven = {"pads": [1, 0, 2, 0, 1, 1], "strides": [2, 1, 2], "group": 2}
    yield Case("conv_3d", "Conv", [VOLUME, "4,1,2,3,2", "4"], {**uneven, "dilations": [2, 1, 1]})
    yield Case("transposed_3d", "ConvTranspose", [VOLUME, "2,2,3,2,3", "4"], {**uneven, "output_padding": [1, 0, 1]})
    ceil = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [0, 1, 1, 0], "ceil_mode": 1}
    yield Case("max_pool", "MaxPool", [IMAGE], {**ceil, "storage_order": 1}, outputs=2)
    yield Case("average_pool", "AveragePool", [IMAGE], {**ceil, "dilations": [1, 2]})
    yield Case("lrn", "LRN", [IMAGE], {"size": 3, "alpha": 0.5})


def interpolation() -> Iterator[Case]:
    scales = np.array([1, 1, 0.7, 1.5], np.float32)
    yield Case("resize_cubic", "Resize", [IMAGE, None, scales], {"mode": "cubic", "exclude_outside": 1})
    yield Case("resize_down", "Resize", [IMAGE, None, None, whole(3)], {"mode": "linear", "antialias": 1, "axes": [3]})
    yield Case("upsample", "Upsample", [IMAGE], {"scales": [1.0, 1.0, 2.0, 1.5]}, opset=7)
    yield Case("grid_sample", "GridSample", [IMAGE, "n,w,3,2"], {"padding_mode": "reflection"})


def sequences() -> Iterator[Case]:
    both = {"hidden_size": 3, "direction": "bidirectional"}
    lstm: list[str | np.ndarray | None] = ["h,2,4", "2,12,4", "2,12,3", "2,24", np.array([5, 2], np.int32)]
    yield Case("lstm", "LSTM", [*lstm, "2,2,3", "2,2,3", "2,9"], both, outputs=3)
    backward = {"hidden_size": 3, "direction": "reverse", "linear_before_reset": 1}
    activations = {"activations": ["HardSigmoid", "Elu"], "activation_alpha": [0.3, 0.5], "activation_beta": [0.4]}
    yield Case("gru", "GRU", ["h,n,4", "1,9,4", "1,9,3", "1,18"], {**backward, **activations}, outputs=2)
    heads = {"q_num_heads": 4, "kv_num_heads": 2, "is_causal": 1}
    past = ["n,2,w,2", "n,2,w,3"]
    yield Case("attention", "Attention", ["n,h,8", "n,h,4", "n,h,6", None, *past], heads, outputs=3, opset=23)
    yield Case("rotary", "RotaryEmbedding", ["n,2,h,6", "n,h,2", "n,h,2"], {"rotary_embedding_dim": 4}, opset=23)
    yield Case("stft", "STFT", ["n,w,1", np.array(2), "4"])


def others() -> Iterator[Case]:
    yield Case("scatter_nd", "ScatterND", ["h,w,n", whole([1, -1], [0, 2], [1, -1]), "3,n"], {"reduction": "mul"})
    yield Case("instance_norm", "InstanceNormalization", [SIGNAL, "4", "4"])
    yield Case("old_softmax", "Softmax", [SIGNAL], opset=11)
    yield Case("det", "Det", ["n,h,h"])


if __name__ == "__main__":
    folder = Path(__file__).parent / "operators"
    lines = []
    for case in (*windows(), *interpolation(), *sequences(), *others()):
        onnx.save(case.model(onnx.TensorProto.DOUBLE), folder / f"{case.name}.onnx")
        shapes = ";".join(",".join(shape) for shape in case.shapes().values())
        lines.append(" ".join([case.name, shapes, *(case.digest(sizes) for sizes in SIZES)]) + "\n")
    (folder / "cases.txt").write_text("".join(lines))
