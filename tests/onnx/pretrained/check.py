"""Checks three pretrained models against ONNX Runtime, PyTorch and transformers. It downloads and exports them first.

pip install torch onnx onnxscript onnxruntime timm transformers
python -m tests.onnx.pretrained.check build/bin/wick DIR [minilm] [resnet18] [distilgpt2]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from examples.onnx import export

ROOT = Path(__file__).resolve().parents[3]
TOLERANCE = 1e-4
RANDOM = np.random.default_rng(0)


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(what: str, error: float) -> None:
    print(f"{what}: {error:.1e}", flush=True)
    if not error <= TOLERANCE:
        sys.exit(f"That is more than {TOLERANCE}.")


def check_against_runtime(wick: Path, folder: Path, model: Path, calls: list[dict[str, np.ndarray]]) -> None:
    """One build takes all the calls."""
    run(folder, wick, "build", model, "-o", "program")
    session = onnxruntime.InferenceSession(model)
    for inputs in calls:
        for name, array in inputs.items():
            np.save(folder / f"{name}.npy", array)
        run(folder, "./program")
        errors = []
        for position, expected in enumerate(session.run(None, inputs)):
            actual = np.load(folder / f"output_{position}.npy")
            assert actual.shape == expected.shape
            errors.append(np.abs(actual - expected).max())
        shape = list(next(iter(inputs.values())).shape)
        report(f"{model.name} on {shape}, largest difference from ONNX Runtime", np.max(errors))


def check_minilm(wick: Path, folder: Path) -> None:
    def call(batch: int, length: int) -> dict[str, np.ndarray]:
        lengths = np.append(length, RANDOM.integers(1, length + 1, batch - 1))
        return {
            "input_ids": RANDOM.integers(0, 30522, (batch, length)),
            "attention_mask": (np.arange(length) < lengths[:, None]).astype(np.int64),
            "token_type_ids": RANDOM.integers(0, 2, (batch, length)),
        }

    model = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    check_against_runtime(wick, folder, model, [call(1, 1), call(1, 16), call(3, 37), call(8, 128), call(2, 512)])


def check_resnet18(wick: Path, folder: Path) -> None:
    def images(*shape: int) -> np.ndarray:
        return RANDOM.standard_normal(shape, dtype=np.float32)

    model = folder / "resnet18_trainable.onnx"
    if not model.exists():
        export.export_resnet18(folder)
    check_against_runtime(wick, folder, model, [{"images": images(1, 3, 224, 224)}, {"images": images(3, 3, 97, 160)}])

    batch, labels = images(4, 3, 96, 96), RANDOM.integers(0, 1000, 4)
    np.save(folder / "images.npy", batch)
    np.save(folder / "labels.npy", labels)
    run(folder, wick, "run", ROOT / "tests/onnx/pretrained/resnet18_gradients.cpp")
    net = export.resnet18().double().train()
    torch.nn.functional.cross_entropy(net(torch.tensor(batch).double()), torch.tensor(labels)).backward()
    gradients = {name: weight.grad for name, weight in net.named_parameters()}
    statistics = {name: buffer for name, buffer in net.named_buffers() if "running" in name}
    for what, expected, file in ("gradients", gradients, "gradients"), ("running statistics", statistics, "after"):
        actual = load_file(folder / f"{file}.safetensors")
        errors = [np.abs(actual[name] - want.numpy()).max() / want.abs().max() for name, want in expected.items()]
        report(f"{len(errors)} {what}, largest difference from PyTorch over the largest element", np.max(errors))


def check_distilgpt2(wick: Path, folder: Path) -> None:
    def call(new: int, past: int) -> dict[str, np.ndarray]:
        with torch.no_grad():
            empty = [torch.zeros(1, 12, 0, 64)] * 12
            cache = cached(torch.tensor(RANDOM.integers(0, 50257, (1, past))), empty)[1:] if past else empty
        names = [f"past_{kind}_{layer}" for layer in range(6) for kind in ("keys", "values")]
        tokens = {"tokens": RANDOM.integers(0, 50257, (1, new))}
        return tokens | {name: tensor.numpy() for name, tensor in zip(names, cache, strict=True)}

    model = folder / "distilgpt2.onnx"
    if not model.exists():
        export.export_distilgpt2(folder)
    cached = export.CachedGpt2().eval()
    run(folder, wick, "build", ROOT / "examples/onnx/gpt2_text.cpp", "-o", "gpt2_text")
    tokenizer = transformers.AutoTokenizer.from_pretrained(export.GPT2)
    for prompt in "The meaning of life is", "Once upon a time, in a village near Zürich, there":
        export.save_tokens(folder, prompt)
        ids = cached.model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=40, do_sample=False)
        expected = tokenizer.decode(ids[0], clean_up_tokenization_spaces=False)
        text = run(folder, "./gpt2_text", "--tokens", str(ids.shape[1] - len(tokenizer.encode(prompt))))
        if text != expected + "\n":
            sys.exit(f"Wick wrote {text!r}, and transformers {expected!r}.")
        print(f"the same text as transformers: {expected!r}", flush=True)
    check_against_runtime(wick, folder, model, [call(7, 0), call(1, 7), call(4, 100)])


def main() -> None:
    checks = {"minilm": check_minilm, "resnet18": check_resnet18, "distilgpt2": check_distilgpt2}
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= checks.keys():
        sys.exit(__doc__)
    wick, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or checks:
        checks[name](wick, folder)


if __name__ == "__main__":
    main()
