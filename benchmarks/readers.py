#!/usr/bin/env python3
"""Shows the time and the memory that the readers take on generated files of two sizes. It needs NumPy."""

import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import machine
from harness.builder import Builder

ROUNDS = 3
GROWTH = 4
RANDOM = np.random.default_rng(0)
WORDS = ["".join(RANDOM.choice(list("abcdefghijklmnopqrstuvwxyz"), RANDOM.integers(2, 8))) for _ in range(20_000)]

Writer = Callable[[Path, int], None]  # takes 1 for the smaller file, or GROWTH


def array(scale: int, dtype: type = np.float32) -> Any:
    """As float32, it is 64 MiB for each unit of the scale."""
    return RANDOM.random((2048 * scale, 8192), np.float32).astype(dtype)


def write_halves(path: Path, scale: int) -> None:
    x = array(scale, np.float16)
    header = json.dumps({"x": {"dtype": "F16", "shape": x.shape, "data_offsets": [0, x.nbytes]}}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + x.tobytes())


def lines(line: Callable[[], str], header: str = "") -> Writer:
    """A block of lines, repeated to 12.5 MB for each unit of the scale."""

    def write(path: Path, scale: int) -> None:
        block = "".join(line() + "\n" for _ in range(2000))
        path.write_text(header + block * round(12.5e6 * scale / len(block)))

    return write


def word() -> str:
    return WORDS[RANDOM.integers(len(WORDS))]


def sentence() -> str:
    return " ".join(word() for _ in range(10))


def tree(leaves: int = 20) -> str:
    if leaves == 1:
        return f"({RANDOM.integers(5)} {word()})"
    left = int(RANDOM.integers(1, leaves))
    return f"({RANDOM.integers(5)} {tree(left)} {tree(leaves - left)})"


def row() -> str:
    return ",".join([*(WORDS[RANDOM.integers(3)] for _ in range(2)), *(f"{x:.1f}" for x in 200 * RANDOM.random(5))])


# Each file's description, with the reader, the ending of its name, and what writes it.
FILES: dict[str, tuple[str, str, Writer]] = {
    "npy, float32": ("npy", "npy", lambda path, scale: np.save(path, array(scale))),
    "npy, float64": ("npy", "npy", lambda path, scale: np.save(path, array(scale, np.float64))),
    "npy, Fortran order": ("npy", "npy", lambda path, scale: np.save(path, np.asfortranarray(array(scale)))),
    "npz, stored": ("npz", "npz", lambda path, scale: np.savez(path, x=array(scale))),
    "safetensors, F16": ("safetensors", "safetensors", write_halves),
    "Text, as characters": ("characters", "txt", lines(sentence)),
    "Text, as words": ("words", "txt", lines(sentence)),
    "Trees": ("trees", "txt", lines(tree)),
    "CSV": ("csv", "csv", lines(row, "label,kind,a,b,c,d,e\n")),
}


def main() -> None:
    builder = Builder.create(machine.ROOT / "build" / "benchmarks")
    print(machine.processor())
    print("| File | MiB | Time, s | Growth | Result, MiB | Peak, MiB |\n|---|---|---|---|---|---|")
    for name, (kind, ending, write) in FILES.items():
        program = builder.build(machine.ROOT / "benchmarks" / "readers.cpp", f"read_{kind}", [f"kind={kind}"])
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{scale}.{ending}") for scale in (1, GROWTH)]
            write(paths[0], 1)
            write(paths[1], GROWTH)
            rounds = [[machine.run_for_json([program, "--file", path], 1) for path in paths] for _ in range(ROUNDS)]
            size = paths[1].stat().st_size / 2**20
        small, large = (statistics.median(pair[i]["seconds"] for pair in rounds) for i in (0, 1))
        memory = " | ".join(f"{rounds[-1][1][key]:.0f}" for key in ("result_mib", "peak_mib"))
        print(f"| {name} | {size:.0f} | {large:.2f} | {large / small:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    machine.exit_on_failure(main)
