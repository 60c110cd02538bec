"""Checks each model in a folder that export_test.cpp wrote, and compares ONNX Runtime's results with Wick's."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def check(path: Path) -> None:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    inputs = sorted(path.parent.glob(f"*/{path.stem}.input.npy"))
    assert inputs
    for file in inputs:
        for i, actual in enumerate(session.run(None, {session.get_inputs()[0].name: np.load(file)})):
            expected = file.with_name(f"{path.stem}.{i}.npy")
            np.testing.assert_allclose(actual, np.load(expected), 1e-5, 1e-5, err_msg=str(expected), strict=True)


if __name__ == "__main__":
    for model in sorted(Path(sys.argv[1]).glob("*.onnx")):
        check(model)
        print(model.stem, "matches")
