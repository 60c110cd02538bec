"""Writes test cases in ONNX's layout, under models/."""

import shutil
from pathlib import Path

import numpy as np
import onnx


def fresh_folder(name: str) -> Path:
    folder = Path(__file__).parent / "models" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def save_tensor(path: Path, array: np.ndarray, name: str = "") -> None:
    path.parent.mkdir(exist_ok=True)
    onnx.save_tensor(onnx.numpy_helper.from_array(np.asarray(array), name), path)


def save_call(
    folder: Path, number: int, inputs: list[np.ndarray], outputs: list[np.ndarray], gradients: dict[str, np.ndarray]
) -> None:
    data = folder / f"test_data_set_{number}"
    for kind, arrays in ("input", inputs), ("output", outputs):
        for position, array in enumerate(arrays):
            save_tensor(data / f"{kind}_{position}.pb", array)
    for position, (name, array) in enumerate(gradients.items()):
        save_tensor(data / f"gradient_{position}.pb", array, name)
