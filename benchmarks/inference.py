"""Batch-1 latency of pretrained models, as Wick's libraries and in ONNX Runtime, interleaved in one run.

    pip install onnxruntime onnxscript torch timm
    python benchmarks/inference.py [minilm] [resnet18]

Both are called from Python, each in a process of its own, so that one's idle threads do not spin beside the other's.
"""

import argparse
import ctypes
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import machine

TOLERANCE = 1e-4
SIZES = {"minilm": [16, 128], "resnet18": [224]}  # tokens, or pixels a side
Call = Callable[[], Any]


class Input(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("dtype", ctypes.c_int32), ("rank", ctypes.c_int32), ("shape", ctypes.c_int64 * 8))


class Output(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("capacity", ctypes.c_size_t), ("bytes", ctypes.c_size_t), *Input._fields_[1:])


def model_file(name: str, folder: Path) -> Path:
    if name == "minilm":
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    path = folder / "resnet18.onnx"
    if not path.exists():
        import timm
        import torch

        net = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        torch.onnx.export(net, (torch.zeros(1, 3, 224, 224),), path, input_names=["images"], verbose=False)
    return path


def inputs_for(name: str, size: int) -> dict[str, Any]:
    random = np.random.default_rng(0)
    if name == "resnet18":
        return {"images": random.standard_normal((1, 3, size, size), dtype=np.float32)}
    ids = random.integers(0, 30522, (1, size))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def runtime_call(model: Path, inputs: dict[str, Any]) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(model, options)
    return lambda: session.run(None, inputs)[0]


def wick_call(folder: Path, name: str, inputs: dict[str, Any]) -> Call:
    library = ctypes.CDLL(str(folder / f"lib{name}.so"))
    model, context, error = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(512)

    def check(status: int) -> None:
        if status != 0:
            raise machine.Failure(error.value.decode())

    check(library.model_open(bytes(folder / f"{name}.safetensors"), ctypes.byref(model), error))
    check(library.model_create_context(model, ctypes.byref(context), error))
    codes = {"float32": 1, "int64": 4}
    arguments = [ctypes.byref(Input(x.ctypes.data, codes[x.dtype.name], x.ndim, x.shape)) for x in inputs.values()]
    output = Output()
    library.model_run(context, *arguments, ctypes.byref(output), error)  # which says how much room it needs
    result = np.empty(output.shape[: output.rank], np.float32)
    output.data, output.capacity = result.ctypes.data, result.nbytes

    def call() -> Any:
        check(library.model_run(context, *arguments, ctypes.byref(output), error))
        return result

    return call


def contest(options: argparse.Namespace) -> None:
    """Times one contestant in this process, leaves its result in a file, and prints the median."""
    who, model, size = options.contest
    name = options.models[0]
    inputs = inputs_for(name, int(size))
    call = wick_call(options.folder, name, inputs) if who == "wick" else runtime_call(Path(model), inputs)
    for seconds in options.seconds / 2, options.seconds:  # the first is to warm up
        times: list[float] = []
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            result = call()
            times.append(time.perf_counter() - start)
    np.save(options.folder / f"{who}.npy", result)
    print(json.dumps({"ms": 1000 * statistics.median(times)}))


def compare(options: argparse.Namespace, name: str, model: Path, size: int, threads: int) -> str:
    medians: dict[str, list[float]] = {"wick": [], "runtime": []}
    for turn in range(options.rounds):
        for who in sorted(medians, reverse=turn % 2 == 0):
            flags = [f"--folder={options.folder}", f"--seconds={options.seconds}", "--contest", who, str(model), str(size)]
            medians[who].append(machine.run_for_json([sys.executable, __file__, name, *flags], threads)["ms"])
    error = np.abs(np.load(options.folder / "wick.npy") - np.load(options.folder / "runtime.npy")).max()
    if not error <= TOLERANCE:
        raise machine.Failure(f"{name} differs from ONNX Runtime by {error:.1e}")
    cells = [f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})" for each in medians.values()]
    ratio = statistics.median(medians["runtime"]) / statistics.median(medians["wick"])
    return f"| `{name}` | {size} | {threads} | {' | '.join(cells)} | {ratio:.2f} | {error:.0e} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=list(SIZES))
    parser.add_argument("--wick", default=machine.ROOT / "build/bin/wick")
    parser.add_argument("--folder", type=Path, default=machine.ROOT / "build/inference")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.6)
    parser.add_argument("--contest", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.contest:
        return contest(options)
    if unknown := set(options.models) - SIZES.keys():
        parser.error(f"there is no model {unknown.pop()}: choose among {', '.join(SIZES)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    print(machine.processor(), end="\n\n")
    print("| Model | Size | Threads | Wick, ms | ONNX Runtime, ms | Runtime / Wick | Largest difference |")
    print("|---|---|---|---|---|---|---|")
    for name in options.models:
        model = model_file(name, options.folder)
        machine.run([options.wick, "build", model, "--library", "--prefix=model", "-o", options.folder / f"lib{name}.so"])
        for size in SIZES[name]:
            for threads in sorted({1, len(machine.cores())}):
                print(compare(options, name, model, size, threads), flush=True)


if __name__ == "__main__":
    try:
        main()
    except machine.Failure as failure:
        sys.exit(str(failure))
